#!/usr/bin/env bash
# Feeds random cases to a real kube-scheduler on loopback and to migsim, and prints how far they agree.
# Usage: run.sh HELPER [SEED]   with etcd, kube-apiserver, kube-scheduler and kubectl on PATH.
set -euo pipefail

helper=$(realpath "$1")
seed=${2:-$((RANDOM * 1000))}
# NODES:PODS. Above 100 nodes the scheduler looks at a sample only.
readonly CASES=(4:60 6:80 8:100 10:120 12:140 16:160 20:200 24:200 30:240 40:300 60:300 90:300 150:300 400:500 1000:1000)
readonly PEER_CASES=(4:60 6:80 8:100 12:140 16:160 24:200 40:300 90:400 150:500 400:600)
# shellcheck source=bench/measure/conformance/control_plane.sh
source "$(dirname "$0")/control_plane.sh"

all_decided() {
    local statuses
    statuses=$(kubectl get pods -A -l '!resident' -o 'jsonpath={range .items[*]}{.status.conditions[0].status}{"\n"}{end}')
    [[ $(grep -c . <<<"$statuses") == "$1" ]]
}

# The seconds from the scheduler's first decision to its last.
scheduling_seconds() {
    awk '/Successfully bound pod|Unable to schedule pod/ {
             split($2, clock, ":"); now = clock[1] * 3600 + clock[2] * 60 + clock[3]
             if (!seen++) first = now }
         END { print (now < first ? now + 86400 : now) - first }' scheduler.log
}

# The scheduler starts last, so that it finds all nodes and takes the pods in the order of their names.
run_case() {
    "$helper" write "$1" "$2" "$3" "$4"
    kubectl apply --server-side --validate=false -f namespaces.yaml >/dev/null
    # The server warns of the odd rules that the cases have on purpose.
    kubectl create --validate=false -f nodes.yaml -f owners.yaml -f residents.yaml -f pods.yaml 2>&1 >/dev/null | sed '/^Warning: /d' >&2
    # With no kubelet to end them, these stay Terminating.
    kubectl delete pods -A -l resident=leaving --wait=false >/dev/null
    kubectl get pods -A -l resident -o json >residents.json
    kube-scheduler --config scheduler.yaml --feature-gates SchedulerPopFromBackoffQ=false --secure-port 0 -v 2 >scheduler.log 2>&1 &
    scheduler=$!
    await scheduler.log all_decided "$3"
    kill "$scheduler"
    wait "$scheduler" || true
    scheduler=
    kubectl get pods -A -l '!resident' -o json >decided.json
    local figures space
    figures=$("$helper" compare)
    echo "$2 $figures $(scheduling_seconds)" >>figures
    for space in default team-a team-b; do
        kubectl delete --raw "/api/v1/namespaces/$space/pods?gracePeriodSeconds=0" >/dev/null
        kubectl delete --raw "/apis/apps/v1/namespaces/$space/replicasets" >/dev/null
    done
    kubectl delete --raw /api/v1/nodes >/dev/null
}

row() {
    awk -v label="$1" '{ pods += $2; agree += $3; tied += $4; nowhere += $5; ours += $6; real += $7; nodes = $1 }
        END { printf "%6s %6d %6d %6d %8d %12.0f %14.0f\n", label == "" ? nodes : label, pods, agree, tied, nowhere, pods / real, pods / ours }'
}

# run_cases TITLE PEERS CASE...
run_cases() {
    local case
    printf '\n%s\n nodes   pods  agree   tied  nowhere  real pods/s  migsim pods/s\n' "$1"
    : >figures
    for case in "${@:3}"; do
        run_case $((seed++)) "${case%:*}" "${case#*:}" "$2"
        tail -n 1 figures | row ""
    done
    row all <figures
    cat figures >>all-figures
}

start_control_plane
echo "$(kube-scheduler --version), seed $seed"
run_cases "Resources, taints and node affinity" 0 "${CASES[@]}"
run_cases "With pod affinity, topology spread and host ports" 1 "${PEER_CASES[@]}"
awk '$2 != $3 { exit 1 }' all-figures
