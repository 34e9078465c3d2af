name: kept
splits: 2
studies: [pruning, early_stopping]
datasets: [haberman]
pool: {kind: random_trees, size: 9}
metrics: [error, roc_auc]
methods:
  all: {}
  auto: {}
  cp: {sweep: {size: [3, 5]}}
  md: {}
parallel: {limit_size: 21}
