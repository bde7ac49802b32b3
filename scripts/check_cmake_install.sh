#!/usr/bin/env bash
# Installs build/dev, moves the result, and builds and runs a separate project against it.
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cmake --install build/dev --prefix "$scratch/installed" >/dev/null
cd "$scratch"
mv installed moved
version=$(moved/bin/pixloom --version)

cat >CMakeLists.txt <<CMAKE
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
find_package(pixloom 0.0 QUIET)
if(pixloom_FOUND)
  message(FATAL_ERROR "An incompatible version was accepted")
endif()
find_package(pixloom ${version#pixloom } REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer pixloom::pixloom)
CMAKE
cat >main.cpp <<'CPP'
#include <pixloom/pixloom.hpp>
int main() {
  const unsigned char row[] = {0, 100, 200, 40};
  const auto half = pixloom::resize(pixloom::wrap(row, {.shape = {1, 4}}), {.width = 2, .height = 1});
  return static_cast<const unsigned char*>(half.data())[1] == 120 ? 0 : 1;
}
CPP
cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved" >/dev/null
cmake --build build
build/consumer
echo "The installed CMake package works."
