# The wheel for .venv's Python, with its libraries inside, in a new environment.
source "$(dirname "$0")/common.sh"

most_bytes=50000000

echo "Building the wheel"
rm -rf build/release-wheel
CMAKE_ARGS="-DPIXLOOM_CUDA_ARCHITECTURES=release $CMAKE_ARGS" PIXLOOM_CUDA=ON \
  quietly "$python" -m build --wheel --no-isolation --outdir "$scratch/built" \
  --config-setting build-dir=build/release-wheel
rm -rf build/release-wheel
"$python" scripts/release/repair.py "$scratch"/built/*.whl "$scratch/repaired"

wheel=$(echo "$scratch"/repaired/*.whl)
bytes=$(stat -c %s "$wheel")
((bytes <= most_bytes)) || fail "The wheel takes $bytes bytes, which is more than $most_bytes"
check_pip "$python" "$wheel" --release
cp "$wheel" dist
echo "dist/${wheel##*/} takes $((bytes / 1000)) kB"
