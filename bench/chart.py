"""The headline chart as SVG. It has no background, and mid tones that suit light and dark pages."""

from collections.abc import Iterator
from html import escape

from bench.measure import Row
from bench.report import by_workload, peers_in, rounded

_PANELS = {
    "GPU": ("GPU", "µs a batch; dashes mark the limit of memory"),
    "CPU, 1 thread": ("One CPU thread", "µs an image"),
}
_WIDTH, _LEFT, _BAR, _LINE, _TOP = 450, 66, 270, 17, 52
_TEXT, _OURS, _RIVAL, _OTHER = "#737c87", "#2f7bf0", "#5a9e1b", "#9aa3ad"


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _shown(results: dict[str, Row]) -> list[tuple[Row, str]]:
    """Pixloom, CV-CUDA and the fastest other peer, with their colours."""
    peers = peers_in(results)
    rivals = [row for row in peers if row.contender.startswith("CV-CUDA")]
    others = [row for row in peers if row not in rivals]
    bars = [(results["pixloom"], _OURS), *((row, _RIVAL) for row in rivals)]
    return bars + [(row, _OTHER) for row in others[:1]]


def _panel(workloads: dict[str, dict[str, Row]], has_limit: bool, step: int) -> Iterator[str]:
    for index, (workload, results) in enumerate(workloads.items()):
        bars, top = _shown(results), _TOP + index * step
        full = min(row.microseconds for row, _ in bars)
        if has_limit:
            full = results["floor"].microseconds
            line = f"M{_LEFT + _BAR} {top - 3}v{len(bars) * _LINE + 3}"
            yield f'<path d="{line}" stroke="{_TEXT}" stroke-dasharray="3 3"/>'
        yield _text(0, top + 11, workload, 'font-weight="600"')
        for place, (row, color) in enumerate(bars):
            y, length = top + place * _LINE, max(_BAR * full / row.microseconds, 2)
            yield f'<rect x="{_LEFT}" y="{y}" width="{length:.1f}" height="14" fill="{color}"/>'
            name = "Pixloom" if row.contender == "pixloom" else row.contender
            words = f"{name}: {rounded(row.microseconds)}"
            if length > 7.5 * len(words):
                ink = "#fff" if color == _OURS else "#000"
                yield _text(_LEFT + 5, y + 11, words, f'fill="{ink}"')
            else:
                yield _text(_LEFT + length + 5, y + 11, words)


def draw(about: dict[str, str], rows: list[Row]) -> str:
    """A bar's length is its speed."""
    panels = {}
    for setting in _PANELS:
        # One small image measures the cost of a call, not of moving bytes.
        found = by_workload(rows, setting).items()
        if kept := {name: one for name, one in found if name != "latency" and "pixloom" in one}:
            panels[setting] = kept
    if not panels:
        raise SystemExit("There is nothing to draw: the chart shows the pipelines.")
    step = 12 + _LINE * max(len(_shown(one)) for kept in panels.values() for one in kept.values())
    width, height = _WIDTH * len(panels), _TOP + step * max(map(len, panels.values()))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{_TEXT}">'
    ]
    for index, (setting, workloads) in enumerate(panels.items()):
        (title, unit), hardware = _PANELS[setting], about.get(setting[:3], "")
        parts += [
            f'<g transform="translate({index * _WIDTH + 4})">',
            _text(0, 16, f"{title}: {hardware}", 'font-size="14" font-weight="600"'),
            _text(0, 35, f"Longer is faster. Times in {unit}"),
            *_panel(workloads, setting == "GPU", step),
            "</g>",
        ]
    return "\n".join([*parts, "</svg>\n"])
