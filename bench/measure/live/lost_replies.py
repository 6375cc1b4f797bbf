"""Stages the worst moment of an API server's death: a grant has landed, and the scheduler will not hear of it.

Two pods want all of a node. The reply to the first one's binding or allocation is lost, and the scheduler's watch lags.
"""
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import yaml

from cluster import CLAIMS, PODS, require, wait_for
from deployment import Replica
from hardware import Hardware, Pod, claim_spec
from relay import Relay
from stage import Stage
from witness import holding_of

LAG_SECONDS = 12
PLUGIN, MIG = Hardware(nodes=1, dra=False), Hardware(nodes=1, dra=True)


def cut_off(stage: Stage, replica: Replica, relay: Relay) -> None:
    relay.is_down = True
    stage.api.send("PATCH", f"{PODS}/first", {"metadata": {"labels": {"ends": "the-watch"}}})
    wait_for("migsim to doubt its state", lambda: replica.metrics()["migsim_ready"] == 0)


def restart_cut_off(_stage: Stage, replica: Replica, relay: Relay) -> None:
    relay.is_down = True
    replica.kill_server()
    replica.start_server()
    wait_for("migsim to listen", replica.metrics)


FATES: dict[str, Callable[[Stage, Replica, Relay], None]] = {
    "keeps its watches": lambda *_: None, "loses its watches": cut_off, "restarts without them": restart_cut_off,
    "stays dead": lambda _stage, replica, _relay: replica.kill_server()}


@dataclass(frozen=True)
class Case:
    hardware: Hardware
    policy: str = ""  # Without one, the scheduler has no extender.
    fate: str = "keeps its watches"
    is_ignorable: bool = True

    def __str__(self) -> str:
        who = f"migsim with {self.policy} {self.fate}" if self.policy else "no extender"
        return f"{self.hardware}, {who}{'' if self.is_ignorable else ', ignorable: false'}"

    @property
    def leaves_scheduler_alone(self) -> bool:
        return not self.policy or (self.fate == "stays dead" and self.is_ignorable)


CASES = [Case(PLUGIN), *(Case(PLUGIN, "first-fit", fate) for fate in FATES),
         Case(MIG), *(Case(MIG, "first-fit", fate) for fate in FATES), Case(MIG, "first-fit", "stays dead", False),
         *(Case(MIG, "first-fit+kube-default", fate) for fate in list(FATES)[:3])]


def start_behind(replica: Replica, case: Case, schedulers: Relay, servers: Relay) -> None:
    config = yaml.safe_load(Path("scheduler-kubeconfig").read_text())
    config["clusters"][0]["cluster"] = {"server": schedulers.url}
    Path("relay-kubeconfig").write_text(yaml.safe_dump(config))
    replica.config["clientConnection"]["kubeconfig"] = "relay-kubeconfig"
    replica.config["extenders"][0]["ignorable"] = case.is_ignorable
    if not case.policy:
        del replica.config["extenders"]
    replica.api_url = servers.url
    replica.start()


def grant_first(stage: Stage, replica: Replica, case: Case, relay: Relay) -> None:
    if not case.hardware.dra:
        relay.doomed = "/binding"
        with replica.scheduler_paused():
            for name in "first", "second":
                stage.api.send("POST", PODS, PLUGIN.manifest(Pod(name, "gpu", 8, 1, 8)))
            time.sleep(0.5)  # For the relay to pass both on.
        wait_for("the first binding", lambda: stage.witness.node_of("first"))
        return
    spec = claim_spec("gpu")
    spec["devices"]["requests"][0]["exactly"]["count"] = 4
    for name in "first", "second":
        stage.api.send("POST", CLAIMS, {"metadata": {"name": name}, "spec": spec})
    time.sleep(1)
    relay.let_lag("resourceclaims")
    relay.doomed = "/first/status" * (case.policy != "first-fit")  # Otherwise the write is migsim's.
    stage.api.send("POST", PODS, MIG.manifest(Pod("first", "gpu", 1, 1, 8), claim="first"))
    wait_for("the first allocation", lambda: holding_of(stage.witness.claim_of("first")))
    time.sleep(0.5)  # For migsim to answer.


def play(stage: Stage, case: Case) -> list[str]:
    """What was given twice."""
    witness = stage.witness
    token = yaml.safe_load(Path("scheduler-kubeconfig").read_text())["users"][0]["user"]["token"].strip()
    with (closing(Relay(token)) as schedulers, closing(Relay(Path("extender-token").read_text())) as servers,
          stage.cluster(case.hardware, "--policy", case.policy or "first-fit") as replica):
        start_behind(replica, case, schedulers, servers)
        grant_first(stage, replica, case, schedulers)
        FATES[case.fate](stage, replica, servers)
        schedulers.may_hang_up.set()
        deadline = time.monotonic() + LAG_SECONDS
        if case.hardware.dra:
            stage.api.send("POST", PODS, MIG.manifest(Pod("second", "gpu", 1, 1, 8), claim="second"))
        wait_for("the end of the lag", lambda: witness.clashes or time.monotonic() > deadline)
        servers.is_down = False
        if not replica.server:
            replica.start_server()
        replica.await_server()
        schedulers.let_lag("")
        if not witness.clashes:
            wait_for("the first pod to be bound", lambda: witness.place_of("first"))
            stage.delete_pods(["first"])
            wait_for("the second pod to be bound", lambda: witness.place_of("second"))
            stage.await_right_books(replica)
        return [clash.text for clash in witness.take_clashes()]


def check_lost_replies(stage: Stage) -> None:
    """Where the scheduler is alone, the fault must show, or the other cases prove nothing."""
    wrong = []
    for case in CASES:
        twice = play(stage, case)
        print(f"lost reply, {case}: {'GIVEN TWICE: ' + twice[0] if twice else 'nothing given twice, both pods bound'}")
        wrong += [str(case)] * (bool(twice) != case.leaves_scheduler_alone)
    require(not wrong, f"these did not end as docs/serve.md says: {wrong}")
