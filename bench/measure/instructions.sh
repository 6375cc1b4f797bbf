#!/usr/bin/env bash
# Holds the instructions that migsim spends on a pod to their budgets. Unlike time, they do not depend on the machine's load.
# Usage: instructions.sh MIGSIM   with valgrind on PATH.
set -euo pipefail

migsim=$(realpath "$1")
cd "$(dirname "$0")"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# count NUMBER KIND NAME [OPTION...] leaves the instructions per pod in a file of that number.
count() {
    local stem=$work/$1 scenario=$3.yaml pods=20000 command=run options=("${@:4}")
    case $2 in
    trace | overload | plan)
        "$migsim" convert "$scenario" --set "workload.0.generate.count=$pods" --output "$stem.csv"
        options+=(--set "workload=[{file: '$stem.csv', speedup: $([[ $2 == overload ]] && echo 1.5 || echo 1)}]")
        [[ $2 != plan ]] || command=plan options+=(--set 'expect=[pending_seconds.p95 <= 1m]')
        ;;
    history) command=plan pods=1600 ;;
    varied)
        speed/varied.py "$3" 1 "$stem"
        scenario=$stem.yaml pods=10000
        ;;
    esac
    valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file="$stem.out" --log-file=/dev/null \
        "$migsim" "$command" "$scenario" "${options[@]}" --json --jobs 1 >/dev/null 2>"$stem.log" || { cat "$stem.log" >&2 && return 1; }
    echo $(($(awk '/^summary:/ { print $2 }' "$stem.out") / pods)) >"$stem"
}

mapfile -t budgets < <(grep -v '^#' instruction_budgets.txt)
for number in "${!budgets[@]}"; do
    read -ra words <<<"${budgets[number]}"
    (($(jobs -rp | wc -l) < $(nproc))) || wait -n
    count "$number" "${words[@]:1}" &
done
wait

status=0
echo "per pod  budget"
for number in "${!budgets[@]}"; do
    read -r budget what <<<"${budgets[number]}"
    measured=$(<"$work/$number")
    verdict=
    ((measured <= budget)) || verdict='  OVER' status=1
    printf '%7d %7d  %s%s\n' "$measured" "$budget" "$what" "$verdict"
done
exit "$status"
