# Snakemake reads this by itself. A result's path is its identity, so no other trigger may rerun a job.
rerun-triggers: mtime
rerun-incomplete: true
scheduler: greedy
show-failed-logs: true
force-use-threads: true  # a rule only hands its job to a worker, and needs no process of its own
