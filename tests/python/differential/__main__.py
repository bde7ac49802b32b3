"""Runs random cases against the real libraries, on the CPU and, with --device cuda, on the GPU.

    python tests/python/differential --cases 1000000 --jobs 12 --device cuda
    python tests/python/differential --first 4711 --cases 1 --verbose

A case depends only on its number. The exit status is 1 if any fails, or if time runs out.
"""

import argparse
import itertools
import os
import sys
import time
from pathlib import Path

# Python put this folder first, but the package and the oracles are found from the one above.
sys.path[0] = str(Path(__file__).resolve().parents[1])
for pool in ("OMP", "OPENBLAS", "MKL"):
    os.environ[f"{pool}_NUM_THREADS"] = "1"

from differential import cases, runs, workers  # noqa: E402


def main():
    parser = argparse.ArgumentParser(
        prog="differential", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--cases", type=int, default=10_000, help="how many (default: 10000)")
    parser.add_argument("--first", "--seed", type=int, default=0, help="the first case's number")
    parser.add_argument("--jobs", type=int, default=1, help="processes")
    parser.add_argument("--device", default="cpu", help="cuda also runs each case on the GPU")
    parser.add_argument("--only", action="append", choices=cases.NAMES, metavar="OPERATOR")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="the time limit")
    parser.add_argument("--verbose", action="store_true", help="print each failed case in full")
    how = parser.parse_args()

    numbers = itertools.count(how.first)
    if how.only:
        numbers = (number for number in numbers if cases.name_of(number) in how.only)
    start = time.monotonic()
    tally = workers.run(itertools.islice(numbers, how.cases), how.jobs, how.device, how.seconds)
    print(tally.table())
    print(tally.faults(how.verbose))
    print(f"{tally.total('cases')} of {how.cases} cases in {time.monotonic() - start:.0f} s")
    print(runs.versions(how.device))
    return bool(tally.failures) or tally.total("cases") < how.cases


if __name__ == "__main__":
    sys.exit(main())
