#!/usr/bin/env bash
# Runs every check, even after one has failed. With --format, rewrites the files instead.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
PATH=$PWD/.venv/bin:$PATH

sources() {
  find . \( -name '.?*' -o -path ./build -o -path ./bundle -o -path ./dist \) -prune -o \
    -regextype posix-extended -regex "$1" -printf '%P\n' | sort
}
mapfile -t cxx < <(sources '.*\.(h|c|hpp|cpp|cuh|cu)')

if [[ ${1:-} == --format ]]; then
  clang-format -i "${cxx[@]}" && ruff check --quiet --select I --fix && ruff format
  exit
fi

# The C++ that this build compiles: with PIXLOOM_UNITY, mostly generated files that include a
# folder's sources. Without a toolkit it leaves out the CUDA runtime's callers. The generated files
# come first, the largest at the head, so that no core is left with a long one at the end.
tidy_units() {
  local compiled
  compiled=$(sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' build/dev/compile_commands.json)
  grep '\.cxx$' <<<"$compiled" | xargs -r -d '\n' ls -S
  grep '\.cpp$' <<<"$compiled" | grep -v /site-packages/
}

# Most of clang-tidy's time would go to parsing the same standard headers for each file. As a module
# they are parsed once for each set of flags.
standard_module() {
  local folder=$PWD/build/lint header
  mkdir -p "$folder"
  for header in algorithm array atomic cmath concepts cstdint cstring filesystem functional \
    iostream limits map memory mutex optional ranges span sstream string string_view \
    unordered_map variant vector; do
    echo "#include <$header>"
  done >"$folder/standard.hpp"
  echo 'module standard { header "standard.hpp" export * }' >"$folder/standard.modulemap"
  printf -- '--extra-arg=%s\n' -fmodules -fno-implicit-module-maps "-include$folder/standard.hpp" \
    "-fmodule-map-file=$folder/standard.modulemap" "-fmodules-cache-path=$folder/cache"
}

# In a unit, a file sees the unnamed namespaces of the files before it. An overload or a constant
# there could silently take the place of the one that the file gets when it is compiled alone.
neighbours_check() {
  local file own cases='unless(anything()), unless(anything())'
  while read -r file; do
    own="isExpansionInFileMatching(\"/$file\$\")"
    cases+=", allOf(to(decl($own)), unless($own))"
  done < <(sed -n 's|^#include ".*/\(.*\.cpp\)"$|\1|p' "$1")
  cat <<YAML
InheritParentConfig: true
Checks: custom-neighbours-name
CustomChecks:
  - Name: neighbours-name
    Query: >-
      match declRefExpr(to(decl(isInAnonymousNamespace())), isExpansionInFileMatching("[.]cpp\$"),
      anyOf($cases)).bind("use")
    Diagnostic:
      - {BindName: use, Level: Warning, Message: this finds a private name of another file; rename one}
YAML
}

# Highway includes the kernels for each further target from a system header, which exempts them from
# all checks. So they are parsed for one target, as part of their own file.
tidy_unit() {
  local target=(-DHWY_COMPILE_ONLY_STATIC)
  [[ $HOSTTYPE != x86_64 ]] || target+=(-march=haswell -maes)
  clang-tidy -p build/dev --quiet --experimental-custom-checks "${target[@]/#/--extra-arg=}" \
    --config="$(neighbours_check "${@: -1}")" "$@"
}
export -f neighbours_check tidy_unit

# With a toolkit, the stand-ins for those callers are not compiled, and so have no recorded flags.
tidy() {
  local options
  mapfile -t options < <(standard_module)
  sources '.*/absent\.cpp' | xargs -I{} clang-tidy --quiet {} -- -std=c++20 -Iinclude -Isrc &&
    tidy_units | xargs -d '\n' -P "$(nproc)" -n 1 bash -c 'tidy_unit "$@"' - "${options[@]}"
}

failed=()
check() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

mapfile -t typed < <(sources './(bench|scripts|examples)/.*\.py' | cut -d/ -f1 | uniq)
check clang-format clang-format --dry-run --Werror "${cxx[@]}"
check "ruff check" ruff check
check "ruff format" ruff format --check
check mypy mypy build/dev/python/pixloom python/_pixloom_command.py "${typed[@]}"
check layers python scripts/check_layers.py build/dev
check clang-tidy tidy

if ((${#failed[@]})); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
