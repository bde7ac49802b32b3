#!/usr/bin/env bash
# Installs what a make target lacks: Debian or Ubuntu packages, and Python packages in .venv.
# Changes nothing, and needs no network, when all is there.
set -euo pipefail
cd "$(dirname "$0")/.."

goal=${1:?usage: scripts/setup.sh demo|build|test|integration|bench|lint|bundle|ci|release}
requirements=requirements/${goal/bundle/build}.txt

# Python 3.12 if there is one: a bundle's package needs the same version where it runs.
find_python() {
  local candidate
  for candidate in .venv/bin/python ${PYTHON:+"$PYTHON"} python3.12 \
    "${PYENV_ROOT:-${HOME:-}/.pyenv}"/versions/3.12*/bin/python python3; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
}

system_packages() {
  local python
  python=$(find_python)
  command -v c++ >/dev/null || echo g++
  command -v cmake >/dev/null || echo cmake
  command -v ninja >/dev/null || echo ninja-build
  echo libcli11-dev libhwy-dev libjpeg-dev libpng-dev libtiff-dev libwebp-dev nlohmann-json3-dev
  echo libfreetype-dev fonts-dejavu-core libsdl2-dev
  [[ $goal == demo ]] || echo libdlpack-dev libgmock-dev libgtest-dev libopencv-imgproc-dev
  [[ $goal != bundle ]] || echo patchelf
  [[ $goal != ci && $goal != release ]] || echo ccache pkg-config
  [[ $goal != release ]] || echo clang-16 dpkg-dev file g++-aarch64-linux-gnu git qemu-user
  [[ $goal != test && $goal != ci ]] || echo xdotool xvfb

  # Only the distribution's Python comes in parts.
  local name=python3
  if [[ -z $python ]]; then
    echo python3 ca-certificates
  else
    name=$("$python" -c 'import sys
if sys.base_prefix == "/usr": print("python%d.%d" % sys.version_info[:2])')
  fi
  if [[ -n $name ]]; then
    [[ -x .venv/bin/pip ]] || echo "$name-venv"
    [[ $goal == demo ]] || echo "$name-dev"
  fi
}

install_system_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. The build needs the equivalents of:" $(system_packages)
    return
  fi
  local package missing=() as_root=()
  for package in $(system_packages); do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed"* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing system packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo. Run as root: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  # One unreachable source fails the update, but need not fail the installation.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

install_python_packages() {
  if ! .venv/bin/python -c '' 2>/dev/null || [[ ! -f .venv/bin/activate ]]; then
    local python
    python=$(find_python)
    echo "Creating .venv with $("${python:?Python 3.10 or later is needed}" --version)"
    "$python" -m venv .venv
  fi
  local missing
  missing=$(.venv/bin/python scripts/missing_requirements.py "$requirements")
  [[ -n $missing ]] || return 0
  echo "Installing into .venv:" $missing
  local pip=(.venv/bin/python -m pip --disable-pip-version-check)
  # uv installs PyTorch several times faster than pip, but would ignore an index set for pip.
  if [[ $("${pip[@]}" config list) == *index* ]]; then
    "${pip[@]}" install --quiet --no-compile -r "$requirements"
  else
    [[ -x .venv/bin/uv ]] || "${pip[@]}" install --quiet uv
    .venv/bin/uv pip install --quiet --python .venv/bin/python -r "$requirements" ||
      "${pip[@]}" install --quiet --no-compile -r "$requirements"
  fi
}

install_system_packages
install_python_packages
