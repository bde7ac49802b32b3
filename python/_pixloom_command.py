"""Starts the `pixloom` program of a wheel. It lies outside the package so as not to import it."""

import os
import signal
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "pixloom", "bin", "pixloom")
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program, ["pixloom", *sys.argv[1:]])
