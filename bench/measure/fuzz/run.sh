#!/usr/bin/env bash
# Fuzzes parsers from their samples, one on each processor, and lists the inputs that broke a rule.
# Usage: run.sh FUZZER SECONDS [PARSER...]
set -euo pipefail

root=$(realpath "$(dirname "$0")/../../..")
fuzzer=$(realpath "$1")
seconds=$2
samples=$root/bench/tests/data/parsers
work=$(dirname "$fuzzer")/fuzz
parsers=("${@:3}")
((${#parsers[@]})) || mapfile -t parsers < <(ls "$samples")

# In fork mode the fuzzer goes on after a find.
fuzz() {
    cd "$work/$1"
    PARSER=$1 G_SLICE=always-malloc G_DEBUG=fatal-criticals "$fuzzer" corpus "$samples/$1" -dict=../words \
        -artifact_prefix=finds/ -max_total_time="$seconds" -max_len=4096 -timeout=10 -rss_limit_mb=1024 \
        -fork=1 -ignore_crashes=1 -ignore_timeouts=1 -ignore_ooms=1 >log 2>&1 || true
    echo "$1: $(grep '^#' log | tail -n 1)"
}

# The readers' own string constants make a dictionary.
mkdir -p "$work"
grep -rhoE --include='*.c' --exclude-dir=tests '"[-[:alnum:]_./+:]{2,40}"' "$root"/{traces,sim,serve} | sort -u >"$work/words"
for parser in "${parsers[@]}"; do
    rm -rf "$work/$parser/finds"
    mkdir -p "$work/$parser"/{corpus,finds}
    (($(jobs -rp | wc -l) < $(nproc))) || wait -n
    fuzz "$parser" &
done
wait
cd "$work"
if find "${parsers[@]/%//finds}" -type f ! -name 'slow-unit-*' | grep .; then
    echo "These are in $work. To see why one fails: PARSER=NAME $fuzzer FILE" >&2
    exit 1
fi
