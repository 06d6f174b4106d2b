#!/bin/bash
# One `boxscribe run`, on a Ray cluster of the job's nodes:
#   BOXSCRIBE_CONTACT="YOUR E-MAIL ADDRESS OR WEB PAGE" sbatch retrain.sbatch CONFIG.toml
# boxscribe must be on every node's PATH, and the config's models need address = "auto".
# Keep 8 CPUs, which load its batches, and 32 GiB for each GPU.
#SBATCH --job-name=boxscribe
#SBATCH --nodes=4
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=16
#SBATCH --gpus-per-node=2
#SBATCH --mem=64G
#SBATCH --time=2-00:00:00
#SBATCH --no-kill
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

config=${1:?Give the config: sbatch retrain.sbatch CONFIG.toml}

# A job submitted from a job, as by scrontab, inherits its variables. srun would refuse them, or obey them.
unset SLURM_MEM_PER_CPU SLURM_MEM_PER_GPU SLURM_MEM_PER_NODE "${!SLURM_CPU_BIND@}"

# The script runs on the job's first node, whose own name may be a loopback address to it.
head=$({ hostname --ip-address; hostname --all-ip-addresses; } | xargs -n1 | awk '!/^127\.|:/ && !found++')
# The port keeps jobs that share a node apart.
port=$((20000 + SLURM_JOB_ID % 10000))

# Other users can reach these ports, so the cluster takes a token that only this job knows.
RAY_AUTH_TOKEN=$(od -An -N32 -tx1 /dev/urandom | tr -d ' \n')
export RAY_AUTH_TOKEN RAY_AUTH_MODE=token RAY_ADDRESS=$head:$port
export RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=

# Ray runs in steps that block, so that Slurm ends it with the job.
step=(srun --cpus-per-task="$SLURM_CPUS_PER_TASK" --no-kill --kill-on-bad-exit=0)
"${step[@]}" --nodes=1 --ntasks=1 --nodelist="$SLURMD_NODENAME" \
    ray start --head --node-ip-address="$head" --port="$port" --include-dashboard=false \
    --num-cpus="$SLURM_CPUS_PER_TASK" --block >&2 &
head_step=$!
while kill -0 "$head_step" 2>/dev/null && ((SECONDS < 300)); do
    ray health-check --address="$RAY_ADDRESS" &>/dev/null && break
    sleep 1
done

others=$((SLURM_JOB_NUM_NODES - 1))
if ((others > 0)); then
    {
        "${step[@]}" --nodes="$others" --ntasks="$others" --exclude="$SLURMD_NODENAME" \
            ray start --address="$RAY_ADDRESS" --num-cpus="$SLURM_CPUS_PER_TASK" --block >&2 || true
        echo "Ray has ended on all the other nodes. Its head is stopped too, so the run ends with exit code 3." >&2
        kill "$head_step"
    } &
    others_step=$!
fi

status=0
boxscribe run "$config" || status=$?
kill "${others_step:-}" 2>/dev/null || true
# SLURM_RESTART_COUNT may be the submitting job's.
if ((status == 3)) && [[ $(scontrol show job "$SLURM_JOB_ID") =~ Restarts=[01][[:space:]] ]]; then
    scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
