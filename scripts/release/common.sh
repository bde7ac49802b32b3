# What the release checks share, on top of scripts/installs.sh.
source "$(dirname "${BASH_SOURCE[0]}")/../installs.sh"

# build NAME [OPTION...]: the preset `release` with these changes, in build/NAME.
build() {
  echo "Building build/$1"
  quietly cmake --preset release -B "build/$1" $CMAKE_ARGS "${@:2}"
  quietly cmake --build "build/$1" ${targets:+--target $targets}
}

# From here on, neither the shell nor CMake finds the CUDA toolkit.
hide_toolkit() {
  local folder kept=() hidden=/usr/local/cuda/bin
  for folder in ${PATH//:/ }; do
    if [[ -e $folder/nvcc ]]; then hidden+=";$folder"; else kept+=("$folder"); fi
  done
  PATH=$(IFS=:; echo "${kept[*]}")
  unset CUDA_HOME CUDA_PATH CUDACXX
  CMAKE_ARGS+=" -DCMAKE_IGNORE_PATH=$hidden"
}

# The Pythons that Pixloom supports and this machine has, the oldest first.
pythons() {
  local minor candidate
  for minor in {10..19}; do
    for candidate in "${PYENV_ROOT:-$HOME/.pyenv}"/versions/3.$minor.*/bin/python python3.$minor; do
      if "$candidate" -c 'import os, sysconfig, sys
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' 2>/dev/null; then
        echo "$candidate"
        break
      fi
    done
  done
}

# check_source PYTHON REQUIREMENT: as a user's pip builds it, with build tools of its own. pip
# unpacks below $scratch, so that is where the cache's relative paths start.
check_source() {
  TMPDIR=$scratch CCACHE_BASEDIR=$scratch SKBUILD_BUILD_DIR=build/wheel PIXLOOM_CUDA=OFF \
    check_pip "$@"
}

# same_bytes PROGRAM...: this build of pixloom_fingerprint prints what GCC's for x86-64 does.
same_bytes() {
  targets=pixloom_fingerprint build release-tests -DPIXLOOM_CUDA=OFF -DPIXLOOM_BUILD_TESTS=ON
  build/release-tests/bin/pixloom_fingerprint >"$scratch/expected"
  "$@" >"$scratch/found"
  diff "$scratch/expected" "$scratch/found" >"$scratch/differences" ||
    fail "$(grep -c '^>' "$scratch/differences") results differ: $(head -n 40 "$scratch/differences")"
  echo "All $(wc -l <"$scratch/found") results have the same bytes."
}
