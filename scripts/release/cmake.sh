# `cmake --install` of the release build, used after the prefix has moved.
source "$(dirname "$0")/common.sh"

build release
scripts/check_cmake_install.sh build/release
