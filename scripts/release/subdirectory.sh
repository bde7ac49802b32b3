# add_subdirectory in a project that sets nothing.
source "$(dirname "$0")/common.sh"

configure() { quietly cmake -S tests/install/parent -G Ninja --fresh $CMAKE_ARGS "$@"; }

# The kernels are compiled by other checks. Here it is enough that their rules can be made.
configure -B "$scratch/with-cuda" -DPIXLOOM_CUDA=AUTO

echo "Building build/release-parent"
configure -B build/release-parent -DPIXLOOM_CUDA=OFF -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
grep -q ' -O2 .*/tensor\.cpp' build/release-parent/compile_commands.json ||
  fail "Without a build type, Pixloom is not optimised"
quietly cmake --build build/release-parent
(cd "$scratch" && "$root/build/release-parent/main_job" "$job")

quietly cmake --install build/release-parent --prefix "$scratch/prefix"
[[ ! -e $scratch/prefix ]] || fail "Pixloom adds files to its parent's installation"
echo "add_subdirectory works."
