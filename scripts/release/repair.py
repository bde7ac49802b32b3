"""Makes a wheel self-contained: auditwheel adds the libraries, and their licences go with them."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

# The libraries whose terms ask only for a notice. Read those of another before you add it.
PERMISSIVE = {
    *("libbrotlicommon", "libbrotlidec", "libdeflate", "libfreetype", "libhwy", "libjpeg"),
    *("libLerc", "liblzma", "libpng16", "libsharpyuv", "libtiff", "libwebp", "libwebpdemux"),
    "libzstd",
}
PREFACE = """\
These are the licences of the code that this wheel holds beside Pixloom's own. Those named lib*
are of the libraries in pixloom.libs, as the distribution that built them gives them; where they
point to /usr/share/common-licenses, the text is in common/.

Where there is a choice, Pixloom takes the FreeType License for FreeType, and the BSD licence for
Zstandard. This software is based in part on the work of the FreeType Team and of the Independent
JPEG Group. libjbig in pixloom.libs is a stand-in of Pixloom's, with nothing of JBIG-KIT in it.
"""


def run(*command: str | Path, library_path: Path | None = None) -> str:
    environment = os.environ | ({"LD_LIBRARY_PATH": str(library_path)} if library_path else {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def copyright_of(library: str) -> Path:
    pattern = f"*/{sysconfig.get_config_var('MULTIARCH')}/{library}.so.*"
    package = run("dpkg-query", "--search", pattern).partition(":")[0]
    return Path("/usr/share/doc", package, "copyright")


def add_notices(tree: Path) -> None:
    folder = next(tree.glob("*.dist-info")) / "licenses/third-party"
    libraries = {path.name.split("-")[0] for path in (tree / "pixloom.libs").iterdir()}
    for library in sorted(libraries - {"libjbig"}):
        if library not in PERMISSIVE:
            sys.exit(f"The wheel would hold {library}, whose licence has not been checked")
        shutil.copyfile(copyright_of(library), folder / f"{library}.txt")
    texts = "".join(path.read_text(errors="replace") for path in folder.iterdir())
    (folder / "common").mkdir()
    for name in set(re.findall(r"/usr/share/common-licenses/([\w.-]*\w)", texts)):
        shutil.copyfile(Path("/usr/share/common-licenses", name), folder / "common" / name)
    (folder / "README.txt").write_text(PREFACE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("output", type=Path, help="the folder for the new wheel")
    args = parser.parse_args()
    args.output.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        source, stand_in = Path(__file__).with_name("no_jbig.c"), scratch / "libjbig.so.0"
        run("cc", "-shared", "-fPIC", "-s", f"-Wl,-soname,{stand_in.name}", source, "-o", stand_in)
        tool = (sys.executable, "-m")
        run(*tool, "auditwheel", "repair", "-w", scratch, args.wheel, library_path=scratch)
        run(*tool, "wheel", "unpack", "--dest", scratch / "tree", next(scratch.glob("*.whl")))
        tree = next((scratch / "tree").iterdir())
        add_notices(tree)
        run(*tool, "wheel", "pack", "--dest-dir", args.output, tree)


if __name__ == "__main__":
    main()
