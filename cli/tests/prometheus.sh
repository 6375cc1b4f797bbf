#!/usr/bin/env bash
# Stores two hours of synthetic kube-state-metrics in a real Prometheus on loopback, saves the query
# that docs/prometheus.md shows, and checks what migsim reads from it.
# Usage: prometheus.sh MIGSIM   with prometheus, promtool and curl on PATH.
set -euo pipefail

migsim=$(realpath "$1")
manual=$(realpath "$(dirname "$0")/../../docs/prometheus.md")
work=$(mktemp -d)
server=
trap '[[ -z $server ]] || { kill "$server"; wait "$server" || true; }; rm -rf "$work"' EXIT
cd "$work"

readonly FROM=$((($(date +%s) / 3600 - 4) * 3600))
readonly TO=$((FROM + 7200))

# series METRIC POD LABELS VALUE FIRST LAST: a sample every minute, with times relative to FROM.
series() {
    local at
    for ((at = $5; at <= $6; at += 60)); do
        echo "kube_pod_$1{namespace=\"ml\",pod=\"$2\",uid=\"$2\"$3} $4 $((FROM + at))"
    done
}

requests() {
    series container_resource_requests "$1" ",container=\"$2\",resource=\"$3\"" "${@:4}"
}

# train waits 2 min and completes after an hour; serve is still running; probe is deleted unseen.
{
    series created train "" $FROM 0 7200
    series created serve "" $((FROM + 600)) 600 7200
    series created probe "" $((FROM + 1200)) 1200 1800
    series status_scheduled_time train "" $((FROM + 120)) 120 7200
    series status_scheduled_time serve "" $((FROM + 600)) 600 7200
    series status_scheduled_time probe "" $((FROM + 1200)) 1200 1800
    series completion_time train "" $((FROM + 3720)) 3720 7200
    requests train main nvidia_com_gpu 4 0 3720
    requests train main cpu 7.5 0 3720
    requests train logs cpu 0.5 0 3720
    requests serve main nvidia_com_mig_1g_10gb 1 600 7200
    requests serve main memory 8589934592 600 7200
    requests probe main cpu 1 1200 1800
    echo "# EOF"
} >samples
promtool tsdb create-blocks-from openmetrics samples data >/dev/null

: >prometheus.yml
prometheus --config.file prometheus.yml --storage.tsdb.path data --web.listen-address 127.0.0.1:0 2>log &
server=$!
for _ in $(seq 120); do
    grep -q 'ready to receive' log && break
    sleep 0.25
done
address=$(grep 'Listening on' log | grep -oE '127\.0\.0\.1:[1-9][0-9]*' | head -n 1)

query=$(sed -n '/^curl /,/^```/p' "$manual" | sed '$d')
PROMETHEUS=http://$address START=$FROM END=$TO no_proxy=127.0.0.1 bash -c "$query"

# Stored samples have no staleness marks, so probe shows for up to five minutes after its last.
"$migsim" convert history.json >found
cat >expected <<END
name,arrival,duration,resource,count,cpu,memory,priority,gang
train,0,3600,nvidia.com/gpu,4,8,,0,
serve,600,,nvidia.com/mig-1g.10gb,1,,8Gi,0,
probe,1200,900,,,1,,0,
END
sed 's/^probe,1200,840,/probe,1200,900,/' found | diff -u expected -
echo "prometheus: 1 passed, 0 failed"
