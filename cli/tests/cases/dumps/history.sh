# shellcheck shell=bash
# Writes synthetic histories for the cases here. Times are hours from 2026-03-01T00:00:00Z.

# recorded NAME GPUS CREATED [NODE [ENDED]]: it starts when it is created. Without a node it is Pending.
recorded() { echo "[\"$1\", $2, $3, \"${4:-}\", ${5:-null}]"; }

# save_history: standard input's pods become pods.json. Those called web* belong to a Deployment.
save_history() {
  jq -s 'def at: 1772323200 + 3600 * . | floor | todate;
    {kind: "List", items: map(. as [$name, $gpus, $created, $node, $ended] | {
      kind: "Pod",
      metadata: {name: $name, creationTimestamp: ($created | at), ownerReferences: [{controller: true, name: $name} +
        if $name | startswith("web") then {apiVersion: "apps/v1", kind: "ReplicaSet"} else {apiVersion: "batch/v1", kind: "Job"} end]},
      spec: {nodeName: $node, containers: [{name: "c", resources: {limits: {"nvidia.com/gpu": $gpus}}}]},
      status: (if $node == "" then {phase: "Pending"}
        elif $ended then {phase: "Succeeded", startTime: ($created | at), containerStatuses: [{state: {terminated: {finishedAt: ($ended | at)}}}]}
        else {phase: "Running", startTime: ($created | at)} end)})}' >pods.json
}
