#!/usr/bin/env python3
"""Plays a native trace in real time on the API server of control_plane.sh, and prints each wait.

Usage: play.py PORT TRACE   in the control plane's directory.
A pod is created at its arrival, and its wait lasts until it is seen bound. Its duration counts from what let
it start, which is its creation or else the latest deletion, so that the machine's latency does not add up.
"""
import csv
import http.client
import json
import math
import queue
import ssl
import sys
import threading
import time
from pathlib import Path

PODS = "/api/v1/namespaces/default/pods"
LONGEST_SILENCE_S = 600


def request(server: http.client.HTTPSConnection, method: str, path: str,
            body: object = None) -> http.client.HTTPResponse:
    token = Path("tokens.csv").read_text().split(",")[0]
    server.request(method, path, None if body is None else json.dumps(body),
                   {"Authorization": f"Bearer {token}", "Content-Type": "application/json"})
    response = server.getresponse()
    if response.status >= 300:
        sys.exit(f"play.py: {method} {path}: {response.read().decode()}")
    return response


def connect(port: int) -> http.client.HTTPSConnection:
    return http.client.HTTPSConnection("127.0.0.1", port, context=ssl.create_default_context(cafile="cert.pem"))


def manifest(pod: dict[str, str]) -> object:
    limits = {pod["resource"]: pod["count"], "cpu": pod["cpu"], "memory": pod["memory"]}
    return {"metadata": {"name": pod["name"]},
            "spec": {"containers": [{"name": "main", "image": "none", "resources": {"limits": limits}}]}}


def watch_bindings(events: http.client.HTTPResponse, bindings: queue.Queue[tuple[str, float, bool]]) -> None:
    refused: set[str] = set()
    for line in events:
        event = json.loads(line)
        if event["type"] == "ERROR":
            print(f"play.py: the watch has failed: {line.decode()}", file=sys.stderr)
            return
        name = event["object"]["metadata"]["name"]
        if event["object"]["spec"].get("nodeName"):
            bindings.put((name, time.time(), name in refused))
        elif event["object"]["status"].get("conditions"):
            refused.add(name)


def play(port: int, pods: dict[str, dict[str, str]]) -> dict[str, float]:
    server = connect(port)
    bindings: queue.Queue[tuple[str, float, bool]] = queue.Queue()
    events = request(connect(port), "GET", PODS + "?watch=true&resourceVersion=0&timeoutSeconds=86400")
    threading.Thread(target=watch_bindings, args=(events, bindings), daemon=True).start()
    start = math.ceil(time.time()) + 1  # Back-off goes by the clock's whole seconds.
    due = {name: start + float(pod["arrival"]) for name, pod in pods.items()}
    waits: dict[str, float] = {}
    deletions = [0.0]
    while len(waits) < len(pods):
        name, at = min(due.items(), key=lambda item: item[1], default=("", time.time() + LONGEST_SILENCE_S))
        try:
            bound, seen, was_refused = bindings.get(timeout=max(at - time.time(), 0))
            if bound not in waits:
                created = start + float(pods[bound]["arrival"])
                freed = max(deleted for deleted in deletions if deleted < seen)
                waits[bound] = seen - created
                due[bound] = (max(freed, created) if was_refused else created) + float(pods[bound]["duration"])
        except queue.Empty:
            if not name:
                sys.exit("play.py: the scheduler has stopped binding pods")
            del due[name]
            if name in waits:
                deletions.append(at)
                request(server, "DELETE", f"{PODS}/{name}?gracePeriodSeconds=0").read()
            else:
                request(server, "POST", PODS, manifest(pods[name])).read()
    return waits


def main() -> None:
    with open(sys.argv[2], newline="") as trace:
        pods = {pod["name"]: pod for pod in csv.DictReader(trace)}
    waits = play(int(sys.argv[1]), pods)
    for name in pods:
        print(f"{waits[name]:.3f}")


if __name__ == "__main__":
    main()
