#!/usr/bin/env bash
# Run the quick tests. Arguments go to pytest: '-m slow' runs those that need time, Chromium, Java or a download.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
pytest -q --numprocesses 2 --dist loadfile "$@"
