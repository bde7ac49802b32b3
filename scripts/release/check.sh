#!/usr/bin/env bash
# Proves each way of installing Pixloom, or those that are named. Goes on after a failure.
# Each check's output is also in build/release-check, and what can be released is left in dist/.
set -uo pipefail
cd "$(dirname "$0")/../.." || exit

all=(dependencies cmake gpus deb wheel no-cuda sdist git subdirectory clang aarch64)
checks=("${@:-${all[@]}}")
for name in "${checks[@]}"; do
  [[ " ${all[*]} " == *" $name "* ]] || {
    echo "There is no check \"$name\". There are: ${all[*]}" >&2
    exit 2
  }
done

# The checks build the same sources many times, with the same flags and at the same depth below
# them, so that the cache compiles each file once. Units would defeat that, as their paths differ.
# For CUDA the cache must not compare preprocessed sources, which show only one architecture's code.
export CCACHE_DIR=${CCACHE_DIR:-$PWD/build/ccache} CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD}
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CMAKE_CUDA_COMPILER_LAUNCHER="env;CCACHE_DEPEND=1;ccache"
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
export CMAKE_ARGS="-DPIXLOOM_WERROR=ON -DPIXLOOM_UNITY=OFF ${CMAKE_ARGS:-}"
export PATH=$PWD/.venv/bin:$PATH
unset CUDAARCHS CUDAFLAGS CXXFLAGS

mkdir -p build/release-check dist
status=0
summary=()
for name in "${checks[@]}"; do
  echo "==== $name"
  start=$SECONDS verdict=passed
  bash "scripts/release/$name.sh" 2>&1 | tee "build/release-check/$name.log" ||
    verdict=FAILED status=1
  summary+=("$(printf '%-13s %s in %d s' "$name" $verdict $((SECONDS - start)))")
done
printf '%s\n' "====" "${summary[@]}"
exit $status
