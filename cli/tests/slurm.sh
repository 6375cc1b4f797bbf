#!/usr/bin/env bash
# Runs deploy/sweep.sbatch on a one-node Slurm on loopback, and compares with one process.
# Usage: slurm.sh MIGSIM   with munged, slurmctld, slurmd and sbatch on PATH.
set -euo pipefail

MIGSIM=$(realpath "$1")
export MIGSIM
root=$(realpath "$(dirname "$0")/../..")
readonly PORT=${SLURM_TEST_PORT:-26817} SHARDS=4 SCENARIO=$root/scenarios/capacity-plan.yaml

# The daemons listen on the address of the host's name, whatever NodeAddr says.
address=$(getent ahostsv4 "$(hostname)" | awk 'NR == 1 { print $1 }')
if [[ $address != 127.* ]]; then
    echo "slurm: the host's name resolves to \"$address\", and this test listens only on loopback" >&2
    exit 2
fi

work=$(mktemp -d)
daemons=()
stop() {
    local pid
    for pid in "${daemons[@]}"; do
        kill "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    rm -rf "$work"
}
trap stop EXIT
cd "$work"

await() {
    local _
    for _ in $(seq 240); do
        "$@" 2>/dev/null && return
        sleep 0.25
    done
    echo "slurm: gave up waiting for: $*" >&2
    tail -n 10 ./*.log ./*.out >&2
    exit 2
}

node_is_idle() { [[ $(sinfo --noheader --format %T) == idle ]]; }
queue_is_empty() { [[ -z $(squeue --noheader) ]]; }

start_slurm() {
    mkdir state spool
    export SLURM_CONF=$work/slurm.conf
    printf '%s\n' ClusterName=migsim "SlurmctldHost=localhost($address)" "SlurmctldPort=$PORT" "SlurmdPort=$((PORT + 1))" \
        CommunicationParameters=NoCtldInAddrAny,NoInAddrAny "SlurmUser=$(id -un)" "SlurmdUser=$(id -un)" \
        AuthType=auth/munge "AuthInfo=socket=$work/munge.sock" "StateSaveLocation=$work/state" "SlurmdSpoolDir=$work/spool" \
        "SlurmctldPidFile=$work/slurmctld.pid" "SlurmdPidFile=$work/slurmd.pid" ProctrackType=proctrack/linuxproc \
        TaskPlugin=task/none SelectType=select/cons_tres SelectTypeParameters=CR_CPU \
        SchedulerParameters=batch_sched_delay=0,sched_min_interval=0 "NodeName=localhost NodeAddr=$address CPUs=$(nproc)" \
        "PartitionName=main Nodes=localhost Default=YES State=UP" >"$SLURM_CONF"
    mungekey --create --keyfile munge.key
    munged --foreground --force --key-file "$work/munge.key" --socket "$work/munge.sock" --pid-file "$work/munged.pid" \
        --seed-file "$work/munge.seed" 2>munged.log &
    daemons=($!)
    await test -S munge.sock
    slurmctld -D >slurmctld.log 2>&1 &
    daemons=($! "${daemons[@]}")
    slurmd -D -N localhost >slurmd.log 2>&1 &
    daemons=($! "${daemons[@]}")
    await node_is_idle
}

# submit INDEXES MERGE_LOG
submit() {
    local job
    job=$(sbatch --parsable --array="$1" "$root/deploy/sweep.sbatch" "$SHARDS" "$SCENARIO" sharded --seeds 2)
    sbatch --quiet --dependency="afterany:$job" --output "$2" --wrap "'$MIGSIM' merge sharded"
    await queue_is_empty
}

start_slurm
submit 0,1,3 first.out
grep "shard 2/$SHARDS" first.out
submit 2 second.out
"$MIGSIM" sweep "$SCENARIO" --out whole --seeds 2 >/dev/null 2>&1
diff -r --exclude 'part-*' whole sharded
echo "$(sbatch --version): the merge named the missing shard, and then $SHARDS shards gave the same bytes as one process"
