import pytest

from tests.support.objects import deployment
from tradewind.kube.health import judge

AVAILABLE = {"replicas": 1, "updatedReplicas": 1, "availableReplicas": 1, "observedGeneration": 2}
STALLED = [{"type": "Progressing", "status": "False", "reason": "ProgressDeadlineExceeded"}]


@pytest.mark.parametrize(
    ("status", "state"),
    [
        (AVAILABLE, "healthy"),
        (AVAILABLE | {"observedGeneration": 1}, "progressing"),
        ({}, "progressing"),
        (AVAILABLE | {"replicas": 2}, "progressing"),  # the available pod may be the old one
        (AVAILABLE | {"availableReplicas": 0, "conditions": STALLED}, "failed"),
        (AVAILABLE | {"observedGeneration": 1, "conditions": STALLED}, "progressing"),
    ],
)
def test_a_deployment_is_judged_by_its_present_generation(status, state):
    live = deployment() | {"status": status}
    live["metadata"]["generation"] = 2
    assert judge(live).state == state
