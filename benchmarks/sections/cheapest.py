"""The cheapest feasible policy.

Mean replications to a certified pick, with the centred band. "Best feasible" is the default. BRF is
run both ways, as in `savings`.
"""

from benchmarks.cases import compare
from benchmarks.tools import cost_text, require, table
from rsfeas.lab.mean_cases import FEASIBLE_CASES

FEASIBLE_RUNS = {
    "Best feasible": 100,
    "BRF, then KN": 100,
    "BRF finishing every walk, then KN": 100,
}


def measure(effort: float) -> str:
    rows = []
    for key, found in compare(FEASIBLE_CASES, FEASIBLE_RUNS, effort).items():
        ours, theirs, published = found.values()
        require(ours.error <= 0.05, f"{FEASIBLE_CASES[key].title}: an error of at most 5%")
        rows.append(
            [
                FEASIBLE_CASES[key].title,
                *map(cost_text, found.values()),
                f"{theirs.cost / ours.cost:.1f}×",
                f"{published.cost / ours.cost:.1f}×",
                f"{ours.wrong} of {ours.runs}",
            ]
        )
    ratios = ["Fewer, like for like", "Fewer than finishing every walk"]
    return table(["Case", *FEASIBLE_RUNS, *ratios, "Wrong"], rows)
