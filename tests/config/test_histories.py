"""Any history of pushes, deploys and rollbacks, against a stack of what was rolled out."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.desk import scratch_desk
from tradewind.delivery import catalog

REGIONS = ["eu", "us"]
levels = st.fixed_dictionaries({}, optional=dict.fromkeys([*REGIONS, "ap"], st.sampled_from("ab")))
steps = st.lists(
    st.tuples(st.sampled_from(["deploy", "config", "failure", "rollback"]), levels), max_size=6
)


def push(desk, by_region):
    folders = {f"region={r}": {"config": {"level": level}} for r, level in by_region.items()}
    desk.push({"config": {"level": "usual"}}, **folders)


def finish(desk, *failing):
    while desk.answer(*failing) or desk.check():
        pass


def seen(desk, name):
    inputs = desk.told(name).inputs
    return inputs.version, inputs.values["level"]


@settings(max_examples=25)
@given(steps)
def test_a_rollback_undoes_the_last_change_and_a_newcomer_is_like_its_peers(steps):
    with scratch_desk() as desk:
        desk.policy = {"waves": []}
        for region in REGIONS:
            desk.add(region, region=region)
        push(desk, {})
        desk.publish(*map(str, range(7)), values={"level": "${{ config.level }}"})
        desk.ship("0")
        stack = [dict.fromkeys(REGIONS, ("0", "usual"))]
        for number, (step, by_region) in enumerate(steps, 1):
            push(desk, by_region)
            if step == "failure":
                desk.deploy(str(number))
                finish(desk, *REGIONS)
            elif step == "rollback":
                if len(stack) > 1 and desk.rollouts()[0].state != "rolled_back":
                    desk.rollback()
                    stack.pop()
            else:
                version = str(number) if step == "deploy" else stack[-1]["eu"][0]
                desk.deploy(version) if step == "deploy" else desk.reconfigure()
                state = {region: (version, by_region.get(region, "usual")) for region in REGIONS}
                finish(desk)
                # Config that changes only clusters yet to come is a step of its own.
                stack += [state] * (len(desk.read(catalog.defaults, "app")["all"]) > len(stack))
            finish(desk)
            assert {region: seen(desk, region) for region in REGIONS} == stack[-1]
        for region in REGIONS:
            desk.add(f"new-{region}", region=region)
            assert seen(desk, f"new-{region}") == stack[-1][region]
