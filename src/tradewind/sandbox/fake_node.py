"""Stands in for the scheduler and the kubelet. No container is ever run.

Only pod status and logs are made up: workload status comes from the real controllers. A pod does
well unless an image's name has one of these in it:

    crash     CrashLoopBackOff, or Failed if the pod is never restarted
    missing   ImagePullBackOff
    hang      runs, but never becomes ready and never ends
"""

import asyncio
import logging
import socket
import ssl
import sys
import time
from pathlib import Path

from aiohttp import web

from tradewind.errors import TradewindError
from tradewind.kube import client, config, watch
from tradewind.kube.client import MERGE, Client
from tradewind.kube.errors import Rejected
from tradewind.kube.objects import Json

log = logging.getLogger(__name__)
NODE = "fake"


def _container_status(container: Json, policy: str, now: str) -> Json:
    image = container["image"]
    crashes, hangs = "crash" in image, "hang" in image
    state: Json
    if "missing" in image:
        state = {"waiting": {"reason": "ImagePullBackOff", "message": f"cannot pull {image}"}}
    elif crashes and policy != "Never":
        state = {"waiting": {"reason": "CrashLoopBackOff", "message": "simulated crash"}}
    elif policy == "Always" or hangs:
        state = {"running": {"startedAt": now}}
    else:
        reason = "Error" if crashes else "Completed"
        state = {"terminated": {"exitCode": int(crashes), "reason": reason, "finishedAt": now}}
    status = {
        "name": container["name"],
        "image": image,
        "imageID": "",
        "ready": "running" in state and not hangs,
        "started": "running" in state,
        "restartCount": 0,
        "state": state,
    }
    if crashes and "waiting" in state:
        ended = {"terminated": {"exitCode": 1, "reason": "Error", "finishedAt": now}}
        status |= {"restartCount": 10, "lastState": ended}  # past a Job's default backoffLimit
    return status


def pod_status(spec: Json) -> Json:
    now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
    containers = [_container_status(c, spec["restartPolicy"], now) for c in spec["containers"]]
    endings = [container["state"].get("terminated") for container in containers]
    if all(endings):
        phase = "Failed" if any(ending["exitCode"] for ending in endings) else "Succeeded"
    else:
        phase = "Pending" if any("missing" in c["image"] for c in containers) else "Running"
    ready = all(container["ready"] for container in containers)
    conditions = {"Initialized": True, "ContainersReady": ready, "Ready": ready}
    return {
        "phase": phase,
        "startTime": now,
        "containerStatuses": containers,
        "conditions": [
            {"type": kind, "status": str(holds), "lastTransitionTime": now}
            for kind, holds in conditions.items()
        ],
    }


async def _step(api: Client, pod: Json) -> None:
    metadata, spec = pod["metadata"], pod["spec"]
    path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
    same = {"uid": metadata["uid"]}  # a StatefulSet reuses pod names
    if "deletionTimestamp" in metadata:
        if metadata.get("deletionGracePeriodSeconds"):
            await api.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": same})
    elif "nodeName" not in spec:
        binding = {"metadata": {"name": metadata["name"], **same}, "target": {"name": NODE}}
        await api.request("POST", f"{path}/binding", binding)
    elif not pod["status"].get("containerStatuses"):
        patch = {
            "metadata": {"resourceVersion": metadata["resourceVersion"]},
            "status": pod_status(spec),
        }
        await api.request("PATCH", f"{path}/status", patch, content_type=MERGE)


async def _register(api: Client, log_port: int) -> None:
    if not await api.get(f"/api/v1/nodes/{NODE}"):
        labels = {"kubernetes.io/hostname": NODE, "kubernetes.io/os": "linux"}
        status = {
            "conditions": [{"type": "Ready", "status": "True"}],
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": log_port}},
        }
        node = {"metadata": {"name": NODE, "labels": labels}, "status": status}
        await api.request("POST", "/api/v1/nodes", node)
    untainted = {"spec": {"taints": None}}  # admission taints a new node
    await api.request("PATCH", f"/api/v1/nodes/{NODE}", untainted, content_type=MERGE)


async def _serve_logs(api: Client, tls: ssl.SSLContext) -> int:
    async def container_log(request: web.Request) -> web.Response:
        pod = await api.get(
            "/api/v1/namespaces/{namespace}/pods/{pod}".format_map(request.match_info)
        )
        containers = pod["spec"]["containers"] if pod else []
        lines = [
            f"(simulated) would have run: {' '.join([c['image'], *c.get('args', [])])}\n"
            for c in containers
            if c["name"] == request.match_info["container"]
        ]
        return web.Response(text="".join(lines))

    app = web.Application()
    app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", container_log)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    listener = socket.create_server(("127.0.0.1", 0))
    await web.SockSite(runner, listener, ssl_context=tls).start()
    return int(listener.getsockname()[1])


async def _run(kubeconfig: Path, tls: ssl.SSLContext) -> None:
    async with client.connect(lambda: config.load(kubeconfig)) as api:
        log_port = await _serve_logs(api, tls)
        while True:
            try:
                await _register(api, log_port)
                async for event in watch.follow(api, "/api/v1/pods", "", metadata_only=False):
                    try:
                        if isinstance(event, watch.Changed) and not event.deleted:
                            await _step(api, event.item)
                    except Rejected as error:
                        if error.code not in (404, 409):  # those are races that we lost
                            raise
            except TradewindError as error:
                log.warning("%s: %s", kubeconfig.name, error)
            await asyncio.sleep(0.5)


async def _main(folder: Path, *kubeconfigs: Path) -> None:
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(folder / "tls.crt", folder / "tls.key")
    await asyncio.gather(*(_run(kubeconfig, tls) for kubeconfig in kubeconfigs))


if __name__ == "__main__":
    asyncio.run(_main(*map(Path, sys.argv[1:])))
