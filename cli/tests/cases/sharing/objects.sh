# shellcheck shell=bash
# Synthetic nodes and pods for the checks of this folder, written to standard output.

# node NAME ALLOCATABLE [ANNOTATIONS [LABELS]]: the last three are the insides of YAML maps.
node() {
  echo "---
{apiVersion: v1, kind: Node, metadata: {name: $1, annotations: {${3:-}}, labels: {${4:-}}},
  status: {allocatable: {cpu: 96, memory: 900Gi, pods: 110, $2}}}"
}

# hami_node NAME GPUS MIB TYPE [SPLIT]
hami_node() {
  local split=${5:-10} register='' i
  for ((i = 0; i < $2; i++)); do register+="GPU-$i,$split,$3,100,NVIDIA-$4,0,true:"; done
  node "$1" "nvidia.com/gpu: $(($2 * split))" "hami.io/node-nvidia-register: '$register'"
}

# manifest NAME ANNOTATIONS LIMITS...: a pod with a container for each of the limits.
manifest() {
  local name=$1 annotations=$2 containers='' number=0 limits
  shift 2
  for limits in "$@"; do containers+="{name: c$((number++)), image: x, resources: {limits: {$limits}}}, "; done
  echo "---
{apiVersion: v1, kind: Pod, metadata: {name: $name, annotations: {$annotations}}, spec: {containers: [$containers]}}"
}

echo '{cluster: [{file: nodes.yaml}], workload: [{file: pods.yaml}]}' >scenario.yaml
