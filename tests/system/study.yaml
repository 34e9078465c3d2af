# Small, but with a compiled method, and two blocks for each data set.
name: small
splits: 3
splits_per_job: 2
datasets: [iris, sonar]
pool: {kind: random_trees, size: 20}
methods:
  all: {}
  auto: {}
  dep: {params: {evaluations: 500}}
