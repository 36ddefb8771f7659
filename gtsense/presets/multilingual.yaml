# `accurate` on a frozen XLM-R, for any language. The values were chosen on GDTB's dev part and on TED-MDB.
format: 1
extends: accurate
multilingual: on
transformer: FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089
layers: [6, 8]
explicit:
  swapped: 0.6
finder:
  withhold: 0.3
