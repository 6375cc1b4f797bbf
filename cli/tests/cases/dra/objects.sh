# shellcheck shell=bash
# Writes synthetic Kubernetes objects for the cases of this folder, one YAML document each.
# shellcheck source=/dev/null
. "$LIB"

export H100='gpu: H100-SXM5-80GB'
export GPU='deviceClassName: gpu.nvidia.com'

# object KIND NAME BODY
object() { printf -- '---\n{apiVersion: resource.k8s.io/v1, kind: %s, metadata: {name: %s}, %s}\n' "$@"; }

# node NAME [ALLOCATABLE]
node() {
  printf -- '---\n{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {allocatable: {cpu: 64, memory: 1Ti, pods: 110, %s}}}\n' "$1" "${2:-}"
}

# slice NODE DRIVER DEVICES [POOL [NAME]]
slice() {
  object ResourceSlice "${5:-$1-$2}" "spec: {nodeName: $1, driver: $2, pool: {${4:-name: $1}}, devices: [$3]}"
}

# gpu NUMBER [MORE]: an A100 of a slice.
gpu() {
  echo "{name: gpu-$1, attributes: {type: {string: gpu}, productName: {string: NVIDIA A100-SXM4-40GB}}, ${2:-}}"
}

# template NAME REQUESTS [CONSTRAINTS]
template() { object ResourceClaimTemplate "$1" "spec: {spec: {devices: {requests: [$2], constraints: [${3:-}]}}}"; }

# exactly NAME FIELDS: a template of one request.
exactly() { template "$1" "{name: r, exactly: {$2}}"; }

# claim NAME REQUESTS RESULTS [CONSTRAINTS]
claim() {
  object ResourceClaim "$1" "spec: {devices: {requests: [$2], constraints: [${4:-}]}}, status: {allocation: {devices: {results: [$3]}}}"
}

# where EXPRESSION: `@` stands for the attributes of NVIDIA's driver.
where() { echo "selectors: [{cel: {expression: \"${1//@/device.attributes[\'gpu.nvidia.com\'].}\"}}]"; }

# pods NAME:TEMPLATE...; or NAME=CLAIM, for a claim by its own name.
pods() {
  local each source
  for each; do
    source="resourceClaimTemplateName: ${each#*:}"
    [[ $each != *=* ]] || source="resourceClaimName: ${each#*=}"
    echo "---
{apiVersion: v1, kind: Pod, metadata: {name: ${each%[:=]*}}, spec: {containers: [{name: c}], resourceClaims: [{name: c, $source}]}}"
  done
}

# running NAME NODE CLAIM [METADATA]: a pod of a dump.
running() {
  echo "---
{apiVersion: v1, kind: Pod, metadata: {name: $1, creationTimestamp: '2026-03-02T08:00:00Z', ${4:-}},
 spec: {nodeName: $2, containers: [{name: c}], resourceClaims: [{name: c, resourceClaimName: $3}]},
 status: {phase: Running, startTime: '2026-03-02T08:00:00Z'}}"
}

# scenario CLUSTER [WORKLOAD]
scenario() { printf 'cluster: [%s]\nworkload: [%s]\nuntil: 1h\n' "$1" "${2:-file: pods.yaml}" >scenario.yaml; }

# states STATE...: of all pods, in the order of the log.
states() {
  same states "$(awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } { printf "%s%s", (NR > 2 ? " " : ""), $at["state"] }' pods.csv)" "$*"
}
