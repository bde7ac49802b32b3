"""Runs calls that might crash, hang or take all memory, and says which one did.

The calls run in a forked child with caps on its address space and on the CPU time of each call. If
the child dies, the next goes on behind the call that killed it.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import pixloom as px

SPARE_BYTES = 512 << 20
CPU_SECONDS = 5


def _outcome(call):
    try:
        return {"kind": "accepted", "text": call()}
    except Exception as error:
        return {"kind": type(error).__name__, "text": str(error)[:600]}


def _serve(calls, log):
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_BYTES, used + SPARE_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for call in calls:
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        signal.alarm(300)  # for a deadlock, which takes no CPU time
        log.write(json.dumps(_outcome(call), default=lambda _: None).encode() + b"\n")


def outcomes(calls):
    """For each of the named calls, its `kind` (accepted, an exception or a signal) and `text`."""
    # Neither the hub nor a cluster is to be asked about a wrong name.
    sys.modules.update(huggingface_hub=None, ray=None)
    warnings.simplefilter("ignore")
    queue, found = list(calls.values()), []
    while len(found) < len(queue):
        with tempfile.TemporaryFile(buffering=0) as log:
            if (child := os.fork()) == 0:
                try:
                    _serve(queue[len(found) :], log)
                finally:
                    os._exit(0)
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
            log.seek(0)
            found += map(json.loads, log.read().splitlines())
        if len(found) < len(queue):
            found.append(
                {"kind": signal.Signals(-status).name if status < 0 else "exit", "text": ""}
            )
    return dict(zip(calls, found, strict=True))


def run(module, folder):
    """The outcomes of `module.calls()`, from a new process in `folder` with no GPU or display."""
    paths = [Path(px.__file__).parents[1], Path(__file__).parent, os.environ.get("PYTHONPATH")]
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name} | {
        "PYTHONPATH": os.pathsep.join(os.path.abspath(path) for path in paths if path),
        "CUDA_VISIBLE_DEVICES": "",
        "OPENBLAS_NUM_THREADS": "1",
        "PIXLOOM_NUM_THREADS": "1",
        "TMPDIR": str(folder),
    }
    program = f"""if True:
        import capped, json, pathlib, {module}
        pathlib.Path("outcomes.json").write_text(json.dumps(capped.outcomes({module}.calls())))
    """
    result = subprocess.run(
        [sys.executable, "-c", program],
        cwd=folder,
        env=environment,
        capture_output=True,
        errors="replace",
    )
    assert result.returncode == 0, result.stderr[-3000:]
    return json.loads(Path(folder, "outcomes.json").read_text())
