# shellcheck shell=bash
# What the cases that write their own objects share.
# shellcheck source=/dev/null
. "$LIB"

echo 'cluster: [{name: gpu, count: 4, gpu: H100-SXM5-80GB, gpus: 8, cpu: 96, memory: 1Ti}]
workload: [{file: a.yaml}, {file: b.yaml}]
policies: [kube-default]
until: 2h' >scenario.yaml
echo '{kind: Namespace}' >b.yaml

# gpus N: a container's resources. template N [METADATA [FIELDS OF THE SPEC]]: a pod's template.
gpus() { echo "{limits: {nvidia.com/gpu: $1}}"; }
template() { echo "{metadata: {${2:-}}, spec: {containers: [{name: main, resources: $(gpus "$1")}], ${3:-}}}"; }

# object API_VERSION KIND METADATA SPEC [OTHER FIELDS]
object() { printf -- '---\n{apiVersion: %s, kind: %s, metadata: {%s}, spec: {%s}, %s}\n' "$1" "$2" "$3" "$4" "${5:-}"; }

# recorded METADATA GPUS [NODE [FIELDS OF THE SPEC]]: a pod of a dump, which runs if it has a node.
recorded() {
  object v1 Pod "$1, creationTimestamp: '2026-03-02T08:00:00Z'" \
    "${3:+nodeName: $3,} containers: [{name: main, resources: $(gpus "$2")}], ${4:-}" \
    "status: {phase: $([ -n "${3:-}" ] && echo Running || echo Pending)}"
}
owner() { echo "ownerReferences: [{kind: $1, name: $2, controller: true}]"; }

# column NAME: its cells in the pod log, in one line.
column() {
  awk -F, -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
    { printf "%s%s", (NR > 2 ? " " : ""), ($at[name] == "" ? "-" : $at[name]) }' pods.csv
}

# makes NAMES GPUS [ARGS...]: the scenario has these pods, which in the end hold so many of the 32 GPUs.
makes() {
  local names=$1 held=$2
  shift 2
  replay scenario.yaml "$@"
  same "the pods" "$(column name)" "$names"
  figure gpu.allocation_at_end "($held / 32)" 0.001
}

# starts TIMES [ARGS...]: when the pods start, if all GPUs but four are busy for ten minutes.
starts() {
  local times=$1
  shift
  replay scenario.yaml --set 'cluster.0.count=1' "$@" \
    --set 'workload=[{pods: [{name: earlier, requests: {gpu: 4}, duration: 10m}]}, {file: a.yaml}, {file: b.yaml}]'
  same "the starts" "$(column start)" "0 $times"
}

# refused PATTERN [ARGS...]
refused() {
  local pattern=$1
  shift
  exits 2 run scenario.yaml "$@"
  says "$pattern"
}
