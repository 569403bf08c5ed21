"""Small studies whose truth is known."""

import numpy as np
import pytest

import rsfeas
from rsfeas.models.known import KnownModel

LIMITS = {"overrun": 0.05, "stockout": 0.05}


def ladder_model(systems=6, names=None):
    """Each system is safer, better stocked and 31 dearer than the last. Costs share their noise."""
    rank = np.arange(systems) * 6 / systems
    risk, fill, cost = 0.24 * 0.5**rank, 90 + rank, 1000 + 31 * rank

    def draw(batch):
        at, coin, noise = batch.rows, batch.uniform(), batch.normal()
        return {
            "late": (coin < risk[at]).astype(float),
            "waste": (coin > 1 - 0.01 * (1 + rank[at])).astype(float),
            "fill": fill[at] + noise,
            "cost": cost[at] + (200 + rank[at]) * noise,
            "profit": -cost[at] + (200 + rank[at]) * noise,
        }

    return KnownModel(names or systems, draw)


CONSTRAINTS = {
    "late": rsfeas.Chance("late", above=0, odds_ratio=1.4),
    "fill": rsfeas.Mean("fill", tolerance=0.2, at_least=True),
    "waste": rsfeas.Chance("waste", above=0, odds_ratio=1.4),
}


@pytest.fixture
def ladder():
    def build(asked=("late",), objective="cost", systems=6, names=None, **settings):
        goals = {"cost": rsfeas.Minimize("cost", 5), "profit": rsfeas.Maximize("profit", 5)}
        constraints = {name: CONSTRAINTS[name] for name in asked}
        model = ladder_model(len(names) if names else systems, names)
        return rsfeas.Study(model, constraints, goals.get(objective), **settings)

    return build


@pytest.fixture
def inventory():
    study = rsfeas.Study.from_file("inventory77")
    study.screen(LIMITS)
    study.best({"overrun": 0.1, "stockout": 0.2})
    return study
