# Each job, which for learning is one batch of seeds, becomes a Slurm job. The nodes must share the
# study's folder and the Python environment. Set SBATCH_PARTITION, SBATCH_ACCOUNT and SBATCH_TIMELIMIT
# in the environment where the cluster needs them.
executor: cluster-generic
jobs: 100
retries: 2  # with more memory each time
latency-wait: 60
cluster-generic-submit-cmd: >-
  sbatch --parsable --job-name=qrl-{rule} --cpus-per-task={threads} --mem={resources.mem_mb}M
  --output=.snakemake/log/slurm-%j.out
cluster-generic-cancel-cmd: scancel
# squeue needs no accounting database. Of a job that Slurm has forgotten, its output decides.
cluster-generic-status-cmd: >-
  sh -c 'case $(squeue --noheader --states=all --format=%T --jobs="${1%%;*}" 2>&1) in
  COMPLETED|*"Invalid job id"*) echo success;;
  BOOT_FAIL|CANCELLED|DEADLINE|FAILED|NODE_FAIL|OUT_OF_MEMORY|PREEMPTED|TIMEOUT) echo failed;;
  *) echo running;; esac' status
