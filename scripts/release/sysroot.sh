#!/usr/bin/env bash
# Unpacks Debian's arm64 libraries into a folder, for cmake/aarch64.cmake. apt works on lists of its
# own there, so this needs no root and changes nothing on the machine.
set -euo pipefail

sysroot=$(realpath -m "${1:?usage: scripts/release/sysroot.sh FOLDER}")
packages=(libc6-dev libcli11-dev libdlpack-dev libfreetype-dev libgmock-dev libgtest-dev libhwy-dev
  libjpeg-dev libopencv-imgproc-dev libpng-dev libtiff-dev libwebp-dev nlohmann-json3-dev)
[[ $(cat "$sysroot/packages" 2>/dev/null) != "${packages[*]}" ]] || exit 0

state=$sysroot/apt
mkdir -p "$state"/{lists,archives}/partial
touch "$state/status"
apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=1
  -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$state" -o "Dir::State::status=$state/status"
  -o "Dir::Cache=$state")
# One unreachable source fails the update, but need not fail the download.
"${apt[@]}" update || true
"${apt[@]}" install --yes --download-only --no-install-recommends "${packages[@]}"
for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$sysroot"; done
rm -r "$state"

# Absolute links would lead to this machine's own libraries.
find "$sysroot" -type l -lname '/*' -print0 | while IFS= read -r -d '' link; do
  ln -sfnr "$sysroot$(readlink "$link")" "$link"
done
echo "${packages[*]}" >"$sysroot/packages"
