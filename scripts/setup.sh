# Sourced by the other scripts: install the project into .venv, unless that is up to date, and activate it.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
if ! cat pyproject.toml constraints.txt | cmp -s - .venv/installed.txt; then
    echo "Installing gtsense and its libraries into .venv" >&2
    [ -x .venv/bin/python ] || "${PYTHON:-$(command -v python3.11 || echo python3)}" -m venv .venv
    .venv/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[dev]'
    # pip would compile on one core. Some libraries ship files that aren't meant to compile.
    .venv/bin/python -W ignore -m compileall -qq -j 0 .venv/lib || true
    cat pyproject.toml constraints.txt > .venv/installed.txt
fi
source .venv/bin/activate
