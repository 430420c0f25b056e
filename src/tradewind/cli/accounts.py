"""`tradewind account`."""

from typing import Annotated

import typer

from tradewind.cli.options import Yes, confirm
from tradewind.cli.output import Format, count, show, show_rows
from tradewind.client import Api

account = typer.Typer(
    no_args_is_help=True, help="See and remove cloud accounts. `tradewind apply` declares them."
)
Name = Annotated[str, typer.Argument(metavar="NAME", help="An account's or an organization's.")]


@account.command("list")
def list_accounts(
    organization: Annotated[str | None, typer.Option(help="Only its members.")] = None,
    output: Format = "text",
) -> None:
    """List organizations and accounts."""
    rows = Api.from_environment().all("accounts", organization=organization)
    columns = ["name", "type", "id", "organization", "members", "regions", "problem"]
    show_rows(output, rows, columns, empty="No accounts.")


@account.command("show")
def show_account(name: Name, output: Format = "text") -> None:
    """Show how an account is read, and how fresh it is."""
    api = Api.from_environment()
    found = api.get("accounts", name)
    facts = found | {
        "regions": ", ".join(found["regions"]),
        "kinds": ", ".join(found["kinds"] or ["all"]),
        "share": f"{found['share']:g}%",
        "has_webhook": None,
        "webhook": found["has_webhook"] and "yes",
    }
    if found["type"] == "account":
        [found["freshness"]] = api.get("inventory", "freshness", account=found["id"])
        told = ["resources", "freshness", "observed_at", "reason", "event_at", "replica"]
        facts |= {key: found["freshness"][key] for key in told}
    lines = [
        f"{key.replace('_', ' ').capitalize():<14}{value}"
        for key, value in facts.items()
        if value or type(value) is int
    ]
    show(output, found, "\n".join(lines))


@account.command()
def remove(name: Name, yes: Yes = False, output: Format = "text") -> None:
    """Stop reading an account or an organization, and forget its resources. AWS is not touched."""
    api = Api.from_environment()
    found = api.get("accounts", name)
    members = f" and its {count(found['members'], 'account')}" if found["members"] else ""
    if not found["organization"]:  # the server refuses a member, and says what to do
        question = f"Remove the {found['type']} {found['name']}{members} from the inventory?"
        confirm(question, yes=yes)
    api.call("DELETE", "accounts", found["name"])
    show(output, {"name": found["name"], "removed": True}, f"Removed {found['name']}")
