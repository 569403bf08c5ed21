"""Ratios of means.

The limit is at least 90%, with ε = 2%. The true ratios of two systems are 90% and 94%, the band's
edges, so a study is wrong if it clears the first or turns down the second. A slow mover has Poisson
demand of 0.1 a run, and each unit is met or not on its own. Lumpy demand is one lognormal order
(σ = 1) in 30% of runs, met whole or not at all. In the last cases, demand is 10 ± 5 and 98% of it
is met, but for a rare order that holds a fifth of all the units. No case states `share=True`, which
would only widen the intervals.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.stats import binom, poisson

import rsfeas
from benchmarks.tools import cost_text, error_and_promise, scaled, table
from rsfeas.core.batch import Batch, Outputs
from rsfeas.lab.stacks import BUDGET, coin_names
from rsfeas.lab.trials import Summary, Trial
from rsfeas.models.known import KnownModel
from rsfeas.study.evidence import Evidence

LIMIT, TOLERANCE = 0.9, 0.02
TRUTH = np.array([LIMIT, LIMIT + 2 * TOLERANCE])
_MOST_UNITS = 12
_AT_ONCE = 50


def slow_mover(batch: Batch) -> Outputs:
    units = np.arange(_MOST_UNITS)
    demanded = np.searchsorted(poisson.cdf(units, 0.1), batch.uniform())
    chances = binom.cdf(units, units[:, None], TRUTH[:, None, None])
    met = (batch.uniform(1)[:, None] > chances[batch.rows % 2, demanded]).sum(axis=1)
    return {"met": met.astype(float), "demanded": demanded.astype(float)}


def lumpy(batch: Batch) -> Outputs:
    demanded = (batch.uniform() < 0.3) * np.exp(batch.normal(1))
    return {"met": demanded * (batch.uniform(2) < TRUTH[batch.rows % 2]), "demanded": demanded}


def rare_order(chance: float, batch: Batch) -> Outputs:
    is_rare = batch.uniform() < chance
    demanded = np.where(is_rare, 2.5 * (1 - chance) / chance, 5 + 10 * batch.uniform(1))
    share = np.where(
        is_rare, (TRUTH[batch.rows % 2] - 0.8 * 0.98) / 0.2, 0.96 + 0.04 * batch.uniform(2)
    )
    return {"met": share * demanded, "demanded": demanded}


def trials(draw: Callable[[Batch], Outputs], stated: dict[str, Any], runs: int) -> Iterator[Trial]:
    """Many at once, each with the error of a study of its own, as in lab/stacks.py."""
    limit = rsfeas.Ratio("met", "demanded", TOLERANCE, at_least=True, **stated)
    for first in range(0, runs, _AT_ONCE):
        model = KnownModel(coin_names(2, range(first, min(first + _AT_ONCE, runs))), draw)
        study = rsfeas.Study(model, {"fill": limit}, crn=False, budget=BUDGET)
        study.evidence = Evidence(model, study.settings, study.sampler.store, 2)
        verdicts = study.screen({"fill": LIMIT}).overall.reshape(-1, 2)
        for (low, high), counts in zip(verdicts, study.counts.reshape(-1, 2), strict=True):
            yield Trial(counts.sum(), low == 1 or high == -1, 0 in (low, high))


CASES: dict[str, tuple[Callable[[Batch], Outputs], dict[str, Any], bool]] = {
    "Slow mover": (slow_mover, {}, True),
    "Lumpy demand": (lumpy, {}, True),
    "A large order in 2% of runs": (partial(rare_order, 0.02), {}, True),
    "In 0.2% of runs, `rarest=0.002`": (partial(rare_order, 0.002), {"rarest": 0.002}, True),
    "The same, default: the order is rarer than it claims": (partial(rare_order, 0.002), {}, False),
}


def measure(effort: float) -> str:
    rows = []
    for title, (draw, stated, promised) in CASES.items():
        found = Summary.of(trials(draw, stated, scaled(2000, effort)))
        rows.append(
            [
                title,
                f"{found.runs:,}",
                cost_text(found),
                *error_and_promise(title, found, promised),
                f"{found.undecided / found.runs:.1%}",
            ]
        )
    return table(["Case", "Runs", "Replications", "Error", "Promised", "Undecided"], rows)
