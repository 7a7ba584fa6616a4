#!/bin/sh
#SBATCH --job-name=warpspin-shard
#SBATCH --cpus-per-task=1
# One task of the array: shard.sbatch SHARDS FOLDER check|mutate INPUT [OPTIONS]
set -u

shards=$1 folder=$2 command=$3
shift 3
warpspin "$command" --shard "$SLURM_ARRAY_TASK_ID/$shards" --jobs "$SLURM_CPUS_PER_TASK" \
    -o "$folder/shard-$SLURM_ARRAY_TASK_ID.json" "$@"

# A shard that wrote its report ends with 1 or 3, and the job has then done its work.
case $? in
1 | 3) exit 0 ;;
*) exit 2 ;;
esac
