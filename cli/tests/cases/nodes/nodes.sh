# shellcheck shell=bash
# Synthetic Nodes for the cases of this folder.
# shellcheck source=/dev/null
. "$LIB"

# node NAME LABELS ALLOCATABLE [MORE STATUS]: print a Node. In both maps "n/" is "nvidia.com/".
node() {
  printf -- '---\nkind: Node\nmetadata: {name: %s, labels: {%s}}\nstatus: {allocatable: {pods: 999, %s}, %s}\n' \
    "$1" "$2" "$3" "${4:-}" | sed -E 's#([ {])n/#\1nvidia.com/#g'
}

# scenario ENTRY PODS [MORE]: write scenario.yaml.
scenario() { printf 'cluster: [{%s}]\nworkload: [{pods: [%s]}]\n%s\n' "$1" "$2" "${3:-}" >scenario.yaml; }

# gives GPUS STARTED ALLOCATION: the figures of scenario.yaml.
gives() {
  replay scenario.yaml --policy first-fit
  figures cluster.gpus "$1" 0 pods.started "$2" 0 gpu.allocation_at_end "$3" 0.0001
}

# fills RESOURCE GPUS STARTED ALLOCATION [KEYS]: the figures with more such pods than nodes.yaml can take.
fills() {
  scenario "file: nodes.yaml, ${5:-}" "{replicas: 500, requests: {$1: 1}}"
  gives "$2" "$3" "$4"
}

refused() {
  exits 2 run scenario.yaml --policy first-fit
  says "$1"
}

warns() { jq -r '.. | .warnings? // empty | .[]' result.json | grep -Eq -- "$1" || fail "no warning of $1"; }
