#!/usr/bin/env bash
#SBATCH --job-name=migsim-sweep
#SBATCH --cpus-per-task=1
#
# A sweep as a Slurm job array. SCENARIO and DIR must be on a file system that all nodes share.
#
#   job=$(sbatch --parsable --array=0-7 sweep.sbatch 8 SCENARIO DIR --seeds 10)
#   sbatch --dependency="afterany:$job" --wrap 'migsim merge DIR'
#
# The merge names any shard that is missing. Submit that one again with --array=I and the same
# arguments, which is why the number of shards is not taken from the array.
set -euo pipefail

if (($# < 3)); then
    echo "usage: sbatch --array=0-(SHARDS-1) sweep.sbatch SHARDS SCENARIO DIR [OPTION...]" >&2
    exit 2
fi
exec "${MIGSIM:-migsim}" sweep "$2" --out "$3" --shard "${SLURM_ARRAY_TASK_ID:?submit with --array}/$1" \
    --jobs "${SLURM_CPUS_PER_TASK:-1}" "${@:4}"
