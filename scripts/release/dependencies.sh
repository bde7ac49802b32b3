# Without any one dependency, configuration stops and names the package to install.
source "$(dirname "$0")/common.sh"

# CMake searches a tree of links to the system's files, from which a package can be taken away.
tree=$scratch/tree
quietly cp --recursive --symbolic-link --parents /usr/include "/usr/lib/$("$CXX" -print-multiarch)" \
  $(ls -d /usr/{lib,share}/cmake 2>/dev/null) --target-directory "$(mkdir "$tree" && echo "$tree")"

configure() {
  cmake -S . -B "$scratch/build" -G Ninja --fresh $CMAKE_ARGS -DPIXLOOM_CUDA=OFF \
    -DPIXLOOM_BUILD_TESTS=ON -DCMAKE_FIND_ROOT_PATH="$tree" \
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY "$@"
}

# refused PATTERN [OPTION...]: configuration fails with one error, which says this.
refused() {
  local said
  ! said=$(configure "${@:2}" 2>&1) || fail "Configuration passed where it should say: $1"
  [[ $(grep -c '^CMake Error' <<<"$said") == 1 ]] && tr -s ' \n' ' ' <<<"$said" | grep -qF -- "$1" ||
    fail "Configuration should say \"$1\", and said: $said"
  echo "It says: ${1% Call Stack}"
}

# without PACKAGE HEADER: takes away the files of the package that owns the header.
without() {
  local owner files
  owner=$(dpkg-query --search "/usr/include/*$2" | sed -n '1s/: .*//p')
  files=$(dpkg-query --listfiles "$owner" | sed 's|^/||' |
    while IFS= read -r file; do [[ ! -L $tree/$file ]] || echo "$file"; done)
  tar --create --remove-files --file "$scratch/taken.tar" --directory "$tree" --files-from - <<<"$files"
  refused "apt-get install $1 Call Stack"
  tar --extract --file "$scratch/taken.tar" --directory "$tree"
}

quietly configure
without libhwy-dev hwy/highway.h
without nlohmann-json3-dev nlohmann/json.hpp
without libjpeg-dev jpeglib.h
without libpng-dev libpng16/png.h
without libtiff-dev tiffio.h
without libwebp-dev webp/demux.h
without libfreetype-dev freetype2/ft2build.h
without libcli11-dev CLI/CLI.hpp
without libgtest-dev gtest/gtest.h
without libdlpack-dev dlpack/dlpack.h
without libopencv-imgproc-dev opencv2/imgproc.hpp

anywhere=(-DCMAKE_FIND_ROOT_PATH= -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=BOTH)
"$python" -m venv --without-pip "$scratch/bare"
refused "apt-get install python3-dev" -DPIXLOOM_BUILD_PYTHON=ON -DPython_EXECUTABLE="$scratch/absent"
refused "pip install --upgrade nanobind" "${anywhere[@]}" -DPIXLOOM_BUILD_PYTHON=ON \
  -DPython_EXECUTABLE="$scratch/bare/bin/python"
hide_toolkit
refused "package cuda-toolkit" -DPIXLOOM_CUDA=ON
