# `accurate`, after training low-rank adapters in its encoder's upper layers. It is the recipe of builtin:accurate.
format: 1
extends: accurate
adapters:
  rank: 16
