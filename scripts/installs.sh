# What the checks of installations share. Sourcing it makes $scratch, an empty folder outside the
# checkout that is removed at the end, and in it $job, the folder of scripts/main_job.py.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$root"
python=$root/.venv/bin/python

# Nothing of this checkout may be found by accident.
unset LD_LIBRARY_PATH PYTHONPATH
export PIP_DISABLE_PIP_VERSION_CHECK=1
# The name that CMake would choose, where pip would choose another and so miss a compiler cache.
export CXX=${CXX:-c++}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
job=$scratch/job
"$python" scripts/main_job.py "$job"

fail() {
  echo "$*" >&2
  exit 1
}

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$scratch/log" 2>&1 || {
    tail -n 60 "$scratch/log" >&2
    fail "Failed: $*"
  }
}

# check_command PROGRAM...: the `pixloom` command does the main job.
check_command() (
  cd "$scratch"
  rm -f batch.npy
  quietly "$@" run "$job/pictures" --preset imagenet -o batch.npy
  "$python" "$root/scripts/main_job.py" "$job" --check batch.npy
)

# check_prefix PREFIX: the command, find_package and pkg-config work, and little is exported.
check_prefix() (
  cd "$scratch"
  local version library
  version=$("$1/bin/pixloom" --version)
  version=${version#pixloom }
  library=$(find "$1" -name libpixloom.so)
  check_command "$1/bin/pixloom"

  quietly cmake -S "$root/tests/install/package" -B package -G Ninja --fresh \
    -DCMAKE_PREFIX_PATH="$1" -DINSTALLED="$version"
  quietly cmake --build package
  package/main_job "$job"

  export PKG_CONFIG_LIBDIR=${library%/*}/pkgconfig
  pkg-config --exact-version="$version" pixloom
  "$CXX" -std=c++20 "$root/tests/install/main_job.cpp" $(pkg-config --cflags --libs pixloom) \
    -Wl,-rpath,"$(pkg-config --variable=libdir pixloom)" -o main_job
  ./main_job "$job"

  [[ $(readelf --dynamic main_job) == *"[libpixloom.so.${version%.*}]"* ]] ||
    fail "The SONAME does not hold the minor version"
  "$python" "$root/scripts/check_exports.py" "${library%/*}"/*.so
  echo "The command, find_package and pkg-config work."
)

# check_pip PYTHON REQUIREMENT [OPTION...]: pip installs it in a new environment, and it works. The
# options go to scripts/check_package.py.
check_pip() (
  cd "$scratch"
  "$1" -m venv --clear --without-pip venv
  quietly "$python" -m pip --python venv/bin/python install --no-compile --no-cache-dir "$2"
  venv/bin/python -I "$root/scripts/check_package.py" "$job" "${@:3}"
  "$python" "$root/scripts/check_exports.py" venv/lib/*/site-packages/pixloom/*.so
)
