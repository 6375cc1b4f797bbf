"""Checks `migsim serve` on the control plane that run.sh has started in the working directory."""
import argparse
import shutil
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from cluster import ApiServer, Failure, kubectl, output_of
from deployment import check_manifests, install
from faults import check_faults, check_scheduler_alone
from hardware import Hardware, create_classes
from lost_replies import check_lost_replies
from parity import MIG, PLUGIN, check_parity, check_scatter, check_shadow
from rate import check_rate
from stage import Stage

CHECKS: dict[str, Callable[[Stage], None]] = {
    "manifests": lambda stage: check_manifests(stage.api),
    "scatter": check_scatter,
    "shadow": check_shadow,
    "plugin": lambda stage: check_parity(stage, PLUGIN, burst=1),
    "plugin-bursts": lambda stage: check_parity(stage, PLUGIN, burst=100),
    "plugin-faults": lambda stage: check_faults(stage, Hardware(nodes=20, dra=False)),
    "dra": lambda stage: check_parity(stage, MIG, burst=1),
    "dra-bursts": lambda stage: check_parity(stage, MIG, burst=100),
    "dra-faults": lambda stage: check_faults(stage, Hardware(nodes=6, dra=True)),
    "dra-alone": lambda stage: check_scheduler_alone(stage, Hardware(nodes=6, dra=True)),
    "lost-replies": check_lost_replies,
    "rate": check_rate,
}


def run_checks(api_server: ApiServer) -> int:
    parser = argparse.ArgumentParser(prog="./dev live-serve")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pods", type=int, default=2000, help="in each comparison and timed round")
    parser.add_argument("--logs", type=Path, help="a directory, by its full path, in which to keep all logs")
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=", ".join(CHECKS))
    options = parser.parse_args(sys.argv[3:])
    if not set(options.checks) <= set(CHECKS):
        parser.error(f"the checks are {', '.join(CHECKS)}")
    stage = Stage(sys.argv[1], options.seed, options.pods, api_server)
    try:
        print(f"{output_of('kube-scheduler', '--version').strip()}, seed {options.seed}")
        install()
        create_classes(stage.api)
        kubectl("wait", "--for=create", "serviceaccount/default")
        for name in options.checks or CHECKS:
            CHECKS[name](stage)
    except Failure as failure:
        for log in (log for replica in stage.replicas for log in sorted(Path().glob(f"{replica.name}-*.log"))):
            print(f"{log} ends with:", *log.read_text().splitlines()[-8:], sep="\n  ", file=sys.stderr)
        print(f"FAILED: {failure}", file=sys.stderr)
        return 1
    finally:
        stage.end_replicas()
        if options.logs:
            options.logs.mkdir(parents=True, exist_ok=True)
            for log in Path().glob("*.log"):
                shutil.copy(log, options.logs)
    return 0


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    server = ApiServer(int(sys.argv[2]))
    try:
        sys.exit(run_checks(server))
    finally:
        server.kill()
