#!/usr/bin/env bash
# Has a real API server validate deploy/sweep-job.yaml, and runs the command that it stored, once for each index.
# Usage: indexed_job.sh MIGSIM   with etcd, kube-apiserver and kubectl on PATH.
set -euo pipefail

PATH=$(dirname "$(realpath "$1")"):$PATH
root=$(realpath "$(dirname "$0")/../..")
# shellcheck source=bench/measure/conformance/control_plane.sh
source "$root/bench/measure/conformance/control_plane.sh"

start_control_plane
sed 's/completionMode: Indexed/completionMode: NonIndexed/' "$root/deploy/sweep-job.yaml" >broken.yaml
if kubectl create --validate=strict -f broken.yaml 2>/dev/null; then
    echo "the API server took a broken Job too, so its word counts for nothing" >&2
    exit 1
fi
kubectl create --validate=strict -f "$root/deploy/sweep-job.yaml"

mkdir data
sed 's/count: 20000/count: 2000/' "$root/scenarios/capacity-plan.yaml" >data/scenario.yaml
read -ra words <<<"$(kubectl get job migsim-sweep -o 'jsonpath={.spec.template.spec.containers[0].command[*]}')"
words=("${words[@]/#\/data/data}")
for ((index = 0; index < $(kubectl get job migsim-sweep -o 'jsonpath={.spec.completions}'); index++)); do
    "${words[@]/\$(SHARD)/$index}" 2>/dev/null
done
migsim merge data/sweep >/dev/null 2>&1
echo "$(kube-apiserver --version) accepts the Job, and its shards merge"
