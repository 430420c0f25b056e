"""Starting a release."""

from tradewind.access.callers import Caller
from tradewind.checks.spec import Check, check_names
from tradewind.delivery import catalog, commands, steering
from tradewind.delivery.commands import Deploy
from tradewind.delivery.release_file import Part, Release, Step
from tradewind.delivery.rollouts import release_steps, store
from tradewind.delivery.rollouts.plan import Plan, Stage, Wave
from tradewind.delivery.rollouts.starting import Exceptions
from tradewind.delivery.rollouts.store import Rollout
from tradewind.errors import TradewindError
from tradewind.storage.database import Transaction


def _with_deploys(steps: list[Step]) -> list[tuple[list[Part], list[Check]]]:
    """The checks of a step that deploys nothing join the step before, or else precede the first."""

    def at(moment: str, check: Check) -> Check:
        return check.model_copy(update={"when": [moment]})

    merged: list[tuple[list[Part], list[Check]]] = []
    leading: list[Check] = []
    for step in steps:
        if step.deploy:
            merged.append((step.deploy, [*leading, *step.checks]))
            leading = []
        elif merged:
            merged[-1][1].extend(at("after", check) for check in step.checks)
        else:
            leading += [at("before", check) for check in step.checks]
    return merged


def start(transaction: Transaction, release: Release, asked: Exceptions, caller: Caller) -> int:
    """Every step is planned now, so that one that would be refused stops them all."""
    connection, steps, plan = transaction.connection, _with_deploys(release.steps), Plan()
    for number, (parts, checks) in enumerate(steps):
        check_names(checks)
        if checks:  # a Job runs what they like in the service's namespace
            owners = catalog.record(connection, parts[0].service).owners
            action = f"give a release checks on {parts[0].service}"
            caller.require("owner", action, among=owners, service=parts[0].service)
        plan.stages[name := f"step {number + 1}"] = Stage(checks=checks)
        plan.waves.append(Wave(stage=name, label=", ".join(map(str, parts)), size=len(parts)))
    first = steps[0][0][0].service
    for used in () if asked.skip_checks else commands.require_connections(connection, plan):
        caller.require("owner", f"use the connection {used.name}", among=used.users, service=first)
    whole = Rollout(
        plan=plan,
        service=None,
        kind="release",
        version=release.name,
        actor=caller.name,
        reason=asked.reason or "",
        skips_checks=asked.skip_checks,
    )
    store.insert(
        transaction, whole, services=sorted({p.service for parts, _ in steps for p in parts})
    )
    for number, (parts, checks) in enumerate(steps):
        has_job = any(check.may_run_job for check in checks)
        for part in parts:
            scope = {"groups": [part.group] if part.group else [], "allGroups": part.all_groups}
            deploy = Deploy.model_validate(dict(asked.model_dump(), version=part.version, **scope))
            waiting = {"phase": "queued", "state": "waiting", "message": release_steps.QUEUED}
            place = {"cause": "release", "release_id": whole.id, "step": number}
            try:
                commands.prepare_deploy(
                    transaction,
                    part.service,
                    deploy,
                    caller,
                    has_outer_job=has_job,
                    **waiting,
                    **place,
                )
            except TradewindError as error:
                raise type(error)(f"{part}: {error}") from None
    _refuse_checks_ahead_of_approval(transaction, whole, caller)
    release_steps.advance_release(transaction, whole)
    return whole.id


def _refuse_checks_ahead_of_approval(
    transaction: Transaction, whole: Rollout, caller: Caller
) -> None:
    stages = list(whole.plan.stages.values())
    for part in store.of_release(transaction.connection, whole.id):
        if any("before" in check.when for check in stages[part.step].checks):
            for wave in (wave for wave in part.plan.waves if wave.approval):
                verb = "run a check, before it is approved, on"
                steering.require_approver(transaction.connection, part, wave, caller, verb)
