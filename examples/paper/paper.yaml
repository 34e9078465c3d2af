# A small paper. From this folder:  ensprune run --configfile paper.yaml && pdflatex paper.tex
name: paper
datasets: data/                 # Each file is a data set.
resampling: {kind: cross_validation, folds: 2, repeats: 5}
shares: {train: 2, validation: 1}
metrics: [roc_auc, error]       # The first one ranks.
pool: {kind: random_forest, size: 40}
size: 9                         # For every method that takes a size.
voting: average
methods:
  all: {}
  pool_order: {}
  cp: {}
  hard_rows:
    use: "hard_rows.py:HardRows"
    sweep: {power: [0, 1, 4]}
sweep: {label_noise: [0, 0.2]}
statistics: {reference: hard_rows}
