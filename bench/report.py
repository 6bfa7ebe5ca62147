"""Results, printed as Markdown tables."""

import sys
import traceback
from contextlib import contextmanager
from typing import NamedTuple


class Target(NamedTuple):
    unit: str
    must: float
    goal: float


RATIOS = {
    "page_vs_postgraphile": Target("pages/s", 1.2, 2),
    "page_vs_strawberry": Target("pages/s", 8, 15),
    "page_1m_vs_10k": Target("pages/s", 0.7, 0.9),
    "decisions_vs_dbos": Target("decisions/s", 4, 8),
    "starts_vs_dbos": Target("starts/s", 3, 6),
    "fanout_vs_strawberry": Target("deliveries/s", 5, 10),
}


def say(text):
    print(text, file=sys.stderr, flush=True)


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


class Report:
    def __init__(self):
        self.ratios = {}
        self.failed = []
        self._tables = {}

    @contextmanager
    def attempt(self, name):
        """A failure is shown and remembered, and what comes next still runs."""
        try:
            yield
        except Exception:
            say(f"{name} failed:\n{traceback.format_exc()}")
            self.failed.append(name)

    def row(self, table, cells):
        cells = {name: number(cell) if isinstance(cell, float) else str(cell) for name, cell in cells.items()}
        self._tables.setdefault(table, []).append(cells)
        say("  " + " | ".join(cells.values()))

    def ratio(self, name, ours, theirs):
        """Takes two `Rates`. Without the second there is no ratio."""
        target, ratio = RATIOS[name], "-"
        if theirs is not None:
            ratio = self.ratios[name] = round(ours.over(theirs), 3)
        cells = {"Name": f"`{name}`", "Unit": target.unit, "taskinbox": ours, "Against": theirs or "-"}
        self.row("Side by side", cells | {"Ratio": ratio, "Floor": str(target.must), "Aim": str(target.goal)})

    def figure(self, name, value, unit, limit=None):
        bound = "" if limit is None else f"under {limit} {unit}"
        self.row("Single figures", {"Figure": name, "Measured": f"{number(value)} {unit}", "Aim": bound})

    def markdown(self):
        lines = []
        for title, rows in self._tables.items():
            columns = list(dict.fromkeys(name for row in rows for name in row))
            body = [[row.get(name, "") for name in columns] for row in rows]
            lines += ["", f"### {title}", ""]
            lines += [f"| {' | '.join(cells)} |" for cells in (columns, ["---"] * len(columns), *body)]
        return "\n".join(lines)
