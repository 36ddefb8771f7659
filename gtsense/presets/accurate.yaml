# `fast`, with the slot's states from a frozen roberta-base. The values were chosen on GDTB's dev part.
format: 1
extends: fast
encoder: transformer
int8: on
search:
  encoder_penalty: {low: 0.01, high: 3.0, log: true}
  feature_penalty: {low: 5.0, high: 300.0, log: true}
explicit:
  layers: [6, 8]
  encoder_penalty: 0.15
  feature_penalty: 100.0
  bag_scale: 2.0
  learning_rate: 0.02
  usual_margin: 0.9 # more gains on other teams' labels, but costs over 0.005 on GDTB
non_explicit:
  layers: [6, 8, 10] # without the tenth, a fifth faster and 0.019 worse on the fifteen
  encoder_penalty: 0.1
  feature_penalty: 60.0
  bag_scale: 1.0
  learning_rate: 0.01
finder:
  width: 160
  depth: 3
  argument_lstm: 112
  dropout: 0.3
  learning_rate: 0.002
shortcuts:
  settled: 0.8
  one_pass: on
  reread: 0.05
