# `accurate`, with the encoder of the non-explicit network trained too. The values were chosen on GDTB's dev part.
format: 1
extends: accurate
non_explicit:
  layers: [8]
  word_head: on
  int8: off
  trained_layers: 8
  encoder_rate: 3.0e-5
  connective_loss: 0.5
  encoder_dropout: 0.1
  learning_rate: 0.002
  batch_size: 16
  epochs: 3
  averaging: 1.0
  search:
    encoder_rate: {low: 1.0e-5, high: 1.0e-4, log: true}
    learning_rate: {low: 0.0005, high: 0.01, log: true}
