#!/usr/bin/env python3
"""Draws the scenario's pods, and writes them as a native trace that offers 95% of the GPUs.

Usage: pods.py MIGSIM SCENARIO SEED TRACE spaced|raw
With `spaced`, no two pods arrive or end within half a second. Otherwise the machine's latency would
decide their order, and one such swap changes all later waits.
"""
import csv
import subprocess
import sys

LOAD = 0.95
GPUS = 32
TICK_MS = 500
PHASE_MS = 100  # Clear of the whole seconds, by which back-off goes.

Pods = list[dict[str, str]]


def migsim(*arguments: str) -> Pods:
    done = subprocess.run([sys.argv[1], *arguments], check=True, capture_output=True, text=True)
    return list(csv.DictReader(done.stdout.splitlines()))


def milliseconds(seconds: str) -> int:
    return round(1000 * float(seconds))


def write(pods: Pods, path: str) -> None:
    with open(path, "w", newline="") as trace:
        writer = csv.DictWriter(trace, list(pods[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(pods)


def load_of(pods: Pods) -> float:
    return sum(int(pod["count"]) * float(pod["duration"]) for pod in pods) / GPUS / float(pods[-1]["arrival"])


def put_on_ticks(pods: Pods) -> None:
    tick = -1
    for pod in pods:
        tick = max(tick + 1, milliseconds(pod["arrival"]) // TICK_MS)
        pod["arrival"] = str((tick * TICK_MS + PHASE_MS) / 1000)
        pod["duration"] = str(max(milliseconds(pod["duration"]) // TICK_MS, 1) * TICK_MS / 1000)


def part_first_clash(pods: Pods, log: Pods) -> bool:
    """Lets the first pod that ends on a taken tick run to the next free one."""
    taken = {milliseconds(pod["arrival"]) for pod in pods}
    for end, index in sorted((milliseconds(row["end"]), index) for index, row in enumerate(log)):
        free = end
        while free in taken:
            free += TICK_MS
        if free != end:
            pods[index]["duration"] = str(float(pods[index]["duration"]) + (free - end) / 1000)
            return True
        taken.add(end)
    return False


def main() -> None:
    scenario, seed, path, spacing = sys.argv[2:]
    pods = migsim("convert", scenario, "--seed", seed)
    stretch = load_of(pods) / LOAD
    for pod in pods:
        pod["arrival"] = f"{stretch * float(pod['arrival']):.3f}"
    if spacing == "spaced":
        put_on_ticks(pods)
    write(pods, path)
    while spacing == "spaced" and part_first_clash(
            pods, migsim("run", scenario, "--set", f"workload=[{{file: '{path}'}}]", "--pods", "-")):
        write(pods, path)
    print(f"{len(pods)} synthetic pods, {spacing}, at {100 * load_of(pods):.1f}% load")


if __name__ == "__main__":
    main()
