format: 1
preset: fast
seed: 0
vectors: corpus
clusters: 1000
inquirer: ''
transformer: FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b
explicit:
  features:
    connective: true
    edges: true
    clauses: true
    structure: true
    words: true
    direction: true
  min_count: 2
  max_features: 100000
  feature_scale: 1.0
  bag_scale: 2.5
  withhold: 0.3
  prior: 1.0
  prior_margin: 0.5
  encoder: none
  encoder_dropout: 0.0
  lstm1: 64
  lstm2: 64
  lstm3: 64
  lstm4: 64
  lstm5: 64
  lstm6: 64
  layers: []
  word_head: false
  int8: false
  trained_layers: 0
  encoder_rate: 3.0e-05
  connective_loss: 0.0
  dense1: 0
  dense2: 0
  dropout1: 0.0
  dropout2: 0.0
  optimizer: adam
  learning_rate: 0.01
  schedule: linear
  feature_penalty: 10.0
  encoder_penalty: 0.0
  averaging: 0.0
  batch_size: 128
  epochs: 4
  patience: 12
  search:
    feature_penalty:
      low: 1.0
      high: 100.0
      log: true
    bag_scale:
      low: 0.5
      high: 6.0
    learning_rate:
      low: 0.002
      high: 0.05
      log: true
non_explicit:
  features:
    edges: true
    clauses: true
    structure: true
    words: true
    direction: true
  min_count: 2
  max_features: 100000
  feature_scale: 1.0
  bag_scale: 1.6
  withhold: 0.3
  prior: 1.0
  prior_margin: 0.0
  encoder: none
  encoder_dropout: 0.0
  lstm1: 64
  lstm2: 64
  lstm3: 64
  lstm4: 64
  lstm5: 64
  lstm6: 64
  layers: []
  word_head: false
  int8: false
  trained_layers: 0
  encoder_rate: 3.0e-05
  connective_loss: 0.0
  dense1: 0
  dense2: 0
  dropout1: 0.0
  dropout2: 0.0
  optimizer: adam
  learning_rate: 0.01
  schedule: linear
  feature_penalty: 6.0
  encoder_penalty: 0.0
  averaging: 0.0
  batch_size: 128
  epochs: 4
  patience: 12
  search:
    feature_penalty:
      low: 1.0
      high: 100.0
      log: true
    bag_scale:
      low: 0.5
      high: 6.0
    learning_rate:
      low: 0.002
      high: 0.05
      log: true
