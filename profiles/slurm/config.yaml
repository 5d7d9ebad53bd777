# Each job, which for learning is one batch of seeds, becomes a Slurm job. The nodes must share the
# study's folder and the Python environment. Set SBATCH_PARTITION, SBATCH_ACCOUNT and SBATCH_TIMELIMIT
# in the environment where the cluster needs them.
executor: cluster-generic
jobs: 100
retries: 2  # with more memory each time, and more time after a timeout
latency-wait: 60
force-use-threads: true
# The Snakefile sets these two variables.
cluster-generic-submit-cmd: >-
  "$QRL_PYTHON" -I "$QRL_SLURM" submit {log} --job-name=qrl-{rule} --cpus-per-task={threads} --mem={resources.mem_mb}M
  --output=.snakemake/log/slurm-%j.out
cluster-generic-status-cmd: '"$QRL_PYTHON" -I "$QRL_SLURM" status'
cluster-generic-cancel-cmd: scancel
