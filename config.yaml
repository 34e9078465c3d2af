# The default study. A key in your own config replaces the same key here, whole.
# docs/config.md describes every key.
name: default
seed: 0
splits: 10
splits_per_job: 10
shares: {train: 1, validation: 1, test: 1}
data_dir: null
studies: [pruning]
datasets:
  breast: {}
  diabetes: {}
  german: {}
  glass: {}
  ionosphere: {}
  letter-ah: {}
  sonar: {}
  vehicle: {}
  vote: {}
  wine: {}
pool: {kind: random_trees, size: 100}
methods:
  all: {}
  auto: {}
  dep: {}
