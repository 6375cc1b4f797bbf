# shellcheck shell=bash
# Objects for the cases of `migsim status`, each printed as a document of YAML.
# shellcheck disable=SC1090
. "$LIB"

# shellcheck disable=SC2034
ROOT=$(dirname "$LIB")/../../..

# node NAME RESOURCES [LABELS [SPEC]]
node() {
  echo "--- {apiVersion: v1, kind: Node, metadata: {name: $1, labels: {kubernetes.io/hostname: $1, ${3:-}}}, spec: {${4:-}},
    status: {allocatable: {cpu: 64, memory: 256Gi, pods: 110, $2}}}"
}

# h100 NAME GPUS [SPEC]
h100() { node "$1" "nvidia.com/gpu: $2" "nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, nvidia.com/gpu.count: $2" "${3:-}"; }

# recorded NAME PHASE LIMITS [SPEC [METADATA [STATUS]]]
recorded() {
  echo "--- {apiVersion: v1, kind: Pod, metadata: {name: $1, namespace: ml, creationTimestamp: '2026-03-02T08:00:00Z', ${5:-}},
    spec: {containers: [{name: main, resources: {limits: {$3}}}], ${4:-}}, status: {phase: $2, ${6:-}}}"
}

# running NAME NODE LIMITS [METADATA]
running() { recorded "$1" Running "$3" "nodeName: $2" "${4:-}"; }

# pending NAME LIMITS [SPEC [METADATA [STATUS]]]
pending() { recorded "$1" Pending "${@:2}"; }

# deployment NAME REPLICAS LIMITS [SPEC]
deployment() {
  echo "--- {apiVersion: apps/v1, kind: Deployment, metadata: {name: $1, namespace: ml}, spec: {replicas: $2,
    selector: {matchLabels: {app: $1}}, template: {metadata: {labels: {app: $1}},
    spec: {containers: [{name: main, image: x, resources: {limits: {$3}}}], ${4:-}}}}}"
}

status() { exits 0 status --json "$@"; }

# field FILTER WANTED: of the last status, as compact JSON.
field() { same "$1" "$(jq -c "$1" stdout.txt)" "$2"; }

# waits POD CAUSE [TEXT]: the pod's cause, and a part of its reason.
waits() {
  local cause reason
  read -r cause reason < <(jq -r --arg pod "$1" '.pending[] | select(.pod == $pod or .pod == "ml/" + $pod) | "\(.cause) \(.reason)"' stdout.txt)
  same "$1's cause" "$cause" "$2"
  [[ $reason == *"${3:-}"* ]] || fail "$1's reason lacks \"$3\": $reason"
}

speaks_of_no_scenario() {
  ! grep -Ei "scenario|file's entry|under (cluster|workload)" stderr.txt || fail "a message speaks of a scenario"
}
