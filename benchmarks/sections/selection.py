"""Picking the best mean.

Mean replications to a certified pick. "Paired" is the default.
"""

from functools import partial

from benchmarks.cases import Results, agreement, compare, error_table
from benchmarks.tools import cost_text, repeat, scaled, seconds, table
from rsfeas.lab import mean_cases
from rsfeas.lab.mean_cases import COST_CASES, FEASIBLE_CASES, HARD_CASES
from rsfeas.selection.methods import MEAN_METHODS

PAIRED, ENDS = MEAN_METHODS["paired"].title, MEAN_METHODS["ends"].title
RUNS = {PAIRED: 200, ENDS: 100, "KN": 200, "Paulson": 100}
KN_REFERENCES = {
    "slippage-10": 7300,
    "slippage-50": 48_000,
    "spread-10": 5200,
    "spread-50": 11_700,
    "cheapest": 29_000,
}


def _costs(results: Results) -> str:
    rows = []
    for key, case in COST_CASES.items():
        found = results[key]
        ratio = found["KN"].cost / found[PAIRED].cost
        floor = f"{case.floor():,.0f}" if case.floor else ""
        rows.append([case.title, *map(cost_text, found.values()), floor, f"{ratio:.2f}×"])
    return table(["Case", *RUNS, "Floor", "Paired takes fewer than KN by"], rows)


def _times() -> str:
    timed = [(case, False) for case in (*FEASIBLE_CASES.values(), COST_CASES["cheapest"])]
    timed += [(mean_cases.slippage(1000), True), (mean_cases.spread_out(1000), True)]
    rows = []
    for case, is_large in timed:
        for name in [next(iter(case.methods)), *([ENDS] if is_large else [])]:
            took = seconds(partial(case.methods[name], 1), repeats=1 if is_large else 3)
            rows.append([case.title, name, f"{took:.2f} s"])
    return table(["Case", "Method", "One run, once warm"], rows)


def _ends_errors(effort: float) -> str:
    cases = {key: HARD_CASES[key] for key in HARD_CASES if key != "slippage-100"}
    rows = [
        [cases[key].title, *(f"{one.wrong} of {one.runs}" for one in found.values())]
        for key, found in compare(cases, {ENDS: 300, "KN": 300}, effort).items()
    ]
    return table(
        ["The same cases, by methods that are not defaults", "ENDS wrong", "KN wrong"], rows
    )


def measure(effort: float) -> str:
    results = compare(COST_CASES, RUNS, effort)
    errors = {
        key: repeat(case.methods[PAIRED], scaled(2000, effort)) for key, case in HARD_CASES.items()
    }
    references = [
        agreement(f"KN: {COST_CASES[key].title}", results[key]["KN"], figure)
        for key, figure in KN_REFERENCES.items()
    ]
    return "\n\n".join(
        [
            _costs(results),
            error_table(HARD_CASES, errors),
            _ends_errors(effort),
            _times(),
            table(["Baseline", "Cost", "Reference"], references),
        ]
    )
