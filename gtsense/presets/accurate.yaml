# `fast`, with the slot's states from a frozen roberta-base.
format: 1
extends: fast
encoder: transformer
int8: on
encoder_penalty: 1.0
feature_penalty: 25.0
search:
  encoder_penalty: {low: 0.1, high: 10.0, log: true}
explicit:
  layers: [6, 8]
non_explicit:
  layers: [6, 8, 10]
