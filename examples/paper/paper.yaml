# The study behind the paper. The Snakefile beside it runs it:  snakemake
name: paper
datasets:
  data/: {path: data/}          # Each file is a data set.
  rings: {path: made/rings.csv} # A rule of the Snakefile makes this one.
resampling: {kind: cross_validation, folds: 2, repeats: 5}
shares: {train: 2, validation: 1}
metrics: [roc_auc, error, "calibration.py:ece"]   # The first one ranks.
pool: {kind: random_forest, size: 40}
methods:
  all: {display_name: Whole forest}
  pool_order: {display_name: First trees}
  cp: {display_name: CP}
  hard_rows:
    use: "hard_rows.py:HardRows"
    display_name: Hard rows
    sweep: {power: [1, 4]}
  retrained_forest: {display_name: New forest}
sweep:
  size: [3, 9, 15]              # For every method that takes a size.
  label_noise: [0, 0.2]
statistics: {reference: hard_rows}
