#!/usr/bin/env bash
# Runs the tests of the CPU back end under GCC's sanitizers. The first finding ends a test.
#
#   scripts/sanitize.sh address [PYTEST ARGUMENTS]   ASan and UBSan: C++, Python, the command
#   scripts/sanitize.sh thread                       TSan: C++, and the soak for 20 seconds
set -euo pipefail
cd "$(dirname "$0")/.."

kind=${1:?usage: scripts/sanitize.sh address|thread}
shift
folder=build/$kind
export PIXLOOM_TEST_SCALE=${PIXLOOM_TEST_SCALE:-0.25}
export ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1:halt_on_error=1
export UBSAN_OPTIONS=print_stacktrace=1

# Instrumented kernels take long to compile, so those that would not run are left out.
flags=
if [[ $(uname -m) == x86_64 ]]; then
  unused=
  [[ $kind == address ]] && grep -qw avx512bw /proc/cpuinfo || unused=HWY_AVX3+HWY_AVX3_DL
  [[ $kind == address ]] || unused+=+HWY_AVX2 # a race does not depend on a vector's width
  flags=${unused:+-DHWY_BROKEN_TARGETS=$unused}
fi

everything=$([[ $kind == address ]] && echo ON || echo OFF)
# shellcheck disable=SC2086
cmake --no-warn-unused-cli --preset dev -B "$folder" -DPIXLOOM_SANITIZE="$kind" -DPIXLOOM_CUDA=OFF \
  -DPIXLOOM_UNITY=ON -DPIXLOOM_BUILD_PYTHON="$everything" -DPIXLOOM_BUILD_CLI="$everything" \
  -DCMAKE_CXX_FLAGS_RELEASE=-O1 -DCMAKE_CXX_FLAGS="$flags" ${CMAKE_ARGS:-}
ASAN_OPTIONS=detect_leaks=0 cmake --build "$folder" # Python runs, to write the stub
ctest --test-dir "$folder" --output-on-failure --no-tests=error

if [[ $kind == thread ]]; then
  "$folder/bin/pixloom_soak" cpu 20
else
  # Python is not instrumented, so the runtime has to be loaded first, with the C++ library whose
  # exceptions it intercepts. The interpreter does not free all that it has.
  (($#)) || set -- tests/python tests/cli
  LD_PRELOAD="$(c++ -print-file-name=libasan.so) $(c++ -print-file-name=libstdc++.so)" \
    ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 PYTHONPATH=$PWD/$folder/python \
    PIXLOOM_BIN=$PWD/$folder/bin/pixloom .venv/bin/python -m pytest --capture=sys "$@"
fi
