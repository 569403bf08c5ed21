"""Fidelities with no bias bounds.

In the first table every rival is exactly the tolerance behind, and the quick model reverses the
order; the last case is the Select page's misleading sample. In the second, a full run costs 50
quick ones, or 25 in the bakery and 20 in the inventory sample. "Full model alone" is the cheapest
method on the same footing, out of this one without its quick model, `Study.best`'s paired
comparisons and, for normal outputs, ENDS and KN.
"""

from functools import cache, partial

import rsfeas
from benchmarks.tools import cost_text, promised_error, repeat, scaled, table
from rsfeas.lab import noises
from rsfeas.lab.selection_instances import FidelityInstance
from rsfeas.lab.selection_samples import SAMPLES
from rsfeas.lab.selection_unbounded import ALONE, correlated, trial, uniform
from rsfeas.lab.trials import Summary, Trial
from rsfeas.selection.controlled_run import METHOD
from rsfeas.study.selection_study import SelectionStudy

NAMES = {ALONE: "this method", "paired": "paired comparisons", "ends": "ENDS", "kn": "KN"}
CLOSE, CLEAR = [0, -0.05, -0.1, -0.2, -0.4], [0, -0.5, -1, -1.5, -2]
MISLEADING = {
    "Two systems, normal noise": correlated([0, 0.1], 0.95, 0.1, misleading=True, normal=True),
    "The same, and 1% of quick runs are off by 300 standard deviations": correlated(
        [0, 0.1], 0.99, 0.1, misleading=True, wild=0.01, normal=True
    ),
    "The same with 0.3% of them, and a quick model that is otherwise nearly exact": correlated(
        [0, 0.1], 0.999, 0.1, misleading=True, wild=0.003, cost=500, normal=True
    ),
    "Three systems, lognormal noise, the default footing": correlated(
        [0, 0, 0.08], 0.95, 0.08, misleading=True, noise=noises.lognormal
    ),
    "Two systems, a large loss in 3% of runs, the default footing": correlated(
        [0, 0.08], 0.95, 0.08, misleading=True, noise=noises.rare_jump
    ),
    "Two systems with a known range": correlated(
        [0, 0.1], 0.95, 0.1, misleading=True, noise=uniform, between=(-2, 2)
    ),
}
HELPFUL = {
    "Five close systems, correlation 0.95": correlated(CLOSE, 0.95, 0.05),
    "The same, `normal=True`": correlated(CLOSE, 0.95, 0.05, normal=True),
    "Correlation 0.99, `normal=True`": correlated(CLOSE, 0.99, 0.05, normal=True),
    "Correlation 0.8": correlated(CLOSE, 0.8, 0.05),
    "Correlation 0": correlated(CLOSE, 0, 0.05),
    "Five systems far apart, correlation 0.95": correlated(CLEAR, 0.95, 0.05),
}
SAMPLE = "Inventory policies, the default footing"
INVENTORY = "The Select page's helpful sample, whose models share no randomness"


def _instance(name: str) -> FidelityInstance:
    samples = {SAMPLE: "misleading-model", INVENTORY: "quick-model"}
    return SAMPLES[samples[name]].instance if name in samples else (MISLEADING | HELPFUL)[name]


def _trial(name: str, method: str, seed: int) -> Trial:
    return trial(_instance(name), method, seed)


@cache
def _bakery() -> tuple[rsfeas.FidelityModel, rsfeas.FidelityModel, rsfeas.Model]:
    both = rsfeas.load_model("bakery")
    full, problem = both.functions[-1], both.problem
    loaves = {name: int(name.split()[0]) for name in problem.systems}
    alone = rsfeas.FidelityModel([full], loaves, problem.costs[-1:], problem.objective)
    return both, alone, rsfeas.Model(full, loaves, objective=problem.objective)


def _bakery_trial(method: str, seed: int) -> Trial:
    both, alone, plain = _bakery()
    if method == "paired":
        cost = rsfeas.Study.from_model(plain, seed=seed).best().cost * both.problem.costs[-1]
    else:
        cost = SelectionStudy.of(both if method == METHOD else alone, seed=seed).run().cost
    return Trial(cost, wrong=False)


def _errors(effort: float) -> str:
    rows = []
    for name in [*MISLEADING, SAMPLE]:
        found = repeat(partial(_trial, name, METHOD), scaled(2000, effort))
        rows.append([name, found.runs, promised_error(name, found), found.undecided])
    return table(["Misleading quick model", "Studies", "Wrong picks", "Undecided"], rows)


def _saving(name: str, ours: Summary, others: dict[str, Summary]) -> list[object]:
    best = min(others, key=lambda method: others[method].cost)
    theirs = f"{cost_text(others[best])} ({NAMES[best]})"
    return [name, ours.runs, cost_text(ours), theirs, f"{1 - ours.cost / others[best].cost:.0%}"]


def _savings(effort: float) -> str:
    rows = []
    for number, name in enumerate([*HELPFUL, INVENTORY]):
        runs = scaled(200 if number else 2000, effort)
        methods = list(NAMES) if _instance(name).objective.normal else [ALONE, "paired"]
        others = {
            method: repeat(partial(_trial, name, method), scaled(200, effort)) for method in methods
        }
        rows.append(_saving(name, repeat(partial(_trial, name, METHOD), runs), others))
    ours, *others = (
        repeat(partial(_bakery_trial, method), scaled(30, effort))
        for method in (METHOD, ALONE, "paired")
    )
    rows.append(_saving("`rsfeas run bakery`", ours, dict(zip(NAMES, others, strict=False))))
    return table(["Helpful quick model", "Studies", "Cost", "Full model alone", "Saved"], rows)


def measure(effort: float) -> str:
    return f"{_errors(effort)}\n\n{_savings(effort)}"
