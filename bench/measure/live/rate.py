"""Times migsim's answers at 1,000 nodes, and the scheduler's rate against extenders that do no work."""
import os
import random
import statistics
import sys
from pathlib import Path

from cluster import require, start, wait_for
from deployment import Replica
from hardware import Hardware
from stage import Stage

HARDWARE = Hardware(nodes=1000, dra=False)
PODS = HARDWARE.nodes  # With more, the stock scheduler would spread them until large ones found no node.
ROUNDS = 3
EXTENDERS = "all-nodes", "migsim", "one-node"  # The first and the last are modes of idle_extender.py.


def pods_per_second(stage: Stage, replica: Replica, extender: str) -> float:
    """The pods are queued before the scheduler starts. Only the extender under test is running."""
    draw = random.Random(stage.seed)
    for number in range(PODS):
        HARDWARE.create_pod(stage.api, HARDWARE.draw_pod(f"pod-{number}", draw))
    if extender == "migsim":
        replica.start_server()
    else:
        replica.server = start([sys.executable, str(Path(__file__).with_name("idle_extender.py")), replica.address,
                                extender], "idle-extender.log")
    replica.await_server()
    replica.start_scheduler()
    wait_for("all pods to be bound", lambda: len(stage.witness.bound_at) == PODS, 600, 0.1)
    times = stage.witness.bound_at.values()
    return (PODS - 1) / (max(times) - min(times))


def share_within(rounds: list[dict[str, float]], seconds: str) -> float:
    def count(bound: str) -> float:
        return sum(metrics[f'migsim_answer_seconds_bucket{{verb="filter",le="{bound}"}}'] for metrics in rounds)

    return count(seconds) / count("+Inf")


def check_rate(stage: Stage) -> None:
    rates: dict[str, list[float]] = {extender: [] for extender in EXTENDERS}
    rounds = []
    with stage.cluster(HARDWARE, "--policy", "least-loss") as replica:
        # At the shipped limit on requests, any extender would keep up.
        replica.config["clientConnection"] |= {"qps": 5000, "burst": 5000}
        print(f"rate: {PODS} pods on {HARDWARE.nodes} nodes, with {os.cpu_count()} cores")
        for extender in EXTENDERS * ROUNDS:
            rates[extender].append(pods_per_second(stage, replica, extender))
            print(f"  {extender}: {rates[extender][-1]:.0f} pods a second, at a load of {os.getloadavg()[0]:.1f}")
            metrics = replica.metrics()
            # The scheduler ignores an extender that fails, and would then be timed alone.
            require(metrics['migsim_answers_total{outcome="chosen"}'] >= PODS, f"{extender} missed calls")
            rounds += [metrics] * (extender == "migsim")
            replica.kill()
            stage.delete_all_pods()
    kept, of_one = (statistics.median(rates["migsim"]) / statistics.median(rates[other]) for other in EXTENDERS[::2])
    print(f"  migsim keeps {kept:.0%} of the median rate with all-nodes, and {of_one:.0%} of that with one-node")
    print("  answers within", ", ".join(f"{float(bound) * 1000:g} ms: {share_within(rounds, bound):.2%}"
                                        for bound in ("0.00025", "0.0005", "0.001", "0.002", "0.005")))
    require(kept >= 0.8, "the scheduler must keep 80% of its rate")
    require(share_within(rounds, "0.002") >= 0.99, "99% of the answers must take under 2 ms")
