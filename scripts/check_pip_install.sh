#!/usr/bin/env bash
# Builds a wheel, installs it in a new environment, and uses it away from the sources.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
wheel_build=$PWD/build/wheel
trap 'rm -rf "$scratch" "$wheel_build"' EXIT
.venv/bin/python -m venv "$scratch/venv"
# With the compiler's name, the flags, the nanobind and the depth of build/dev, a cache has all the
# objects.
CXX=${CXX:-c++} .venv/bin/python -m pip wheel --quiet --no-build-isolation --no-deps --wheel-dir "$scratch" . \
  --config-settings build-dir="$wheel_build" \
  --config-settings cmake.define.CMAKE_CXX_FLAGS_RELEASE=-O2
rm -rf "$wheel_build"
"$scratch/venv/bin/pip" install --quiet --no-compile "$scratch"/*.whl

cd "$scratch"
venv/bin/python -I - <<'PYTHON'
import numpy as np
import pixloom as px

px.save("row.png", np.array([[0, 100, 200, 40]], np.uint8))
row = px.resize(px.load("row.png", color="gray"), width=2, height=1).numpy()
assert row.ravel().tolist() == [50, 120], row
print("The installed package works:", px.__file__)
PYTHON
