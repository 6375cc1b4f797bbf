#!/usr/bin/env bash
# Saves a history of pods from the kube-state-metrics in a Prometheus server. See docs/prometheus.md.
#
# A range query would repeat every series at every step. Most of them never change, so each is saved
# once, and the server works out the few times that only the samples show.
set -euo pipefail

usage() {
    cat <<'END'
Usage: migsim-export-prometheus [OPTION...] URL FILE [-- CURL_OPTION...]

Saves the pods that the Prometheus at URL has seen. FILE is gzipped if its name ends in .gz.

  --start TIME     Unix seconds, or what `date -d` reads (default: a week before the end)
  --end TIME       (default and at most: five minutes ago)
  --match LABELS   Take only such series, as in 'cluster="prod",namespace!="ci"'
  --step SECONDS   How exactly to find the ends that no metric states (default: 60)
  --piece SECONDS  The longest time to ask for in one query (default: 21600)

The options after -- go to curl: --netrc, --header @FILE, --cacert FILE and so on.
END
}

say() { echo "migsim-export-prometheus: $*" >&2; }
fail() { say "$@"; exit 2; }

unix_time() {
    [[ $1 =~ ^[1-9][0-9]{8,10}$ ]] && echo "$1" && return
    date -d "$1" +%s 2>/dev/null || fail "\"$1\" is no time; expected Unix seconds or a date such as 2026-03-01T00:00:00Z"
}

# The last minutes may not have reached the store yet, and would look like the end of every pod.
latest_end=$(($(date +%s) - 300))
start='' end=$latest_end match='' step=60 piece=21600 operands=()
while (($#)); do
    case $1 in
    --start | --end | --match | --step | --piece)
        (($# > 1)) || fail "$1 needs a value"
        printf -v "${1#--}" %s "$2"
        shift
        ;;
    -h | --help) usage; exit ;;
    --) shift; break ;;
    -*) fail "unknown option $1; see --help, and put curl's options after --" ;;
    *) operands+=("$1") ;;
    esac
    shift
done
((${#operands[@]} == 2)) || { usage >&2; exit 2; }
curl_options=("$@") url=${operands[0]%/} file=${operands[1]}
[[ "$step $piece" =~ ^[1-9][0-9]{0,8}\ [1-9][0-9]{0,8}$ ]] || fail "--step and --piece take whole seconds, such as 60"
[[ ! -e $file || -f $file ]] || fail "$file is not a regular file"
end=$(unix_time "$end")
((end <= latest_end)) || end=$latest_end
start=$(unix_time "${start:-$((end - 7 * 86400))}")
# A subquery's steps lie on multiples of the step, so the pieces must too.
start=$((start / step * step)) end=$((end / step * step)) piece=$(((piece + step - 1) / step * step))
((start < end)) || fail "--start must be at least one step before --end"
start=$((start - step)) # So the first step is at --start.

work=$(mktemp -d -- "$file.XXXXXX") || fail "cannot write beside $file"
trap 'rm -rf -- "$work"' EXIT
trap 'exit 2' HUP INT TERM
pack=(cat)
[[ $file != *.gz ]] || pack=(gzip)

# The steps of a piece but its start, which Prometheus 2 would include and 3 would not.
steps() { echo "[$((1000 * span - 1))ms:${step}s]"; }

# Each of these prints a query for the piece of $span seconds after $from, given a name and a selector.
named() { echo "label_replace($2, \"__name__\", \"$1\", \"\", \"\")"; }
latest() { named "$1" "last_over_time($2[${span}s])"; }
if_new() {
    latest "$@"
    ((from == start)) || echo "unless last_over_time($2[${step}s] offset ${span}s)"
}
by_pod() { echo "$1 by (cluster, namespace, pod, uid, exported_namespace, exported_pod, exported_uid) ($2)"; }
last_seen() { named "$1" "$(by_pod max "max_over_time(timestamp(last_over_time($2[${step}s]))$(steps))")"; }
first_true() { named "$1" "$(by_pod min "min_over_time(timestamp(max_over_time($2[${step}s]) == 1)$(steps))")"; }
sum_of() { named "$1:sum" "sum_over_time($2[${span}s])"; }
count_of() { named "$1:count" "count_over_time($2[${span}s])"; }
largest() { named "$1" "max_over_time($2[${span}s])"; }
each_step() { echo "$(named "$1" "count(last_over_time($2[${step}s]))")$(steps)"; }

# Leaves the response in $work/response. Returns 1 if a shorter piece might do.
ask() {
    local status
    : >"$work/response"
    status=$(curl --silent --show-error --compressed --get ${curl_options[@]+"${curl_options[@]}"} \
        --output "$work/response" --write-out '%{http_code}' --data "time=$((from + span))" \
        --data-urlencode "query=$1" --url "$url/api/v1/query") || fail "curl failed; nothing was saved"
    answer="HTTP $status: $(head -c 300 "$work/response" | tr -c '[:print:]' ' ')"
    if [[ $status == 200 ]] && grep -Eq '"status": *"success"' "$work/response"; then
        ! grep -Eo '"warnings": *\[ *"[^"]*"|"isPartial": *true' "$work/response" >&2 ||
            fail "the response is incomplete; try again when every store answers"
        return 0
    fi
    [[ $status == 40[13] ]] && fail "$answer; give curl's options for logging in after --"
    [[ $status == 504 ]] || grep -Eqi 'too many samples|timed out|exceed|maxSamples' "$work/response" ||
        fail "$answer; expected a query's result. Is the URL that of Prometheus itself, without /api/v1?"
    return 1
}

# save QUERY METRIC [LABELS [NAME]]: all the pieces of one query.
save() {
    local selector="$2{${3:+$3,}$match}" name=${4:-$2} from=$start longest=$piece span answer
    say "$name"
    while ((from < end)); do
        span=$((end - from < longest ? end - from : longest))
        if ask "$("$1" "$name" "$selector")"; then
            grep -q '"metric"' "$work/response" && found=yes
            { cat "$work/response" && echo; } | "${pack[@]}" >>"$work/history" || fail "cannot write beside $file"
            from=$((from + span))
        elif ((span > step)); then
            longest=$((span / 2 - span / 2 % step))
            say "the server refuses $span s at once; trying $longest s"
        else
            fail "$answer; even one step is too much. Raise the server's --query.max-samples, or" \
                "export a few namespaces at a time with --match and join the files with cat"
        fi
    done
}

found=
save each_step kube_pod_created '' migsim_pods_seen
[[ $found ]] || fail "the server has no kube_pod_created{$match} in that time; does it scrape kube-state-metrics?"
save last_seen kube_pod_created '' migsim_pod_last_seen
save first_true kube_pod_status_phase 'phase=~"Succeeded|Failed"' migsim_pod_first_seen_finished
save last_seen kube_pod_completion_time '' migsim_pod_completion_last_seen
save latest kube_pod_completion_time
save latest kube_pod_deletion_timestamp
for metric in created status_scheduled_time start_time info {,init_}container_resource_requests \
    overhead_{cpu_cores,memory_bytes} nodeselectors labels annotations resourceclaim_info; do
    save if_new "kube_pod_$metric"
done
save if_new kube_pod_init_container_info 'restart_policy="Always"'
save if_new kube_pod_scheduler 'name!="default-scheduler"'
# Every pod has these two, which only delay its eviction from a failed node.
save if_new kube_pod_tolerations 'key!~"node.kubernetes.io/(not-ready|unreachable)"'
# If dcgm-exporter is scraped too, these tell how much each pod used its GPUs.
for metric in PROF_GR_ENGINE_ACTIVE PROF_SM_ACTIVE DEV_GPU_UTIL; do
    save sum_of "DCGM_FI_$metric"
    save count_of "DCGM_FI_$metric"
done
save largest DCGM_FI_DEV_FB_USED
mv -f -- "$work/history" "$file"
say "saved $file"
