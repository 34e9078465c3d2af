# The experiments of He, Wu, Qian and Zhou, "Margin Distribution and Structural Diversity Guided
# Ensemble Pruning", section 6. australian and phishing come from data_dir, or are downloaded.
name: dep-paper
splits: 30
shares: {train: 1, validation: 1, test: 1}
studies: [pruning, dep_paper]
pool: {kind: random_trees, size: 100}
statistics: {level: 0.1}
datasets:
  # Two classes (Table 2)
  australian: {}
  breast: {}
  bupa: {}
  diabetes: {}
  german: {}
  haberman: {}
  heart-statlog: {}
  ionosphere: {}
  letter-ah: {}
  letter-br: {}
  letter-oq: {}
  optdigits-b: {}
  phishing: {}
  satimage-12v57: {}
  satimage-25: {}
  sonar: {}
  spambase: {}
  vehicle-bo-vs: {}
  vehicle-b-v: {}
  vote: {}
  # More classes (Table 3)
  glass: {}
  heart: {}
  iris: {}
  libras: {}
  segment: {}
  soybean: {}
  vehicle: {}
  vowel: {}
  wine: {}
  zoo: {}
methods:
  all: {}
  dep: {}
  dep_rho: {}
  dep_random: {}
  dep_margin: {}
  dep_div: {}
  kappa: {}
  cp: {}
  drep: {}
  md: {params: {divisor: chosen}}  # Of the two readings, the nearer to the paper's errors.
  ea: {}
  pep: {}
  mdep: {}
  retrained_forest: {}
