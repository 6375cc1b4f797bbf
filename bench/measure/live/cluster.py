"""The API server of the scratch directory, as its administrator sees it."""
import http.client
import json
import os
import signal
import ssl
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

import yaml

Object = dict[str, Any]
T = TypeVar("T")

ROOT = Path(__file__).resolve().parents[3]
DRA = "/apis/resource.k8s.io/v1"
NODES = "/api/v1/nodes"
PODS = "/api/v1/namespaces/default/pods"
CLAIMS = f"{DRA}/namespaces/default/resourceclaims"
TEMPLATES = f"{DRA}/namespaces/default/resourceclaimtemplates"
SLICES = f"{DRA}/resourceslices"
CLASSES = f"{DRA}/deviceclasses"
NETWORK_ERRORS = (OSError, http.client.HTTPException)


class Failure(Exception):
    """A check has not held."""


def require(holds: object, problem: str) -> None:
    if not holds:
        raise Failure(problem)


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 90, pause: float = 0.005) -> T:
    """Returns the probe's first result that is true."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        require(time.monotonic() < deadline, f"waited {seconds:g} s in vain for {what}")
        time.sleep(pause)
    return result


def output_of(*command: str | Path, stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True)
    require(done.returncode == 0, f"{' '.join(map(str, command))} failed: {done.stderr}")
    return done.stdout


def kubectl(*words: str | Path, stdin: str = "") -> str:
    return output_of("kubectl", "--kubeconfig", "kubeconfig", "--cache-dir", "cache", *words, stdin=stdin)


def start(command: list[str], log: str, **environment: str) -> subprocess.Popen[bytes]:
    with open(log, "ab") as file:
        return subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | environment)


class Api:
    """One connection, for one thread."""

    def __init__(self) -> None:
        config = yaml.safe_load(Path("kubeconfig").read_text())
        self.url: str = config["clusters"][0]["cluster"]["server"]
        self.headers = {"Authorization": "Bearer " + config["users"][0]["user"]["token"]}
        self.connection = http.client.HTTPSConnection(urlsplit(self.url).netloc, timeout=120,
                                                      context=ssl.create_default_context(cafile="cert.pem"))
        self.used_at = time.monotonic()

    def open(self, method: str, path: str, body: Object | None = None) -> http.client.HTTPResponse:
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        if time.monotonic() > self.used_at + 30:  # The server closes a connection that is idle.
            self.connection.close()
        self.used_at = time.monotonic()
        try:
            self.connection.request(method, path, json.dumps(body) if body else None,
                                    self.headers | {"Content-Type": kind})
            return self.connection.getresponse()
        except NETWORK_ERRORS:
            self.connection.close()
            raise

    def send(self, method: str, path: str, body: Object | None = None) -> Object:
        reply = self.open(method, path, body)
        text = reply.read().decode()
        require(reply.status < 300, f"{method} {path}: {text}")
        result: Object = json.loads(text)
        return result

    def items(self, path: str) -> list[Object]:
        """Each with its kind, as kubectl prints them."""
        found = self.send("GET", path)
        kind = {"apiVersion": found["apiVersion"], "kind": found["kind"].removesuffix("List")}
        return [kind | item for item in found["items"]]

    def events(self, path: str, version: str) -> Iterator[Object]:
        try:
            yield from map(json.loads, self.open("GET", f"{path}?watch=true&resourceVersion={version}"))
        finally:
            self.connection.close()

    def is_ready(self) -> bool:
        try:
            return self.open("GET", "/readyz").read() == b"ok"
        except NETWORK_ERRORS:
            return False


class ApiServer:
    """Takes over the process that control_plane.sh has started."""

    def __init__(self, pid: int) -> None:
        self.command = Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
        self.first: int | None = pid
        self.later: subprocess.Popen[bytes] | None = None

    def kill(self) -> None:
        if self.first:
            os.kill(self.first, signal.SIGKILL)
        if self.later:
            self.later.kill()
            self.later.wait()
        self.first = self.later = None

    def start(self, api: Api) -> None:
        self.later = start(self.command, "apiserver.log")
        wait_for("the API server", api.is_ready, 180, 0.2)
