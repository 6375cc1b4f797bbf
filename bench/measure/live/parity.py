"""Plays one trace in the simulator and on the control plane, and compares where each pod goes."""
import itertools
import random
from collections import defaultdict

from cluster import CLAIMS, PODS, ROOT, kubectl, require, wait_for
from deployment import Replica
from hardware import Hardware
from stage import Stage, Stay
from witness import is_written_by_migsim

POLICY = "least-loss"
PLUGIN = Hardware(nodes=40, dra=False)
MIG = Hardware(nodes=12, dra=True)


def draw_stays(hardware: Hardware, seed: int, count: int, burst: int) -> list[Stay]:
    """They ask for about all that the cluster has, so some find no room."""
    draw = random.Random(seed)
    steps = hardware.pods_to_fill / burst
    return [Stay(hardware.draw_pod(f"pod-{number}", draw), number // burst, max(1, round(draw.expovariate(1 / steps))))
            for number in range(count)]


def submit(stage: Stage, replica: Replica, hardware: Hardware, stays: list[Stay]) -> None:
    if len(stays) == 1:
        hardware.create_pod(stage.api, stays[0].pod)
        return
    with replica.scheduler_paused():
        for stay in stays:
            hardware.create_pod(stage.api, stay.pod, by_template=False)


def play(stage: Stage, replica: Replica, hardware: Hardware, stays: list[Stay]) -> dict[str, str]:
    """Where each pod goes. Nothing here knows the simulator's answer."""
    witness = stage.witness
    places: dict[str, str] = {}
    leaving: dict[int, list[str]] = defaultdict(list)
    for step, group in itertools.groupby(stays, lambda stay: stay.arrival):
        arriving = list(group)
        stage.delete_pods(leaving.pop(step, []))
        stage.await_right_books(replica)
        submit(stage, replica, hardware, arriving)
        for stay in arriving:
            name = stay.pod.name
            wait_for(f"a decision on {name}", lambda: witness.place_of(name) or witness.fits_nowhere(name))
        for stay in arriving:
            name = stay.pod.name
            places[name] = witness.place_of(name)
            if places[name]:
                leaving[step + stay.duration].append(name)
            else:
                stage.api.send("DELETE", f"{PODS}/{name}")
    return places


def differences(live: dict[str, str], simulated: dict[str, str]) -> list[str]:
    return [f"{name} went to '{place}', and in the simulator to '{simulated[name]}'"
            for name, place in live.items() if place != simulated[name]]


def check_parity(stage: Stage, hardware: Hardware, burst: int) -> None:
    stays = draw_stays(hardware, stage.seed, stage.pods, burst)
    with stage.cluster(hardware, "--policy", POLICY) as replica:
        simulated, rival = (stage.simulate(hardware, stays, policy) for policy in (POLICY, "best-fit"))
        replica.start()
        live = play(stage, replica, hardware, stays)
        wrong = differences(live, simulated)
        print(f"{hardware}, {burst} at a time: {len(live) - len(wrong)} of {len(live)} pods as in the simulator "
              f"({list(live.values()).count('')} fit nowhere); {len(live) - len(differences(live, rival))} as under "
              "best-fit")
        require(not wrong, "".join(wrong[:1]))
        require(differences(live, rival), "best-fit agrees too, so this trace tells no policies apart")


def check_shadow(stage: Stage) -> None:
    stays = draw_stays(MIG, stage.seed, stage.pods // 10, 1)
    with stage.cluster(MIG, "--policy", POLICY, "--shadow") as replica:
        simulated = stage.simulate(MIG, stays, POLICY)
        replica.start()
        live = play(stage, replica, MIG, stays)
        stage.await_right_books(replica)
        counts = {name.split('"')[1]: int(count) for name, count in replica.metrics().items() if "shadow_" in name}
        print(f"shadow mode: {len(live) - len(differences(live, simulated))} of {len(live)} pods as in the simulator; "
              f"migsim counts {counts}")
        require(counts["same"] < len(live) / 2, "the policy steers pods in shadow mode")
        require(not any(map(is_written_by_migsim, stage.api.items(CLAIMS))), "migsim has written in shadow mode")
        require(sum(counts.values()) == sum(map(bool, live.values())), "the counts do not add up to the bound pods")


def whole_gpus_after_scatter(stage: Stage, *options: str) -> int:
    witness = stage.witness
    manifests = (ROOT / "scenarios/manifests/small-mig-service.yaml").read_text().replace(
        "      containers:", "      schedulerName: migsim\n      terminationGracePeriodSeconds: 0\n      containers:")
    with stage.cluster(Hardware(nodes=1, dra=True), "--policy", POLICY, *options) as replica:
        replica.start()
        kubectl("create", "-f", "-", stdin=manifests)
        wait_for("seven replicas", lambda: sum(bool(witness.place_of(name)) for name in list(witness.pods)) == 7)
        used = {witness.place_of(name).split("/")[0] for name in list(witness.pods)}
        kubectl("delete", "-f", "-", stdin=manifests)
    return 4 - len(used)


def check_scatter(stage: Stage) -> None:
    packed = whole_gpus_after_scatter(stage)
    stock = whole_gpus_after_scatter(stage, "--shadow")
    print(f"scatter: seven small claims leave {packed} of 4 GPUs whole, and {stock} under the stock allocator")
    require(packed == 3, "they fit on one GPU")
