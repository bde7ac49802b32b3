"""Runs cases in this process, and counts what they find."""

import contextlib
import time
import traceback

import cv2
import numpy as np
import oracles
import PIL

import pixloom as px
from differential import analysis
from differential.cases import Case, Fault
from differential.tally import Tally

# The GPU's queue is run after a case of more bytes, so that it stays small.
HEAVY = 2**22


def load_oracles():
    import torch

    torch.set_num_threads(1)
    oracles.torchvision_functions("torchvision")


def versions(device):
    import torchvision

    return (
        f"OpenCV {cv2.__version__}, Pillow {PIL.__version__}, torchvision {torchvision.__version__}"
        f"; {', '.join(px.simd_targets())}{'' if device == 'cpu' else ', ' + device}"
    )


def attempt(tally, case, action, *arguments):
    """Whether it went well."""
    start = time.process_time()
    try:
        action(*arguments)
        return True
    except Fault as fault:
        tally.fail(fault.args[0], case.number, f"{fault.args[1]}\n      {case}")
    except px.DeviceError:
        raise
    except px.InvalidArgument as error:
        tally.count(case.name, "refused")
        tally.fail(f"{case.stage}: refused", case.number, f"{error}\n      {case}")
    except Exception as error:
        detail = f"{error!r}\n      {case}\n{traceback.format_exc()}"
        tally.fail(f"{case.stage}: {type(error).__name__}", case.number, detail)
    finally:
        px.set_simd_target("")
        px.set_num_threads(1)
        tally.count(case.name, "seconds", time.process_time() - start)
    return False


def run_on_gpu(tally, queue, device, starting):
    """One upload, each case's calls, and one download."""
    starts = np.cumsum([0, *(case.block.size for case in queue)]).tolist()
    arena = px.wrap(np.concatenate([case.before for case in queue])).to(device)
    queued = []
    for case, start in zip(queue, starts, strict=False):
        starting(case.number)
        if attempt(tally, case, case.queue_on_gpu, arena, start):
            queued.append((case, start))
    after = arena.numpy()
    for case, start in queued:
        attempt(tally, case, case.check_gpu, after[start : start + case.block.size])
        tally.count(case.name, "gpu")
        tally.count(case.name, "oracle+gpu", case.judged)
    queue.clear()


@contextlib.contextmanager
def one_plain_thread():
    """Of both libraries. Intel's IPP, which some builds of OpenCV call, has other roundings."""
    before = cv2.ipp.useIPP(), cv2.getNumThreads(), px.num_threads()
    cv2.ipp.setUseIPP(False)
    cv2.setNumThreads(1)
    px.set_num_threads(1)
    try:
        with np.errstate(all="ignore"):
            yield
    finally:
        cv2.ipp.setUseIPP(before[0])
        cv2.setNumThreads(before[1])
        px.set_num_threads(before[2])


def run(numbers, device="cpu", most_queued=250, starting=lambda number: None):
    tally, queue = Tally(), []
    with one_plain_thread():
        for number in numbers:
            starting(number)
            case = Case(number)
            tally.count(case.name, "cases")
            if not attempt(tally, case, case.solve):
                continue
            if case.judged:
                tally.count(case.name, "oracle")
                tally.count(case.name, "exact" if case.exact else "bounded")
            if case.name == "chain":
                for step in case.arguments["steps"]:
                    tally.count(step["op"], "in chains")
            if not attempt(tally, case, case.run_on_cpu):
                continue
            if device != "cpu" and case.name not in analysis.CPU_ONLY:
                queue.append(case)
            if len(queue) >= most_queued or (queue and case.block.size > HEAVY):
                run_on_gpu(tally, queue, device, starting)
        if queue:
            run_on_gpu(tally, queue, device, starting)
    return tally
