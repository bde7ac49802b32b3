# A machine without the CUDA toolkit gets the CPU back end by default, and says why it has no other.
source "$(dirname "$0")/common.sh"

hide_toolkit
build release-cpu --fresh -DPIXLOOM_CUDA=AUTO
quietly cmake --install build/release-cpu --prefix "$scratch/prefix"
check_prefix "$scratch/prefix"

if said=$("$scratch/prefix/bin/pixloom" run "$job/pictures" --preset imagenet --device cuda \
  -o "$scratch/none.npy" 2>&1) || [[ $said != *"without"*CUDA* ]]; then
  fail "Asked for a GPU, the command said: $said"
fi
