#!/usr/bin/env bash
# Does what the pages say, in a scratch directory for each. A block marked "sh" is run; one marked
# "yaml NAME" or "csv NAME" is saved as NAME; each line of one marked "text" must be in the last output.
# Usage: manual.sh MIGSIM PAGE...
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
migsim=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# kubectl answers from recordings of a real cluster, less its pods with DRA claims. CI runs "./dev test" itself.
mkdir "$work/bin"
ln -s "$migsim" "$work/bin/migsim"
cat >"$work/bin/kubectl" <<END
#!/bin/sh
for format; do :; done
zcat "$root/sim/tests/data/\$2.\$format.gz" |
    if [ "\$2" = pods ]; then jq 'del(.items[] | select(.spec.resourceClaims))'; else cat; fi
END
printf '#!/bin/sh\n[ "%s" = test ] || exec "%s" "$@"\n' "\$1" "$root/dev" >"$work/dev"
chmod +x "$work/bin/kubectl" "$work/dev"
PATH=$work/bin:$PATH

fail() {
    cat "$work/output" >&2
    echo "$1:$2: $3" >&2
    exit 1
}

# take_block PAGE LINE KIND NAME
take_block() {
    local line
    case $3 in
    sh) bash -e "$work/block" >"$work/output" 2>&1 </dev/null || fail "$1" "$2" "these commands failed" ;;
    text)
        while IFS= read -r line; do
            grep -qxF -- "$line" "$work/output" || fail "$1" "$2" "the output has no line: $line"
        done <"$work/block"
        ;;
    *) [[ -z $4 ]] || { mkdir -p "$(dirname "$4")" && cp "$work/block" "$4"; } ;;
    esac
}

follow_page() {
    local line kind='' name='' start=0 number=0 commands=0
    cd "$(mktemp -d "$work/page-XXXXXX")"
    mkdir build
    ln -s "$migsim" build/migsim
    ln -s "$root/scenarios" "$work/dev" .
    while IFS= read -r line; do
        ((++number))
        if [[ $line != '```'* ]]; then
            printf '%s\n' "$line" >>"$work/block"
        elif ((start)); then
            take_block "$1" "$start" "$kind" "$name"
            [[ $kind != sh ]] || ((++commands))
            start=0
        else
            read -r kind name <<<"${line#'```'}"
            start=$number
            : >"$work/block"
        fi
    done <"$root/$1"
    ((commands)) || fail "$1" 1 "the page has no commands"
    echo "$1: $commands blocks of commands work as shown"
}

for page in "${@:2}"; do
    follow_page "$page"
done
