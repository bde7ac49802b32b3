# The CPU back end for 64-bit Arm, under qemu-user: its tests pass, and NEON gives x86-64's bytes.
source "$(dirname "$0")/common.sh"

scripts/release/sysroot.sh build/sysroot
targets="pixloom_cli pixloom_tests pixloom_fingerprint" build release-aarch64 \
  --toolchain "$root/cmake/aarch64.cmake" -DPIXLOOM_CUDA=OFF -DPIXLOOM_BUILD_TESTS=ON \
  -DPIXLOOM_UNITY=ON
emulated=(qemu-aarch64 -cpu cortex-a72 -L "$root/build/sysroot")
programs=$root/build/release-aarch64/bin

[[ $("${emulated[@]}" "$programs/pixloom" info) == *"[NEON]"* ]] || fail "NEON is not in use"
check_command "${emulated[@]}" "$programs/pixloom"
same_bytes "${emulated[@]}" "$programs/pixloom_fingerprint"
# qemu-user can neither execute a program anew nor start threads in a forked child.
"${emulated[@]}" "$programs/pixloom_tests" --gtest_brief=1 \
  --gtest_filter='-*.InStartingThePoolsThreads:ThreadPool.TakesItsSize*:Fork.*'
