"""Tables of cost and error, for cases with a known truth."""

from collections.abc import Mapping

from benchmarks.tools import (
    cost_text,
    promised_error,
    repeat,
    require,
    scaled,
    seconds,
    table,
)
from rsfeas.lab.trials import Case, Summary

Results = dict[str, dict[str, Summary]]
"""By case, then by method."""


def compare(cases: Mapping[str, Case], runs: Mapping[str, int], effort: float) -> Results:
    """Each named method on each case that has it."""
    return {
        key: {
            name: repeat(case.methods[name], scaled(count, effort))
            for name, count in runs.items()
            if name in case.methods
        }
        for key, case in cases.items()
    }


def cost_table(cases: Mapping[str, Case], results: Mapping[str, Mapping[str, Summary]]) -> str:
    columns = [results[key] for key in cases]
    rows = [
        [name, first.runs, *(cost_text(column[name]) for column in columns)]
        for name, first in columns[0].items()
    ]
    floors = [f"{case.floor():,.0f}" if case.floor else "" for case in cases.values()]
    header = ["Method", "Runs", *(case.title for case in cases.values())]
    return table(header, [*rows, ["Floor, ln(1/α)/Γ*", "", *floors]])


def error_table(cases: Mapping[str, Case], summaries: Mapping[str, Summary]) -> str:
    """The default method of each case: its error against α, and the time of one run."""
    rows = []
    for key, case in cases.items():
        summary, default = summaries[key], next(iter(case.methods.values()))
        took = seconds(lambda default=default: default(1), repeats=3)
        rows.append(
            [
                f"{case.title}. {case.description}",
                summary.runs,
                cost_text(summary),
                promised_error(case.title, summary, case.alpha),
                f"{case.alpha:.0%}",
                f"{summary.undecided / summary.runs:.2%}",
                f"{took:.3f} s",
            ]
        )
    return table(["Case", "Runs", "Cost", "Error", "Promised", "Undecided", "One run"], rows)


def agreement(name: str, summary: Summary, figure: float, error: float = 0.0) -> list[str]:
    """A baseline beside the reference that it must match, whose error is 3% if not given."""
    spread = (summary.cost_standard_error**2 + (error or 0.03 * figure) ** 2) ** 0.5
    require(abs(summary.cost - figure) <= 2 * spread, f"{name} agrees with {figure:,.0f}")
    reference = f"{figure:,.0f}" + (f" ± {error:,.0f}" if error else "")
    return [name, cost_text(summary), reference]
