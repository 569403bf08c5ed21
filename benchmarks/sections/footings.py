"""Means with a rare large loss, on each footing.

Two systems both give 10 ± 1, and one also loses so much in a few runs that its true mean is 20,
which is also the limit. A study is wrong if it clears that system, or picks it over the other,
whose mean is 11. Tables are read from CSV text. The rows with no promise rest on something false,
and show what vouching wrongly costs.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import rsfeas
from benchmarks.tools import cost_text, error_and_promise, repeat, scaled, table
from rsfeas.core.compiled import Floats
from rsfeas.lab.trials import Trial
from rsfeas.models.base import Simulator
from rsfeas.models.known import KnownModel

SYSTEMS = ["risky", "steady"]
LIMIT = 20.0


def _costs(risky: Any, noise: Floats, luck: Floats, chance: float) -> Floats:
    ordinary = 10 + 2 * noise - 1
    return np.where(risky, ordinary + (luck < chance) * (LIMIT - 10) / chance, ordinary + 1)


def _judged(model: Simulator, footing: dict[str, Any], seed: int, pick: bool) -> Trial:
    if pick:
        objective = rsfeas.Minimize("cost", 2, **footing)
        found = rsfeas.Study(model, objective=objective, crn=False, seed=seed).best()
        return Trial(found.cost, found.best == "risky", found.best is None)
    study = rsfeas.Study(model, {"cost": rsfeas.Mean("cost", 2, **footing)}, crn=False, seed=seed)
    answer = study.screen({"cost": LIMIT})
    wrong = "risky" in answer.feasible or "steady" in answer.infeasible
    return Trial(answer.replications, wrong, bool(answer.undecided))


def short_table(rows: int, footing: dict[str, Any], seed: int, pick: bool) -> Trial:
    rng, names = np.random.default_rng(seed), np.repeat(SYSTEMS, rows)
    costs = _costs(names == "risky", *rng.random((2, len(names))), 0.03)
    runs = pd.DataFrame({"scenario": names, "replication": np.arange(2 * rows) % rows + 1})
    text = runs.assign(cost=costs).to_csv(index=False)
    return _judged(rsfeas.read_replications(text.encode()), footing, seed, pick)


def simulated(footing: dict[str, Any], seed: int, pick: bool) -> Trial:
    model = KnownModel(
        SYSTEMS,
        lambda batch: {"cost": _costs(batch.rows == 0, batch.uniform(), batch.uniform(1), 0.001)},
    )
    return _judged(model, footing, seed, pick)


CASES = {
    "A table of 10 rows, 3% loss, default": (partial(short_table, 10, {}), True),
    "A table of 30 rows, 3% loss, default": (partial(short_table, 30, {}), True),
    "The same, `normal=True`": (partial(short_table, 30, {"normal": True}), False),
    "A model, 0.1% loss, `between=`": (partial(simulated, {"between": (0, 10_020)}), True),
    "The same, `rarest=0.001`": (partial(simulated, {"rarest": 0.001}), True),
    "The same, default: the loss is rarer than it claims": (partial(simulated, {}), False),
}


def measure(effort: float) -> str:
    rows = []
    for title, (trial, promised) in CASES.items():
        for pick in (False, True):
            found = repeat(partial(trial, pick=pick), scaled(2000 if promised else 200, effort))
            rows.append(
                [
                    "" if pick else title,
                    "Pick" if pick else "Verdicts",
                    found.runs,
                    cost_text(found),
                    *error_and_promise(title, found, promised),
                    f"{found.undecided / found.runs:.1%}",
                ]
            )
    header = ["Case", "Question", "Runs", "Replications", "Error", "Promised", "Undecided"]
    return table(header, rows)
