"""Replications for feasibility on the inventory models.

The band is centred unless stated. Inventory-77 uses common random numbers. As published, BRF and RF
sample a system until all of its walks end. For one question that is needless once a limit has
failed, so the like-for-like BRF leaves the system then, as the interval method does. The program of
Zhou et al. (2022), from their repository yuweizhou3/FeasibilityRecycleObs, takes 96,000
replications on the 30-period instance, and RF here must be within 5% of that.
"""

from functools import partial

from benchmarks.cases import compare
from benchmarks.tools import cost_text, require, seconds, table
from rsfeas.lab.feasibility_cases import INVENTORY_CASES

RUNS = {"Intervals": 100, "BRF": 100, "RF": 30}
AS_PUBLISHED = {"BRF, finishing every walk": 100, "RF, finishing every walk": 30}


def measure(effort: float) -> str:
    results = compare(INVENTORY_CASES, RUNS | AS_PUBLISHED, effort)
    costs = []
    for key, case in INVENTORY_CASES.items():
        found = results[key]
        ours, rival = found["Intervals"], found.get("BRF") or found["RF"]
        require(ours.error <= 0.05, f"{case.title}: an error of at most 5%")
        costs.append(
            [
                case.title,
                *(cost_text(found[name]) if name in found else "" for name in RUNS),
                f"{rival.cost / ours.cost:.2f}×",
                f"{ours.wrong} of {ours.runs}",
            ]
        )
    require(abs(results["means"]["RF"].cost / 96_000 - 1) <= 0.05, "RF agrees with 96,000")
    question = results["question"]
    published = [
        [
            name,
            cost_text(question[name]),
            f"{question[name].cost / question['Intervals'].cost:.2f}×",
        ]
        for name in AS_PUBLISHED
    ]
    ours, brf = (
        seconds(partial(INVENTORY_CASES["table"].methods[name], 1)) for name in ("Intervals", "BRF")
    )
    return "\n\n".join(
        [
            table(["Work", *RUNS, "Fewer than BRF, or else RF, by", "Intervals wrong"], costs),
            table(
                ["One question, as published", "Replications", "Intervals take fewer by"], published
            ),
            f"Once warm, the full table takes {ours:.3f} s by Intervals, and {brf:.3f} s by BRF.",
        ]
    )
