# Shrinking 200-tree random forests on the 30 tasks of the preset dep-paper. australian and
# phishing come from data_dir, or are downloaded.
name: shrink
splits: 10
shares: {train: 2, validation: 0, test: 1}
studies: [shrink]
shrink: {forest: random_forest, trees: 200, sizes: [5, 10, 20, 50]}
datasets:
  australian: {}
  breast: {}
  bupa: {}
  diabetes: {}
  german: {}
  glass: {}
  haberman: {}
  heart-statlog: {}
  heart: {}
  ionosphere: {}
  iris: {}
  letter-ah: {}
  letter-br: {}
  letter-oq: {}
  libras: {}
  optdigits-b: {}
  phishing: {}
  satimage-12v57: {}
  satimage-25: {}
  segment: {}
  sonar: {}
  soybean: {}
  spambase: {}
  vehicle-b-v: {}
  vehicle-bo-vs: {}
  vehicle: {}
  vote: {}
  vowel: {}
  wine: {}
  zoo: {}
