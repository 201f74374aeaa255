#!/bin/sh
# Measures a Slurm job: sbatch job.sh ./app [ARGUMENT...]
#SBATCH --job-name=energy
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=2
# Sensors see whole devices, so another job on the node would be measured too.
#SBATCH --exclusive

# Each rank records alone, into a folder that all nodes share.
srun joulekit run --quiet --output 'energy-%j/%h-%r.jk' -- "$@"
status=$?

# Even after a failure: the result then names the ranks that were cut short.
joulekit analyze "energy-$SLURM_JOB_ID"/*.jk
joulekit analyze --json "energy-$SLURM_JOB_ID"/*.jk >"energy-$SLURM_JOB_ID/result.json"
exit "$status"
