import time

from tests.support.crowd import simulated
from tests.support.fleet import eventually
from tests.support.objects import config_map
from tradewind.sandbox.simulator import Behaviour


def test_simulated_clusters_can_be_slow_fail_and_drop_off(bare):
    app, names = bare.service(), [f"s{number}" for number in range(20)]
    with simulated(bare.api, apply_seconds=1) as crowd:
        crowd.add(*names)
        bare.sandbox.await_online()
        assert len(bare.json("cluster", "list", "-l", "simulated=true")) == 20
        started = time.monotonic()
        assert app.ship(config_map())["counts"] == {"healthy": 20}
        assert time.monotonic() - started > 0.5

        crowd.simulator.behaviour = Behaviour(failures=0.5)
        assert "a simulated failure" in app.fail(config_map(a="b"))
        eventually(lambda: not bare.api.get("summary")["placements"]["pending"])
        assert 0 < bare.api.get("summary")["placements"]["failed"] < 20

        crowd.simulator.behaviour = Behaviour(drops_an_hour=3600)
        eventually(lambda: "cluster.offline" in str(bare.api.get("events")))
        crowd.simulator.behaviour = Behaviour()
        bare.sandbox.await_online()
