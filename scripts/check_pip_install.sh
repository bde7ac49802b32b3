#!/usr/bin/env bash
# Builds a wheel, installs it in a new environment, and uses it away from the sources.
source "$(dirname "$0")/installs.sh"

# With the nanobind and the depth of build/dev, a compiler cache has all the objects.
rm -rf build/wheel
quietly "$python" -m pip wheel --no-build-isolation --no-deps --wheel-dir "$scratch" . \
  --config-settings build-dir=build/wheel
rm -rf build/wheel
check_pip "$python" "$scratch"/*.whl
