# The preset `tutorial`, scaled down to about 70 minutes on two cores. It made reports/tutorial/:
#   ensprune run --configfile reports/tutorial-scaled.yaml --config data_dir=FOLDER
# The ensembles that stand for infinity are larger where the published adequate sizes are.
preset: tutorial
splits: 10
splits_per_job: 1

datasets:
  abalone-b: {}
  australian: {}
  breast: {}
  bupa: {}
  diabetes: {}
  echo: {}
  german: {}
  glass: {}
  heart-statlog: {}
  hepatitis: {}
  horse: {}
  ionosphere: {}
  labor: {}
  led: &synthetic {rows: 50000, sample: 1300, shares: {train: 3, validation: 0, test: 10}}
  magic: {}
  musk: {}
  new-thyroid: {}
  phoneme: {}
  ringnorm: *synthetic
  sonar: {}
  spambase: {}
  threenorm: *synthetic
  tic-tac-toe: {}
  twonorm: *synthetic
  vehicle: {}
  vote: {}
  vowel: {}
  waveform: *synthetic
  whitewine-b: {}
  wine: {}

parallel:
  limit_size: 2000
  difficulty_size: 1000
  other_kinds: {bagging: {}}
  datasets:
    abalone-b: {studies: [adequate_size], limit_size: 3000}
    australian: {studies: [adequate_size]}
    bupa: {studies: [early_stopping, adequate_size], limit_size: 5000}
    diabetes: {limit_size: 5000}
    echo: {studies: [adequate_size]}
    german: {studies: [adequate_size], limit_size: 10000}
    glass: {studies: [early_stopping]}
    heart-statlog: {studies: [early_stopping, adequate_size], limit_size: 3000}
    hepatitis: {studies: [adequate_size], limit_size: 3000}
    horse: {studies: [adequate_size]}
    ionosphere: {studies: [independence, difficult_instances, active_learning, adequate_size]}
    labor: {studies: [adequate_size]}
    led: {studies: [early_stopping]}
    magic: {studies: [adequate_size], limit_size: 1500, other_kinds: {bagging: {splits: 3}}}
    musk: {studies: [adequate_size], limit_size: 1000, other_kinds: {bagging: {splits: 3, limit_size: 500}}}
    new-thyroid: {studies: [early_stopping]}
    phoneme: {studies: [adequate_size]}
    ringnorm: {studies: [early_stopping, adequate_size], limit_size: 5000}
    sonar: {studies: [independence, difficult_instances, active_learning, adequate_size], limit_size: 5000}
    spambase: {studies: [early_stopping, adequate_size], other_kinds: {bagging: {limit_size: 1000}}}
    threenorm: {studies: [early_stopping]}
    tic-tac-toe: {studies: [adequate_size]}
    twonorm: {studies: [early_stopping]}
    vehicle: {studies: [early_stopping]}
    vote: {studies: [adequate_size]}
    vowel: {studies: [early_stopping]}
    waveform: {studies: [early_stopping]}
    whitewine-b: {studies: [adequate_size], limit_size: 4000, other_kinds: {bagging: {splits: 5}}}
    wine: {studies: [early_stopping]}
