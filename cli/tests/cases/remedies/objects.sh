# shellcheck shell=bash
# Writes synthetic dumps for the cases of this folder, and looks into their status.
# shellcheck source=/dev/null
. "$LIB"

# node NAME ALLOCATABLE [SPEC [METADATA [GPUS]]]: a node of two H100s.
node() {
  echo "---
{apiVersion: v1, kind: Node, metadata: {name: $1, labels: {kubernetes.io/hostname: $1, nvidia.com/gpu.count: '${5:-2}',
  nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3, nvidia.com/mig.strategy: mixed}, ${4:-}},
 spec: {${3:-}}, status: {allocatable: {cpu: 64, memory: 1Ti, pods: 110, $2}}}"
}

gpus() { echo "nvidia.com/gpu: $1"; }
owner() { echo "ownerReferences: [{kind: $1, name: ${2:-o}, controller: true}]"; }

# running NAME NODE LIMITS [METADATA [SPEC [STATUS]]]
running() {
  echo "---
{apiVersion: v1, kind: Pod, metadata: {name: $1, creationTimestamp: '2026-03-02T08:00:00Z', ${4:-}},
 spec: {nodeName: $2, containers: [{name: c, resources: {limits: {$3}}}], ${5:-}},
 status: {phase: Running, startTime: '2026-03-02T08:00:00Z', ${6:-}}}"
}

# waiting NAME LIMITS [METADATA [SPEC]]: created an hour after the running pods.
waiting() {
  echo "---
{apiVersion: v1, kind: Pod, metadata: {name: $1, creationTimestamp: '2026-03-02T09:00:00Z', ${3:-}},
 spec: {containers: [{name: c, resources: {limits: {$2}}}], ${4:-}}, status: {phase: Pending}}"
}

# object API_VERSION KIND NAME BODY
object() { printf -- '---\n{apiVersion: %s, kind: %s, metadata: {name: %s}, %s}\n' "$@"; }

# budget NAME SPEC [STATUS]
budget() { object policy/v1 PodDisruptionBudget "$1" "spec: {$2}, status: {${3:-}}"; }

# halves [METADATA [SPEC [STATUS]]]: `big` needs both GPUs of a node. A bare pod has one GPU of b,
# and `small`, which is as described, has one of a.
halves() {
  node a "$(gpus 2)"
  node b "$(gpus 2)"
  running bare b "$(gpus 1)"
  running small a "$(gpus 1)" "$@"
  waiting big "$(gpus 2)"
}

# answer FILTER WANTED: for the first Pending pod of dump.yaml.
answer() {
  exits 0 status dump.yaml --json
  same "$1" "$(jq -c ".pending[0] | $1" stdout.txt)" "$2"
}

# advice KIND FILTER WANTED
advice() { answer "[.advice[] | select(.kind == \"$1\") | $2]" "$3"; }

moves() { answer '[.remedy.node, (.remedy.moves[]? | .pod, .to), .remedy.fewest]' '["a","default/small","b",true]'; }

# stays WORDS: `small` is named as what blocks the plan, for a reason with these words.
stays() {
  answer .remedy null
  advice blocked "(.pods[] | .pod, (.reason | contains(\"$1\")))" '["default/small",true]'
}
