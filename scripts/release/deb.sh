# CPack's Debian packages: their dependencies are right, and what they hold works.
source "$(dirname "$0")/common.sh"

build release
quietly cpack --config build/release/CPackConfig.cmake -B "$scratch/packages"
packages=("$scratch"/packages/pixloom{,-cvcuda}_*.deb)
quietly apt-get install --simulate --no-remove "${packages[@]}"

for package in "${packages[@]}"; do
  name=$(dpkg-deb --field "$package" Package)
  dpkg-deb --extract "$package" "$scratch/$name"
  dpkg-deb --extract "$package" "$scratch/both"
  [[ -s $scratch/$name/usr/share/doc/$name/copyright ]] || fail "$name has no licence"

  # It depends on the owner of each library that it links, and on nothing else.
  needed=$(find "$scratch/$name/usr" -type f \( -path '*/bin/*' -o -name '*.so.*' \) \
    -exec objdump --private-headers {} + | awk '$1 == "NEEDED" { print $2 }' | sort -u)
  owners=$(for library in $needed; do
    case $library in
      libpixloom.*) echo pixloom ;;
      libnvcv_types.*) echo pixloom-cvcuda ;;
      *) dpkg-query --search "*/$("$CXX" -print-multiarch)/$library" | cut -d: -f1 ;;
    esac
  done | grep -vx "$name" | sort -u | xargs)
  declared=$(dpkg-deb --field "$package" Depends | tr , '\n' | awk '{ print $1 }' | sort -u | xargs)
  [[ $declared == "$owners" ]] || fail "$name depends on $declared, but needs $owners"
  echo "$name ($(($(stat -c %s "$package") / 1000)) kB) depends on $declared"
done

check_prefix "$scratch/both/usr"
rm -f dist/*.deb
cp "${packages[@]}" dist
