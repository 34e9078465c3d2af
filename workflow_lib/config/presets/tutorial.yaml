# The experiments on parallel ensembles in the ECML/PKDD 2012 tutorial "Advanced Topics in Ensemble
# Learning" by Hernández-Lobato, Martínez-Muñoz and Partalas. In full this is work for a cluster;
# reports/tutorial-scaled.yaml is the smaller run behind reports/tutorial/.
name: tutorial
splits: 100
shares: {train: 2, validation: 0, test: 1}
studies: [independence, difficult_instances, active_learning, early_stopping, adequate_size]
pool: {kind: random_forest, size: 101}
statistics: {level: 0.05}

# The slides' liver, pima, spam, votes and heart are bupa, diabetes, spambase, vote and
# heart-statlog. A synthetic problem draws 300 training and 1,000 test rows for each repeat.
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
  confidence: 0.99
  limit_size: 10000
  max_size: 10000
  difficulty_size: 1000  # The slides do not say; their table reproduces at about this size.
  other_kinds: {bagging: {}}
  datasets:
    abalone-b: {studies: [adequate_size]}
    australian: {studies: [adequate_size]}
    bupa: {studies: [early_stopping, adequate_size]}
    echo: {studies: [adequate_size]}
    german: {studies: [adequate_size]}
    glass: {studies: [early_stopping]}
    heart-statlog: {studies: [early_stopping, adequate_size]}
    hepatitis: {studies: [adequate_size]}
    horse: {studies: [adequate_size]}
    ionosphere: {studies: [independence, difficult_instances, active_learning, adequate_size]}
    labor: {studies: [adequate_size]}
    led: {studies: [early_stopping]}
    magic: {studies: [adequate_size]}
    musk: {studies: [adequate_size]}
    new-thyroid: {studies: [early_stopping]}
    phoneme: {studies: [adequate_size]}
    ringnorm: {studies: [early_stopping, adequate_size]}
    sonar: {studies: [independence, difficult_instances, active_learning, adequate_size]}
    spambase: {studies: [early_stopping, adequate_size]}
    threenorm: {studies: [early_stopping]}
    tic-tac-toe: {studies: [adequate_size]}
    twonorm: {studies: [early_stopping]}
    vehicle: {studies: [early_stopping]}
    vote: {studies: [adequate_size]}
    vowel: {studies: [early_stopping]}
    waveform: {studies: [early_stopping]}
    whitewine-b: {studies: [adequate_size]}
    wine: {studies: [early_stopping]}
