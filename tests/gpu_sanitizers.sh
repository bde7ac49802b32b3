#!/usr/bin/env bash
# Runs the GPU's tests under compute-sanitizer, from a bundle:
#
#   bundle/run tests/gpu_sanitizers.sh [memcheck] [initcheck] [racecheck] [synccheck]
#
# JOBS processes share each tool's tests. Their output goes into the folder LOGS.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

jobs=${JOBS:-4}
logs=${LOGS:-$(mktemp -d)}
export PIXLOOM_TEST_SCALE=${PIXLOOM_TEST_SCALE:-0.15} PIXLOOM_FILL_PADDING=1 OMP_NUM_THREADS=1

# Under a sanitizer, streams do not run side by side, and gigabytes take too long. Failing the
# host's allocations would fail the sanitizer's own.
cpp='-NoHostMemory*:CudaOrdering*:*Thousand*:*Hundred*:*FourGiga*:*NoContext*:*MoreMemory*:Fork*'
files=()
for file in tests/python/test_*.py; do
  [[ $file =~ /test_(streams|processes|exit_and_fork|manual|window)\.py ]] || files+=("$file")
done

under() {
  local tool=$1 log=$logs/$1-$2.txt status=0
  local options=(--tool "$tool" --error-exitcode 1 --print-limit 20)
  case $tool in
    # docs/robustness.md has the reasons.
    memcheck) options+=(--track-stream-ordered-races no) ;;
    initcheck) options+=(--force-blocking-launches) ;;
  esac
  compute-sanitizer "${options[@]}" "${@:3}" >"$log" 2>&1 || status=1
  echo "$log: $(grep -aE 'passed|failed|PASSED|FAILED|SUMMARY' "$log" | tail -2 | tr '\n' ' ')"
  return $status
}

(($#)) || set -- memcheck initcheck racecheck synccheck
status=0
for tool; do
  # racecheck is far slower than the others.
  marker=gpu
  [[ $tool != racecheck ]] || marker=sanitizer
  # initcheck reports nvJPEG's own kernels, and the padding of memory that is not Pixloom's.
  python_filter= cpp_filter=$cpp
  if [[ $tool == initcheck ]]; then
    python_filter='not nvjpeg and not cupy_both_ways'
    cpp_filter+=':*EveryKindOfPointer*'
  fi
  running=()
  if [[ $marker == gpu ]]; then
    under "$tool" cpp bin/pixloom_tests --gtest_brief=1 --gtest_filter="$cpp_filter" &
    running+=($!)
  fi
  for ((job = 0; job < jobs; ++job)); do
    under "$tool" $job python3 -m pytest -q -p no:cacheprovider --tb=short --durations=5 \
      -m $marker -k "$python_filter" --share $job/$jobs "${files[@]}" &
    running+=($!)
  done
  for process in "${running[@]}"; do wait "$process" || status=1; done
done
exit $status
