"""The benchmark's command line."""

import argparse
import importlib.util
import sys
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import cv2

import pixloom as px
from bench import analyses, cpu, files, operators, report, sweep
from bench.measure import Row, failures
from bench.workloads import WORKLOADS


def _arguments() -> argparse.Namespace:
    names = [work.name for work in WORKLOADS] + [one.name for one in operators.OPERATORS]
    names += [case.name for case in analyses.cases()] + ["sweep"]
    parser = argparse.ArgumentParser(
        prog="python -m bench", description="Times Pixloom beside its peers."
    )
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*names, "pipelines", "operators", "analyses"],
        default=names,
        metavar="ROW",
        help="these rows of the tables, or all `pipelines`, `operators` or `analyses`",
    )
    parser.add_argument(
        "--cases",
        type=int,
        nargs="*",
        metavar="N",
        help="print each case of the sweep, and with numbers run only those",
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], help="just this one")
    parser.add_argument(
        "--simd", choices=px.simd_targets(), default="", help="the CPU's instruction set"
    )
    parser.add_argument("--no-peers", action="store_true", help="time Pixloom and the floor alone")
    parser.add_argument(
        "--no-compile", action="store_true", help="skip torch.compile, which takes minutes"
    )
    parser.add_argument(
        "--files",
        type=int,
        nargs="?",
        const=16384,
        metavar="N",
        help="instead, time the loader on N JPEG files (default: %(const)s)",
    )
    parser.add_argument("--chart", type=Path, help="draw the figures into this SVG or PNG file")
    return parser.parse_args()


def _versions() -> Iterator[str]:
    yield f"Pixloom {px.version()}"
    yield f"OpenCV {cv2.__version__}"
    for package in ("Pillow", "torch", "torchvision"):
        try:
            yield f"{package} {version(package)}"
        except PackageNotFoundError:
            yield f"no {package}"


def _measure(arguments: argparse.Namespace) -> Iterator[Row]:
    only = set(arguments.only)
    workloads = [work for work in WORKLOADS if only & {work.name, "pipelines"}]
    singles = [one for one in operators.OPERATORS if only & {one.name, "operators"}]
    peers = not arguments.no_peers
    devices = []
    # The CPU comes first: its peers fork, which is best done before CUDA has started threads.
    if arguments.device != "cuda":
        devices.append("cpu")
        print(f"CPU: {px.device_name('cpu')}, {px.simd_target()}")
        yield from cpu.run(workloads, peers) if workloads else ()
        yield from operators.run_on_cpu(singles, peers)
    if arguments.device == "cuda" or (arguments.device is None and px.cuda_device_count() > 0):
        devices.append("cuda")
        print(f"GPU: {px.device_name('cuda')}")
        if not importlib.util.find_spec("torchvision"):
            sys.exit(
                "The GPU benchmark needs torch and torchvision; install them or pass --device cpu."
            )
        from bench import gpu

        if "sweep" in only:
            results = sweep.run(arguments.cases or range(sweep.COUNT), arguments.cases is not None)
            print("\n".join(sweep.summary(results)), flush=True)
        yield from gpu.run(workloads, peers, compiled=not arguments.no_compile)
        if WORKLOADS[0] in workloads:
            yield from gpu.run_from_host(WORKLOADS[0])
        yield from operators.run_on_gpu(singles, peers)
    cases = [case for case in analyses.cases() if only & {case.name, "analyses"}]
    yield from analyses.run(cases, devices, peers)


def main() -> None:
    arguments = _arguments()
    px.set_simd_target(arguments.simd)
    print(", ".join(_versions()))
    try:
        if arguments.files:
            device = arguments.device or ("cuda" if px.cuda_device_count() > 0 else "cpu")
            files.run(device, arguments.files, peers=not arguments.no_peers)
            return
        rows = list(_measure(arguments))
    except px.DeviceError as error:
        sys.exit(str(error))
    print(report.tables(rows))
    if arguments.chart:
        report.chart(rows, arguments.chart)
    if failures:
        sys.exit(f"Failures: {len(failures)}")


main()
