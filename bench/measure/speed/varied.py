#!/usr/bin/env python3
"""Writes synthetic workloads that are as varied as real traces, on which a simulator easily turns quadratic.

Usage: varied.py                    lists the cases
       varied.py CASE SCALE STEM    writes STEM.yaml and STEM.csv, with SCALE times 10,000 pods
"""
import math
import random
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

PODS = 10_000
MEAN_SECONDS = 3600
SIGMA = 1.5

# Resource, count, weight and memory slices.
Mix = tuple[tuple[str, float, float, int], ...]
INSTANCES: Mix = (("1g.10gb", 1, 8, 1), ("1g.20gb", 1, 1, 2), ("2g.20gb", 1, 4, 2), ("3g.40gb", 1, 4, 4),
                  ("4g.40gb", 1, 1, 4), ("7g.80gb", 1, 2, 8))
WHOLE_GPUS: Mix = (("gpu", 1, 6, 8), ("gpu", 2, 2, 16), ("gpu", 4, 1, 32), ("gpu", 8, 0.5, 64))
SHARES: Mix = (("gpu", 0.25, 4, 2), ("gpu", 0.5, 4, 4), *WHOLE_GPUS)


@dataclass(frozen=True)
class Case:
    label: str
    settings: str = ""
    policy: str = "best-fit"
    mix: Mix = INSTANCES
    load: float = 1.5
    nodes: int = 20
    nodes_grow: bool = False
    own_sizes: bool = False  # Then CPU and memory run out about as soon as the GPUs do.
    gang_sizes: tuple[int, ...] = (1,)
    launchers: bool = False  # Each gang has a further, small pod with no GPU.
    priorities: int = 1
    endless_pods: bool = False  # One on each node keeps out the pods that want all its GPUs.
    hostnames: bool = False
    huge_gang: bool = False


CASES = {
    "sizes": Case("a size for each pod", own_sizes=True),
    "sizes-fifo": Case("the same under fifo", "queue: fifo", own_sizes=True),
    "gangs": Case("a size for each gang", own_sizes=True, gang_sizes=(2, 4, 8)),
    "priorities": Case("a priority for each pod", policy="kube-default", mix=WHOLE_GPUS, priorities=1_000_000),
    "backfill": Case("the same under backfill", "queue: backfill", mix=WHOLE_GPUS, priorities=1_000_000),
    "backfill-sizes": Case("sizes and gangs, backfill", "queue: backfill", own_sizes=True, gang_sizes=(1, 1, 2, 4)),
    "launchers": Case("the same with launchers", "queue: backfill", own_sizes=True, gang_sizes=(1, 1, 2, 4),
                      launchers=True),
    "backfill-shares": Case("shares under kube-default", "queue: backfill", "kube-default", SHARES, own_sizes=True),
    "backfill-endless": Case("endless pods, backfill", "queue: backfill", mix=WHOLE_GPUS, priorities=1_000_000,
                             endless_pods=True),
    "hostnames": Case("hostname selectors", load=0.85, nodes=50, nodes_grow=True, hostnames=True),
    "preemption": Case("preemption", mix=WHOLE_GPUS, load=1.2, nodes=100, nodes_grow=True, priorities=3),
    "huge-gang": Case("one huge waiting gang", load=0.85, nodes=100, nodes_grow=True, huge_gang=True),
}


def rows(case: Case, pods: int, nodes: int) -> Iterator[str]:
    draw = random.Random(1)
    weights = [weight for _, _, weight, _ in case.mix]
    slices = sum(weight * size for _, _, weight, size in case.mix) / sum(weights)
    per_second = case.load * nodes * 64 / slices / MEAN_SECONDS * len(case.gang_sizes) / sum(case.gang_sizes)
    arrival = 0.0
    number = 0

    yield "name,arrival,duration,resource,count,cpu,memory,priority,gang,node_selector"
    if case.huge_gang:  # It wants every GPU, and one small pod never ends.
        yield "lasting,0,,1g.10gb,1,1,,0,,"
        yield from (f"huge-{member},0,1h,gpu,1,4,,0,huge," for member in range(8 * nodes))
    if case.endless_pods:  # No two fit one node's CPUs.
        yield from (f"endless-{node},0,,gpu,1,200,,{case.priorities},," for node in range(nodes))
    while number < pods:
        arrival += draw.expovariate(per_second)
        duration = draw.lognormvariate(math.log(MEAN_SECONDS) - SIGMA**2 / 2, SIGMA)
        resource, count, _, _ = draw.choices(case.mix, weights)[0]
        size = (f"{draw.randint(500, 16000)}m,{draw.randint(1024, 65536)}Mi" if case.own_sizes
                else f"{draw.randint(1, 16)},")
        members = min(draw.choice(case.gang_sizes), pods - number)
        gang = f"gang-{number}" if members > 1 else ""
        selector = f"kubernetes.io/hostname=h100-{draw.randrange(nodes)}" if case.hostnames else ""
        rest = f"{arrival:.3f},{duration:.3f},{resource},{count},{size},{draw.randrange(case.priorities)}"
        yield from (f"pod-{number + member},{rest},{gang},{selector}" for member in range(members))
        number += members
        if case.launchers and gang:
            size = f"{draw.randint(100, 1000)}m,{draw.randint(128, 2048)}Mi"
            yield f"pod-{number},{arrival:.3f},{duration:.3f},,,{size},0,{gang},"
            number += 1


def write(case: Case, scale: int, stem: str) -> None:
    nodes = case.nodes * (scale if case.nodes_grow else 1)
    size = "cpu: 160, memory: 640Gi" if case.own_sizes else "cpu: 384, memory: 2Ti"
    mig = "dynamic" if case.mix == INSTANCES else "off"

    Path(f"{stem}.csv").write_text("\n".join(rows(case, PODS * scale, nodes)) + "\n")
    Path(f"{stem}.yaml").write_text(
        f"cluster: [{{name: h100, count: {nodes}, gpu: H100-SXM5-80GB, gpus: 8, {size}, mig: {mig}}}]\n"
        f"workload: [{{file: {Path(stem).name}.csv}}]\npolicies: [{case.policy}]\n{case.settings}\n")


def main(arguments: list[str]) -> None:
    if not arguments:
        print("\n".join(f"{name} {case.label}" for name, case in CASES.items()))
    elif len(arguments) == 3 and arguments[0] in CASES:
        write(CASES[arguments[0]], int(arguments[1]), arguments[2])
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(sys.argv[1:])
