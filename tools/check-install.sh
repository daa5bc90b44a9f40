#!/usr/bin/env bash
# Installs the last commit as a wheel, then from its git URL, and uses each outside the checkout.
# The demo runs `wayfield worker` and `wayfield run`, and fails unless every track is assigned.
set -euo pipefail
repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

use() {
    venv/bin/wayfield demo --seconds 2 --out "$1" | tail -n 2 || { tail -n 30 "$1"/*.log; exit 1; }
    test -s "$1/report.html"
    echo "Installed from $1: works."
}

"${PYTHON:-python3}" -m venv venv
git clone --quiet "$repository" source
venv/bin/pip wheel --no-deps --wheel-dir dist ./source
rm -rf source
venv/bin/pip install dist/wayfield-*.whl
use wheel

venv/bin/pip uninstall --yes wayfield
venv/bin/pip install "git+file://$repository"
use git
