# shellcheck shell=bash
# What a case's `check` may call. It runs in a scratch copy of its folder.

fail() { echo "$*"; exit 1; }

# replay ARGS...: `migsim run`, which must succeed. Leaves result.json, pods.csv and stderr.txt.
replay() {
  "$MIGSIM" run "$@" --json --pods pods.csv >result.json 2>stderr.txt || fail "run exited $?: $(head -n 1 stderr.txt)"
}

# same WHAT GOT WANTED
same() { [ "$2" = "$3" ] || fail "$1: got $2, wanted $3"; }

# figures PATH WANTED TOLERANCE...: numbers of the first run. jq is slow to start, so it gets them all at once.
figures() {
  local program=empty wrong
  while (($#)); do
    program+=", ((.runs[0].$1) as \$got | select(\$got == null or ((\$got - $2) | fabs) > $3) | \"${1//\"/}: got \(\$got), wanted $2\")"
    shift 3 || fail "figures takes its arguments in threes"
  done
  wrong=$(jq -rn "input | $program" result.json) || fail "jq cannot find the figures"
  [ -z "$wrong" ] || fail "$wrong"
}

# figure PATH WANTED [TOLERANCE]: one of them, such as `figure pods.started 7`.
figure() { figures "$1" "$2" "${3:-0}"; }

# logged POD COLUMN: a cell of the pod log. POD may leave out its namespace.
logged() {
  awk -F, -v pod="$1" -v column="$2" '
    NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next }
    { name = $at["name"]; bare = name; sub(/.*\//, "", bare) }
    name == pod || bare == pod { print $at[column]; exit }' pods.csv
}

# pod POD COLUMN WANTED
pod() { same "$1's $2" "$(logged "$1" "$2")" "$3"; }

# exits STATUS ARGS...: any migsim command and the status it must end with. Leaves stdout.txt and stderr.txt.
exits() {
  local wanted=$1
  shift
  "$MIGSIM" "$@" >stdout.txt 2>stderr.txt
  same "exit status of $1" "$?" "$wanted"
}

# says PATTERN: standard error of the last command matches, in any letter case.
says() { grep -Eqi -- "$1" stderr.txt || fail "the message does not mention $1: $(head -n 1 stderr.txt)"; }

# prints PATTERN, lacks PATTERN: standard output of the last command matches, or does not.
prints() { grep -q -- "$1" stdout.txt || fail "no \"$1\" in: $(cat stdout.txt)"; }
lacks() { ! grep -q -- "$1" stdout.txt || fail "\"$1\" is in: $(cat stdout.txt)"; }

skip() { echo "$*"; exit 77; }

# needs_shared PATH: a third-party file, which is not part of the project.
needs_shared() { [ -e "$SHARED/$1" ] || skip "$1 is not in $SHARED"; }

# limit_memory KIB: AddressSanitizer reserves terabytes of address space, and cannot run under a limit.
limit_memory() {
  [ -z "${SANITIZED:-}" ] || skip "a limit on memory needs a build without sanitizers"
  ulimit -v "$1"
}
