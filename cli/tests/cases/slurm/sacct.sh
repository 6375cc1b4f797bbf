# shellcheck shell=bash
# What the cases that write their own exports share.
# shellcheck source=cli/tests/cases/lib.sh
. "$LIB"

# scenario CLUSTER [ENTRIES]: write scenario.yaml.
scenario() { printf 'cluster: [%s]\nworkload: [%s]\n' "$1" "${2:-"{file: jobs.txt}"}" >scenario.yaml; }

play() { replay scenario.yaml --policy first-fit "$@"; }

# refused PATTERN ARGS...
refused() {
  exits 2 run scenario.yaml --policy first-fit "${@:2}"
  says "$1"
}

# one_job COLUMNS CELLS: jobs.txt with the job 1, which runs for an hour.
one_job() { printf 'JobID|Submit|Start|End|%s\n1|1772442000|1772442000|1772445600|%s\n' "$1" "$2" >jobs.txt; }
