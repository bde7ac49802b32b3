"""Every flag that `--help` lists gets each of a pool of bad values."""

import os
import re
import resource
import zlib

import pytest
from cli_support import invoke, noise, snapshot, write

SCALE = float(os.environ.get("PIXLOOM_TEST_SCALE", "1"))
NUMBERS = ["0", "-1", "2.5", "2147483648", "4294967297", "9223372036854775808", "1e308"]
JUNK = ["", "nan", "inf", "1e999", "1/0", "wrong", ",,", "=", "x=y=z", "1x", "\udcff", "9" * 9999]
COMMANDS = {
    "run": ["in.png", "--device", "cpu", "-o", "out.npy"],
    "view": ["in.png", "-o", "out.png"],
    "info": ["in.png"],
}
# What has a meaning. Steps have the ranges that they have in Python, whose tests pin those.
MEANT = {
    "--threads": {"0"},
    "--seed": {"0", "-1", "2147483648", "4294967297"},
    "--max-pixels": {"2147483648", "4294967297"},
    "--low": set(NUMBERS),
    "--high": set(NUMBERS),
    "--output": {*NUMBERS, *JUNK},
    "--layout": {*NUMBERS, *JUNK},  # of .npy files only
}


def flags_of(command):
    """Each flag, whether it takes a value, and whether it is a step."""
    options, _, steps = invoke(command, "--help").stdout.partition("Steps, applied")
    for text in (options, steps):
        for flag, form in re.findall(
            r"^ {2,14}(?:-\w, ?)?(--[\w-]+)( \[?[A-Z])?", text, re.MULTILINE
        ):
            if flag != "--help":
                yield flag, bool(form), text is steps


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    if "libasan" not in os.environ.get("LD_PRELOAD", ""):  # which maps terabytes
        resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


@pytest.mark.parametrize("command", COMMANDS)
def test_a_bad_value_is_named_and_leaves_nothing(tmp_path, command):
    flags = list(flags_of(command))
    assert len(flags) >= (2 if command == "info" else 60)
    faults = []
    for number, (flag, takes_value, is_step) in enumerate(flags):
        for index, value in enumerate(NUMBERS + JUNK):
            # One routine reads all steps, so by default each gets a few values.
            if zlib.crc32(f"{command}{flag}{index}".encode()) % (80 if is_step else 5) >= SCALE:
                continue
            folder = tmp_path / f"{number}-{index}"
            write(folder / "in.png", noise(9, 7))
            before = snapshot(folder)
            usual = COMMANDS[command]
            if flag in ("--output", "--device"):
                at = usual.index(flag if flag in usual else "-o")
                usual = usual[:at] + usual[at + 2 :]
            given = [flag, value] if takes_value and not value else [f"{flag}={value}"]
            result = invoke(command, *usual, *given, cwd=folder, preexec_fn=cap)
            if result.returncode == 0:
                meant = {*NUMBERS, ""} if is_step else MEANT.get(flag, set())
                is_right = value in (meant if takes_value else [""])
            else:
                words = [flag[2:], flag[2:].replace("-", "_"), value[:20] or flag, "out", "save"]
                is_named = any(
                    word in result.stderr for word in words[: 5 if flag == "--output" else 3]
                )
                is_right = result.returncode in (1, 2) and is_named and snapshot(folder) == before
            if not is_right:
                faults.append(f"{flag}={value[:20]!r}: {result.returncode} {result.stderr[:150]!r}")
    assert not faults, "\n".join(faults)
