#!/usr/bin/env bash
# Installs the package as a user without a CUDA toolkit would, and uses it away from the sources.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
.venv/bin/python -m venv "$scratch/venv"
PIXLOOM_CUDA=OFF "$scratch/venv/bin/pip" install --quiet --no-compile . \
  --config-settings build-dir="$scratch/build"
rm -rf "$scratch/build"

cd "$scratch"
venv/bin/python -I - <<'PYTHON'
import numpy as np
import pixloom as px

px.save("row.png", np.array([[0, 100, 200, 40]], np.uint8))
row = px.resize(px.load("row.png", color="gray"), width=2, height=1).numpy()
assert row.ravel().tolist() == [50, 120], row
print("The installed package works:", px.__file__)
PYTHON
