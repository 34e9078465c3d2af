# Makes reports/mixed-teacher: the mean of three unlike models, shrunk into LightGBM, against
# LightGBM tuned and trained on the labels within the same bytes. All data sets are bundled.
name: mixed-teacher
splits: 5
splits_per_job: 1
shares: {train: 2, validation: 0, test: 1}
studies: [shrink]
metrics: [log_loss, error]
shrink:
  trees: 100
  members:
    extra_trees: {}
    lightgbm: {}
    network:
      use: "sklearn.neural_network:MLPClassifier"
      steps: [{use: "sklearn.preprocessing:StandardScaler"}]
  into: lightgbm
  budgets: [50kB, 200kB]
  methods: [shrink]
datasets:
  # Two classes
  diabetes: {}
  german: {}
  ionosphere: {}
  letter-oq: {}
  magic: {sample: 3000}
  optdigits-b: {sample: 3000}
  spambase: {sample: 3000}
  tic-tac-toe: {}
  # From four to ten classes
  optdigits: {sample: 3000}
  satimage: {sample: 3000}
  segment: {}
  vehicle: {}
