"""The assumptions of an inventory model that can be changed under a policy that stays as it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rsfeas.core.errors import InputError, is_whole, require_choice, require_number
from rsfeas.criteria import percent
from rsfeas.models.inventory.changed_demand import at_level, with_spread
from rsfeas.models.inventory.model import InventoryModel
from rsfeas.models.inventory.policies import Policy
from rsfeas.models.inventory.runs import Runner
from rsfeas.models.inventory.service import span_words
from rsfeas.models.inventory.spec import InventorySpec, LeadTime

Changes = Mapping[str, float]
"""By assumption, a share (0.2 is +20%) or, for the lead time, a number of periods."""

_PERCENTS = (1, 2, 3, 4, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100)
_FINE = tuple(step / 100 for step in _PERCENTS)
_COARSE = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.75, 1.0)
_TOTALS = ("total_cost", "cost_per_period")


@dataclass(frozen=True)
class Assumption:
    words: str
    meaning: str
    usual: tuple[float, ...]
    """The amounts that are shown unasked."""
    ladders: Mapping[str, tuple[float, ...]]
    """For each direction, by its name, the steps that are tried in search of a break."""
    least: float
    most: float
    in_periods: bool = False
    outputs: tuple[str, ...] = ()
    """The only outputs that it can move; none if it can move any."""

    def moves(self, outputs: tuple[str, ...]) -> bool:
        return not self.outputs or not set(self.outputs).isdisjoint(outputs)


def _cost(words: str, output: str) -> Assumption:
    meaning = f"The {words} rises or falls by this share."
    ladders = {f"higher {words}": _COARSE}
    return Assumption(words, meaning, (0.2,), ladders, -1, 10, outputs=(output, *_TOTALS))


ASSUMPTIONS = {
    "demand": Assumption(
        "demand",
        "Average demand rises or falls by this share, in every period.",
        (0.2, -0.2),
        {"more demand": _FINE, "less demand": tuple(-step for step in _FINE[:-1])},
        -0.99,
        10,
    ),
    "variability": Assumption(
        "demand variability",
        "The standard deviation of a period's demand rises by this share.",
        (0.25,),
        {"more variable demand": _COARSE},
        0,
        4,
    ),
    "lead_time": Assumption(
        "lead time",
        "Every order takes so many periods more, or fewer.",
        (1,),
        {"longer lead time": (1, 2, 3, 4, 5, 6, 8, 10, 12)},
        -1000,
        1000,
        in_periods=True,
    ),
    "late": Assumption(
        "late orders",
        "This share of orders arrives one period later than it otherwise would.",
        (0.1,),
        {"share of orders 1 {period} late": (0.01, *_COARSE)},
        0,
        1,
    ),
    "holding": _cost("holding cost", "holding_cost"),
    "order": _cost("ordering cost", "ordering_cost"),
    "shortage": _cost("shortage cost", "shortage_cost"),
    "unit": _cost("unit cost", "purchase_cost"),
}


def assumptions_of(spec: InventorySpec) -> list[str]:
    """Those that a share can change, which leaves out any that is zero."""
    sizes = dict(spec.costs) | {"demand": spec.demand.mean, "variability": spec.demand.sd}
    return [name for name in ASSUMPTIONS if sizes.get(name, 1) > 0]


def checked_changes(spec: InventorySpec, changes: Any) -> dict[str, float]:
    """In the order of ASSUMPTIONS."""
    if not isinstance(changes, Mapping) or not changes:
        raise InputError('A scenario maps assumptions to amounts, as {"demand": 0.2}.')
    for name in changes:
        require_choice("assumption", name, ASSUMPTIONS)
    return {name: _checked(spec, name, changes[name]) for name in ASSUMPTIONS if name in changes}


def _checked(spec: InventorySpec, name: str, given: Any) -> float:
    assumption = ASSUMPTIONS[name]
    what, least, most = f"A change in {assumption.words}", assumption.least, assumption.most
    size = round(require_number(what, given), 6)
    if name not in assumptions_of(spec):
        raise InputError(f"This model's {assumption.words} is 0, so no share of it is a change.")
    if assumption.in_periods:
        least = -int(spec.lead_time.distribution[0][0])
        if not is_whole(size):
            raise InputError(f"{what} must be a whole number, not {size:g}.")
    if not least <= size <= most:
        low, high, typed = (amount_words(spec, name, one) for one in (least, most, size))
        raise InputError(f"{what} must be from {low} to {high}, not {typed}.")
    if not size:
        raise InputError(f"{what} of 0 is the model as it is, which is always shown.")
    return size


def amount_words(spec: InventorySpec, name: str, size: float) -> str:
    """Such as "+20%" or "−1 week"."""
    sign = "−" if size < 0 else "+" if size and name != "late" else ""
    if ASSUMPTIONS[name].in_periods:
        return sign + (span_words(int(abs(size)), spec.period) if size else "0")
    return sign + percent(abs(size))


def changes_words(spec: InventorySpec, changes: Changes) -> str:
    """Such as "demand +20% and lead time +1 week"."""

    def words(name: str) -> str:
        size = amount_words(spec, name, changes[name])
        if name == "late":
            return f"{size} of orders {span_words(1, spec.period)} late"
        return f"{ASSUMPTIONS[name].words} {size}"

    return " and ".join(map(words, changes))


class ChangedModel(InventoryModel):
    """One policy of a model, with its levels and its starting rule kept, in a changed world."""

    def __init__(self, planned: InventorySpec, policy: Policy, changes: Changes) -> None:
        demand = planned.demand
        if "variability" in changes:
            demand = with_spread(demand, 1 + changes["variability"])
        if "demand" in changes:
            demand = at_level(demand, 1 + changes["demand"])
        costs = {
            name: cost * (1 + changes[name]) for name, cost in planned.costs if name in changes
        }
        update = {
            "demand": demand,
            "lead_time": _lead_time(planned.lead_time, changes),
            "costs": planned.costs.model_copy(update=costs),
            "policies": planned.policies.changed(grid=None, current=None, listed=[policy]),
        }
        super().__init__(planned.model_copy(update=update), must_deliver=False)
        self._runner = Runner(self.spec, planned)


def _lead_time(planned: LeadTime, changes: Changes) -> LeadTime:
    if not changes.keys() & {"lead_time", "late"}:
        return planned
    periods, chances = planned.distribution
    periods, late = periods + int(changes.get("lead_time", 0)), changes.get("late", 0)
    periods, chances = np.append(periods, periods + 1), np.outer([1 - late, late], chances).ravel()
    update = {"periods": periods[chances > 0], "weights": chances[chances > 0]}
    return planned.model_copy(update={name: tuple(one.tolist()) for name, one in update.items()})
