# shellcheck shell=bash
# Kueue's objects for the cases of this folder.
# shellcheck source=/dev/null
. "$LIB"

# object KIND NAME SPEC [NAMESPACE]
object() {
  printf -- '---\n{apiVersion: kueue.x-k8s.io/v1beta2, kind: %s, metadata: {name: "%s"%s}, spec: {%s}}\n' "$1" "$2" "${4:+, namespace: $4}" "$3"
}

# groups NOMINAL [MORE]: of whole GPUs in the flavor h100.
groups() {
  echo "resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: $1, ${2:-}}]}]}]"
}

# queue NAME SPEC NAMESPACE...: a ClusterQueue, and a LocalQueue of its name in each namespace.
queue() {
  local space
  object ClusterQueue "$1" "namespaceSelector: {}, $2"
  for space in "${@:3}"; do object LocalQueue "$1" "clusterQueue: \"$1\"" "$space"; done
}

# quota TEAM FIGURE=VALUE...
quota() {
  local each all=()
  for each in "${@:2}"; do all+=("by_team.\"$1\".quota.${each%=*}" "${each#*=}" 0); done
  figures "${all[@]}"
}

# planned JQ WANTED: a part of the plan that the last command printed as JSON.
planned() { same "plan$1" "$(jq -c ".plan$1" stdout.txt)" "$2"; }

# reads_back SCENARIO: the objects of that plan give the runs that it had.
reads_back() {
  jq -j .plan.kueue stdout.txt >planned.yaml
  jq '[.runs[] | select(.point.quotas == "planned") | del(.point)]' stdout.txt >wanted.json
  replay "$1" --set 'quotas={file: planned.yaml}'
  jq .runs result.json | diff wanted.json - || fail "the objects give other runs"
}
