# `accurate`, after training low-rank adapters in its encoder's upper layers. It is the recipe of builtin:accurate.
format: 1
extends: accurate
adapters:
  rank: 16
shortcuts:
  reread: 0.0 # with adapters, a second reading gains nothing
