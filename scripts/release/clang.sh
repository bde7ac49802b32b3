# The oldest Clang that is supported builds it all without a warning, and gives GCC's bytes.
source "$(dirname "$0")/common.sh"

targets="pixloom_cli cvcuda pixloom_python pixloom_fingerprint" build release-clang \
  -DCMAKE_CXX_COMPILER="${CLANG:-clang++-16}" -DPIXLOOM_CUDA=OFF -DPIXLOOM_BUILD_TESTS=ON \
  -DPIXLOOM_UNITY=ON -DPIXLOOM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python"
quietly cmake --install build/release-clang --prefix "$scratch/prefix"
CXX=${CLANG:-clang++-16} check_prefix "$scratch/prefix"
same_bytes build/release-clang/bin/pixloom_fingerprint
