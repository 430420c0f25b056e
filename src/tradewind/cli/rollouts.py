"""Commands that change what runs."""

from typing import Annotated

import typer

from tradewind.cli.follow import follow, summary
from tradewind.cli.options import Clusters, Groups, NoWait, Service, Yes, confirm, scope
from tradewind.cli.output import Format, show, show_rows, some
from tradewind.client import Api

commands = typer.Typer()
rollout = typer.Typer(help="Look at rollouts.", no_args_is_help=True)


@commands.command()
def deploy(
    service: Service,
    version: Annotated[str, typer.Argument(metavar="VERSION")],
    group: Groups = None,
    all_groups: Annotated[bool, typer.Option("--all-groups", help="Each group in turn.")] = False,
    cluster: Clusters = None,
    again: Annotated[
        bool, typer.Option("--again", help="Render and run hooks even where nothing has changed.")
    ] = False,
    no_wait: NoWait = False,
    output: Format = "text",
) -> None:
    """Deploy a version to a group's clusters, and wait until it is healthy."""
    if group and all_groups:
        raise typer.BadParameter("give either --group or --all-groups")
    api = Api.from_environment()
    body = {"version": version, "allGroups": all_groups, "again": again, **scope(group, cluster)}
    follow(api, api.post("services", service, "deploy", **body), output=output, no_wait=no_wait)


@commands.command()
def rollback(
    service: Service,
    group: Groups = None,
    cluster: Clusters = None,
    to: Annotated[str | None, typer.Option(metavar="VERSION", help="Go to this version.")] = None,
    no_wait: NoWait = False,
    output: Format = "text",
) -> None:
    """Return to the last good version. Doing it again goes further back."""
    api = Api.from_environment()
    started = api.post("services", service, "rollback", to=to, **scope(group, cluster))
    follow(api, started, output=output, no_wait=no_wait)


@commands.command()
def restart(
    service: Service,
    group: Groups = None,
    cluster: Clusters = None,
    no_wait: NoWait = False,
    output: Format = "text",
) -> None:
    """Replace the pods of a service's workloads. No hook runs."""
    api = Api.from_environment()
    started = api.post("services", service, "restart", **scope(group, cluster))
    follow(api, started, output=output, no_wait=no_wait)


@commands.command()
def remove(
    service: Service,
    group: Groups = None,
    cluster: Clusters = None,
    keep_objects: Annotated[
        bool, typer.Option("--keep-objects", help="Stop managing the objects, but leave them.")
    ] = False,
    no_hooks: Annotated[bool, typer.Option("--no-hooks", help="Run no delete hooks.")] = False,
    yes: Yes = False,
    no_wait: NoWait = False,
    output: Format = "text",
) -> None:
    """Uninstall a service. Volumes, namespaces and CRDs are kept."""
    api = Api.from_environment()
    where = some(cluster or [f"the group {name}" for name in group or []]) or "every cluster"
    question = f"Stop managing {service} on" if keep_objects else f"Uninstall {service} from"
    confirm(f"{question} {where}?", yes=yes)
    started = api.post(
        "services",
        service,
        "remove",
        keepObjects=keep_objects,
        noHooks=no_hooks,
        **scope(group, cluster),
    )
    follow(api, started, output=output, no_wait=no_wait)


@commands.command()
def suspend(
    service: Service, group: Groups = None, cluster: Clusters = None, output: Format = "text"
) -> None:
    """Stop repairing drift, and hold new versions back."""
    result = Api.from_environment().post("services", service, "suspend", **scope(group, cluster))
    show(output, result, f"Suspended {service} on {some(result['clusters'])}")


@commands.command()
def resume(
    service: Service, group: Groups = None, cluster: Clusters = None, output: Format = "text"
) -> None:
    """Undo `suspend`."""
    result = Api.from_environment().post("services", service, "resume", **scope(group, cluster))
    show(output, result, f"Resumed {service} on {some(result['clusters'])}")


@rollout.command("list")
def list_rollouts(
    service: Annotated[str | None, typer.Argument(metavar="[SERVICE]")] = None,
    limit: Annotated[int, typer.Option(min=1)] = 50,
    output: Format = "text",
) -> None:
    """List the latest rollouts."""
    rows = Api.from_environment().get("rollouts", service=service, limit=limit)
    columns = ["id", "service", "kind", "version", "state", "created_at", "message"]
    show_rows(output, rows, columns, empty="No rollouts yet.")


@rollout.command("show")
def show_rollout(
    rollout_id: Annotated[int, typer.Argument(metavar="ID")],
    wait: Annotated[
        bool, typer.Option("--wait", help="Follow it, and exit with its result.")
    ] = False,
    output: Format = "text",
) -> None:
    """Show a rollout and each of its clusters."""
    api = Api.from_environment()
    if wait:
        return follow(api, {"id": rollout_id}, output=output, no_wait=False)
    result = api.get("rollouts", rollout_id, limit=100_000)
    show(output, result, summary(result))
    if output != "json":
        columns = ["cluster", "group", "version", "state", "message"]
        show_rows(output, result["clusters"], columns, empty="It has no clusters.")
    return None
