#!/usr/bin/env python3
"""Checks the Pixloom that is installed for this Python: the package and the command do the job."""

import argparse
import ctypes
import re
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path

import numpy as np

import pixloom as px

# What a repaired wheel brings along, and what the manylinux policy leaves to the system.
CODECS = {"freetype", "hwy", "jpeg", "png16", "tiff", "webp", "webpdemux"}
SYSTEM = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z))\.so")


def require(condition: object, fault: str) -> None:
    if not condition:
        sys.exit(f"check_package: {fault}")


def check_package(job: Path, device: str) -> None:
    files = sorted((job / "pictures").iterdir())
    batch = px.presets.imagenet()([px.load(file) for file in files], device=device)
    assert isinstance(batch, px.Tensor)
    require(str(batch.device) == device, f"got {batch}")
    require(
        np.array_equal(np.asarray(batch.to("cpu")), np.load(job / "expected.npy")), "wrong tensor"
    )
    try:
        px.load(job / "absent.png")
        require(False, "a missing file raised nothing")
    except OSError:
        pass
    for name in ("py.typed", "_core.pyi"):
        require(Path(px.__file__).with_name(name).is_file(), f"{name} is missing")


def check_command(job: Path, device: str) -> None:
    command = Path(sysconfig.get_path("scripts"), "pixloom")
    version = subprocess.check_output([command, "--version"], text=True).split()[-1]
    require(version == metadata.version("pixloom"), f"the command is of version {version}")
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "batch.npy")
        options = ["--preset", "imagenet", "--device", device]
        subprocess.run([command, "run", job / "pictures", *options, "-o", result], check=True)
        require(np.array_equal(np.load(result), np.load(job / "expected.npy")), "wrong .npy")


def check_own_libraries() -> None:
    """The loader takes the codecs from the wheel, for this process and for the command."""
    package = Path(px.__file__).resolve().parent
    bundled = package.with_name("pixloom.libs")
    mapped = {Path(path) for path in re.findall(r"/.*", Path("/proc/self/maps").read_text())}
    require(package / "libpixloom.so" in mapped, "another libpixloom is loaded")
    for codec in CODECS:
        copies = [path for path in mapped if re.match(rf"lib{codec}[-.]", path.name)]
        require([path.parent for path in copies] == [bundled], f"lib{codec} is {copies}")
    for binary in [package / "bin/pixloom", *package.glob("*.so")]:
        listing = subprocess.check_output(["ldd", binary], text=True)
        for name, path in re.findall(r"(\S+) => (.*?)(?: \(0x\w+\))?$", listing, re.M):
            is_own = Path(path).resolve().parent in (package, bundled)
            require(is_own or SYSTEM.match(name), f"{binary.name} takes {name} from {path}")

    notices = {path.stem for path in metadata.files("pixloom") or [] if "licenses" in path.parts}
    wanted = {path.name.split("-")[0] for path in bundled.iterdir()} - {"libjbig"}
    wanted |= {"LICENSE", "cli11", "highway", "nanobind", "nlohmann-json", "robin-map"}
    wanted |= {"cuda"} if px.built_with_cuda() else set()
    require(wanted <= notices, f"there is no licence for {wanted - notices}")
    # The stand-in of scripts/release/no_jbig.c has this text for every status.
    jbig = ctypes.CDLL(str(next(bundled.glob("libjbig*"))))
    jbig.jbg_strerror.restype = ctypes.c_char_p
    require(b"wheel" in jbig.jbg_strerror(0), "the wheel holds JBIG-KIT, which is under the GPL")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path, help="a folder from scripts/main_job.py")
    parser.add_argument("--device", default="cpu", help="cpu or cuda:N (default: %(default)s)")
    parser.add_argument("--release", action="store_true", help="it must bring its own libraries")
    args = parser.parse_args()
    device = "cuda:0" if args.device == "cuda" else args.device

    require(Path(px.__file__).is_relative_to(sys.prefix), f"{px.__file__} is not installed here")
    check_package(args.job, device)
    check_command(args.job, device)
    if args.release:
        check_own_libraries()
    print(f"The package and the command work on {device}, with Python {sys.version.split()[0]}.")


if __name__ == "__main__":
    main()
