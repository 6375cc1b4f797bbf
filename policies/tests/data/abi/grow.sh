#!/bin/sh
# Follows docs/plugins.md on a copy of policies/ in the current directory: every structure that may
# grow gains the field `added`, which begins in the padding at its end if it has any.
set -eu
cd policies
converted='policy scheduler_spec node_spec request_spec want option'
row=
for name in $converted node_status gpu_status; do
    sed -i "/^struct mig_$name {/,/^};/s/^};/    char added[24];\n};/" include/migpolicy/*.h
done
for name in $converted; do
    row="$row ENDS_WITH(mig_$name, added),"
done
sed -i 's/^#define MIG_POLICY_ABI \(.*\)/#define MIG_POLICY_ABI (\1 + 1)/' include/migpolicy/status.h
sed -i "/^static const struct layout layouts/,/^};/s/^};/    {$row},\n};/" abi/abi.c
