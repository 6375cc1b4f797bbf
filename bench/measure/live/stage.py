"""What the checks share: the control plane, its witness, the running replicas, and the simulator."""
import csv
import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from cluster import (CLAIMS, CLASSES, NODES, PODS, SLICES, TEMPLATES, Api, ApiServer, Failure, kubectl, output_of,
                     require, wait_for)
from deployment import Replica, switch
from hardware import Hardware, Pod
from witness import Grant, Witness


@dataclass(frozen=True)
class Stay:
    """A pod of a trace, in whole steps. If it fits nowhere on arrival, it is withdrawn."""
    pod: Pod
    arrival: int
    duration: int


@dataclass
class Stage:
    migsim: str
    seed: int
    pods: int  # In each comparison with the simulator, and each timed round.
    api_server: ApiServer
    api: Api = field(default_factory=Api)
    witness: Witness = field(default_factory=Witness)
    replicas: list[Replica] = field(default_factory=list)
    replica_count: int = 0  # Each has logs of its own.

    def add_replica(self) -> Replica:
        self.replica_count += 1
        self.replicas.append(Replica(self.api, self.migsim, f"replica-{self.replica_count}"))
        return self.replicas[-1]

    @contextmanager
    def cluster(self, hardware: Hardware, *options: str) -> Iterator[Replica]:
        """Fresh nodes, and a replica whose server will have these options. No device may be given twice meanwhile."""
        hardware.create_nodes(self.api)
        switch(*options)
        yield self.add_replica()
        self.require_no_clash()
        for clash in self.witness.take_clashes():
            print(f"  GIVEN TWICE by kube-scheduler alone, while migsim was down: {clash.text}")
        self.end_replicas()
        self.delete_all_pods()
        for path in SLICES, NODES:
            self.api.send("DELETE", path)

    def is_without_migsim(self, grant: Grant) -> bool:
        """migsim was down at the time, and never answered for the pod: it logs an answer before it sends it."""
        logs = "".join(Path(f"{replica.name}-migsim.log").read_text() for replica in self.replicas)
        return (not grant.is_written_by_migsim and f" default/{grant.pod}: " not in logs
                and all(any(start <= grant.seen_at <= end for start, end in replica.outages)
                        for replica in self.replicas))

    def require_no_clash(self) -> None:
        """Other than those that the scheduler made alone."""
        for clash in list(self.witness.clashes):
            require(clash.grants and all(map(self.is_without_migsim, clash.grants)),
                    f"a device was given twice: {clash.text}; {clash.grants}")

    def end_replicas(self) -> None:
        while self.replicas:
            self.replicas.pop().kill()

    def delete_all_pods(self) -> None:
        """With no scheduler running. Its lease goes too, so that the next need not wait for it."""
        kubectl("-n", "migsim", "delete", "lease", "scheduler", "--ignore-not-found")
        for path in PODS, CLAIMS:
            self.api.send("DELETE", path)
        wait_for("all pods and claims to go", lambda: not self.witness.pods and not self.witness.claims, 180)
        self.witness.bound_at.clear()

    def delete_pods(self, names: Iterable[str]) -> None:
        """Returns when Kubernetes has freed their devices."""
        claims = {name: self.witness.claim_of(name).get("metadata", {}).get("name", "") for name in names}
        for name in claims:
            self.api.send("DELETE", f"{PODS}/{name}")
        for name, claim in claims.items():
            wait_for(f"{name} to free its devices", lambda: self.witness.are_free(name, claim), 120)

    def await_right_books(self, replica: Replica) -> None:
        try:
            wait_for("the books", lambda: self.witness.books().items() <= replica.metrics().items())
        except Failure:
            books, metrics = self.witness.books(), replica.metrics()
            raise Failure(f"the cluster has {books}, but migsim says {[metrics.get(name) for name in books]}") from None

    def simulate(self, hardware: Hardware, stays: list[Stay], policy: str) -> dict[str, str]:
        """Where `migsim run` puts each pod, from the cluster as it stands; nothing for one that never starts."""
        def write(name: str, content: object) -> str:
            Path(f"{name}.json").write_text(json.dumps(content))
            return f"{name}.json"

        def dump(name: str, *paths: str) -> str:
            return write(name, {"kind": "List", "items": [item for path in paths for item in self.api.items(path)]})

        workload = [{"file": dump("pods", PODS, CLAIMS, TEMPLATES)} | ({"as": "state"} if self.witness.pods else {}),
                    *({"file": write(stay.pod.name, hardware.manifest(stay.pod)), "at": stay.arrival + 1,
                       "duration": stay.duration, "pending_timeout": 0.5} for stay in stays)]
        scenario = {"cluster": [{"file": dump("nodes", NODES, SLICES, CLASSES)}], "workload": workload,
                    "queue": "kubernetes"}
        log = output_of(self.migsim, "run", write("scenario", scenario), "--policy", policy, "--pods", "-")
        # The device plugin picks its GPUs in the kubelet, where no extender has a say.
        return {row["name"]: f"{row['node']} {row['devices'] * hardware.dra}".strip()
                for row in csv.DictReader(log.splitlines())}
