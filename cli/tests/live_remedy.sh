#!/usr/bin/env bash
# Runs the commands that `migsim status` prints against a real API server, scheduler and controller
# manager on loopback, and checks that the Pending pod gets the node that was promised.
# Usage: live_remedy.sh MIGSIM, with etcd, kubectl and Kubernetes' three servers on PATH.
set -euo pipefail

migsim=$(realpath "$1")
# shellcheck source=bench/measure/conformance/control_plane.sh
. "$(dirname "$0")/../../bench/measure/conformance/control_plane.sh"
start_control_plane
kube-scheduler --kubeconfig kubeconfig --leader-elect=false --secure-port 0 >scheduler.log 2>&1 &
scheduler=$!
kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 \
    --controllers deployment,replicaset,statefulset,disruption >controllers.log 2>&1 &
servers=($! "${servers[@]}")

fail() {
    echo "live_remedy: $*" >&2
    exit 1
}

# node NAME GPUS
node() {
    kubectl create -f - <<END
{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "$1", "labels": {"nvidia.com/gpu.count": "$2",
  "nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"}}, "status": {"conditions": [{"type": "Ready", "status": "True"}],
  "allocatable": {"cpu": "64", "memory": "1Ti", "pods": "110", "nvidia.com/gpu": "$2"}}}
END
}

# There is no kubelet, so a pod is deleted at once, and is made Ready by hand.
pod_spec() {
    echo "{terminationGracePeriodSeconds: 0, volumes: [{name: v, emptyDir: {}}],
           containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: $1}}}]}"
}

is_on() {
    [ "$(kubectl get pod -l "app=$1" -o 'jsonpath={.items[*].spec.nodeName}')" = "$2" ]
}

# start KIND NAME GPUS NODE: the node must be the only one with room.
start() {
    kubectl create -f - <<END
---
{apiVersion: apps/v1, kind: $1, metadata: {name: $2}, spec: {selector: {matchLabels: {app: $2}},
  template: {metadata: {labels: {app: $2}}, spec: $(pod_spec "$3")}}}
END
    await scheduler.log is_on "$2" "$4"
    kubectl patch "$(kubectl get pod -l "app=$2" -o name)" --subresource status \
        -p '{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}}'
}

allows() {
    [ "$(kubectl get pdb two -o 'jsonpath={.status.currentHealthy} {.status.disruptionsAllowed}')" = "1 $1" ]
}

remedy() {
    "$migsim" status --kubeconfig kubeconfig --context local --json | jq -r ".pending[0].remedy | $1"
}

# `two` can only go where `one` is, and `one` to c.
{
    node b 2
    start Deployment one 1 b
    node a 4
    start StatefulSet two 2 a
    node c 1
    printf -- '---\n{apiVersion: v1, kind: Pod, metadata: {name: big, labels: {app: big}}, spec: %s}\n' \
        "$(pod_spec 4)" | kubectl create -f -
    kubectl create pdb two --selector app=two --min-available 1
} >setup.log
await controllers.log allows 0
[ "$(remedy .)" = null ] || fail "a remedy breaks the budget"
kubectl patch pdb two --type merge -p '{"spec": {"minAvailable": 0}}' >>setup.log
await controllers.log allows 1

remedy '.commands[]' >commands.sh
HOME=$work sh -ex commands.sh
await scheduler.log is_on big a
is_on two b || fail "two is not on b"
is_on one c || fail "one is not on c"
[ -z "$(kubectl get nodes -o 'jsonpath={.items[*].spec.unschedulable}')" ] || fail "a node is left cordoned"
echo "live_remedy: every pod is where the remedy said"
