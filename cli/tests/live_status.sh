#!/usr/bin/env bash
# Loads the manual's cluster into a real API server, and has the installed plug-in read it back,
# also with accounts that may not list some kinds.
# Usage: live_status.sh BUILD   with etcd, kube-apiserver and kubectl on PATH.
set -euo pipefail

build=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../..")
example=$root/scenarios/status/cluster.yaml
# shellcheck source=bench/measure/conformance/control_plane.sh
source "$root/bench/measure/conformance/control_plane.sh"

fail() {
    cat said.txt >&2
    echo "live status: $1" >&2
    exit 1
}

# ask CONTEXT: leaves answer.json and said.txt.
ask() {
    KUBECACHEDIR=$PWD/cache command kubectl migsim status --json --kubeconfig kubeconfig --context "$1" >answer.json 2>said.txt
}

# is_refused CONTEXT MESSAGE
is_refused() {
    if ask "$1" || ! grep -q "$2" said.txt; then
        fail "$1 was not refused with \"$2\""
    fi
}

essentials() {
    jq -S '{gpu, room, by_team, pending: (.pending | map({(.pod): [.cause, .reason]}) | add)}'
}

# account NAME RESOURCES: a context whose user may list only these.
account() {
    kubectl create serviceaccount "$1"
    kubectl create clusterrole "$1" --verb=list --resource="$2"
    kubectl create clusterrolebinding "$1" --clusterrole="$1" --serviceaccount="default:$1"
    kubectl config set-credentials "$1" --token="$(kubectl create token "$1")"
    kubectl config set-context "$1" --cluster=local --user="$1"
} >/dev/null

# The server drops a new pod's status, and wants a uid for each owner.
load_example() {
    local space name state
    kubectl create --dry-run=client --validate=false -f "$example" -o json |
        jq -s '{apiVersion: "v1", kind: "List", items: map(.items[]? // .)} | .items[].metadata.ownerReferences[]?.uid = "1"' >objects.json
    jq -r '[.items[].metadata.namespace // empty] | unique[]' objects.json | while read -r space; do
        kubectl create namespace "$space"
    done
    kubectl create -f objects.json
    jq -r '.items[] | select(.kind == "Pod") | "\(.metadata.namespace) \(.metadata.name) \({status})"' objects.json |
        while read -r space name state; do
            kubectl patch pod "$name" -n "$space" --subresource=status --type=merge -p "$state"
        done
} >/dev/null

cmake -DCMAKE_INSTALL_PREFIX="$PWD/installed" -P "$build/cli/cmake_install.cmake" >/dev/null
cmake -DCMAKE_INSTALL_PREFIX="$PWD/installed" -P "$build/deploy/cmake_install.cmake" >/dev/null
PATH=$PWD/installed/bin:$PATH
start_control_plane
load_example
migsim status --json "$example" | essentials >wanted.json

ask local || fail "the administrator got no answer"
essentials <answer.json | diff wanted.json - || fail "the live answer is not that of the file"
[[ ! -s said.txt ]] || fail "the administrator got a warning"

# This account can only list, so status needs no other verb.
account viewer nodes,pods
ask viewer || fail "an account that lists nodes and pods got no answer"
essentials <answer.json | diff wanted.json - || fail "that account got another answer"
grep -q 'may not list poddisruptionbudgets' said.txt || fail "the missing budgets got no warning"

account blind pods
is_refused blind 'could not list nodes'

kubectl create -f - >/dev/null <<'END'
apiVersion: v1
kind: Pod
metadata: {name: claimant, namespace: web}
spec: {containers: [{name: main, image: x}], resourceClaims: [{name: gpu, resourceClaimName: absent}]}
END
is_refused viewer 'may not list resourceclaims'
ask local || fail "a claim that does not exist stopped the answer"
jq -e '.pending[] | select(.pod == "web/claimant").cause == "gated"' answer.json >/dev/null || fail "that pod is not gated"
echo "kubectl migsim status reads $(kube-apiserver --version) as it reads a file, and minds what an account may not list"
