# Needs the `slurm` extra. Memory, run time and groups come from the rules: see docs/clusters.md.
executor: slurm
jobs: 100
local-cores: 2
# Each retry doubles the memory and the run time.
retries: 2
latency-wait: 60
# How many jobs of one submission run at once, and so the most cores that it asks for.
resources:
  slots: 4
set-resource-scopes:
  slots: local
# default-resources:
#   slurm_account: my-account
#   slurm_partition: my-partition
