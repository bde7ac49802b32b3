"""Spreads cases over processes, and outlives those that crash or hang."""

import collections
import faulthandler
import itertools
import multiprocessing
import os
import signal
import sys
import time
from multiprocessing.connection import wait

import pixloom as px
from differential import cases, runs
from differential.tally import Tally

CHUNK = 250
PATIENCE = int(os.environ.get("PIXLOOM_TEST_PATIENCE", "120"))  # seconds for one case
REPORT_EVERY = 20_000
MOST_DEATHS = 40
FORK = multiprocessing.get_context("fork")


def serve(pipe, current, device):
    def starting(number):
        current.value = number
        signal.alarm(PATIENCE)

    faulthandler.register(signal.SIGALRM, sys.__stderr__, chain=True)  # says where it hung
    while task := pipe.recv():
        numbers, one_by_one = task
        try:
            tally = runs.run(numbers, device, 1 if one_by_one else CHUNK, starting)
        except px.DeviceError as error:  # a GPU's context does not survive a fault
            pipe.send(str(error))
            os._exit(1)
        signal.alarm(0)
        pipe.send(tally)


class Worker:
    def __init__(self, device):
        self.pipe, theirs = FORK.Pipe()
        self.current = FORK.RawValue("q", 0)
        self.process = FORK.Process(target=serve, args=(theirs, self.current, device), daemon=True)
        self.process.start()
        theirs.close()
        self.task = None

    def answer(self):
        """A tally, or what it died of."""
        try:
            return self.pipe.recv()
        except EOFError:
            self.process.join()
            code = self.process.exitcode
            return signal.Signals(-code).name if code < 0 else f"exit status {code}"


def run(numbers, jobs=1, device="cpu", seconds=float("inf")):
    """The caller must not have used the GPU, since the workers are forked."""
    runs.load_oracles()
    tally, deadline = Tally(), time.monotonic() + seconds
    numbers, again = iter(numbers), collections.deque()
    idle, busy = [Worker(device) for _ in range(jobs)], {}
    deaths = 0
    while True:
        while idle and time.monotonic() < deadline and deaths < MOST_DEATHS:
            task = again.popleft() if again else (list(itertools.islice(numbers, CHUNK)), False)
            if not task[0]:
                break
            worker = idle.pop()
            worker.task, busy[worker.pipe] = task, worker
            worker.pipe.send(task)
        if not busy:
            break
        for pipe in wait(list(busy)):
            worker = busy.pop(pipe)
            answer = worker.answer()
            if isinstance(answer, Tally):
                before = tally.total("cases")
                tally.add(answer)
                if (done := tally.total("cases")) // REPORT_EVERY > before // REPORT_EVERY:
                    print(f"{done} cases, {len(tally.failures)} kinds of fault", file=sys.stderr)
                idle.append(worker)
                continue
            deaths += 1
            idle.append(Worker(device))
            chunk, one_by_one = worker.task
            number = worker.current.value
            if device != "cpu" and not one_by_one and len(chunk) > 1:
                # Any of the queued cases may be the cause. It counts even if it does not recur.
                tally.fail(
                    f"a worker died: {answer}",
                    chunk[0],
                    f"at {number}, in {chunk[0]} to {chunk[-1]}",
                )
                again.append((chunk, True))
                continue
            tally.count(cases.name_of(number), "cases")
            tally.fail(f"{cases.name_of(number)}: the worker died: {answer}", number, "")
            if rest := [other for other in chunk if other != number]:
                again.append((rest, False))
    for worker in idle:
        worker.pipe.send(None)
    for worker in idle:
        worker.process.join()
    return tally
