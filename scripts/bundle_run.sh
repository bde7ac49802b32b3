#!/usr/bin/env bash
# Runs a command against this bundle, in the bundle's folder. Without one, runs all tests.
#
#   bundle/run python3 -m bench
#   bundle/run compute-sanitizer bin/pixloom_tests
set -uo pipefail
cd "$(dirname "$(readlink -f "$0")")" || exit

export PATH=$PWD/bin:$PATH
export PYTHONPATH=$PWD/python${PYTHONPATH:+:$PYTHONPATH}
export PIXLOOM_BIN=$PWD/bin/pixloom
export PIXLOOM_TEST_IMAGES=$PWD/images
export PIXLOOM_TEST_FONT=$PWD/fonts/DejaVuSans.ttf
export XDG_DATA_DIRS=$PWD:${XDG_DATA_DIRS:-/usr/local/share:/usr/share}
export PIXLOOM_REQUIRE_CUDA=${PIXLOOM_REQUIRE_CUDA-1}

(($#)) && exec "$@"
status=0
for tests in bin/*_tests; do "$tests" --gtest_brief=1 || status=1; done
for example in bin/example_*; do "$example" || (($? == 77)) || status=1; done  # 77: no GPU
python3 -m pytest tests/python tests/cli || status=1
exit $status
