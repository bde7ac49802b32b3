"""Builds for another machine's GPU, and packs what the tests and benchmarks need into bundle/."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUNDLE = ROOT / "bundle"
SOURCES = ["bench", "docs", "examples", "tests", "README.md", "LICENSE"]

FONTS = ["DejaVuSans.ttf", "DejaVuSansMono.ttf"]

# Every Linux system has these, and PyTorch or Pillow in the same process must get the system's.
SYSTEM_LIBRARY = re.compile(
    r"(ld-linux.*|lib(c|m|mvec|dl|rt|pthread|gcc_s|stdc\+\+|z|lzma|zstd))\.so"
)

# A place in the bundle, and the file that goes there.
Files = dict[Path, Path]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, cwd=ROOT)


def build(architectures: str) -> Path:
    """Uses build/dev if that is set up for these GPUs, else a folder of its own."""
    folder = ROOT / "build/dev"
    cache = folder / "CMakeCache.txt"
    settings = cache.read_text() if cache.exists() else ""
    same = re.search(rf"^CMAKE_CUDA_ARCHITECTURES:\w+={re.escape(architectures)}$", settings, re.M)
    options = shlex.split(os.environ.get("CMAKE_ARGS", ""))
    if not same or not re.search(r"^PIXLOOM_CUDA:\w+=(ON|AUTO)$", settings, re.M):
        folder = ROOT / "build/bundle"
        options += ["-DPIXLOOM_CUDA=ON", f"-DCMAKE_CUDA_ARCHITECTURES={architectures}"]
    run("cmake", "--preset", "dev", "-B", folder, *options)
    run("cmake", "--build", folder)
    return folder


def files_under(source: Path, place: str) -> Files:
    if source.is_file():
        return {Path(place): source}
    found: Files = {}
    for folder, subfolders, names in os.walk(source, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith((".", "__pycache__"))]
        for name in names:
            found[place / Path(folder, name).relative_to(source)] = Path(folder, name)
    return found


def fonts() -> Files:
    """Tests find them by name, and a machine for computing often has none."""
    found: Files = {}
    for name in FONTS:
        source = next(Path("/usr/share/fonts").rglob(name), None)
        if source is None:
            sys.exit(
                f"bundle: there is no {name} under /usr/share/fonts; install fonts-dejavu-core"
            )
        found[Path("fonts", name)] = source
    return found


def is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def libraries_of(binary: Path) -> Files:
    listing = subprocess.run(["ldd", binary], check=True, capture_output=True, text=True).stdout
    found: Files = {}
    for name, path in re.findall(r"^\s*(\S+) => (.*?)(?: \(0x\w+\))?$", listing, re.M):
        if path == "not found":
            sys.exit(f"bundle: {binary} needs {name}, which was not found")
        if not SYSTEM_LIBRARY.match(Path(name).name):
            found[Path("lib", name)] = Path(path)
    return found


def put(source: Path, place: Path) -> None:
    """Copies unless the bundle has this version. A binary is stripped and pointed at lib/."""
    target = BUNDLE / place
    stamp = source.stat().st_mtime_ns
    if target.exists() and target.stat().st_mtime_ns == stamp:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    target.unlink(missing_ok=True)
    shutil.copyfile(source, target)
    target.chmod(source.stat().st_mode | 0o200)
    if is_binary(target):
        run("strip", "--strip-unneeded", target)
        # A RUNPATH serves this file alone, where LD_LIBRARY_PATH would serve the whole process.
        to_lib = os.path.relpath(BUNDLE / "lib", target.parent)
        run("patchelf", "--set-rpath", f"$ORIGIN/{to_lib}", target)
    os.utime(target, ns=(stamp, stamp))


def pack(files: Files) -> float:
    """Makes the bundle hold these files, their libraries and nothing else. Returns its MB."""
    files = dict(files)
    for source in filter(is_binary, list(files.values())):
        files |= libraries_of(source)
    for place, source in files.items():
        put(source, place)
    for path in list(BUNDLE.rglob("*")):
        if path.is_file() and path.relative_to(BUNDLE) not in files:
            path.unlink()
    return sum((BUNDLE / place).stat().st_size for place in files) / 1e6


def needs_opencv(path: Path) -> bool:
    return is_binary(path) and any("opencv" in place.name for place in libraries_of(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=55, help="in MB (default: %(default)s)")
    parser.add_argument("--from", dest="folder", type=Path, help="pack this build folder as it is")
    args = parser.parse_args()
    images = Path(os.environ.get("PIXLOOM_TEST_IMAGES", ""))
    if images == Path() or not images.is_dir():
        sys.exit("bundle: set PIXLOOM_TEST_IMAGES to the folder of test images")

    folder = args.folder or build(os.environ.get("CUDAARCHS", "90-real"))
    files = files_under(folder / "bin", "bin") | files_under(images, "images") | fonts()
    files |= files_under(folder / "python/pixloom", "python/pixloom")
    files[Path("run")] = ROOT / "scripts/bundle_run.sh"
    for name in SOURCES:
        files |= files_under(ROOT / name, name)

    size = pack(files)
    if size > args.limit:
        left_out = [place for place, source in files.items() if needs_opencv(source)]
        print(f"bundle: {size:.1f} MB with OpenCV is too much; leaving out:", *left_out)
        size = pack({place: source for place, source in files.items() if place not in left_out})
    if size > args.limit:
        sys.exit(f"bundle: {size:.1f} MB exceeds the limit of {args.limit} MB")
    python = f"Python {sys.version_info.major}.{sys.version_info.minor}"
    print(f"bundle/ holds {size:.1f} MB, for {python}. Run its tests with bundle/run.")


if __name__ == "__main__":
    main()
