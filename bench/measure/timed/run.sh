#!/usr/bin/env bash
# Plays pods that finish on real control planes on loopback, several at once, and in migsim, and compares their waits.
# Usage: run.sh MIGSIM OUT [SEED [RUNS [raw]]]   with etcd, kube-apiserver, kube-scheduler and kubectl on PATH.
set -euo pipefail

here=$(realpath "$(dirname "$0")")
migsim=$(realpath "$1")
mkdir -p "$2"
out=$(realpath "$2")
seed=${3:-1}
runs=${4:-3}
spacing=${5:-spaced}
readonly TOLERANCE=0.1

play_for_real() (
    CONFORMANCE_PORT=$((${CONFORMANCE_PORT:-16443} + 3 * $1))
    # shellcheck source=bench/measure/conformance/control_plane.sh
    source "$here/../conformance/control_plane.sh"
    start_control_plane
    kubectl create --validate=false -f "$here/nodes.yaml" >/dev/null
    kube-scheduler --config "$here/scheduler.yaml" --secure-port 0 -v 3 >scheduler.log 2>&1 &
    scheduler=$!
    await scheduler.log grep -q 'Add event for node.*gpu-3' scheduler.log
    sleep 10 # Until all the servers have done starting.
    "$here/play.py" "$PORT" "$out/pods.csv" >"$out/real-$1.txt"
)

simulate() {
    "$migsim" run "$here/scenario.yaml" --set "workload=[{file: '$out/pods.csv'}]" --set "queue=$1" --pods - 2>/dev/null |
        awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } { print $at["start"] - $at["arrival"] }'
}

# The mean, the 95th percentile and the longest of the waits on standard input.
figures() {
    sort -g | awk '{ wait[NR] = $1; sum += $1 } END { printf "%8.2f %8.2f %8.2f\n", sum / NR, wait[int((95 * NR + 99) / 100)], wait[NR] }'
}

"$here/pods.py" "$migsim" "$here/scenario.yaml" "$seed" "$out/pods.csv" "$spacing"
echo "$(kube-scheduler --version), seed $seed; this takes about twelve minutes"
players=()
for run in $(seq "$runs"); do
    play_for_real "$run" &
    players+=($!)
done
for player in "${players[@]}"; do
    wait "$player"
done
{
    printf '%-24s%8s %8s %8s\n' "waits in seconds" mean p95 longest
    for run in $(seq "$runs"); do
        printf '%-24s%s\n' "real, run $run" "$(figures <"$out/real-$run.txt")"
    done
    for queue in kubernetes kube-scheduler; do
        printf '%-24s%s\n' "queue: $queue" "$(simulate "$queue" | figures)"
    done
} | tee "$out/figures.txt"
awk -v runs="$runs" -v tolerance="$TOLERANCE" '
    /^real/ { for (i = 0; i < 3; i++) real[i] += $(NF - 2 + i) / runs }
    /kube-scheduler/ {
        printf "%-24s", "against the real mean"
        for (i = 0; i < 3; i++) {
            error = $(NF - 2 + i) / real[i] - 1
            missed += error > tolerance || error < -tolerance
            printf "%+7.1f%% ", 100 * error
        }
        print missed ? " MISSED" : " met"
        exit missed > 0
    }' "$out/figures.txt"
