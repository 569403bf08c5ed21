"""Multi-fidelity and good selection.

Mean cost to a certified pick. The two instances of Poiani et al. (2024) use α = 0.01, known noise
and no tolerance; the hard cases use α = 0.05. The baselines' reference figures come from separate
implementations, and one that came without a standard error is allowed 3%.
"""

from functools import partial

import numpy as np

from benchmarks.selection_tools import agreement, compare, cost_table, error_table
from benchmarks.tools import repeat, scaled, seconds, table, target_text
from rsfeas.criteria import Maximize
from rsfeas.lab.selection_cases import FIDELITY_CASES, random_fidelity_instance
from rsfeas.lab.trials import Summary, Trial
from rsfeas.models.known import normals
from rsfeas.sampling.driver import Run
from rsfeas.sampling.sampler import Sampler
from rsfeas.selection.methods import MEAN_SELECTORS

ORDER = 50

RUNS = {
    "ENDS": 600,
    "ENDS, plain": 200,
    "MF-GRAD": 150,
    "TS-KKT-IDS": 150,
    "GRAD": 150,
    "Equal allocation": 150,
}
TARGETS = {"4x5": 67, "5x2": 455}
REFERENCES = {
    ("4x5", "GRAD"): (363, 0),
    ("5x2", "GRAD"): (895, 0),
    ("4x5", "MF-GRAD"): (87, 6),
    ("5x2", "MF-GRAD"): (594, 87),
}
FIRST_UNTUNED = 1000
KN_REFERENCES = {
    "one at 0.1 and 9 at 0": ([0.1] + [0] * 9, 7300),
    "one at 0.1 and 49 at 0": ([0.1] + [0] * 49, 48_000),
    "10 means 0.05 apart": (-0.05 * np.arange(10), 5200),
    "50 means 0.05 apart": (-0.05 * np.arange(50), 11_700),
}


def mean_trial(method, means, seed):
    """Normal outputs with standard deviation 1, and a tolerance of 0.1."""
    sampler = Sampler(normals(means), seed, crn=False)
    selector = MEAN_SELECTORS[method](sampler.store, Maximize("value", 0.1), 0.05, seed)
    Run(selector.requests(), sampler).advance(np.inf)
    return Trial(selector.counts.sum(), max(means) - means[selector.leader] > 0.1 - 1e-9)


def random_trial(method, seed):
    return random_fidelity_instance(FIRST_UNTUNED + seed).trial(seed, method)


def _targets(results):
    rows = []
    for key, most in TARGETS.items():
        ours, theirs = results[key]["ENDS"].cost, results[key]["MF-GRAD"].cost
        rows.append([f"{key}: cost", f"{ours:,.0f}", target_text(f"at most {most}", ours <= most)])
        share = ours / theirs
        rows.append(
            [f"{key}: share of MF-GRAD's", f"{share:.2f}", target_text("half", share <= 0.5)]
        )
    for words, means in {
        "one ε ahead of the rest": np.append(0.1, np.zeros(999)),
        "evenly spread over 10": np.linspace(0, 10, 1000),
    }.items():
        took = seconds(partial(mean_trial, "ends", means, 1), repeats=1)
        what = f"Good selection among 1,000, {words}"
        rows.append([what, f"{took:.2f} s", target_text("under 10 s", took < 10)])
    return table(["Measure", "Measured", "Target"], rows)


def _untuned(effort):
    def summary(method) -> Summary:
        return repeat(partial(random_trial, method), scaled(150, effort))

    ours, rows = summary("ends"), []
    for name, method in {"ENDS, plain": "ends-plain", "TS-KKT-IDS": "ts-kkt-ids"}.items():
        logs = np.log(ours.costs / summary(method).costs)
        ratio, error = np.exp(logs.mean()), logs.std(ddof=1) / np.sqrt(len(logs))
        rows.append([name, f"{ratio:.2f} ± {ratio * error:.2f}"])
    return (
        f"On {ours.runs} random instances that nothing was tuned on, the default was wrong "
        f"{ours.wrong} times at α = 0.01.\n\n"
        + table(["Against", "The default's share of its cost (geometric mean)"], rows)
    )


def measure(effort):
    public = {key: FIDELITY_CASES[key] for key in TARGETS}
    results = compare(public, RUNS, effort)
    summaries = {
        key: results[key]["ENDS"]
        if key in public
        else repeat(case.methods["ENDS"], scaled(2000, effort))
        for key, case in FIDELITY_CASES.items()
        if key != "misleading-6"
    }
    summaries["misleading-6"] = repeat(
        FIDELITY_CASES["misleading-6"].methods["ENDS"], scaled(300, effort)
    )
    baselines = [
        agreement(f"{name} on {key}", results[key][name], *figure)
        for (key, name), figure in REFERENCES.items()
    ] + [
        agreement(
            f"KN, {words}", repeat(partial(mean_trial, "kn", means), scaled(100, effort)), cost
        )
        for words, (means, cost) in KN_REFERENCES.items()
    ]
    return "\n\n".join(
        [
            cost_table(public, results),
            _targets(results),
            _untuned(effort),
            error_table(FIDELITY_CASES, summaries),
            table(["Baseline", "Cost", "Reference", "Target"], baselines),
        ]
    )
