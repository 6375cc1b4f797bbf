#!/usr/bin/env bash
# Stores two hours of synthetic kube-state-metrics in a real Prometheus on loopback, exports them in
# the ways that docs/prometheus.md shows, and checks what migsim reads.
# Usage: prometheus.sh MIGSIM   with prometheus, promtool and curl on PATH.
set -euo pipefail

migsim=$(realpath "$1")
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
server=
stop() { [[ -z $server ]] || { kill "$server"; wait "$server" || true; }; }
trap 'stop; rm -rf "$work"' EXIT
cd "$work"
ln -s "$root/deploy/export-prometheus.sh" migsim-export-prometheus
export PATH=$work:$PATH no_proxy=127.0.0.1 PROMETHEUS
export START=$((($(date +%s) / 7200 - 3) * 7200))
export END=$((START + 7200))

# series METRIC LABELS VALUE FIRST LAST: of $pod, scraped 15 s after each minute from FIRST to LAST.
series() {
    local minute
    for ((minute = $4; minute <= $5; minute++)); do
        echo "kube_pod_$1{namespace=\"ml\",pod=\"$pod\",uid=\"$pod\"$2} $3 $((START + 60 * minute + 15))"
    done
}

# pod NAME CREATED SCHEDULED GPUS FIRST LAST, with times in seconds from START.
pod() {
    pod=$1
    series created "" $((START + $2)) "$5" "$6"
    series status_scheduled_time "" $((START + $3)) $(($3 / 60 > $5 ? $3 / 60 : $5)) "$6"
    series container_resource_requests ',container="main",resource="nvidia_com_gpu"' "$4" "$5" "$6"
}

# becomes PHASE MINUTE
becomes() {
    series status_phase ",phase=\"$1\"" 0 $(($2 - 5)) $(($2 - 1))
    series status_phase ",phase=\"$1\"" 1 "$2" 119
}

{
    for i in 1 2 3 4 5 6 7 8; do pod "old-$i" -2592000 -2592000 1 -1 119; done
    pod train 300 420 4 5 119
    series container_resource_requests ',container="logs",resource="cpu"' 0.5 5 119
    series init_container_resource_requests ',container="fetch",resource="cpu"' 2 5 119
    series nodeselectors ',nodeselector_karpenter_sh_nodepool="big"' 1 5 119
    series tolerations ',key="gpu",operator="Exists"' 1 5 119
    series completion_time "" $((START + 4020)) 67 119
    becomes Succeeded 67
    # It crashes once, and fails later with no completion time.
    pod evicted 600 600 2 10 119
    series completion_time "" $((START + 900)) 15 15
    becomes Failed 40
    # These two are deleted unseen, and the second is scraped only once.
    pod probe 1200 1200 1 20 29
    pod blink 3000 3000 1 50 50
    # train is busy for 40% of the time, and then uses half of its GPUs.
    for ((minute = 7; minute < 67; minute++)); do
        for sample in "PROF_GR_ENGINE_ACTIVE 0.$((minute < 37 ? 2 : 6))" 'PROF_SM_ACTIVE 0.2' "DEV_FB_USED $((minute * 100))"; do
            echo "DCGM_FI_${sample% *}{exported_namespace=\"ml\",exported_pod=\"train\",pod=\"dcgm\"}" \
                "${sample#* } $((START + 60 * minute + 15))"
        done
    done | sort --stable --key 1,1
    echo "# EOF"
} >samples
promtool tsdb create-blocks-from openmetrics samples data >/dev/null

# serve MAX_SAMPLES
serve() {
    stop
    : >prometheus.yml && : >log
    prometheus --config.file prometheus.yml --storage.tsdb.path data --web.listen-address 127.0.0.1:0 \
        --query.max-samples "$1" --query.lookback-delta 1m 2>log &
    server=$!
    for _ in $(seq 300); do
        grep -q 'ready to receive' log && break
        sleep 0.1
    done
    PROMETHEUS=http://$(grep 'Listening on' log | grep -oE '127\.0\.0\.1:[1-9][0-9]*' | head -n 1)
}

# documented PATTERN: runs the manual's block of commands that starts so.
documented() { bash -ec "$(sed -n "/^$1/,/^\`\`\`/p" "$root/docs/prometheus.md" | sed '/^```/,$d')"; }

# read_back FILE: the pods, by the columns that the samples above bear on.
read_back() {
    "$migsim" convert "$1" 2>notes | awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
        { print $at["name"], $at["arrival"], $at["duration"], $at["count"], $at["cpu"], $at["namespace"],
                $at["node_selector"], $at["tolerations"] }' OFS=, | sort
}

# refused PATTERN ARGUMENT...: the export fails so, and leaves the earlier file as it was.
refused() {
    local status=0
    echo earlier >kept.json
    migsim-export-prometheus --start "$START" --end "$END" "${@:2}" kept.json 2>said || status=$?
    [[ $status == 2 && $(cat kept.json) == earlier && $(echo kept.*) == kept.json ]] && grep -q -- "$1" said && return
    echo "expected status 2 and \"$1\", found $status and: $(cat said)" >&2
    exit 1
}

sort >expected <<END
$(printf 'old-%s,0,,1,,ml,,\n' 1 2 3 4 5 6 7 8)
train,300,3600,4,2,ml,karpenter.sh/nodepool=big,gpu
evicted,600,1860,2,,ml,,
probe,1200,600,1,,ml,,
blink,3000,60,1,,ml,,
END

serve 50000000
documented 'curl '
read_back history.json | diff -u expected -
refused 'HTTP 404' "$PROMETHEUS/graph/x"
refused 'no kube_pod_created' --match 'namespace="none"' "$PROMETHEUS"

# This is too little for that range query, and for the export's first piece.
serve 500
if documented 'curl ' 2>/dev/null; then echo "the limit on samples has no effect" >&2; exit 1; fi
documented 'migsim-export-prometheus ' 2>said || { cat said >&2; exit 1; }
grep -q 'the server refuses' said
read_back history.json.gz | diff -u expected -
"$migsim" convert history.json.gz 2>notes | grep -q '^train,.*,0.5,0.4,7168Mi$'
migsim-export-prometheus --start "$START" --end $((START + 600)) "$PROMETHEUS" short.json -- --dump-header headers 2>said
grep -q '^HTTP.* 200' headers

# A remote store that does not answer, here a wrong path on the same server, gives a warning.
echo "remote_read: [{url: '$PROMETHEUS/none', read_recent: true}]" >prometheus.yml
kill -HUP "$server"
for _ in $(seq 100); do
    [[ $(grep -c 'Completed loading' log) == 2 ]] && break
    sleep 0.1
done
refused 'incomplete' "$PROMETHEUS"

serve 5
refused 'query.max-samples' "$PROMETHEUS"
echo "prometheus: 8 passed, 0 failed"
