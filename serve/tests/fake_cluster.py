"""A small API server on loopback, the objects to put into it, and a running `migsim serve`."""
import copy
import http.client
import json
import os
import re
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlparse

DRIVER = "gpu.nvidia.com"
# Of an H100: each profile's id, width and starts.
PROFILES = {"1g.10gb": (19, 1, range(7)), "2g.20gb": (14, 2, (0, 2, 4)), "3g.40gb": (9, 4, (0, 4)),
            "4g.40gb": (5, 4, (0,)), "7g.80gb": (0, 8, (0,))}


def node(name, gpus=0):
    labels = {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu.count": str(gpus)} if gpus else {}
    offer = {"cpu": "64", "memory": "512Gi", "pods": "110", **({"nvidia.com/gpu": str(gpus)} if gpus else {})}
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels},
            "spec": {"unschedulable": False}, "status": {"allocatable": offer, "capacity": offer}}


def resource_slice(name, gpus):
    def device(title, **attributes):
        attributes["productName"] = "NVIDIA H100 80GB HBM3"
        return {"name": title, "attributes": {key: {"string": text} for key, text in attributes.items()},
                "consumesCounters": [{"counterSet": "gpu", "counters": {}}]}

    devices = [device(f"gpu-{gpu}", type="gpu") for gpu in range(gpus)] + [
        device(f"gpu-{gpu}-mig-{profile.replace('.', '')}-{number}-{start}", type="mig", profile=profile)
        for gpu in range(gpus) for profile, (number, _, starts) in PROFILES.items() for start in starts]
    return {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": name},
            "spec": {"driver": DRIVER, "nodeName": name, "devices": devices,
                     "pool": {"name": name, "generation": 1, "resourceSliceCount": 1}}}


def memory_slices(result):
    """The (node, GPU, slice) that an allocation's result covers."""
    gpu, number, start = re.fullmatch(r"gpu-(\d+)-mig-\w+-(\d+)-(\d+)", result["device"]).groups()
    width = next(width for own, width, _ in PROFILES.values() if own == int(number))
    return {(result["pool"], int(gpu), int(start) + at) for at in range(width)}


def device_class(**more):
    return {"apiVersion": "resource.k8s.io/v1", "kind": "DeviceClass", "metadata": {"name": "mig.nvidia.com"},
            "spec": {"selectors": [{"cel": {"expression": f"device.attributes['{DRIVER}'].type == 'mig'"}}], **more}}


def claim(name, profile, **more):
    selector = {"cel": {"expression": f"device.attributes['{DRIVER}'].profile == '{profile}'"}}
    request = {"name": "mig", "exactly": {"deviceClassName": "mig.nvidia.com", "selectors": [selector]}}
    return {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim",
            "metadata": {"name": name, "namespace": "default", "uid": f"claim-{name}"},
            "spec": {"devices": {"requests": [request], **more}}, "status": {}}


def pod(name, gpus=0, cpu="1", claims=(), **spec):
    limits = {"cpu": cpu, "memory": "1Gi", **({"nvidia.com/gpu": str(gpus)} if gpus else {})}
    spec["containers"] = [{"name": "main", "image": "none", "resources": {"requests": limits, "limits": limits}}]
    if claims:
        spec["resourceClaims"] = [{"name": own, "resourceClaimName": own} for own in claims]
    return {"apiVersion": "v1", "kind": "Pod", "spec": spec, "status": {"phase": "Pending"},
            "metadata": {"name": name, "namespace": "default", "uid": f"pod-{name}",
                         "creationTimestamp": "2026-01-01T00:00:00Z"}}


def until(condition, what):
    deadline = time.monotonic() + 20
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.001)
    return result


def merge(target, patch):
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            merge(target.setdefault(key, {}), value)
        else:
            target[key] = value


class Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def reply(self, status, body=None):
        self.send_response(status)
        self.end_headers()
        if body is not None:
            self.wfile.write(json.dumps(body).encode())

    def do_GET(self):
        api, url = self.server, urlparse(self.path)
        kind, query = url.path.split("/")[-1], {key: values[0] for key, values in parse_qs(url.query).items()}
        api.requests.append((kind, "watch" if "watch" in query else "list", self.headers["Authorization"]))
        if kind in api.refused:
            return self.reply(api.refused[kind], {"message": f"refused {self.headers['Authorization']}"})
        if "watch" in query:
            return self.watch(kind, int(query["resourceVersion"]))
        with api.changed:
            items, first = list(api.objects(kind).values()), int(query.get("continue", 0))
            more = str(first + 3) if first + 3 < len(items) else ""
            self.reply(200, {"metadata": {"resourceVersion": str(len(api.events)), "continue": more},
                             "items": items[first:first + 3]})

    def watch(self, kind, seen):
        api = self.server
        with api.changed:
            epoch = api.epoch
            self.reply(200)
            if seen < api.oldest:
                return self.wfile.write(b'{"type": "ERROR", "object": {"code": 410}}\n')
            while epoch == api.epoch:
                if not api.is_lagging:
                    self.wfile.write(b"".join(line for own, line in api.events[seen:] if own == kind))
                    seen = len(api.events)
                api.changed.wait()

    def do_PATCH(self):
        api, parts = self.server, urlparse(self.path).path.split("/")
        patch = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with api.changed:
            old = api.objects("resourceclaims")[parts[7]]
            if "patch" in api.refused:
                return self.reply(api.refused["patch"], {"message": "refused"})
            if patch["metadata"].get("resourceVersion") not in (None, old["metadata"]["resourceVersion"]):
                return self.reply(409, {"message": "the object has been modified"})
            part = "status" if parts[-1] == "status" else "metadata"
            self.reply(200, api.change(old, {part: patch[part]}))


class Api(ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self, objects, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.changed = threading.Condition()
        self.store, self.events, self.requests, self.refused = {}, [], [], {}
        self.epoch, self.oldest, self.is_lagging = 0, 0, False
        for own in objects:
            self.put(own)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        pass  # A client that stops leaves its watches.

    def objects(self, kind):
        return self.store.setdefault(kind, {})

    def put(self, own, event="MODIFIED"):
        with self.changed:
            kind = own["kind"].lower() + ("es" if own["kind"].endswith("s") else "s")
            own = copy.deepcopy(own)
            own["metadata"]["resourceVersion"] = str(len(self.events) + 1)
            self.objects(kind)[own["metadata"]["name"]] = own
            if event == "DELETED":
                del self.objects(kind)[own["metadata"]["name"]]
            self.events.append((kind, json.dumps({"type": event, "object": own}).encode() + b"\n"))
            self.changed.notify_all()
            return own

    def change(self, own, patch):
        own = copy.deepcopy(own)
        merge(own, patch)
        return self.put(own)

    def set(self, **settings):
        with self.changed:
            vars(self).update(settings)
            self.changed.notify_all()

    def break_watches(self):
        self.set(epoch=self.epoch + 1)

    def close(self):
        self.break_watches()
        self.shutdown()
        self.server_close()


class Serve:
    def __init__(self, migsim, *options, **environment):
        self.output = tempfile.NamedTemporaryFile("a")
        self.process = subprocess.Popen([migsim, "serve", "--listen", "127.0.0.1:0", *options], stderr=self.output,
                                        env={**outside_a_pod(), **environment})
        until(lambda: "listening" in self.log() or self.process.poll() is not None, "the start")
        assert self.process.poll() is None, self.log()
        self.port = int(re.search(r"listening on 127.0.0.1:(\d+)", self.log())[1])
        self.connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=20)

    def log(self):
        with open(self.output.name, encoding="utf-8") as file:
            return file.read()

    def send(self, method, path, body=None, headers=None):
        self.connection.request(method, path, body, headers or {})
        response = self.connection.getresponse()
        return response.status, response.read().decode()

    def call(self, verb, body):
        status, text = self.send("POST", f"/{verb}", json.dumps(body).encode())
        assert status == 200, text
        return json.loads(text)

    def filter(self, own, names):
        return self.call("filter", {"Pod": own, "Nodes": None, "NodeNames": names})["NodeNames"]

    def metric(self, name):
        return float(re.search(rf"^migsim_{re.escape(name)} (.*)", self.send("GET", "/metrics")[1], re.M)[1])

    def await_metric(self, name, value):
        until(lambda: self.metric(name) == value, f"{name} = {value}")

    def close(self):
        self.connection.close()
        self.process.terminate()
        status, log = self.process.wait(20), self.log()
        self.output.close()
        assert status == 0, log


def outside_a_pod():
    return {key: text for key, text in os.environ.items() if not key.startswith("KUBERNETES_")}
