"""docs/benchmarks.md: each section's method from its docstring, and then its last figures."""

import ast
import os
import platform
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from benchmarks.tools import table

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "benchmarks.md"
CONTENTS = {
    "Does it hold on real sales?": ["backtest", "recommendation", "plan"],
    "How much simulation does it take?": [
        "savings",
        "cheapest",
        "search",
        "selection",
        "fidelity",
        "no_bounds",
        "duels",
        "duel_tables",
    ],
    "How often is it wrong?": [
        "guarantee",
        "footings",
        "ratios",
        "percentiles",
        "closer",
        "what_if",
        "exactness",
        "simulator",
    ],
    "How long do I wait?": [
        "waits",
        "scale",
        "slider",
        "player",
        "review",
        "meeting",
        "learn",
        "files",
        "workers",
    ],
    "What if something breaks?": ["durability", "changed_models", "extremes"],
}
NAMES = [name for names in CONTENTS.values() for name in names]
PREFACE = """\
# Benchmarks

{contents}

Measured on {machines}.
Counts of replications carry over to other machines; times compare only within a row.

- Unless stated, the promised error α is 5%, θ is 1.2, and the band is the safe one.
- A cost is a mean ± its standard error.
- An error is the share of whole runs with any wrong answer, with its exact 95% interval.
- A baseline's reference comes from a separate implementation. The two must agree within two
  standard errors, and a reference that came without one is allowed 3%.
"""
CLOSING = """\
## Measuring again

`make benchmark` rewrites every figure here and in the README, and the pictures. It takes hours.
`make benchmark ARGS="NAME"` does one section, or `pictures`, and `--effort 0.1` gives a quick look
without writing. `python -m benchmarks.sections.waits plan` prints one task of `waits`. An error above
its promise, or a baseline or simulator that disagrees with its reference, fails the command and is
not written.

A section keeps its last figures, and says so, if it lacks one of these:

| Sections | Need |
| --- | --- |
| `backtest`, `recommendation`, `plan` | `RSFEAS_DEMAND_SETS`: a folder of CSV files with a row an item and a column a date |
| `backtest` | The package statsforecast |
| `plan` | Version 0.1.0, from git or from the checkout that `RSFEAS_RELEASED` names |
"""  # noqa: E501
_FIGURES = re.compile(r"^<!-- (\w+): measured on ([^\n]*) -->\n(.*?)^##", re.MULTILINE | re.DOTALL)


class Figures(NamedTuple):
    machine: str
    text: str

    def rows(self) -> list[dict[str, str]]:
        """Those of all its tables, by heading. A blank first cell repeats the one above."""
        rows = []
        for block in self.text.split("\n\n"):
            if block.startswith("|"):
                header, _, *lines = (line[2:-2].split(" | ") for line in block.splitlines())
                first = ""
                for cells in lines:
                    first = cells[0] or first
                    rows.append(dict(zip(header, [first, *cells[1:]], strict=True)))
        return rows


def this_machine() -> str:
    kind = f"{platform.machine()}, {platform.system()}"
    return f"{os.cpu_count()} cores ({kind}) with Python {platform.python_version()}"


def read() -> dict[str, Figures]:
    found = _FIGURES.findall(PAGE.read_text(encoding="utf-8"))
    return {name: Figures(machine, text.strip()) for name, machine, text in found}


def text(figures: Mapping[str, Figures]) -> str:
    """The whole page. A section that has never been measured is left out."""
    contents, parts = [], []
    for question, names in CONTENTS.items():
        links = []
        parts.append(f"## {question}\n")
        for name in filter(figures.__contains__, names):
            title, method = _described(name)
            heading, (machine, measured) = f"{title} (`{name}`)", figures[name]
            links.append(f"[{name}](#{_anchor(heading)})")
            parts.append(f"### {heading}\n\n{method}\n")
            parts.append(f"<!-- {name}: measured on {machine} -->\n{measured}\n")
        contents.append([f"[{question}](#{_anchor(question)})", ", ".join(links)])
    machines = " and on ".join(sorted({one.machine for one in figures.values()}))
    preface = PREFACE.format(contents=table(["Question", "Sections"], contents), machines=machines)
    return "\n".join([preface, *parts, CLOSING])


def _described(name: str) -> tuple[str, str]:
    """Its title and method, without importing all that it measures."""
    source = (ROOT / "benchmarks" / "sections" / f"{name}.py").read_text(encoding="utf-8")
    title, _, method = (ast.get_docstring(ast.parse(source)) or name).partition("\n")
    return title.rstrip("."), method.strip()


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
