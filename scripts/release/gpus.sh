# Every kernel file of the release build has machine code from Turing to Blackwell, and PTX.
source "$(dirname "$0")/common.sh"

build release
library=build/release/lib/libpixloom.so
# Not every toolkit has this program, so requirements/release.txt brings it.
cuobjdump=$(find .venv/lib/*/site-packages/nvidia -name cuobjdump -print -quit)

files=$(find src -name '*.cu' | wc -l)
found=$("$cuobjdump" --list-elf --list-ptx "$library" | grep -oE 'sm_[0-9]+\.(cubin|ptx)$' |
  sort -V | uniq -c | xargs)
expected=$(printf "$files %s\n" sm_{75,80,90}.cubin sm_90.ptx sm_{100,120}.cubin | xargs)
[[ $found == "$expected" ]] || fail "Expected $expected, found $found"
echo "The library takes $(($(stat -Lc %s "$library") / 1000000)) MB and holds $found"
