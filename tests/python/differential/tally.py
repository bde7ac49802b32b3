"""What a run has found."""

import collections

COLUMNS = ["cases", "oracle", "exact", "bounded", "gpu", "oracle+gpu", "in chains", "refused"]
SHOWN = 5


class Tally:
    """A case counts under `oracle` if each of its steps, on each image, was judged by one."""

    def __init__(self):
        self.counts = collections.Counter()
        self.failures = collections.Counter()
        self.examples = collections.defaultdict(list)

    def count(self, name, column, amount=1):
        self.counts[name, column] += amount

    def fail(self, kind, number, detail):
        self.failures[kind] += 1
        if len(self.examples[kind]) < SHOWN:
            self.examples[kind].append((number, detail))

    def add(self, other):
        self.counts.update(other.counts)
        self.failures.update(other.failures)
        for kind, examples in other.examples.items():
            self.examples[kind] = sorted(self.examples[kind] + examples)[:SHOWN]

    def total(self, column):
        return sum(count for (_, each), count in self.counts.items() if each == column)

    def table(self):
        def line(name, cells):
            return f"{name:24}" + "".join(f"{cell:>11}" for cell in cells)

        lines = [line("operator", [*COLUMNS, "ms a case"])]
        for name in sorted({name for name, _ in self.counts}):
            cost = 1e3 * self.counts[name, "seconds"] / max(self.counts[name, "cases"], 1)
            lines.append(line(name, [*(self.counts[name, c] for c in COLUMNS), f"{cost:.2f}"]))
        cost = 1e3 * self.total("seconds") / max(self.total("cases"), 1)
        return "\n".join([*lines, line("all", [*map(self.total, COLUMNS), f"{cost:.2f}"])])

    def faults(self, verbose=False):
        lines = [f"{self.failures.total()} failures of {len(self.failures)} kinds"]
        for kind, count in sorted(self.failures.items()):
            examples = self.examples[kind]
            lines.append(f"{count} x {kind}; cases {' '.join(str(n) for n, _ in examples)}")
            if verbose:
                lines += [f"    {number}: {detail}" for number, detail in examples]
            else:
                lines.append("    " + examples[0][1].partition("\n")[0][:200])
        return "\n".join(lines)
