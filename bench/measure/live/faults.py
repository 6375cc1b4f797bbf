"""Kills the servers while pods are being scheduled, and checks what is left."""
import random
import time
from collections.abc import Callable

from cluster import CLAIMS, require, wait_for
from deployment import Replica
from hardware import Hardware, claim_spec
from parity import differences, play
from stage import Stage, Stay
from witness import MARK, holding_of

POLICY = "best-fit"  # It has no memory, so a dump tells the simulator all that the server should know.
WAVE = 40
KILLS = 10


class Run:
    """A cluster that stays nearly full, under two replicas."""

    def __init__(self, stage: Stage, hardware: Hardware, leader: Replica) -> None:
        self.stage, self.hardware, self.leader = stage, hardware, leader
        self.draw = random.Random(stage.seed)
        self.created: list[str] = []
        self.probes = 0

    def pending(self) -> list[str]:
        return [name for name in self.created if name not in self.stage.witness.bound_at]

    def arrive(self, count: int) -> None:
        for _ in range(count):
            self.created.append(f"pod-{len(self.created)}")
            self.hardware.create_pod(self.stage.api, self.hardware.draw_pod(self.created[-1], self.draw))

    def finish(self, count: int) -> None:
        running = [name for name in list(self.stage.witness.pods) if self.stage.witness.place_of(name)]
        self.stage.delete_pods(self.draw.sample(running, min(count, len(running))))

    def get_busy(self) -> None:
        """Returns when the first few pods of a wave have a node or devices, and the others are being decided."""
        witness, few = self.stage.witness, self.draw.randint(1, WAVE // 4)
        self.finish(len(witness.pods) * 2 // 3)
        with self.leader.scheduler_paused():
            self.arrive(WAVE)
            wait_for("the wave's claims", lambda: not self.hardware.dra or all(map(witness.claim_of, self.pending())))
        wait_for("the first decisions", lambda: few <= sum(
            bool(witness.node_of(name) or holding_of(witness.claim_of(name))) for name in self.created[-WAVE:]))

    def bind_all(self) -> None:
        """Running pods finish only while some pod has no room, so that no deletion wakes one that migsim holds."""
        def are_bound() -> bool:
            self.leader.revive_scheduler()
            if any(map(self.stage.witness.fits_nowhere, self.pending())):
                self.finish(2)
            return not self.pending()

        wait_for("every pod to be bound", are_bound, 180, 0.3)

    def check_state(self) -> None:
        """The gauges are the cluster's, and the next pods go where the simulator sends them from a dump."""
        self.leader.await_server()
        self.stage.require_no_clash()
        clashing = {grant.pod for clash in self.stage.witness.clashes for grant in clash.grants}
        self.stage.delete_pods(clashing & self.stage.witness.pods.keys())  # The simulator cannot start from those.
        self.finish(len(self.stage.witness.pods) // 3)
        self.stage.await_right_books(self.leader)
        stays = [Stay(self.hardware.draw_pod(f"probe-{self.probes + step}", self.draw), step, WAVE)
                 for step in range(WAVE // 2)]
        self.probes += len(stays)
        simulated = self.stage.simulate(self.hardware, stays, POLICY)
        wrong = differences(play(self.stage, self.leader, self.hardware, stays), simulated)
        require(not wrong, f"after the fault, {''.join(wrong[:1])}")


def kill_server(run: Run) -> None:
    """Each time, the scheduler has to finish the wave alone. The last start is in the middle of one."""
    for _ in range(KILLS - 1):
        run.leader.kill_server()
        run.bind_all()
        run.leader.start_server()
        run.leader.await_server()
        run.get_busy()
    run.leader.kill_server()
    run.bind_all()
    run.get_busy()
    run.leader.start_server()


def freeze_server(run: Run) -> None:
    with run.leader.server_frozen():
        run.arrive(5)
        before = len(run.pending())
        run.finish(10)
        wait_for("pods to be bound while migsim hangs", lambda: len(run.pending()) <= before - 3)
        time.sleep(2)
    run.arrive(WAVE // 2)
    time.sleep(16 * run.hardware.dra)  # After a stall, the server leaves devices to the scheduler for 15 s.


def kill_api_server(run: Run) -> None:
    run.stage.api_server.kill()
    wait_for("migsim to doubt its state", lambda: run.leader.metrics()["migsim_ready"] == 0)
    run.stage.api_server.start(run.stage.api)


def kill_both(run: Run) -> None:
    run.stage.api_server.kill()
    run.leader.kill_server()
    run.leader.start_server()
    run.stage.api_server.start(run.stage.api)


def kill_leader(run: Run) -> None:
    run.leader.kill()
    run.leader = run.stage.replicas[-1]


FAULTS: dict[str, Callable[[Run], None]] = {
    f"migsim is killed {KILLS} times": kill_server, "migsim hangs": freeze_server,
    "the API server is killed": kill_api_server, "both are killed": kill_both,
    "the leading replica is killed": kill_leader}


def check_witness(stage: Stage) -> None:
    """The API server takes two overlapping allocations, one of them as if from migsim, and the audit must object."""
    for number, device in enumerate(("gpu-0-mig-3g40gb-9-4", "gpu-0-mig-1g10gb-19-6")):
        result = {"request": "device", "driver": "gpu.nvidia.com", "pool": "gpu-0", "device": device}
        metadata = {"name": f"clash-{number}", "annotations": {MARK: "a pod"} if number == 0 else {}}
        stage.api.send("POST", CLAIMS, {"metadata": metadata, "spec": claim_spec("gpu")})
        stage.api.send("PATCH", f"{CLAIMS}/clash-{number}/status",
                       {"status": {"allocation": {"devices": {"results": [result]}}}})
    wait_for("the witness to see a device given twice", lambda: stage.witness.clashes, 10)
    stage.delete_all_pods()
    require(not all(map(stage.is_without_migsim, stage.witness.take_clashes()[0].grants)), "the audit excuses migsim")


def check_faults(stage: Stage, hardware: Hardware) -> None:
    check_witness(stage)
    with stage.cluster(hardware, "--policy", POLICY) as leader:
        leader.start()
        run = Run(stage, hardware, leader)
        run.arrive(WAVE)
        run.bind_all()
        for name, fault in FAULTS.items():
            if fault is kill_leader:
                stage.add_replica().start()
            run.get_busy()
            caught = len(run.pending())
            fault(run)
            wait_for("the witness to catch up", lambda: len(stage.witness.current) == 2)
            run.arrive(WAVE // 2)
            run.bind_all()
            run.check_state()
            stage.require_no_clash()
            apart = len(stage.witness.clashes)
            print(f"{hardware}, {name} with {caught} pods pending: all {len(run.created)} pods so far were bound, "
                  "the state is right, and no device was given twice"
                  + f" but {apart} by the scheduler alone" * bool(apart))


def check_scheduler_alone(stage: Stage, hardware: Hardware) -> None:
    """The control for the overlaps that are counted apart: the same waves, with no extender and no fault."""
    with stage.cluster(hardware, "--policy", POLICY) as replica:
        del replica.config["extenders"]
        replica.start_scheduler()
        run = Run(stage, hardware, replica)
        while len(run.created) < stage.pods:
            run.get_busy()
            run.bind_all()
        clashes = [clash.text for clash in stage.witness.take_clashes()]
        print(f"{hardware}, no extender: {len(clashes)} overlaps among {len(run.created)} pods", *clashes, sep="\n  ")
