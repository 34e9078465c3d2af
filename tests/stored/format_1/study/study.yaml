name: kept
splits: 2
studies: [pruning, early_stopping]
datasets: [iris, haberman]
pool: {kind: random_trees, size: 9}
methods:
  all: {}
  auto: {}
  cp: {params: {size: 3}}
parallel: {limit_size: 21}
