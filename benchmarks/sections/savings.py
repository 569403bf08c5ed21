"""Replications for feasibility on the inventory models.

α = 0.05, with the centred band unless stated. Inventory-77 uses common random numbers. BRF and RF
sample a system until all of its thresholds are decided, as published. The program of Zhou et al.
(2022), from their repository yuweizhou3/FeasibilityRecycleObs, takes 96,000 replications on the
30-period instance.
"""

from functools import partial

import numpy as np

from benchmarks.cases import compare
from benchmarks.tools import cost_text, repeat, scaled, seconds, table, target_text
from rsfeas.lab.feasibility_cases import INVENTORY_CASES, inventory_study
from rsfeas.lab.trials import Trial

ORDER = 31
RUNS = {"Intervals": 100, "BRF": 100, "RF": 30}
RATIOS = [("table", 2.3), ("table", 3), ("question", 10)]


def brf_stopped_early(seed: int) -> Trial:
    """What BRF would take if, like the interval method, it left a system at its first failure."""
    study = inventory_study(1.2, method="brf", seed=seed)
    answer = study.screen(study.model.question.limits)
    walks = np.array(
        [
            study.evidence.judges[name].follow(limit, answer.counts)
            for name, limit in answer.limits.items()
        ]
    )
    first_failure = np.where(walks["verdict"] < 0, walks["n"], answer.counts).min(axis=0)
    return Trial(first_failure.sum(), wrong=False)


def measure(effort: float) -> str:
    results = compare(INVENTORY_CASES, RUNS, effort)
    costs = []
    for key, case in INVENTORY_CASES.items():
        found = results[key]
        ours, rival = found["Intervals"], found.get("BRF", found["RF"])
        costs.append(
            [
                case.title,
                *(cost_text(found[name]) if name in found else "" for name in RUNS),
                f"{rival.cost / ours.cost:.2f}×",
                f"{ours.wrong} of {ours.runs}",
            ]
        )
    rows = []
    for key, least in RATIOS:
        ratio = results[key]["BRF"].cost / results[key]["Intervals"].cost
        what = f"{INVENTORY_CASES[key].title}: fewer than BRF by"
        rows.append([what, f"{ratio:.2f}×", target_text(f"{least}×", ratio >= least)])
    early = repeat(brf_stopped_early, scaled(50, effort))
    ratio = early.cost / results["question"]["Intervals"].cost
    rows.append(
        ["The same, were BRF also to leave a system at its first failure", f"{ratio:.2f}×", ""]
    )
    rf = results["means"]["RF"]
    near = abs(rf.cost / 96_000 - 1) <= 0.05
    rows.append(["RF over 30 periods", cost_text(rf), target_text("96,000 ± 5%", near)])
    for name in ("Intervals", "BRF"):
        took = seconds(partial(INVENTORY_CASES["table"].methods[name], 1))
        target = target_text("under 1 s", took < 1) if name == "Intervals" else ""
        rows.append([f"Time for the full table by {name}, once warm", f"{took:.3f} s", target])
    header = ["Work", *RUNS, "Fewer than BRF, or else RF, by", "Intervals wrong"]
    return f"{table(header, costs)}\n\n{table(['Measure', 'Measured', 'Target'], rows)}"
