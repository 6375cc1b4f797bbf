#!/usr/bin/env bash
# What each policy saves against kube-default on an autoscaled cluster, as a Markdown table.
# Usage: savings.sh MIGSIM [tuning]   The tuning mixes and seeds are those that least-loss was tuned on.
set -euo pipefail

migsim=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
read -ra policies <<<"${POLICIES:-random first-fit best-fit kube-scheduler hami fgd least-loss}"

# A mix's name, its reserved nodes, pods per second, durations, controller, and WEIGHT REQUEST pairs.
# Each keeps about 100 GPUs busy on average.
if [[ ${2:-} == tuning ]]; then
    first_seed=1 seeds=8
    mixes='whole GPUs|4|0.0055|lognormal: {mean: 3h, sigma: 1.2}|job|10 gpu:1 5 gpu:2 2 gpu:4 0.5 gpu:8
MIG|6|0.04|lognormal: {mean: 2h, sigma: 1.2}|job|3 1g.10gb:1 3 2g.20gb:1 2 3g.40gb:1 1 4g.40gb:1 0.5 7g.80gb:1
both|0|0.02|lognormal: {mean: 2h, sigma: 1.5}|deployment|4 1g.10gb:1 2 3g.40gb:1 2 gpu:1 1 gpu:2 0.2 gpu:8
bare shares|6|0.045|exponential: 1h|none|2 gpu:0.2 2 gpu:0.5 2 gpu:1 0.3 gpu:2
shares|4|0.017|lognormal: {mean: 3h, sigma: 1.2}|job|2 gpu:0.2 2 gpu:0.35 2 gpu:0.6 1 gpu:0.8 1 gpu:1'
else
    first_seed=201 seeds=10
    mixes='1 to 8 GPUs|6|0.0073|lognormal: {mean: 2h, sigma: 1.5}|job|12 gpu:1 4 gpu:2 2 gpu:4 1 gpu:8
the same, nothing reserved|0|0.0073|lognormal: {mean: 2h, sigma: 1.5}|job|12 gpu:1 4 gpu:2 2 gpu:4 1 gpu:8
single GPUs, bare pods|6|0.028|exponential: 1h|none|1 gpu:1
MIG|6|0.079|lognormal: {mean: 1h, sigma: 1.5}|job|8 1g.10gb:1 1 1g.20gb:1 4 2g.20gb:1 4 3g.40gb:1 1 4g.40gb:1 2 7g.80gb:1
MIG and GPUs, services|6|0.0092|lognormal: {mean: 4h, sigma: 1}|deployment|6 1g.10gb:1 3 2g.20gb:1 3 3g.40gb:1 3 gpu:1 1 gpu:2 1 gpu:4
shares of GPUs|6|0.026|lognormal: {mean: 2h, sigma: 1}|job|3 gpu:0.25 2 gpu:0.4 1 gpu:0.7 2 gpu:1'
fi

# write_scenario RESERVED RATE DURATIONS CONTROLLER [WEIGHT REQUEST]...
write_scenario() {
    local node='gpu: H100-SXM5-80GB, gpus: 8, cpu: 192, mig: off' gpus
    [[ ${*:5} != *gb:* ]] || node=${node/off/dynamic}
    cat <<END
cluster:
  - {name: reserved, count: $1, $node, price: 20}
  - {name: burst, count: 0, $node, price: 55, autoscale: {max: 40}}
scheduler_config:
  profiles:
    - pluginConfig:
        - name: NodeResourcesFit
          args: {scoringStrategy: {type: MostAllocated, resources: [{name: cpu}, {name: nvidia.com/gpu}]}}
warmup: 1d
until: 8d
workload:
  - recreated_by: $4
    generate:
      count: $(awk "BEGIN { print int($2 * 9 * 86400) }")
      arrivals: {daily: {rate: $2, amplitude: 0.7}}
      duration: {$3}
      mix:
END
    shift 4
    for (( ; $#; )); do
        gpus=${2#*:}
        [[ $2 == gpu:* ]] || gpus="${2%%g*} / 7"
        echo "        - {weight: $1, requests: {${2/:/: }, cpu: $(awk "BEGIN { print int(14 * $gpus + 0.5) }")}}"
        shift 2
    done
}

echo "| mix | kube-default, a month |$(printf ' %s |' "${policies[@]}")"
echo "|---|---|$(printf -- '---|%.0s' "${policies[@]}")"
while IFS='|' read -r name reserved rate durations controller pairs; do
    read -ra pairs <<<"$pairs"
    write_scenario "$reserved" "$rate" "$durations" "$controller" "${pairs[@]}" >"$work/mix.yaml"
    "$migsim" run "$work/mix.yaml" --json --seed "$first_seed" --seeds "$seeds" --policy kube-default \
        "${policies[@]/#/--policy=}" 2>"$work/errors" >"$work/runs.json" || { cat "$work/errors" >&2 && exit 1; }
    jq -r --arg name "$name" '
        def mean(policy): [.runs[] | select(.policy == policy) | .cost.per_month] | add / length;
        mean("kube-default") as $base | . as $all
        | [$ARGS.positional[] as $policy | $all | 1000 * (1 - mean($policy) / $base) | round / 10 | "\(.)%"]
        | "| \($name) | \($base / 1000 | round)k | \(join(" | ")) |"' "$work/runs.json" --args "${policies[@]}"
done <<<"$mixes"
