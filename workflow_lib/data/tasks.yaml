# Catalogue entries that are not files in bundled/. The keys are those of a config's data set.

# The DEP paper's two-class tasks (its section 6.1).
letter-ah: {from: letter, classes: {A: [A], H: [H]}}
letter-br: {from: letter, classes: {B: [B], R: [R]}}
letter-oq: {from: letter, classes: {O: [O], Q: [Q]}}
optdigits-b: {from: optdigits, classes: {0-4: [0, 1, 2, 3, 4], 5-9: [5, 6, 7, 8, 9]}}
satimage-12v57: {from: satimage, classes: {1 or 2: [1, 2], 5 or 7: [5, 7]}}
satimage-25: {from: satimage, classes: {"2": [2], "5": [5]}}
vehicle-bo-vs: {from: vehicle, classes: {bus or opel: [bus, opel], van or saab: [van, saab]}}
vehicle-b-v: {from: vehicle, classes: {bus: [bus], van: [van]}}

# The tutorial gives no thresholds. These come nearest to its errors.
abalone-b:
  from: abalone
  classes:
    up to 11 rings: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
    over 11 rings: [12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 29]
whitewine-b: {from: whitewine, classes: {up to 5: [3, 4, 5], over 5: [6, 7, 8, 9]}}

# Not shipped: found in data_dir as <name>.csv.gz, or else downloaded. The reading keys describe
# the download, and `rows` guards against a file that is not the expected one.
australian:
  url: https://archive.ics.uci.edu/ml/machine-learning-databases/statlog/australian/australian.dat
  sha256: 3abe5af151afa50b999a9ba21cbc884e80d80a4050b716cf88b34a2e6ecb731c
  rows: 690
  credit: R. Quinlan (donor), UCI Machine Learning Repository
phishing:
  openml: 4534
  rows: 11055
  credit: R. Mohammad and L. McCluskey, UCI Machine Learning Repository
echo:
  url: https://archive.ics.uci.edu/ml/machine-learning-databases/echocardiogram/echocardiogram.data
  header: false
  skip_lines: [50]  # It has a stray comma and no label.
  label: 1
  drop: [9, 10, 11, 12]  # mult, name, group, and alive-at-1, which is derived from the label.
  rows: 131
  credit: E. Kinney (Reed Institute); S. Salzberg (donor), UCI Machine Learning Repository
horse:
  openml: 27
  rows: 368
  credit: M. McLeish and M. Cecile (University of Guelph), UCI Machine Learning Repository
musk:
  openml: 1116
  drop: [molecule_name, conformation_name]
  rows: 6598
  credit: AI Group, Arris Pharmaceutical; T. Dietterich (donor), UCI Machine Learning Repository
phoneme:
  openml: 1489
  rows: 5404
  credit: D. Van Cappel, Thomson-Sintra; ELENA project

twonorm: {generator: twonorm, credit: L. Breiman}
threenorm: {generator: threenorm, credit: L. Breiman}
ringnorm: {generator: ringnorm, credit: L. Breiman}
waveform: {generator: waveform, credit: "L. Breiman, J. Friedman, R. Olshen and C. Stone"}
led24: {generator: led24, credit: "L. Breiman, J. Friedman, R. Olshen and C. Stone"}
led: {generator: led, credit: "L. Breiman, J. Friedman, R. Olshen and C. Stone"}
