name: every-method
seed: 3
splits: 2
datasets: [glass, vote]
pool: {kind: random_trees, size: 25}
methods:
  - auto
  - all
  - all_averaged
  - random
  - most_accurate
  - dep
  - dep_rho
  - dep_random
  - dep_margin
  - dep_div
  - ea
  - pep
  - mdep
  - kappa
  - cp
  - drep
  - md
  - reduce_error
  - backfitting
  - orientation
  - epic
  - uwa
  - margin_ordering
  - comep
  - tree_matching
  - caruana
  - qp
  - giacinto
  - lazarevic
  - retrained_forest
