"""The benchmark's command line."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from importlib.util import find_spec
from pathlib import Path

import cv2

import pixloom as px
from bench import analyses, chart, cpu, files, growth, operators, report, sweep
from bench.measure import Row, attempt, failures
from bench.workloads import DETECT, WORKLOADS

_PARTS = ["pipelines", "scaling", "operators", "sweep", "calls", "analyses"]
_PACKAGES = ["Pillow", "torch", "torchvision", "pic-scale", "cykooz.resizer", "cvcuda-cu13"]

Part = tuple[str, Callable[[], Iterable[Row]]]


def _arguments() -> argparse.Namespace:
    names = [work.name for work in WORKLOADS] + [one.name for one in operators.OPERATORS]
    names += [case.name for case in analyses.cases()]
    parser = argparse.ArgumentParser(
        prog="python -m bench", description="Times Pixloom beside its peers."
    )
    add = parser.add_argument
    add(
        "--only",
        nargs="+",
        choices=[*_PARTS, *names],
        default=_PARTS,
        metavar="NAME",
        help=f"these rows of the tables, or these parts: {', '.join(_PARTS)}",
    )
    add(
        "--cases",
        type=int,
        nargs="*",
        metavar="N",
        help="print each case of the sweep, and with numbers run only those",
    )
    add("--device", choices=["cpu", "cuda"], help="just this one")
    add("--simd", choices=px.simd_targets(), default="", help="the CPU's instruction set")
    add("--no-peers", action="store_true", help="time Pixloom and the floor alone")
    add(
        "--compile",
        action=argparse.BooleanOptionalAction,
        help="also time torch.compile, which takes minutes",
    )
    add(
        "--files",
        type=int,
        nargs="?",
        const=16384,
        metavar="N",
        help="instead, time the loader on N JPEG files (default: %(const)s)",
    )
    add(
        "--growth", action="store_true", help="instead, compare each kind of size with ten times it"
    )
    add("--save", type=Path, metavar="JSON", help="write the figures into this file")
    add("--load", type=Path, nargs="+", metavar="JSON", help="instead of measuring, read these")
    add("--chart", type=Path, metavar="SVG", help="draw the pipelines' figures into this file")
    return parser.parse_args()


def _versions() -> Iterator[str]:
    yield f"Pixloom {px.version()}"
    yield f"OpenCV {cv2.__version__}"
    for package in _PACKAGES:
        try:
            yield f"{package} {version(package)}"
        except PackageNotFoundError:
            yield f"no {package}"


def _sweep(numbers: list[int] | None) -> list[Row]:
    """It has a table of its own."""
    results = sweep.run(numbers or range(sweep.COUNT), verbose=numbers is not None)
    print("\n".join(sweep.summary(results)))
    return []


def _parts(arguments: argparse.Namespace, devices: list[str]) -> Iterator[Part]:
    only, peers = set(arguments.only), not arguments.no_peers
    workloads = [work for work in WORKLOADS if only & {work.name, "pipelines"}]
    singles = [one for one in operators.OPERATORS if only & {one.name, "operators"}]
    cases = [case for case in analyses.cases() if only & {case.name, "analyses"}]

    def with_cvcuda() -> Iterator[Row]:
        from bench import cvcuda_peer

        return cvcuda_peer.run(workloads, singles)

    # The CPU comes first: its peers fork, which is best done before CUDA has started threads.
    if "cpu" in devices:
        if workloads:
            yield "CPU pipelines", partial(cpu.run, workloads, peers)
        if "scaling" in only:
            yield "CPU scaling", partial(cpu.run_scaling, WORKLOADS)
        if singles:
            yield "CPU operators", partial(operators.run_on_cpu, singles, peers)
    if "cuda" in devices:
        from bench import calls, gpu

        if workloads:
            yield "GPU pipelines", partial(gpu.run, workloads, peers, arguments.compile)
        if DETECT in workloads:
            yield "GPU from the host", partial(gpu.run_from_host, DETECT)
        if singles:
            yield "GPU operators", partial(operators.run_on_gpu, singles, peers)
        if "calls" in only:
            yield "GPU calls", calls.run
        if "sweep" in only:
            yield "GPU sweep", partial(_sweep, arguments.cases)
    if cases:
        yield "analyses", partial(analyses.run, cases, devices, peers)
    # Last, since a fault in one of its many routes would leave the process without a GPU.
    if "cuda" in devices and peers and (workloads or singles) and find_spec("cvcuda"):
        yield "CV-CUDA", with_cvcuda


def _measure(arguments: argparse.Namespace) -> tuple[dict[str, str], list[Row]]:
    """Prints and saves after each part, so that a run that is cut short leaves its figures."""
    about = {"versions": ", ".join(_versions()), "CPU": px.device_name("cpu")}
    about["SIMD"] = px.simd_target()
    devices = [] if arguments.device == "cuda" else ["cpu"]
    if arguments.device == "cuda" or (arguments.device is None and px.cuda_device_count() > 0):
        devices.append("cuda")
        about["GPU"] = px.device_name("cuda")
        if not find_spec("torchvision"):
            sys.exit(
                "The GPU benchmark needs torch and torchvision; install them or pass --device cpu."
            )
    print("\n".join(f"{name}: {value}" for name, value in about.items()), flush=True)
    rows: list[Row] = []
    for title, part in _parts(arguments, devices):
        start, known = time.perf_counter(), len(rows)
        with attempt(title):
            rows.extend(part())
        settings = {row.setting for row in rows[known:]}
        print(report.tables([row for row in rows if row.setting in settings]))
        print(f"\n({title}: {time.perf_counter() - start:.0f} s)", flush=True)
        if arguments.save:
            report.save(arguments.save, about, rows)
    return about, rows


def main() -> None:
    arguments = _arguments()
    px.set_simd_target(arguments.simd)
    try:
        if arguments.growth:
            too_fast = growth.run(arguments.device or "cpu")
            sys.exit(f"These grow too fast: {'; '.join(too_fast)}" if too_fast else 0)
        if arguments.files:
            print(", ".join(_versions()))
            device = arguments.device or ("cuda" if px.cuda_device_count() > 0 else "cpu")
            files.run(device, arguments.files, peers=not arguments.no_peers)
            return
        about, rows = report.load(arguments.load) if arguments.load else _measure(arguments)
    except px.DeviceError as error:
        sys.exit(str(error))
    if arguments.load:
        print(report.tables(rows))
    if arguments.chart:
        arguments.chart.write_text(chart.draw(about, rows), encoding="utf-8")
    if failures:
        sys.exit(f"Failed: {'; '.join(failures)}")


if __name__ == "__main__":
    main()
