"""Demand and lead times from uniforms, by inverse distribution functions with guide tables.

Period t of a replication uses its draws 3t (demand), 3t + 1 (rounding) and 3t + 2 (the lead time
of any order placed then). No draw depends on the policy, so common random numbers stay aligned.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rsfeas.compiled import Floats, Ints, kernel
from rsfeas.models.inventory.demand import Table
from rsfeas.models.inventory.quantities import UNIT, ticks
from rsfeas.models.inventory.spec import InventorySpec
from rsfeas.streams import uniform_at

DEMAND, ROUNDING, LEAD_TIME = range(3)
DRAWS_A_PERIOD = 3

MOST_CELLS = 2**14
CELLS_IN_ALL = 2**20
NO_DEMAND = Table(np.zeros(1), np.ones(1))


class Lookup(NamedTuple):
    """Tables laid end to end, with a guide to each (Chen and Asau 1974).

    guide[table, j] is the first entry that a uniform in the j-th slice of (0, 1) can select.
    """

    values: Floats
    cumulative: Floats
    guide: NDArray[np.uint32]

    @classmethod
    def of(cls, tables: Sequence[Table]) -> "Lookup":
        # A power of two, so that uniform · slices is exact; fewer for many tables, to stay in cache.
        slices = 4096 if len(tables) <= 16 else 512
        cumulative = [np.append(np.minimum(table.cumulative[:-1], 1), 1.0) for table in tables]
        offsets = np.cumsum([0, *map(len, cumulative)])
        guide = [
            offset + np.searchsorted(chances, np.arange(slices) / slices)
            for offset, chances in zip(offsets, cumulative, strict=False)
        ]
        values = np.concatenate([table.values for table in tables])
        return cls(values, np.concatenate(cumulative), np.array(guide, dtype=np.uint32))


class DemandPlan(NamedTuple):
    """The demand of period t, in ticks, is scale[t] times a draw from table[t] of the lookup."""

    lookup: Lookup
    table: Ints
    scale: Floats
    round_to_units: bool


def demand_plan(spec: InventorySpec) -> DemandPlan:
    demand = spec.demand
    seasons = np.arange(-spec.warm_up, spec.horizon) % len(demand.seasonal_factors)
    factors = np.array(demand.seasonal_factors)[seasons]
    ones = np.ones_like(factors)
    built_in, scale = (factors, ones) if demand.counts else (ones, factors)
    distinct, table = np.unique(built_in, return_inverse=True)
    cells = min(MOST_CELLS, CELLS_IN_ALL // len(distinct))
    lookup = Lookup.of([demand.table(x, cells) if x > 0 else NO_DEMAND for x in distinct.tolist()])
    fractions = bool(np.any(lookup.values % 1) or np.any(scale % 1))
    lookup = lookup._replace(values=ticks(lookup.values))
    return DemandPlan(lookup, table.astype(np.int64), scale, demand.whole_units and fractions)


def lead_time_lookup(spec: InventorySpec) -> Lookup:
    periods, chances = spec.lead_time.distribution
    return Lookup.of([Table(periods.astype(float), np.cumsum(chances))])


@kernel
def _invert(lookup: Lookup, table: int, uniform: float) -> float:
    entry = np.uint64(lookup.guide[np.uint64(table), np.uint64(uniform * lookup.guide.shape[1])])
    while lookup.cumulative[entry] < uniform:
        entry += np.uint64(1)
    return lookup.values[entry]


@kernel
def draw_demands(plan: DemandPlan, state: np.uint64, demands: Floats) -> None:
    for period in range(len(demands)):
        draw = DRAWS_A_PERIOD * period
        value = _invert(plan.lookup, plan.table[period], uniform_at(state, draw + DEMAND))
        demand = np.rint(value * plan.scale[period])
        if plan.round_to_units:
            whole = np.floor(demand / UNIT) * UNIT
            demand = whole + UNIT * (uniform_at(state, draw + ROUNDING) * UNIT < demand - whole)
        demands[period] = demand


@kernel
def draw_lead_times(lookup: Lookup, state: np.uint64, lead_times: Ints) -> None:
    for period in range(len(lead_times)):
        uniform = uniform_at(state, DRAWS_A_PERIOD * period + LEAD_TIME)
        lead_times[period] = _invert(lookup, 0, uniform)
