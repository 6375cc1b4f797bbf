"""Fake nodes of H100s, and synthetic pods for them, in the terms of the device plugin or of DRA."""
import functools
import gzip
import json
import random
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from cluster import CLAIMS, CLASSES, NODES, PODS, ROOT, SLICES, TEMPLATES, Api, Object


def recorded(name: str) -> Any:
    return json.loads(gzip.decompress((ROOT / f"bench/tests/data/slices/{name}.json.gz").read_bytes()))["items"]


DRIVER_SLICES = recorded("h100x4-driver")
DEVICES = {device["name"]: device for each in DRIVER_SLICES for device in each["spec"]["devices"]}
MIG_MIX = {"1g.10gb": 30, "1g.20gb": 12, "2g.20gb": 20, "3g.40gb": 15, "4g.40gb": 10, "7g.80gb": 3, "gpu": 5}
GPU_MIX = {1: 55, 2: 22, 4: 15, 8: 8}


@dataclass(frozen=True)
class Pod:
    name: str
    resource: str  # A MIG profile, or "gpu".
    count: int
    cpu: int
    memory_gib: int


def counters(device: str) -> Counter[str]:
    """What the device takes of its GPU, by its ResourceSlice."""
    return Counter({f"{use['counterSet']}/{name}": int(amount["value"].removesuffix("Mi"))
                    for use in DEVICES[device]["consumesCounters"] for name, amount in use["counters"].items()})


COUNTERS = {device: counters(device) for device in DEVICES}
LIMITS = sum((COUNTERS[device] for device in DEVICES if "mig" not in device), Counter[str]())


def overlap(devices: Iterable[str]) -> bool:
    """Whether one node cannot give all of these at once."""
    used = Counter[str]()
    for device in devices:
        used.update(COUNTERS[device])
    return any(amount > LIMITS[name] for name, amount in used.items())


@functools.cache
def memory_slices(device: str) -> int:
    return sum("memory-slice" in name for name in COUNTERS[device])


def as_in_pod_log(device: str) -> str:
    """gpu-2-mig-3g40gb-9-4 is 2/3g.40gb@4."""
    numbers = re.findall(r"-(\d+)(?=-|$)", device)
    profile = DEVICES[device]["attributes"].get("profile")
    return f"{numbers[0]}/{profile['string']}@{numbers[-1]}" if profile else str(numbers[0])


def claim_spec(resource: str) -> Object:
    expression = f"device.attributes['gpu.nvidia.com'].profile == '{resource}'"
    exactly: Object = {"deviceClassName": "gpu.nvidia.com"} if resource == "gpu" else {
        "deviceClassName": "mig.nvidia.com", "selectors": [{"cel": {"expression": expression}}]}
    return {"devices": {"requests": [{"name": "device", "exactly": exactly}]}}


def create_classes(api: Api) -> None:
    for each in recorded("deviceclasses"):
        api.send("POST", CLASSES, each)
    for resource in MIG_MIX:
        api.send("POST", TEMPLATES, {"metadata": {"name": resource}, "spec": {"spec": claim_spec(resource)}})


@dataclass(frozen=True)
class Hardware:
    """Nodes of eight whole GPUs under the device plugin, or of four with dynamic MIG under DRA."""
    nodes: int
    dra: bool

    def __str__(self) -> str:
        return "DRA" if self.dra else "device plugin"

    @property
    def pods_to_fill(self) -> float:
        """The mean pod of the mixes takes a third of a GPU, or 2.2 GPUs."""
        return self.nodes * (4 * 3 if self.dra else 8 / 2.2)

    def create_nodes(self, api: Api) -> None:
        for name in (f"gpu-{number}" for number in range(self.nodes)):
            labels = {"kubernetes.io/hostname": name}
            allocatable = {"cpu": "96", "memory": "1Ti", "pods": "110"}
            if not self.dra:
                labels |= {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3", "nvidia.com/gpu.count": "8"}
                allocatable["nvidia.com/gpu"] = "8"
            api.send("POST", NODES, {"metadata": {"name": name, "labels": labels}, "status": {
                "allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]}})
            for gpu, each in enumerate(DRIVER_SLICES if self.dra else []):
                spec = each["spec"] | {"nodeName": name, "pool": each["spec"]["pool"] | {"name": name}}
                api.send("POST", SLICES, {"metadata": {"name": f"{name}-{gpu}"}, "spec": spec})

    def draw_pod(self, name: str, draw: random.Random) -> Pod:
        if self.dra:
            resource = draw.choices(list(MIG_MIX), list(MIG_MIX.values()))[0]
            return Pod(name, resource, 1, draw.choice([1, 2, 4, 16]), draw.choice([8, 16, 64]))
        count = draw.choices(list(GPU_MIX), list(GPU_MIX.values()))[0]
        return Pod(name, "gpu", count, count * draw.choice([4, 8, 12]) + draw.choice([0, 0, 0, 16]) * (count < 4),
                   count * draw.choice([32, 64, 128]))

    def manifest(self, pod: Pod, claim: str = "") -> Object:
        resources: Object = {"requests": {"cpu": str(pod.cpu), "memory": f"{pod.memory_gib}Gi"}}
        spec: Object = {"schedulerName": "migsim", "terminationGracePeriodSeconds": 0,
                        "containers": [{"name": "main", "image": "none", "resources": resources}]}
        if self.dra:
            source = {"resourceClaimName": claim} if claim else {"resourceClaimTemplateName": pod.resource}
            spec["resourceClaims"] = [{"name": "device"} | source]
        else:
            resources["limits"] = {"nvidia.com/gpu": str(pod.count)}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": pod.name}, "spec": spec}

    def create_pod(self, api: Api, pod: Pod, by_template: bool = True) -> None:
        """A claim that is made first spares the wait for the controller, which does not keep the pods' order."""
        if self.dra and not by_template:
            api.send("POST", CLAIMS, {"metadata": {"name": pod.name}, "spec": claim_spec(pod.resource)})
        api.send("POST", PODS, self.manifest(pod, "" if by_template else pod.name))
