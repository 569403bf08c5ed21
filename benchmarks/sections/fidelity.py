"""Multi-fidelity selection.

Mean cost to a certified pick. The two instances of Poiani et al. (2024) use α = 0.01, known noise
and no tolerance.
"""

from functools import partial

import numpy as np

from benchmarks.cases import Results, agreement, compare, cost_table, error_table
from benchmarks.tools import repeat, require, scaled, table
from rsfeas.lab.selection_cases import FIDELITY_CASES, random_fidelity_instance
from rsfeas.lab.selection_instances import trial
from rsfeas.lab.trials import Summary, Trial
from rsfeas.selection.methods import FIDELITY_METHODS

TITLES = {key: method.title for key, method in FIDELITY_METHODS.items()}
DEFAULT = TITLES["ends"]
RUNS = dict.fromkeys(TITLES.values(), 150) | {DEFAULT: 600, TITLES["ends-plain"]: 200}
PUBLISHED = ("4x5", "5x2")
REFERENCES = {
    ("4x5", TITLES["grad"]): (363, 0),
    ("5x2", TITLES["grad"]): (895, 0),
    ("4x5", "MF-GRAD"): (87, 6),
    ("5x2", "MF-GRAD"): (594, 87),
}
FIRST_UNTUNED = 1000


def random_trial(method: str, seed: int) -> Trial:
    return trial(random_fidelity_instance(FIRST_UNTUNED + seed), method, seed)


def _against_mf_grad(results: Results) -> str:
    shares = [f"{one[DEFAULT].cost / one['MF-GRAD'].cost:.2f}" for one in results.values()]
    return f"The default, in the first row, costs {' and '.join(shares)} of what MF-GRAD does."


def _untuned(effort: float) -> str:
    def summary(method: str) -> Summary:
        return repeat(partial(random_trial, method), scaled(150, effort))

    ours, rows = summary("ends"), []
    for method in ("ends-plain", "ts-kkt-ids"):
        logs = np.log(ours.costs / summary(method).costs)
        ratio, error = np.exp(logs.mean()), logs.std(ddof=1) / np.sqrt(len(logs))
        rows.append([TITLES[method], f"{ratio:.2f} ± {ratio * error:.2f}"])
    require(ours.error <= 0.01, "Random instances: an error of at most 1%")
    return (
        f"On {ours.runs} random instances that nothing was tuned on, the default was wrong "
        f"{ours.wrong} times at α = 0.01.\n\n"
        + table(["Against", "The default's share of its cost (geometric mean)"], rows)
    )


def measure(effort: float) -> str:
    public = {key: FIDELITY_CASES[key] for key in PUBLISHED}
    results = compare(public, RUNS, effort)
    summaries = {
        key: results[key][DEFAULT]
        if key in public
        else repeat(case.methods[DEFAULT], scaled(2000, effort))
        for key, case in FIDELITY_CASES.items()
        if key != "misleading-6"
    }
    summaries["misleading-6"] = repeat(
        FIDELITY_CASES["misleading-6"].methods[DEFAULT], scaled(300, effort)
    )
    baselines = [
        agreement(f"{name}: {key}", results[key][name], *figure)
        for (key, name), figure in REFERENCES.items()
    ]
    return "\n\n".join(
        [
            cost_table(public, results),
            _against_mf_grad(results),
            _untuned(effort),
            error_table(FIDELITY_CASES, summaries),
            table(["Baseline", "Cost", "Reference"], baselines),
        ]
    )
