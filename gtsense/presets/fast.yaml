# Hashed surface features into a softmax. Needs no parses and no download.
# The values were chosen on GDTB's dev part, on held-out genres and on English TED-MDB.
format: 1
encoder: none
prior: 1.0
bag_scale: 2.5
withhold: 0.3
optimizer: adam
schedule: linear
learning_rate: 0.01
feature_penalty: 10.0
batch_size: 128
epochs: 12
patience: 12
search:
  feature_penalty: {low: 1.0, high: 100.0, log: true}
  bag_scale: {low: 0.5, high: 6.0}
  learning_rate: {low: 0.002, high: 0.05, log: true}
explicit:
  prior_margin: 0.5
  usual_count: 3.0
  features: {connective: on, edges: on, clauses: on, structure: on, words: on, direction: on}
non_explicit:
  feature_penalty: 6.0
  bag_scale: 1.6
  unrelated: 0.3
  features: {edges: on, clauses: on, structure: on, words: on, direction: on, question: on}
finder:
  learning_rate: 0.004
  dropout: 0.2
  search:
    learning_rate: {low: 0.0005, high: 0.01, log: true}
    dropout: {low: 0.05, high: 0.5}
    word_dropout: {low: 0.0, high: 0.3}
