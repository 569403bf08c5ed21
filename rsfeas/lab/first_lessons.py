"""The experiments behind the lessons for beginners, and the exact values that they estimate."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from rsfeas.core.batch import Batch
from rsfeas.core.compiled import Floats, Ints, Keys
from rsfeas.core.streams import simulation_keys
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.known import normals
from rsfeas.models.loading import inventory_samples

USUAL_PROFIT, PROFIT_SD = 100, 10
USUAL_DEMAND = 100


def shop(s: int, S: int) -> InventoryModel:
    """The sample inventory77 with this one policy."""
    policies = {"reorder_when": "below", "listed": [{"s": s, "S": S}]}
    return InventoryModel(_sample() | {"policies": policies})


@cache
def _sample() -> dict[str, Any]:
    return inventory_samples()["inventory77"].spec.data()


def cost_pairs(
    first: tuple[int, int], second: tuple[int, int], years: int, seed: int, crn: bool
) -> Floats:
    """A row of yearly costs for each of two (s, S) policies, which may be the same."""
    keys = simulation_keys(seed, ["first", "second"], crn)
    pairs = zip((first, second), keys[:, None], strict=True)
    return np.vstack([_runs(shop(*policy), key, years, "total_cost") for policy, key in pairs])


class Contests(NamedTuple):
    """Each has a row for each contest, and a column for each design."""

    scores: Floats
    fresh_scores: Floats

    @property
    def winners(self) -> Ints:
        return self.scores.argmax(axis=1)

    def of_winners(self, scores: Floats) -> Floats:
        return scores[np.arange(len(scores)), self.winners]


def true_profits(designs: int, lead: float) -> Floats:
    """Equal, but that the first design is ahead by `lead`."""
    return USUAL_PROFIT + lead * (np.arange(designs) == 0)


def contests(profits: Floats, runs: int, repeats: int, seed: int) -> Contests:
    """Score each design by the average of its runs, and then again on fresh runs."""
    model = normals(profits, PROFIT_SD)
    values = _runs(model, simulation_keys(seed, model.names, False), 2 * repeats * runs, "value")
    scores = values.reshape(len(profits), repeats, 2, runs).mean(axis=3)
    return Contests(*scores.transpose(2, 1, 0))


def expected_winner(profits: Floats, runs: int) -> tuple[float, Floats]:
    """The expected winning score, and each design's chance of winning, by quadrature."""
    sd = PROFIT_SD / np.sqrt(runs)
    z, step = np.linspace(-9, 9, 361, retstep=True)
    score = profits.max() + sd * z
    standard = (score - profits[:, None]) / sd
    below = ndtr(standard)
    # A design wins at this score if it has the score, and every other is below it.
    wins = step * np.exp(-(standard**2) / 2) / np.sqrt(2 * np.pi) * below.prod(axis=0) / below
    return float(wins.sum(axis=0) @ score), wins.sum(axis=1)


def monthly_demands(shops: int, months: int, swing: float, seed: int) -> Floats:
    """A row for each shop. Demand is gamma, with an sd of `swing`, so months all but never tie."""
    demand = {"kind": "gamma", "mean": USUAL_DEMAND, "sd": swing}
    model = InventoryModel({"horizon": 1, "demand": demand, "policies": _topped_up_to(0)})
    runs = model.sample(model.names[0], shops * months, seed)
    return runs["units_demanded"].to_numpy().reshape(shops, months)


def stockouts_on_history(history: Floats, ahead: int, runs: int, seed: int) -> int:
    """How many runs run out, with stock for the busiest month and demand redrawn from `history`."""
    demand = {"kind": "history", "values": history.tolist()}
    policies = _topped_up_to(float(history.max()))
    data = {"horizon": ahead, "demand": demand, "policies": policies}
    model = InventoryModel(data, must_deliver=False)
    return int((model.sample(model.names[0], runs, seed)["stockout_periods"] > 0).sum())


def chance_of_new_record(months: Any, ahead: int) -> Any:
    """Any month is as likely as another to be the busiest of all, whatever the distribution."""
    return ahead / (months + ahead)


def _topped_up_to(level: float) -> dict[str, Any]:
    return {"listed": [{"base_stock": level}]}


def _runs(model: Simulator, keys: Keys, each: int, output: str) -> Floats:
    systems = np.arange(len(keys))
    batch = Batch(systems, np.zeros_like(systems), np.full_like(systems, each), keys)
    return model.run(batch)[output]
