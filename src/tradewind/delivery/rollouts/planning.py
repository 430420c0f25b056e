"""Working out a rollout's plan from the fleet as it is. It writes nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from tradewind.delivery.editions import name_of
from tradewind.delivery.grants import Approval, guards
from tradewind.delivery.placements import Placement
from tradewind.delivery.rollouts.plan import (
    Candidate,
    Fitness,
    Plan,
    Stage,
    Wave,
    deal,
    is_behind_approval,
    is_idle,
)
from tradewind.delivery.rollouts.targets import DONE, Target
from tradewind.delivery.rules import lot
from tradewind.delivery.spec import ServiceRecord
from tradewind.delivery.values import Resolved, Resolver
from tradewind.errors import Invalid
from tradewind.fleet import selectors
from tradewind.fleet.clusters import Cluster
from tradewind.protocol.messages import REMOVALS

MAX_WAVES = 1000


@dataclass
class Planner:
    """Groups are added in the order in which they go."""

    record: ServiceRecord
    current: Mapping[int, Placement]
    # It is about these clusters, pinned or not, and not about their groups.
    is_partial: bool = False
    # The versions have been chosen before, so nobody approves and nothing needs proving.
    is_routine: bool = False
    compulsory: Sequence[Approval] = ()
    # Its release runs a Job on its clusters.
    has_outer_job: bool = False
    plan: Plan = field(default_factory=Plan)
    targets: list[Target] = field(default_factory=list)
    resolved: dict[str, Resolved] = field(default_factory=dict)

    def deploy(
        self,
        group: str,
        resolver: Resolver,
        clusters: list[Cluster],
        *,
        is_default: bool = False,
        again: bool = False,
        skipped: Collection[int] = (),
    ) -> None:
        """Waves are drawn from the clusters that would change. The others go with the last."""
        version, policy = resolver.version, self.record.rollout(group)
        changing, others = list[Target](), list[Target]()
        for cluster in clusters:
            placement = self.current.get(cluster.id)
            if placement and placement.pinned and not self.is_partial:
                others.append(Target(cluster, 0, group, version.edition, None, "pinned"))
                continue
            if cluster.id in skipped:
                others.append(Target(cluster, 0, group, version.edition, None, "skipped"))
                continue
            resolved = resolver.resolve(group, cluster.name, cluster.labels)
            self.resolved[resolved.digest] = resolved
            target = Target(cluster, 0, group, version.edition, resolved.digest)
            if placement and placement.on_trial and placement.inputs == resolved.digest:
                target.is_on_trial = True
            is_there = not again and _has_settled_on(placement, resolved.digest)
            (others if is_there else changing).append(target)
        if (
            is_default
            and others
            and all(self._candidate(t).fitness == Fitness.AWAY for t in changing)
        ):
            changing, others = [], others + changing  # a repeat: they are owed it already
        had = (self.current.get(target.cluster.id) for target in changing)
        is_config_only = changing and all(
            p and p.inputs and not p.on_trial and name_of(p.version) == version.name for p in had
        )
        stage = Stage(
            edition=version.edition,
            timeout=self.record.timeout(group),
            tolerance=policy.tolerance(len(clusters)),
            rolls_back=policy.on_failure == "rollback"
            and bool(is_config_only or not version.irreversible),
            needs_quorum=bool(changing) and not self.is_routine,
            becomes_default=not (self.is_partial or self.is_routine),
            checks=policy.checks if changing else [],
        )
        first = self._add(group, stage, changing, others)
        # Or one could pin each canary in turn, and never come to the approval.
        has_begun = any(
            name_of(self.current[t.cluster.id].version) == version.name
            for t in others
            if t.state == "pinned"
        )
        if (has_begun or not changing) and stage.becomes_default and not is_default:
            first.approval |= policy.has_approval
        self._compel(group, is_new_default=stage.becomes_default and not is_default)
        for number, spec in enumerate(policy.waves or [], 1):
            if changing and not self.is_partial and is_idle(spec, clusters):
                what = spec.clusters + (f", by {spec.by}" if spec.by else "")
                self.plan.notes.append(
                    f"Entry {number} of the waves of {group} ({what}) selects no cluster."
                )
        if held := sum(
            self.current[t.cluster.id].held for t in changing if t.cluster.id in self.current
        ):
            self.plan.notes.append(
                f"Held since a restore, with no version to go back to: {held} in {group}."
            )
        self.plan.note_config(version)
        self.plan.rights = self.record.rights
        tried = {target.inputs for target in self.targets if target.wave == 0}
        self.plan.rehearses |= any(target.inputs not in tried for target in changing)

    def in_place(self, group: str, clusters: list[Cluster]) -> None:
        """For a restart or a removal. Checks judge a version, so they do not apply."""
        stage = Stage(
            timeout=self.record.timeout(group),
            tolerance=self.record.rollout(group).tolerance(len(clusters)),
        )
        placed = ((cluster, self.current[cluster.id]) for cluster in clusters)
        self._add(group, stage, [Target(c, 0, group, p.version, p.inputs) for c, p in placed], [])
        self._compel(group, is_new_default=False)

    def _compel(self, group: str, *, is_new_default: bool) -> None:
        """A Job runs on clusters that do not change too, and a default goes to whoever joins."""
        waves, stage = self.plan.span(group), self.plan.stages[group]
        has_job = self.has_outer_job or any(check.may_run_job for check in stage.checks)
        if self.is_routine and not has_job:
            return
        stage.guards = guards(self.compulsory, self.record, group)
        for approval in self.compulsory:
            due = [
                target.wave
                for target in self.targets
                if target.wave in waves
                and target.state == "queued"
                and (target.is_dealt or has_job)
                if selectors.matches(approval.clusters, target.cluster.labels)
            ]
            if is_new_default and approval in stage.guards:
                due.append(waves[-1])
            if due:
                wave = self.plan.waves[min(due)]
                wave.compulsory.append(approval.approvers or self.record.may_approve(group))
                wave.approval = True

    def _add(self, group: str, stage: Stage, changing: list[Target], others: list[Target]) -> Wave:
        """Returns the group's first wave."""
        policy, by_id = self.record.rollout(group), {t.cluster.id: t for t in changing}
        in_turn = changing if policy.waves == [] else sorted(changing, key=self._turn)
        candidates = [self._candidate(target) for target in in_turn]
        dealt = deal(group, policy, candidates, len(changing) + len(others))
        dealt = dealt or [(Wave(stage=group, label="nothing changes", size=0), [])]
        is_held = any(wave.approval for wave, _ in dealt)
        if (
            not is_held
            and policy.has_approval
            and changing
            and any(t.state == "pinned" for t in others)
        ):
            # They get the default when they are unpinned, so pinning must not get round it.
            dealt.append((Wave(stage=group, label="the pinned ones", size=0, approval=True), []))
        for wave, clusters in dealt:
            wave.approval &= not (self.is_routine or self.is_partial)
            self.targets += [replace(by_id[c.id], wave=len(self.plan.waves)) for c in clusters]
            self.plan.waves.append(wave)
        if len(self.plan.waves) > MAX_WAVES:
            raise Invalid(f"the plan has more than {MAX_WAVES:,} waves; divide by a coarser label")
        self.targets += [
            replace(target, wave=len(self.plan.waves) - 1, is_dealt=False) for target in others
        ]
        self.plan.stages[group], first = stage, dealt[0][0]
        if self.is_partial and not self.is_routine:
            first.approval = any(is_behind_approval(policy, t.cluster) for t in changing)
        return first

    def _turn(self, target: Target) -> tuple[bool, float]:
        """A version that is tried again starts where it was tried before."""
        return not target.is_on_trial, lot(self.record.name, target.cluster.name)

    def _candidate(self, target: Target) -> Candidate:
        cluster, placement = target.cluster, self.current.get(target.cluster.id)
        if target.is_on_trial:  # whatever has become of it, the version may be the cause
            return Candidate(cluster, Fitness.FIT)
        if not cluster.online or (placement and placement.suspended):
            return Candidate(cluster, Fitness.AWAY)
        is_unhealthy = placement and placement.is_unhealthy_apart_from(target.inputs)
        return Candidate(cluster, Fitness.UNHEALTHY if is_unhealthy else Fitness.FIT)


def _has_settled_on(placement: Placement | None, inputs: str) -> bool:
    if not placement or placement.on_trial or placement.held or placement.action in REMOVALS:
        return False
    return placement.inputs == inputs and placement.state in DONE
