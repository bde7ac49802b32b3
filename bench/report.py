"""The figures as Markdown tables, and as JSON."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from bench.measure import Row


def unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def rounded(microseconds: float) -> str:
    return f"{microseconds:.{1 if microseconds < 100 else 0}f}"


def by_workload(rows: list[Row], setting: str) -> dict[str, dict[str, Row]]:
    """Of two rows for one cell, the later counts."""
    found: dict[str, dict[str, Row]] = {}
    for row in rows:
        if row.setting == setting:
            found.setdefault(row.workload, {})[row.contender] = row
    return found


def peers_in(results: dict[str, Row]) -> list[Row]:
    """The fastest first."""
    peers = [row for name, row in results.items() if not name.startswith(("floor", "pixloom"))]
    return sorted(peers, key=lambda row: row.microseconds)


def _cell(row: Row | None) -> str:
    if row is None:
        return ""
    if not row.differing:
        return rounded(row.microseconds)
    share = f"{row.differing:.1%}" if row.differing >= 0.0005 else "under 0.1%"
    return f"{rounded(row.microseconds)} ({share} differ)"


def _lead(results: dict[str, Row]) -> str:
    peers = peers_in(results)
    if not peers or "pixloom" not in results:
        return ""
    lead = peers[0].microseconds / results["pixloom"].microseconds
    return f"{lead:.{2 if lead < 1.5 else 1}f}x"


def _unit(setting: str) -> str:
    if setting.endswith("calls"):
        return "of the host for a call"
    return "an image" if setting.startswith("CPU") and "analyses" not in setting else "a batch"


def tables(rows: list[Row]) -> str:
    lines = []
    for setting in unique(row.setting for row in rows):
        names = unique(row.contender for row in rows if row.setting == setting)
        table = [["workload", *names, "lead"], ["---", *["--:"] * (len(names) + 1)]]
        for workload, results in by_workload(rows, setting).items():
            table.append([workload, *(_cell(results.get(name)) for name in names), _lead(results)])
        end = None if any(cells[-1] for cells in table[2:]) else -1
        lines += ["", f"{setting}: microseconds {_unit(setting)}", ""]
        lines += ["| " + " | ".join(cells[:end]) + " |" for cells in table]
    return "\n".join(lines)


def save(path: Path, about: dict[str, str], rows: list[Row]) -> None:
    path.write_text(json.dumps({"about": about, "rows": [asdict(row) for row in rows]}, indent=1))


def load(paths: list[Path]) -> tuple[dict[str, str], list[Row]]:
    about, rows = {}, []
    for path in paths:
        saved = json.loads(path.read_text())
        about.update(saved["about"])
        rows += [Row(**row) for row in saved["rows"]]
    return about, rows
