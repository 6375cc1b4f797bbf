# shellcheck shell=bash
# Writes synthetic series of kube-state-metrics for the cases here. Times are seconds from T0.
T0=1772442000

# series METRIC POD LABELS VALUE [FIRST [LAST]]: a sample every 600 s. LABELS is like "node=a resource=cpu".
series() {
  local labels='' values='' pair at
  for pair in namespace=ml uid="$2" $3; do labels+=", \"${pair%%=*}\": \"${pair#*=}\""; done
  for ((at = ${5:-0}; at <= ${6:-3600}; at += 600)); do values+=", [$((T0 + at)), \"$4\"]"; done
  echo "{\"metric\": {\"__name__\": \"kube_pod_$1\", \"pod\": \"$2\"$labels}, \"values\": [${values#,}]}"
}

# moment METRIC POD TIME [FIRST [LAST]]
moment() { series "$1" "$2" "" $((T0 + $3)) "${@:4}"; }

# asks POD RESOURCE AMOUNT [FIRST [LAST]]
asks() { series container_resource_requests "$1" "container=main resource=$2" "${@:3}"; }

# runs POD GPUS [FIRST [LAST]]: it is created and scheduled at FIRST.
runs() {
  moment created "$1" "${3:-0}" "${@:3}"
  moment status_scheduled_time "$1" "${3:-0}" "${@:3}"
  asks "$1" nvidia_com_gpu "${@:2}"
}

# save: standard input's series become history.json.
save() { jq -s '{status: "success", data: {resultType: "matrix", result: .}}' >history.json; }
