# Every method on the DEP paper's 30 tasks: on its pool, and on a plain random forest.
# australian and phishing come from data_dir, or are downloaded.
name: leaderboard
splits: 30
shares: {train: 1, validation: 1, test: 1}
studies: [pruning]
pool: {kind: random_trees, size: 100}
extra_pools:
  random forest: {kind: random_forest, size: 100, splits: 10}
statistics: {reference: auto, level: 0.05}
datasets: [
  australian, breast, bupa, diabetes, german, haberman, heart-statlog, ionosphere, letter-ah,
  letter-br, letter-oq, optdigits-b, phishing, satimage-12v57, satimage-25, sonar, spambase,
  vehicle-bo-vs, vehicle-b-v, vote, glass, heart, iris, libras, segment, soybean, vehicle, vowel,
  wine, zoo
]
methods:
  auto: {}
  all: {}
  all_averaged: {}
  random: {}
  pool_order: {}
  most_accurate: {}
  dep: {}
  dep_rho: {}
  dep_random: {}
  dep_margin: {}
  dep_div: {}
  ea: {}
  pep: {}
  mdep: {}
  kappa: {}
  cp: {}
  drep: {}
  md: {}
  reduce_error: {}
  backfitting: {}
  orientation: {}
  epic: {}
  uwa: {}
  margin_ordering: {}
  comep: {}
  tree_matching: {}
  caruana: {}
  qp: {}
  giacinto: {}
  lazarevic: {}
  retrained_forest: {}
  # What auto's choice of members gains without its weights.
  auto_unweighted: {use: auto, params: {weighted: false}}
  # The other readings of three methods.
  md_chosen: {use: md, params: {divisor: chosen}}
  kappa_from_pair: {use: kappa, params: {variant: from_pair}}
  kappa_pairs: {use: kappa, params: {variant: pairs}}
  pep_generational: {use: pep, params: {search: generational}}
