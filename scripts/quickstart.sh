#!/usr/bin/env bash
# Label a few pairs with a built-in model, then train the paper's system on the sample corpus in MLflow.
set -euo pipefail
source "$(dirname "$0")/setup.sh"

echo "== Labels from builtin:fast"
gtsense predict examples/pairs.csv - --model builtin:fast --no-track

echo "== The paper's system: featurize, train, register, predict and score"
# Under a name of its own, so that a bare 'gtsense predict' goes on using the built-in model.
mlflow run . -e main -P name=demo

echo "Next: source .venv/bin/activate; mlflow run . -e tune; mlflow ui"
