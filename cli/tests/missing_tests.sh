#!/usr/bin/env bash
# Tests that cannot be built or have gone must fail, and never count as passed. This configures a
# copy of the tree that lacks cmocka, Python, a kind of cases and the script of one case.
set -euo pipefail

root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir source
cp -Rs "$root"/{CMakeLists.txt,README.md,bench,cli,deploy,docs,plots,policies,scenarios,serve,sim,traces} source
rm -r source/cli/tests/cases/slurm
mkdir source/cli/tests/cases/gate/no-script
printf '#!/bin/sh\ncase "$*" in *cmocka*) exit 1 ;; esac\nexec pkg-config "$@"\n' >pkg-config
chmod +x pkg-config
cmake -S source -B build -DCMAKE_BUILD_TYPE=Debug -DPKG_CONFIG_EXECUTABLE="$work/pkg-config" -DPYTHON=OFF >/dev/null

# must_fail TEXT COMMAND...
must_fail() {
    if "${@:2}" >output 2>&1 || ! grep -q "$1" output; then
        cat output
        echo "expected this to fail and to say \"$1\": ${*:2}"
        exit 1
    fi
}

ctest=(ctest --test-dir build --output-on-failure -R)
for folder in policies traces sim bench cli; do
    must_fail "cmocka was not found" "${ctest[@]}" "^$folder/unit_tests"
done
must_fail "cmocka was not found" cmake --build build --target missing_sim_unit_tests
must_fail "python3 was not found" "${ctest[@]}" schema_test
must_fail "has no script" "${ctest[@]}" cases/gate/no-script
must_fail "cases/slurm .*Failed" "${ctest[@]}" cases/slurm
