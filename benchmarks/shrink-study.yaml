# Makes reports/shrink: the DEP paper's tasks with at least 1,000 rows, and four larger ones.
# adult, phishing, phoneme and shuttle come from data_dir, as <name>.csv.gz with the label last.
name: shrink
splits: 5
splits_per_job: 1
shares: {train: 2, validation: 0, test: 1}
studies: [shrink]
metrics: [error, log_loss, roc_auc]
shrink: {forest: random_forest, trees: 200, budgets: [0.01, 0.05]}
datasets:
  - adult
  - german
  - letter-ah
  - letter-br
  - letter-oq
  - magic
  - optdigits-b
  - phishing
  - phoneme
  - satimage-12v57
  - satimage-25
  - segment
  - shuttle
  - spambase
