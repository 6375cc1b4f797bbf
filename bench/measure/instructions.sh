#!/usr/bin/env bash
# Holds the instructions that each policy spends on a pod to its budget. Unlike time, they do not depend on the machine's load.
# Usage: instructions.sh MIGSIM   with valgrind on PATH.
set -euo pipefail

migsim=$(realpath "$1")
cd "$(dirname "$0")"
readonly PODS=20000
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

budgets=$(grep -v '^#' instruction_budgets.txt)
while read -r policy speedup _ variant; do
    scenario=instructions${variant:+-$variant}
    [[ -f $work/$scenario.csv ]] ||
        "$migsim" convert "$scenario.yaml" --set "workload.0.generate.count=$PODS" --output "$work/$scenario.csv"
    valgrind --tool=cachegrind --cache-sim=no --cachegrind-out-file="$work/$policy-$speedup-$variant" --log-file=/dev/null \
        "$migsim" run "$scenario.yaml" --set "workload=[{file: '$work/$scenario.csv', speedup: $speedup}]" \
        --policy "$policy" --jobs 1 >/dev/null 2>&1 &
    runs+=($!)
done <<<"$budgets"
for run in "${runs[@]}"; do
    wait "$run"
done

status=0
echo "instructions per pod  measured  budget"
while read -r policy speedup budget variant; do
    measured=$(($(awk '/^summary:/ { print $2 }' "$work/$policy-$speedup-$variant") / PODS))
    verdict=
    ((measured <= budget)) || verdict='  OVER' status=1
    printf '%-13s at %-4s %8d %7d%s\n' "$policy" "${speedup}x" "$measured" "$budget" "${variant:+  with $variant}$verdict"
done <<<"$budgets"
exit "$status"
