"""Stands in for the kubelet: runs the Deployment of deploy/scheduler.yaml as processes on loopback.

Commands, configuration and tokens are read back from the API server. Only paths and ports are changed.
"""
import base64
import json
import math
import os
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import yaml

from cluster import NETWORK_ERRORS, ROOT, Api, Failure, Object, kubectl, output_of, require, start, wait_for

MANIFESTS = ROOT / "deploy/scheduler.yaml"
LEASE = "/apis/coordination.k8s.io/v1/namespaces/migsim/leases/scheduler"


def stored(kind: str, name: str = "scheduler") -> Object:
    found: Object = json.loads(kubectl("-n", "migsim", "get", kind, name, "-o", "json"))
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def fetch(url: str) -> str:
    """The page, or nothing. Like the kubelet's probes, it takes the scheduler's own certificate."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context))
    try:
        with opener.open(url, timeout=5) as reply:
            return str(reply.read().decode())
    except NETWORK_ERRORS:
        return ""


def install() -> None:
    kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", MANIFESTS)
    wait_for("migsim's token", lambda: "data" in stored("secret", "extender-token"), pause=0.5)
    for name, content in stored("secret", "extender-token")["data"].items():
        Path(f"extender-{name}").write_bytes(base64.b64decode(content))
    config = yaml.safe_load(Path("kubeconfig").read_text())
    config["users"][0]["user"] = {"token": kubectl("-n", "migsim", "create", "token", "scheduler", "--duration=24h")}
    Path("scheduler-kubeconfig").write_text(yaml.safe_dump(config))


def is_refused(manifests: str) -> bool:
    try:
        kubectl("apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-", stdin=manifests)
    except Failure:
        return True
    return False


def may(account: str, *action: str) -> bool:
    try:
        return "yes" in kubectl("auth", "can-i", f"--as=system:serviceaccount:migsim:{account}", *action)
    except Failure:
        return False


def check_manifests(api: Api) -> None:
    text = MANIFESTS.read_text()
    require(not is_refused(text), "the API server refuses the manifests")
    for old, new in ("replicas:", "replica:"), ("runAsNonRoot: true", "runAsNonRoot: false"):
        require(is_refused(text.replace(old, new)), f"the API server takes '{new}' too, so its word counts for nothing")
    pod = wait_for("the Deployment's pods", lambda: api.items("/api/v1/namespaces/migsim/pods"), pause=0.5)[0]
    mounts = [mount["name"] for mount in pod["spec"]["containers"][1]["volumeMounts"]]
    require(mounts == ["extender-token", "notes"], f"migsim's container is given the volumes {mounts}")
    require(may("extender", "list", "pods"), "migsim may not list pods")
    for action in "delete pods", "create pods --subresource=binding", "patch nodes", "list secrets":
        require(not may("extender", *action.split()), f"migsim may {action}")
    print("manifests: valid under the restricted Pod Security Standard; migsim's account cannot bind or delete a pod")


class Replica:
    """One pod of the Deployment."""

    def __init__(self, api: Api, migsim: str, name: str) -> None:
        self.api, self.migsim, self.name = api, migsim, name
        self.address = f"127.0.0.1:{free_port()}"
        self.server: subprocess.Popen[bytes] | None = None
        self.scheduler: subprocess.Popen[bytes] | None = None
        self.containers = stored("deployment")["spec"]["template"]["spec"]["containers"]
        self.config = yaml.safe_load(stored("configmap")["data"]["config.yaml"])
        self.config["clientConnection"]["kubeconfig"] = "scheduler-kubeconfig"
        extender = self.config["extenders"][0]
        extender["urlPrefix"] = extender["urlPrefix"].replace("127.0.0.1:8888", self.address)
        self.probe_port = 0
        self.api_url = api.url
        self.volume = os.path.abspath(tempfile.mkdtemp(dir="."))  # The emptyDir, which outlasts a container.
        self.outages = [[-math.inf, math.inf]]  # When migsim was not started yet, dead or frozen.

    def start_server(self) -> None:
        paths = [mount["mountPath"] for mount in self.containers[1]["volumeMounts"]]
        environment = {each["name"]: self.volume for each in self.containers[1]["env"] if each["value"] in paths}
        self.server = start([self.migsim, *self.containers[1]["args"], "--listen", self.address, "--api-server",
                             self.api_url, "--token-file", "extender-token", "--ca-file", "extender-ca.crt"],
                            f"{self.name}-migsim.log", **environment)
        self.outages[-1][1] = time.monotonic()

    def start_scheduler(self) -> None:
        Path(f"{self.name}.yaml").write_text(yaml.safe_dump(self.config))
        self.probe_port = free_port()
        command = [word.replace("/etc/scheduler/config", self.name) for word in self.containers[0]["command"]]
        self.scheduler = start([*command, "--bind-address=127.0.0.1", f"--secure-port={self.probe_port}"],
                               f"{self.name}-scheduler.log")

    @contextmanager
    def scheduler_paused(self) -> Iterator[None]:
        """It then meets all the pods that were made meanwhile at once."""
        assert self.scheduler
        self.scheduler.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.scheduler.pid, os.WSTOPPED)  # Or a call could time out in the pause.
        yield
        self.scheduler.send_signal(signal.SIGCONT)

    def revive_scheduler(self) -> None:
        """A scheduler exits when it cannot renew its lease."""
        if self.scheduler and self.scheduler.poll() is not None:
            self.start_scheduler()

    def await_server(self) -> None:
        wait_for("migsim to be ready", lambda: fetch(f"http://{self.address}/healthz"), pause=0.05)
        output_of(*(word.replace("127.0.0.1:8888", self.address)
                    for word in self.containers[1]["livenessProbe"]["exec"]["command"]))

    def await_scheduler(self) -> None:
        for probe in "livenessProbe", "readinessProbe":
            url = f"https://127.0.0.1:{self.probe_port}{self.containers[0][probe]['httpGet']['path']}"
            wait_for(f"the scheduler's {probe}", lambda: fetch(url), pause=0.1)

    def start(self) -> None:
        self.start_server()
        self.start_scheduler()
        self.await_server()
        self.await_scheduler()
        wait_for("a leader", lambda: kubectl("-n", "migsim", "get", "leases", "-o", "jsonpath={..holderIdentity}"))

    @contextmanager
    def server_frozen(self) -> Iterator[None]:
        assert self.server
        self.outages.append([time.monotonic(), math.inf])
        self.server.send_signal(signal.SIGSTOP)
        yield
        self.server.send_signal(signal.SIGCONT)
        self.outages[-1][1] = time.monotonic()

    def kill_server(self) -> None:
        if self.server:
            self.outages.append([time.monotonic(), math.inf])
        end(self.server)
        self.server = None

    def kill_scheduler(self) -> None:
        end(self.scheduler)
        self.scheduler = None

    def kill(self) -> None:
        self.kill_scheduler()
        self.kill_server()

    def metrics(self) -> dict[str, float]:
        lines = fetch(f"http://{self.address}/metrics").splitlines()
        return {line.split()[0]: float(line.split()[1]) for line in lines if not line.startswith("#")}


def end(process: subprocess.Popen[bytes] | None) -> None:
    if process:
        process.kill()
        process.wait()


def switch(*options: str) -> None:
    """The patch of docs/deploying.md."""
    containers = [{"name": "migsim", "args": ["serve", *options]}]
    kubectl("-n", "migsim", "patch", "deployment", "scheduler", "-p",
            json.dumps({"spec": {"template": {"spec": {"containers": containers}}}}))
