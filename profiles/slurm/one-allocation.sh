#!/usr/bin/env bash
# The whole study in one SLURM job, which needs no plugin. With ensprune on the PATH:
#     sbatch one-allocation.sh --config preset=dep-paper
#SBATCH --job-name=ensprune
#SBATCH --nodes=1
#SBATCH --cpus-per-task=16
#SBATCH --mem-per-cpu=1G
#SBATCH --time=2:00:00
exec ensprune run --cores "$SLURM_CPUS_PER_TASK" "$@"
