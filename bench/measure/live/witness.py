"""Watches what the API server records, and audits every change. It asks migsim nothing."""
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from cluster import CLAIMS, NETWORK_ERRORS, PODS, Api, Failure, Object
from hardware import as_in_pod_log, memory_slices, overlap

MARK = "migsim/allocated-for"
Holding = tuple[str, list[str]]  # A node, and devices on it.


@dataclass(frozen=True)
class Grant:
    """An allocation, when it was first seen."""
    pod: str
    seen_at: float
    is_written_by_migsim: bool


@dataclass(frozen=True)
class Clash:
    """A node with too few GPUs for its pods, or allocations that overlap, whether or not a pod has used them."""
    text: str
    grants: tuple[Grant, ...] = ()


def holding_of(claim: Object) -> Holding | None:
    results = claim.get("status", {}).get("allocation", {}).get("devices", {}).get("results")
    return (results[0]["pool"], [result["device"] for result in results]) if results else None


def is_written_by_migsim(claim: Object) -> bool:
    """migsim sets the mark before it writes."""
    return MARK in claim["metadata"].get("annotations", {})


def gpus_of(pod: Object) -> int:
    return int(pod["spec"]["containers"][0]["resources"].get("limits", {}).get("nvidia.com/gpu", 0))


class Witness:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.pods: dict[str, Object] = {}
        self.claims: dict[str, Object] = {}
        self.bound_at: dict[str, float] = {}
        self.gpus_on: dict[str, dict[str, int]] = defaultdict(dict)  # By node, then by pod.
        self.devices_on: dict[str, dict[str, list[str]]] = defaultdict(dict)  # By node, then by claim.
        self.grants: dict[tuple[str, str], Grant] = {}  # By a claim's UID and its holding.
        self.clashes: list[Clash] = []
        self.reported: set[frozenset[object]] = set()
        self.current: set[str] = set()
        for arguments in (PODS, self.pods, self.take_pod), (CLAIMS, self.claims, self.take_claim):
            threading.Thread(target=self.follow, args=arguments, daemon=True).start()

    def follow(self, path: str, known: dict[str, Object], take: Callable[[str, Object | None], None]) -> None:
        api = Api()
        while True:
            try:
                listed = api.send("GET", path)
                with self.lock:
                    for name in list(known):
                        take(name, None)
                    for item in listed["items"]:
                        take(item["metadata"]["name"], item)
                self.current.add(path)
                for event in api.events(path, listed["metadata"]["resourceVersion"]):
                    if event.get("type") not in ("ADDED", "MODIFIED", "DELETED"):
                        break
                    with self.lock:
                        item = event["object"]
                        take(item["metadata"]["name"], None if event["type"] == "DELETED" else item)
            except (*NETWORK_ERRORS, ValueError, Failure):
                api.connection.close()
            self.current.discard(path)
            time.sleep(0.05)

    def take_pod(self, name: str, pod: Object | None) -> None:
        if node := self.node_of(name):
            del self.gpus_on[node][name]
        self.pods.pop(name, None)
        if not pod:
            return
        self.pods[name] = pod
        if node := self.node_of(name):
            self.bound_at.setdefault(name, time.monotonic())
            self.gpus_on[node][name] = gpus_of(pod)
            if sum(self.gpus_on[node].values()) > 8:
                self.report(Clash(f"{node} has {self.gpus_on[node]}"),
                            frozenset(self.pods[each]["metadata"]["uid"] for each in self.gpus_on[node]))

    def take_claim(self, name: str, claim: Object | None) -> None:
        if holding := holding_of(self.claims.pop(name, {})):
            del self.devices_on[holding[0]][name]
        if not claim:
            return
        self.claims[name] = claim
        if holding := holding_of(claim):
            self.audit(name, *holding)
            self.devices_on[holding[0]][name] = holding[1]

    def grant_of(self, name: str) -> Grant:
        claim = self.claims[name]
        pod = claim["metadata"].get("ownerReferences", [{"name": name}])[0]["name"]
        return self.grants.setdefault((claim["metadata"]["uid"], str(holding_of(claim))),
                                      Grant(pod, time.monotonic(), is_written_by_migsim(claim)))

    def audit(self, name: str, node: str, devices: list[str]) -> None:
        grant, held = self.grant_of(name), self.devices_on[node]
        taken = [device for others in held.values() for device in others]
        if not overlap(taken + devices):
            return
        rivals = [other for other in held if overlap(held[other] + devices)]
        if not rivals and overlap(taken):  # That one is known.
            return
        parties = {party: held[party] for party in rivals or held}
        grants = (grant, *map(self.grant_of, parties))
        self.report(Clash(f"{node} gave {devices} to {name}, and has {parties}", grants), frozenset(grants))

    def report(self, clash: Clash, parties: frozenset[object]) -> None:
        if parties not in self.reported:
            self.reported.add(parties)
            self.clashes.append(clash)

    def take_clashes(self) -> list[Clash]:
        with self.lock:
            found, self.clashes = self.clashes, []
            return found

    def node_of(self, name: str) -> str:
        with self.lock:
            return str(self.pods.get(name, {}).get("spec", {}).get("nodeName", ""))

    def claim_of(self, name: str) -> Object:
        with self.lock:
            made = self.pods.get(name, {}).get("status", {}).get("resourceClaimStatuses")
            return self.claims.get(made[0]["resourceClaimName"] if made else name, {})

    def are_free(self, pod: str, claim: str) -> bool:
        with self.lock:
            return pod not in self.pods and not holding_of(self.claims.get(claim, {}))

    def place_of(self, name: str) -> str:
        """The node and the devices of a bound pod, as the simulator's pod log writes them; else nothing."""
        with self.lock:
            node = self.node_of(name)
            if not node or "resourceClaims" not in self.pods[name]["spec"]:
                return node
            holding = holding_of(self.claim_of(name))
            if holding and holding[0] != node:
                return f"{node} with devices of {holding[0]}"
            return f"{node} {' '.join(map(as_in_pod_log, holding[1]))}" if holding else ""

    def fits_nowhere(self, name: str) -> bool:
        """By the scheduler's own filters."""
        with self.lock:
            conditions = self.pods.get(name, {}).get("status", {}).get("conditions", [])
        return any(each.get("reason") == "Unschedulable" and "migsim" not in each["message"]
                   and ("Insufficient" in each["message"] or "cannot allocate" in each["message"])
                   for each in conditions)

    def books(self) -> dict[str, float]:
        """What the server's gauges must say when nothing is under way."""
        with self.lock:
            pods = [gpus for held in self.gpus_on.values() for gpus in held.values()]
            claims = [devices for held in self.devices_on.values() for devices in held.values()]
        slices = sum(memory_slices(device) for devices in claims for device in devices)
        return {"migsim_ready": 1, "migsim_pods": len(pods), "migsim_claims": len(claims), "migsim_bookings": 0,
                "migsim_gpus_held": sum(pods) + slices / 8, "migsim_nodes_in_doubt": 0}
