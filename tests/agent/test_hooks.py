from tests.support.fleet import AT_ONCE, eventually, stays
from tests.support.objects import (
    config_map,
    decoded,
    deployment,
    hook,
    item,
    job,
    secret,
    uid,
    version,
)


def test_each_hook_runs_at_its_own_time(app, c1):
    phases = [
        f"{when}-{what}"
        for what in ("install", "upgrade", "rollback", "delete")
        for when in ("pre", "post")
    ]
    markers = [secret(phase, hook(phase), key="v") for phase in phases]
    account = item("v1", "ServiceAccount", "migrator")
    migration = job(
        "migrate", annotations=hook("pre-upgrade"), pod={"serviceAccountName": "migrator"}
    )

    def ran_around_the_apply(what):
        made = [c1.get(app.path("secrets", f"{when}-{what}")) for when in ("pre", "post")]
        return (
            version(made[0])
            < version(c1.get(app.path("configmaps", "settings")))
            < version(made[1])
        )

    app.ship(*markers, account, migration, config_map(v="1"), chart={})
    assert (app.names(c1, "secrets"), app.names(c1, "jobs")) == (set(phases[:2]), set())
    assert ran_around_the_apply("install")
    installed = uid(c1.get(app.path("secrets", "pre-install")))

    app.ship(*markers, account, migration, config_map(v="2"), chart={})
    assert (app.names(c1, "secrets"), app.names(c1, "jobs")) == (set(phases[:4]), {"migrate"})
    assert ran_around_the_apply("upgrade")
    assert uid(c1.get(app.path("secrets", "pre-install"))) == installed

    app.do("rollback")
    assert app.names(c1, "secrets") == set(phases[:6])
    assert ran_around_the_apply("rollback")

    removal = app.do("remove")
    assert (app.names(c1, "secrets"), app.names(c1, "jobs")) == (set(phases), set())
    assert f"kept Secret {app.name}/post-delete" in removal["clusters"][0]["message"]


def test_hooks_run_by_weight_then_name_and_are_replaced_by_default(app, c1):
    weights = {"d": -5, "b": None, "c": 0, "e": 2, "a": 10}
    hooks = [
        config_map(name, hook("pre-install,pre-upgrade", weights[name])) for name in sorted(weights)
    ]
    app.ship(*hooks, config_map(), chart={})
    first = {name: c1.get(app.path("configmaps", name)) for name in weights}
    assert sorted(first, key=lambda name: version(first[name])) == list(weights)
    app.ship(*hooks, config_map(), chart={})
    assert all(uid(c1.get(app.path("configmaps", name))) != uid(first[name]) for name in weights)


def test_a_succeeded_hook_is_deleted_only_after_the_whole_phase(app, c1):
    account = item("v1", "ServiceAccount", "helper", hook("pre-install", 0, "hook-succeeded"))
    # Its pod cannot be created unless the account is still there.
    task = job(
        annotations=hook("pre-install", 1, "hook-succeeded"), pod={"serviceAccountName": "helper"}
    )
    app.ship(account, task, config_map(), chart={})
    assert app.names(c1, "serviceaccounts") == app.names(c1, "jobs") == set()


def test_the_result_of_a_hook_with_no_time_to_live_is_not_lost(app, c1):
    when = hook("pre-install,pre-upgrade")
    app.ship(job(annotations=when, ttlSecondsAfterFinished=0), config_map(v="1"), chart={})
    eventually(lambda: not app.names(c1, "jobs"))
    failing = job(image="crash", annotations=when, ttlSecondsAfterFinished=0)
    assert "pre-upgrade hook Job" in app.fail(failing, config_map(v="2"), chart={})
    assert c1.get(app.path("configmaps", "settings"))["data"] == {"v": "1"}


def test_a_failed_hooks_log_outlives_the_hook(app, fleet, c1):
    task = job(
        image="crash",
        annotations=hook("pre-install", policy="hook-failed"),
        container={"args": ["migrate"]},
    )
    assert "exit code 1" in app.fail(task, config_map(), chart={})
    assert app.names(c1, "jobs") == app.names(c1, "configmaps") == set()
    assert "would have run: crash migrate" in fleet.cli("logs", app.name, "c1").stdout


def test_a_finished_hook_is_not_run_again(app, fleet, c1):
    app.ship(
        job(annotations=hook("post-install,post-upgrade")), config_map(), deployment(), chart={}
    )
    ran = uid(c1.get(app.path("jobs", "task")))
    fleet.sandbox.restart("agent-c1")
    c1.delete(app.path("configmaps", "settings"))
    eventually(lambda: app.events("drift.repaired"))
    app.do()
    app.do("restart")
    assert uid(c1.get(app.path("jobs", "task"))) == ran
    app.do(again=True)
    assert uid(c1.get(app.path("jobs", "task"))) != ran


def test_a_hook_with_generate_name_is_created_once_per_attempt(app, c1):
    task = job(annotations=hook("pre-install,pre-upgrade"))
    task["metadata"]["generateName"] = task["metadata"].pop("name") + "-"
    for attempts in (1, 2):
        app.ship(task, config_map(), chart={})
        assert len(app.names(c1, "jobs")) == attempts


def test_test_hooks_are_not_applied(app, c1):
    tests = [config_map(name, hook(name)) for name in ("test", "test-success")]
    for chart in ({}, None):
        app.ship(*tests, config_map(), chart=chart)
        assert app.names(c1, "configmaps") == {"settings"}


def test_a_plain_job_with_a_time_to_live_runs_once(app, c1):
    app.ship(job(ttlSecondsAfterFinished=0))
    eventually(lambda: not app.names(c1, "jobs"))
    stays(lambda: not app.names(c1, "jobs") and app.status()["state"] == "healthy")
    assert not app.events("drift.repaired")


def test_a_stuck_hook_holds_up_no_other_service_and_gives_way_to_a_newer_version(fleet, app, c1):
    stuck = [fleet.service(groups=app.spec["groups"]) for _ in range(12)]
    rollouts = []
    for service in stuck:
        service.publish(job(image="hang", annotations=hook("pre-install")), config_map())
        rollouts.append(service.start())
    eventually(lambda: "running the pre-install hook" in stuck[-1].status()["message"])
    app.ship(config_map())
    stuck[0].ship(job(annotations=hook("pre-install")), config_map())
    assert fleet.wait(rollouts[0])["state"] == "superseded"
    for service in stuck[1:]:
        service.do("remove")
        assert not service.names(c1, "jobs")


def start_stuck_upgrade(app, c1, *more, **spec):
    task = job(image="hang", annotations=hook("pre-upgrade"))
    task["metadata"]["generateName"] = task["metadata"].pop("name") + "-"
    app.publish(task, config_map(v="2"), *more, **spec)
    rollout = app.start()
    [pod] = eventually(lambda: app.names(c1, "pods"))
    return rollout, pod


def finish_pod(app, c1, pod):
    eventually(lambda: c1.get(app.path("pods", pod))["status"]["phase"] == "Running")
    c1.patch(app.path("pods", f"{pod}/status"), {"status": {"phase": "Succeeded"}})


def test_an_interrupted_hook_is_stopped_before_the_next_one_runs(app, c1):
    app.ship(config_map(v="1"))
    _, pod = start_stuck_upgrade(app, c1)
    app.ship(job(annotations=hook("pre-upgrade")), config_map(v="3"))
    assert app.names(c1, "jobs") == {"task"}
    assert pod not in app.names(c1, "pods")


def test_a_superseded_version_is_never_taken_up_again(own, spare):
    own.join("solo", spare)
    app = own.service()
    path = app.path("configmaps", "settings")
    app.ship(config_map(v="1"))
    _, pod = start_stuck_upgrade(app, spare)
    app.fail(item("nowhere.example.test/v1", "Widget", "x"))
    finish_pod(app, spare, pod)
    own.sandbox.processes.kill("server")
    own.sandbox.restart("agent-solo")
    spare.delete(path)
    eventually(lambda: spare.get(path))
    stays(lambda: spare.get(path)["data"] == {"v": "1"})


def test_a_hook_that_times_out_ends_the_attempt_and_repair_resumes(app, fleet, c1):
    app.ship(config_map(v="1"))
    hasty = {"main": {"clusters": "region=eu", "rollout": AT_ONCE | {"timeout": "2s"}}}
    rollout, _ = start_stuck_upgrade(app, c1, groups=hasty)
    assert "timed out after 2 s" in fleet.wait(rollout)["message"]
    c1.delete(path := app.path("configmaps", "settings"))
    assert eventually(lambda: c1.get(path))["data"] == {"v": "1"}


def test_suspending_holds_a_deploy_that_is_under_way(app, fleet, c1):
    app.ship(config_map(v="1"))
    rollout, pod = start_stuck_upgrade(app, c1)
    app.start("suspend")
    eventually(lambda: app.status()["message"] == "suspended")
    finish_pod(app, c1, pod)
    stays(lambda: c1.get(app.path("configmaps", "settings"))["data"] == {"v": "1"}, 3)
    assert "resume it first" in fleet.cli("restart", app.name, code=1).stderr
    app.start("resume")
    assert fleet.wait(rollout)["state"] == "succeeded"
    assert app.names(c1, "pods") == {pod}


def test_a_hook_does_not_replace_someone_elses_object(app, c1):
    app.ship(config_map())
    c1.create(app.path("secrets"), secret("db", hook("pre-install"), password="theirs"))
    assert "adopt: true" in app.fail(
        config_map(), secret("db", hook("pre-upgrade"), password="ours")
    )
    assert decoded(c1.get(app.path("secrets", "db"))) == {"password": "theirs"}


def test_an_object_that_became_a_hook_is_still_removed(app, c1):
    app.ship(config_map(), config_map("x"))
    app.ship(config_map(), config_map("x", hook("pre-install")))
    app.do("remove")
    assert not app.names(c1, "configmaps")


def test_a_deploy_after_half_a_removal_is_an_install(app, fleet, c1):
    markers = [config_map(phase, hook(phase)) for phase in ("pre-install", "pre-upgrade")]
    app.ship(config_map(), job(image="crash", annotations=hook("post-delete")))
    assert fleet.wait(app.start("remove"))["state"] == "halted"
    assert app.status()["running"] is None
    app.ship(config_map(), *markers)
    assert app.names(c1, "configmaps") == {"settings", "pre-install"}


def test_a_failing_delete_hook_can_be_skipped(app, fleet, c1):
    app.ship(config_map(), job(image="crash", annotations=hook("pre-delete")))
    assert "--no-hooks" in fleet.cli("remove", app.name, "--yes", code=1).stdout
    assert app.names(c1, "configmaps") == {"settings"}
    fleet.cli("remove", app.name, "--yes", "--no-hooks")
    assert app.names(c1, "configmaps") == app.names(c1, "jobs") == set()
