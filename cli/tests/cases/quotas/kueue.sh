# shellcheck shell=bash
# Kueue's objects, and the Jobs and pods that go with them, each printed as a document of YAML.
# shellcheck source=/dev/null
. "${LIB%/*}/status/objects.sh"

# of_kueue KIND METADATA [FIELDS]
of_kueue() { echo "--- {apiVersion: kueue.x-k8s.io/v1beta2, kind: $1, metadata: {$2}, ${3:-}}"; }

# gpu_quota FLAVOR GPUS [LIMITS]
gpu_quota() { echo "{name: $1, resources: [{name: nvidia.com/gpu, nominalQuota: $2, ${3:-}}]}"; }

# cluster_queue NAME FLAVORS [SPEC]: with a LocalQueue of the same name in the namespace ml.
cluster_queue() {
  of_kueue ClusterQueue "name: $1" "spec: {namespaceSelector: {}, ${3:+$3,} resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [$2]}]}"
  of_kueue LocalQueue "name: $1, namespace: ml" "spec: {clusterQueue: $1}"
}

# queue NAME GPUS [SPEC]: the same, in the cohort lab, with the one flavor any.
queue() {
  of_kueue ResourceFlavor 'name: any'
  cluster_queue "$1" "$(gpu_quota any "$2")" "cohortName: lab${3:+, $3}"
}

configuration() { echo "--- {apiVersion: config.kueue.x-k8s.io/v1beta2, kind: Configuration, $1}"; }

# template GPUS [METADATA]
template() { echo "{metadata: {${2:-}}, spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: $1}}}]}}"; }

in_queue() { echo "labels: {kueue.x-k8s.io/queue-name: $1, ${2:-}}"; }
created() { echo "creationTimestamp: '2026-03-$1:00Z'"; }
owned_by() { echo "ownerReferences: [{apiVersion: ${3:-batch/v1}, kind: $1, name: $2, controller: true}]"; }
condition() { echo "{type: $1, status: '$2', lastTransitionTime: '2026-03-$3:00Z', message: '${4:-}'}"; }

# job NAME PODS GPUS METADATA [SPEC]
job() {
  echo "--- {apiVersion: batch/v1, kind: Job, metadata: {name: $1, namespace: ml, $4},
    spec: {parallelism: $2, template: $(template "$3"), ${5:-}}}"
}

# workload JOB PODS GPUS QUEUE CREATED [STATUS [SPEC]]
workload() {
  of_kueue Workload "name: job-$1-abcde, namespace: ml, $(created "$5"), $(owned_by Job "$1")" \
    "spec: {queueName: $4, podSets: [{name: main, count: $2, template: $(template "$3")}], ${7:-}}, status: {${6:-}}"
}

# admitted QUEUE FLAVOR WHEN [MORE CONDITIONS]: a Workload's status.
admitted() {
  echo "admission: {clusterQueue: $1, podSetAssignments: [{name: main, flavors: {nvidia.com/gpu: $2}}]},
    conditions: [$(condition Admitted True "$3"), ${4:-}]"
}

# column NAME: its cells in the pod log, in one line.
column() {
  awk -F, -v name="$1" 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
    { printf "%s%s", (NR > 2 ? " " : ""), ($at[name] == "" ? "-" : $at[name]) }' pods.csv
}

# starts TIMES [ARGS...]: when the pods of scenario.yaml start.
starts() {
  replay scenario.yaml "${@:2}"
  same "the starts" "$(column start)" "$1"
}

warns() { jq -r '.warnings[]' result.json | grep -Eq -- "$1" || fail "no warning has $1"; }

# refused PATTERN [ARGS...]
refused() {
  exits 2 run scenario.yaml "${@:2}"
  says "$1"
}
