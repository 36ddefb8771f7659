# Akanksha and Eisenstein (2016). Sizes, dropout, learning rate and their ranges are Table 1's.
format: 1
encoder: lstm
lstm1: 259
lstm2: 75
lstm3: 263
lstm4: 127
lstm5: 89
lstm6: 150
dense1: 269
dense2: 69
dropout1: 0.11
dropout2: 0.57
optimizer: sgd
learning_rate: 0.1549

# The paper is silent on these; docs/models.md gives the reasons.
min_count: 5
max_features: 3000
feature_scale: 3.0
bag_scale: 2.5
withhold: 0.25
prior: 1.0
averaging: 1.0
epochs: 12
patience: 2

search:
  lstm1: {low: 64, high: 320}
  lstm2: {low: 64, high: 100}
  lstm3: {low: 64, high: 320}
  lstm4: {low: 64, high: 320}
  lstm5: {low: 64, high: 100}
  lstm6: {low: 64, high: 320}
  dense1: {low: 64, high: 320}
  dense2: {low: 64, high: 100}
  dropout1: {low: 0.0, high: 0.9}
  dropout2: {low: 0.0, high: 0.9}
  learning_rate: {low: 0.001, high: 0.5, log: true}

# Groups stand in the order of Table 2, which `gtsense ablate` follows.
explicit:
  features: {connective: on, sentiment: on, arg2_trigram: on, arg1_trigram: on}
non_explicit:
  features:
    arg2_trigram: on
    arg1_trigram: on
    word_pairs: on
    tag_pairs: on
    adverb_pairs: on
    inquirer_pairs: on
    rule_pairs: on

# The paper has no finder: this is `fast`'s.
finder:
  search:
    learning_rate: {low: 0.0005, high: 0.01, log: true}
    dropout: {low: 0.05, high: 0.5}
