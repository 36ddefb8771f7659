# `accurate` on a frozen XLM-R, for any language. The values were chosen on GDTB's dev part and on TED-MDB.
format: 1
extends: accurate
multilingual: on
transformer: FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
layers: [7, 9]
features: {edges: off, words: off} # they gain nothing beside the encoder, in English either
explicit:
  features: {clauses: off, structure: off}
  # The encoder must learn to do without the connective's counts, which a language without a table lacks.
  prior: 0.0
  prior_margin: 0.0
  usual_margin: 0.0
  usual_weight: 1.0
  encoder_penalty: 0.4
  learning_rate: 0.03
non_explicit:
  encoder_penalty: 0.4
  feature_penalty: 3.0
finder:
  embedding: 32
  withhold: 0.3
shortcuts:
  pass_penalty: 0.3
