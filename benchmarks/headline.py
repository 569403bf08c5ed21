"""The README's headline figures, taken from the tables of docs/benchmarks.md."""

import re
import textwrap
from collections.abc import Mapping

from benchmarks.page import ROOT, Figures
from benchmarks.tools import table

README = ROOT / "README.md"
START, END = "<!-- headline: written by make benchmark -->\n", "<!-- end of headline -->\n"


def readme(figures: Mapping[str, Figures]) -> str:
    """The README, with these figures between its two markers."""
    before, rest = README.read_text(encoding="utf-8").split(START)
    return f"{before}{START}{_block(figures)}\n{END}{rest.split(END)[1]}"


def _block(figures: Mapping[str, Figures]) -> str:
    savings = figures["savings"]
    [full] = _where(savings, "Work", "Inventory-77, full table, θ = 1.2")
    [question] = _where(savings, "Work", "Inventory-77, one question, θ = 1.2")
    [published] = _where(savings, "One question, as published", "BRF, finishing every walk")
    [cheapest] = _where(figures["cheapest"], "Case", "Inventory-77, cheapest within 5%")
    fewer = "Fewer than BRF, or else RF, by"
    rows = [
        [
            "Real items that ran out, with stock set for a 5% chance",
            _ran_out(figures["backtest"], "Model"),
            f"{_ran_out(figures['backtest'], 'Resampling')} by resampling the history",
        ],
        [
            "Replications to find which of 77 policies meet two limits",
            _thousands(question["Intervals"]),
            f"{_number(question[fewer]):.1f}× as many by BRF",
        ],
        [
            "To check each at four limits on each of two risks",
            _thousands(full["Intervals"]),
            f"{_number(full[fewer]):.1f}× as many by BRF",
        ],
        [
            "To find the cheapest within 5% limits",
            _thousands(cheapest["Best feasible"]),
            f"{cheapest['Fewer, like for like']} as many by BRF, then KN",
        ],
    ]
    errors = [_number(row["Error"]) for row in _where(figures["guarantee"], "Method", "Intervals")]
    notes = (
        "The first row replays the following year or quarter of public sets of real sales. BRF "
        "here leaves a policy as soon as it fails one limit, as rsfeas does. As published it "
        "finishes every walk, and the second and last rows are then "
        f"{_number(published['Intervals take fewer by']):.0f}× and "
        f"{_number(cheapest['Fewer than finishing every walk']):.0f}×. On the hardest cases, at "
        f"95% confidence, at most {max(errors):.1f}% of studies had any wrong verdict."
    )
    return (
        f"{table(['Measured', 'rsfeas', 'Baseline'], rows)}\n\n{textwrap.fill(notes, 100)}\n"
        "[Benchmarks](docs/benchmarks.md) has the methods and every figure."
    )


def _where(figures: Figures, heading: str, cell: str) -> list[dict[str, str]]:
    return [row for row in figures.rows() if row.get(heading) == cell]


def _ran_out(backtest: Figures, method: str) -> str:
    """The range over the sets, at the 5% limit."""
    cells = (row["Ran out at 1% / 5% / 20%"] for row in _where(backtest, "Method", method))
    shares = [_number(cell.split(" / ")[1]) for cell in cells]
    return f"{min(shares):.1f}% to {max(shares):.1f}%"


def _number(cell: str) -> float:
    return float(re.findall(r"[\d,.]+", cell)[0].replace(",", ""))


def _thousands(cell: str) -> str:
    return f"{round(_number(cell), -3):,.0f}"
