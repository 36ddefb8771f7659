#!/usr/bin/env bash
# Parse a paragraph and label a few pairs with a built-in model, then train the paper's system on the sample corpus.
set -euo pipefail
source "$(dirname "$0")/setup.sh"

# step NAME PATTERN COMMAND...: show the one line of the command's output that matches, or all of it if it fails.
step() {
    local output
    printf '%-11s' "$1"
    if ! output=$("${@:3}" 2>&1) || ! grep -m 1 -E "$2" <<< "$output"; then
        printf '\n%s\n' "$output" >&2
        exit 1
    fi
}

echo "== The relations of a paragraph (examples/parse.py)"
python examples/parse.py

printf '\n%s\n' "== The senses of a few pairs (gtsense predict)"
head -n 4 examples/pairs.csv | gtsense predict - - --format csv --model builtin:fast --no-track

printf '\n%s\n' "== The paper's system, trained on a tiny sample corpus in MLflow (a minute or two)"
# Under a name of its own, so that a bare 'gtsense predict' goes on using the built-in model.
step featurize 'cached (the )?features' gtsense featurize
step train '^Registered' mlflow run . -e train -P name=demo --env-manager local
step predict '^Labelled' gtsense predict examples/relations.json out.json --model models:/demo@champion
step score '^Accuracy' gtsense score examples/relations.json out.json

cat << 'END'

== Try next
.venv/bin/gtsense parse examples/essay.txt out.csv --html out.html   # a page to read; downloads 500 MB once
.venv/bin/mlflow run . -e tune -P name=demo                          # search for better settings
.venv/bin/mlflow ui                                                  # compare the runs at http://127.0.0.1:5000
END
