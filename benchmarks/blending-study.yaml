# Makes reports/blending: 16 classification and 8 regression tasks, with the 20 default members.
# Each split has at most 1,000 rows to train and blend on. The tasks that are not bundled come from
# data_dir, as <name>.csv.gz with the label last.
name: blending
splits: 5
shares: {train: 2, validation: 0, test: 1}
studies: [blending]
metrics: [log_loss, roc_auc, rmse]
blending:
  also_for: [roc_auc]
  methods:
    single_best: {}
    mean: {}
    caruana: {}
    caruana_3: {use: caruana, size: 3, display_name: caruana held to 3}
    stacking: {}
    cma_es: {cross_validate: false}  # That would take longer than all the other methods.
    auto: {}
    auto_without_costs: {use: auto, costs: false, display_name: auto without costs}
datasets:
  # auto was developed on these, with another seed.
  diabetes: {}
  german: {}
  ionosphere: {}
  vehicle: {}
  phoneme: &capped {sample: 4000, shares: {train: 1, validation: 0, test: 3}}
  satimage: *capped
  spambase: *capped
  whitewine-b: *capped
  airfoil: {task: regression, sample: 1500}
  concrete: {task: regression}
  california: &capped_numbers {<<: *capped, task: regression}
  wine_quality: *capped_numbers
  # These were kept out of its development.
  australian: {}
  bupa: {}
  sonar: {}
  segment: {sample: 2000, shares: {train: 1, validation: 0, test: 1}}
  abalone-b: *capped
  magic: *capped
  optdigits-b: *capped
  phishing: *capped
  fish_toxicity: {task: regression}
  casp: *capped_numbers
  ccpp: *capped_numbers
  diamonds: *capped_numbers
