"""Percentiles.

The limit is on the 95th percentile. *On the edges*, one system has exactly 5% of runs above it and
another 3.53%, so a study is wrong if it clears the first or turns down the second. The Cauchy
output has no mean. The tied one takes six whole values. The *adversary* screens four systems at a
limit that they all fail, and then three times asks for the cut-off, on either edge for any system,
at which the share of runs so far misleads most.

The matching chance has the percentile's limit as its cut-off, and the same seeds. In Inventory-77
the percentile replaces the chance of costing over 1,400, and the limit on stockouts stays.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from benchmarks.margins import SEVEN_SYSTEMS, error_table, extra_cost_table
from benchmarks.tools import repeat, scaled
from rsfeas import Chance, Percentile, Study
from rsfeas.criteria import Constraint, shift
from rsfeas.lab import tails
from rsfeas.lab.feasibility_cases import sample
from rsfeas.lab.tails import VALUE
from rsfeas.lab.trials import Summary, Trial

EDGES = np.array([0.05, shift(0.05, 1.2**-2)])
SHAPES = {
    "Cauchy": tails.CAUCHY,
    "tied": tails.whole_numbers([0.5, 0.2, *EDGES, 0.01]),
}
PERCENTILE = Percentile(VALUE, 0.95)
SPREADS = SEVEN_SYSTEMS | {
    "One in the middle of the band": [0.042],
    "One at 10%": [0.1],
}


def on_edges(shape: str, runs: int) -> Summary:
    # The test reads only ranks, so on the same random numbers every shape would end alike.
    seed = 1 + list(SHAPES).index(shape)
    studies = tails.stacks(SHAPES[shape], EDGES.tolist(), PERCENTILE, runs, seed)
    return Summary.of(trial for study in studies for trial in tails.on_edges(study, 0))


def against_adversary(name: str, seed: int) -> Trial:
    shape, shifts = SHAPES[name], np.arange(4.0)
    study = Study(tails.shifted(shape, shifts), {VALUE: PERCENTILE}, crn=False, seed=seed)
    # Systems by edges. A low share misleads on the first edge, and a high one on the second.
    cutoffs, asked = shifts[:, None] + shape.cutoff(EDGES), [float(shape.cutoff(np.array(0.2)))]
    answers = [study.screen({VALUE: asked[0]})]
    for _ in range(3):
        shares = [(study.values(VALUE, at)[:, None] > cutoffs[at]).mean(axis=0) for at in range(4)]
        scores = (shares - EDGES) * np.sqrt(study.counts[:, None] / EDGES) * [-1, 1]
        asked.append(cutoffs.flat[np.where(np.isin(cutoffs, asked), -np.inf, scores).argmax()])
        answers.append(study.screen({VALUE: asked[-1]}))
    verdicts = np.array([answer.overall for answer in answers])
    truth = shape.above(np.array(asked)[:, None] - shifts)
    wrong = (verdicts == 1) & (truth >= EDGES[0] - 1e-9)
    wrong |= (verdicts == -1) & (truth <= EDGES[1] + 1e-9)
    return Trial(study.replications, bool(wrong.any()), not verdicts.all())


def screening_cost(chances: Sequence[float], limit: Constraint, at: float, runs: int) -> Summary:
    return tails.screening_costs(tails.stacks(tails.NORMAL, chances, limit, runs), at, len(chances))


def inventory_pick(as_percentile: bool, seed: int) -> Trial:
    model = sample("inventory77")
    constraints, limits = dict(model.question.constraints), dict(model.question.limits)
    if as_percentile:
        constraints["overrun"], limits["overrun"] = Percentile("total_cost", 0.95), 1400
    return Trial(
        Study.from_model(model, constraints=constraints, seed=seed).best(limits).cost, False
    )


def measure(effort: float) -> str:
    runs = scaled(2000, effort)
    errors = {f"On the edges, {shape}": on_edges(shape, runs) for shape in SHAPES}
    for shape in SHAPES:
        errors[f"Adversary, {shape}"] = repeat(partial(against_adversary, shape), runs)
    costs = {
        title: (
            screening_cost(chances, PERCENTILE, 0, runs),
            screening_cost(chances, Chance(VALUE, above=0), 0.05, runs),
        )
        for title, chances in SPREADS.items()
    }
    costs["Inventory-77, the cheapest policy"] = (
        repeat(partial(inventory_pick, True), runs),
        repeat(partial(inventory_pick, False), runs),
    )
    return "\n\n".join(
        [
            error_table(errors),
            extra_cost_table(costs, ["Percentile", "Chance"]),
        ]
    )
