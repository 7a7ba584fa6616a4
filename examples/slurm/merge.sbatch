#!/bin/sh
#SBATCH --job-name=warpspin-merge
# After the array: merge.sbatch FOLDER
exec warpspin merge "$1"/shard-*.json -o "$1/report.txt"
