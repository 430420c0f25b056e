"""Real Kubernetes control planes on loopback. They share one etcd and one simulated node."""

import base64
import json
import secrets
import sys
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

from tradewind.kube.config import Access
from tradewind.programs import program
from tradewind.sandbox import fake_node
from tradewind.sandbox.certificates import loopback_certificate, signing_key
from tradewind.sandbox.kubectl import Kubectl
from tradewind.sandbox.processes import Processes, free_ports


def start(processes: Processes, folder: Path, count: int, *, bare: bool = False) -> list[Path]:
    """Returns their kubeconfigs. `bare` ones have only an API server."""
    etcd_port, peer_port, *ports = free_ports(count + 2)
    certificate, key = loopback_certificate()
    (folder / "tls.crt").write_bytes(certificate)
    (folder / "tls.key").write_bytes(key)
    program("kube-apiserver")  # any download comes before the first process
    _start_etcd(processes, folder, etcd_port, peer_port)

    names = [f"c{number + 1}" for number in range(count)]
    for name, port in zip(names, ports, strict=True):
        token = secrets.token_hex(16)  # each has its own, so that credentials do not cross over
        (folder / f"{name}.tokens").write_text(f"{token},admin,admin,system:masters\n")
        (folder / f"{name}.key").write_bytes(signing_key())
        authority = base64.b64encode(certificate).decode()
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority-data": authority}
        config = Access(cluster, {"token": token}).as_kubeconfig()
        (folder / f"{name}.kubeconfig").write_text(json.dumps(config))
        _start_api_server(processes, folder, name, port, etcd_port)
    kubeconfigs = [folder / f"{name}.kubeconfig" for name in names]

    def wait_for(what: str, path: str) -> None:
        for name, kubeconfig in zip(names, kubeconfigs, strict=True):
            processes.wait_for(f"the {what} of {name}", partial(Kubectl(kubeconfig).text, path))

    wait_for("API server", "/readyz")
    if not bare:
        for name in names:
            _start_controllers(processes, folder, name)
        processes.start("node", sys.executable, "-m", fake_node.__name__, folder, *kubeconfigs)
        wait_for("controllers", "/api/v1/namespaces/default/serviceaccounts/default")
        wait_for("node", f"/api/v1/nodes/{fake_node.NODE}")
    return kubeconfigs


def _start_etcd(processes: Processes, folder: Path, port: int, peer_port: int) -> None:
    clients, peers = f"http://127.0.0.1:{port}", f"http://127.0.0.1:{peer_port}"
    processes.start(
        "etcd",
        program("etcd"),
        f"--data-dir={folder / 'etcd'}",
        f"--listen-client-urls={clients}",
        f"--advertise-client-urls={clients}",
        f"--listen-peer-urls={peers}",
        f"--initial-advertise-peer-urls={peers}",
        f"--initial-cluster=default={peers}",
    )

    def is_healthy() -> bool:
        connection = HTTPConnection("127.0.0.1", port, timeout=5)
        connection.request("GET", "/health")
        return connection.getresponse().status == 200

    processes.wait_for("etcd", is_healthy)


def _start_api_server(
    processes: Processes, folder: Path, name: str, port: int, etcd_port: int
) -> None:
    processes.start(
        f"{name}-apiserver",
        program("kube-apiserver"),
        f"--etcd-servers=http://127.0.0.1:{etcd_port}",
        f"--etcd-prefix=/{name}",
        "--bind-address=127.0.0.1",
        f"--secure-port={port}",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",  # it refuses a loopback address
        # Webhooks then go to their endpoints, of which there are none, and not to a cluster IP.
        "--enable-aggregator-routing=true",
        f"--tls-cert-file={folder / 'tls.crt'}",
        f"--tls-private-key-file={folder / 'tls.key'}",
        f"--token-auth-file={folder / name}.tokens",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://127.0.0.1",
        f"--service-account-key-file={folder / name}.key",
        f"--service-account-signing-key-file={folder / name}.key",
        "--service-cluster-ip-range=10.96.0.0/16",
        "--allow-privileged=true",
        "--feature-gates=WatchList=false",  # it needs a newer etcd than conda-forge has
    )


def _start_controllers(processes: Processes, folder: Path, name: str) -> None:
    processes.start(
        f"{name}-controllers",
        program("kube-controller-manager"),
        f"--kubeconfig={folder / name}.kubeconfig",
        "--bind-address=127.0.0.1",
        "--secure-port=0",
        "--leader-elect=false",
        "--controllers=*,-node-lifecycle-controller",  # the simulated node sends no heartbeats
        f"--root-ca-file={folder / 'tls.crt'}",
        f"--service-account-private-key-file={folder / name}.key",
        f"--flex-volume-plugin-dir={folder / 'flex'}",
        "--kube-api-qps=200",
        "--kube-api-burst=400",
    )
