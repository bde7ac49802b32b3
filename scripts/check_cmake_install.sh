#!/usr/bin/env bash
# Installs a build folder, moves the result, and builds and runs separate projects against it.
source "$(dirname "$0")/installs.sh"

quietly cmake --install "${1:-build/dev}" --prefix "$scratch/installed"
cd "$scratch"
mv installed moved
check_prefix "$scratch/moved"

cmake -S "$root/tests/compat/clients" -B clients -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved" \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS_DEBUG= -DCMAKE_CXX_FLAGS_DEBUG= >/dev/null
cmake --build clients
ctest --test-dir clients --output-on-failure --no-tests=error

# Each header alone. To save time, an operator's class is checked on top of a precompiled
# IOperator.hpp, which it has to include.
cd moved/include
flags=(-I. -DCVCUDA_NO_CUDA_HEADERS -Wall -Wextra -Wpedantic -Werror)
alone() {  # a compiler's command line; the headers come on standard input
  xargs -P "$(nproc)" -I{} "$@" "${flags[@]}" -fsyntax-only -include {} "$scratch/unit"
}
echo 'typedef int unit;' >"$scratch/unit"
find nvcv cvcuda -name '*.h' | alone cc -std=c11 -x c
find nvcv cvcuda -name '*.hpp' ! -path 'cvcuda/Op*' | alone c++ -std=c++17 -x c++
echo '#include <cvcuda/IOperator.hpp>' >"$scratch/base.hpp"
c++ -std=c++17 "${flags[@]}" "$scratch/base.hpp"
grep -l '^#include <cvcuda/IOperator.hpp>' cvcuda/Op*.hpp | diff - <(ls cvcuda/Op*.hpp)
ls cvcuda/Op*.hpp | alone c++ -std=c++17 -x c++ -include "$scratch/base.hpp"
echo "The installed packages cvcuda and nvcv_types work."
