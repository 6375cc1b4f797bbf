#!/usr/bin/env bash
# Runs deploy/scheduler.yaml on a real control plane on loopback, with fake nodes, and checks "migsim serve" there.
# Usage: run.sh MIGSIM [--seed N] [--pods N] [--logs DIR] [CHECK...]
# It needs etcd, kubectl and Kubernetes' three servers on PATH.
set -euo pipefail

migsim=$(realpath "$1")
here=$(realpath "$(dirname "$0")")
# shellcheck source=bench/measure/conformance/control_plane.sh
source "$here/../conformance/control_plane.sh"

# The controller manager below makes service accounts. Dynamic MIG needs the gate.
api_server_options=(--disable-admission-plugins TaintNodesByCondition --feature-gates DRAPartitionableDevices=true)
start_control_plane
kube-controller-manager --kubeconfig kubeconfig --leader-elect=false --secure-port 0 --kube-api-qps 1000 \
    --kube-api-burst 1000 --service-account-private-key-file key.pem --root-ca-file cert.pem \
    --controllers deployment,replicaset,garbagecollector,resourceclaim-controller,serviceaccount,serviceaccount-token \
    >controllers.log 2>&1 &
# The checks kill and restart the API server, so it is theirs to end.
api_server=${servers[0]}
servers[0]=$!
disown "$api_server"
python3 -B -u "$here/main.py" "$migsim" "$api_server" "${@:2}"
