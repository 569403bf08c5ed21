"""An inventory specification as a source of replications."""

from collections.abc import Hashable, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
import pandas as pd

from rsfeas.core.batch import Batch, Outputs
from rsfeas.core.compiled import Floats
from rsfeas.core.errors import InputError, require_count
from rsfeas.core.streams import simulation_keys
from rsfeas.core.validation import validated
from rsfeas.criteria import Share
from rsfeas.models.base import MAX_SAMPLE, Simulator
from rsfeas.models.inventory.demand import History
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.policies import Policy
from rsfeas.models.inventory.quantities import UNIT, ticks
from rsfeas.models.inventory.runs import Runner, policy_rows
from rsfeas.models.inventory.simulation import TRACE, order_at, phased_level
from rsfeas.models.inventory.spec import COST_OUTPUTS, FROM_EITHER, FROM_LOW, OUTPUTS, InventorySpec

LEAST_RAREST = 1e-4
"""Waiting for anything rarer would spend the usual budget on a hundred policies."""
_PERIODS_AT_FIRST, _PERIODS_AT_ONCE = 30_000, 10_000_000
FILL = Share("units_met", "units_demanded", "share of units met at once")


class InventoryModel(Simulator):
    """Built from a specification, or from its data: a dict with the keys of a model file.

    A model in which no order can arrive within a run is refused, unless `must_deliver` is false.
    """

    noun = ("policy", "policies")
    ranges = MappingProxyType({"fill_rate": (0.0, 1.0), "stockout_share": (0.0, 1.0)})
    shares = MappingProxyType({"fill_rate": FILL})
    cost_outputs = COST_OUTPUTS
    cheap = True

    def __init__(
        self, spec: InventorySpec | Mapping[str, Any], *, must_deliver: bool = True
    ) -> None:
        self.spec = validated(InventorySpec, spec)
        policies = self.spec.policies
        self.policies = policies.expand()
        self._runner, self._rows = Runner(self.spec), policy_rows(self.policies)
        self.outputs = self.spec.outputs
        if must_deliver and self.spec.start != "cycle":
            _require_a_delivery(self.spec, self._rows)
        super().__init__(map(str, self.policies))
        self.title, self.currency = self.spec.title, self.spec.currency
        self.question = self.spec.question
        self.current = str(policies.current) if policies.current else None
        self.axes = _axes(self.policies)
        self.rarest = _rarest(self.spec)
        periods = self.spec.uncounted + self.spec.horizon
        self.runs_at_once = min(_PERIODS_AT_ONCE // periods, Simulator.runs_at_once // 4)
        if isinstance(self.spec.demand, Fitted):
            self.first_runs = min(max(_PERIODS_AT_FIRST // periods, 50), 1000)

    @classmethod
    def restore(cls, description: Mapping[str, Any], arrays: object = None) -> "InventoryModel":
        """The inverse of `describe`. A saved study opens whether or not orders can arrive."""
        spec = validated(InventorySpec, description.get("spec"), "The saved inventory model")
        return cls(spec, must_deliver=False)

    def describe(self) -> dict[str, Any]:
        return {"kind": "inventory", "spec": self.spec.model_copy(update={"currency": ""}).data()}

    def run(self, batch: Batch) -> Outputs:
        outputs = dict(zip(OUTPUTS, self._runner.run(self._rows, batch), strict=True))
        if FROM_LOW in self.outputs:
            low = self._runner.run(self._rows, batch, low=True)
            outputs[FROM_LOW] = low[list(OUTPUTS).index("stockout_periods")]
            outputs[FROM_EITHER] = np.maximum(outputs[FROM_LOW], outputs["stockout_periods"])
        return outputs

    def trajectory(
        self,
        system: Hashable,
        replication: int = 0,
        seed: int = 1,
        demands: Floats | None = None,
    ) -> pd.DataFrame:
        """Period by period, the run behind a row of `sample`. Stocks are closing stocks.

        The horizon starts at period 1, so the periods of the warm-up are 0 and below.

        system, seed: As for `sample`.
        replication: The row, from 0.
        demands: To meet these in place of drawn ones, one for each period.
        """
        index = self.index(system)
        start = require_count("The replication", replication, most=MAX_SAMPLE)
        keys = simulation_keys(require_count("The seed", seed), [self.names[index]], crn=True)
        periods = np.arange(-self.spec.uncounted, self.spec.horizon) + 1
        if demands is not None and np.shape(demands) != periods.shape:
            raise InputError(f"Give one demand for each of the {len(periods):,} periods of a run.")
        trace = np.empty((len(TRACE), len(periods), 1))
        batch = Batch(np.array([index]), np.array([start]), np.array([start + 1]), keys)
        self._runner.run(self._rows, batch, demands=demands, trace=trace)
        run = dict(zip(TRACE, trace[:, :, 0] / UNIT, strict=True))
        run |= {"on_hand": run["net"].clip(min=0), "backorders": (-run["net"]).clip(min=0)}
        shown = ("ordered", "received", "demand", "unmet", "on_hand", "backorders", "position")
        return pd.DataFrame({"period": periods} | {name: run[name] + 0 for name in shown})

    def replayed(self, demands: Floats, replication: int) -> Outputs:
        """Every policy's outputs on these demands, as `trajectory` would meet them."""
        systems = np.arange(len(self.names))
        start, keys = np.full_like(systems, replication), simulation_keys(1, self.names, crn=True)
        values = self._runner.run(
            self._rows, Batch(systems, start, start + 1, keys), demands=demands
        )
        return dict(zip(OUTPUTS, values, strict=True))

    def levels(self, system: Hashable) -> pd.DataFrame:
        """The reorder point `s` and full level `S` of a system, in each period of the horizon."""
        periods = pd.RangeIndex(1, self.spec.horizon + 1, name="period")
        levels = (np.resize(level, len(periods)) for level in self.levels_of(system))
        return pd.DataFrame(dict(zip("sS", levels, strict=True)), periods)

    def levels_of(self, system: Hashable) -> Floats:
        """As `levels`, but a row for each of the two, and one column unless time-phased."""
        row, runner = self._rows[self.index(system)], self._runner
        if not row[3]:
            return row[:2, None] / UNIT
        scales = runner.phases[self.spec.uncounted :]
        return np.array([phased_level(level, scales, runner.grain) for level in row[:2]]) / UNIT

    def first_order(self, system: Hashable, position: float) -> float:
        """What a policy orders in the first period, with this much on hand and on order."""
        spec, lot = self.spec, self._rows[self.index(system), 2]
        point, full = ticks(self.levels_of(system)[:, 0])
        trigger = min(point - (spec.policies.reorder_when == "below"), full - 1)
        stock, least, case_pack = ticks([position, spec.minimum_order, spec.case_pack or 0])
        return order_at(stock, trigger, full, lot, least, case_pack) / UNIT


def _require_a_delivery(spec: InventorySpec, policies: Floats) -> None:
    """Otherwise the ordering rules would do nothing, and yet one would be picked."""
    length, lead_time = spec.warm_up + spec.horizon, int(spec.lead_time.distribution[0][0])
    if length == 1 and lead_time == 0:
        return  # The newsvendor problem, in which the starting stock is the very decision.
    first = spec.warm_up % spec.review_period
    point, full = policies[:, 0], policies[:, 1]
    stock = full.clip(min=0) if spec.starting_stock is None else ticks(spec.starting_stock)
    trigger = np.minimum(point - (spec.policies.reorder_when == "below"), full - 1)
    starts_stocked = first == 0 and (stock > trigger).all()
    if starts_stocked:
        first = spec.review_period
    if first + lead_time < length:
        return
    shortest = "shortest " if len(set(spec.lead_time.periods)) > 1 else ""
    stocked = "No policy orders at the start, as each has enough stock. " if starts_stocked else ""
    reviews = f", with a review every {spec.review_period:,}" if spec.review_period > 1 else ""
    raise InputError(
        "No order can arrive within the run, so only the starting stock would be compared. "
        f"{stocked}The first chance to order is in period {first + 1:,}{reviews}, and the "
        f"{shortest}lead time is {lead_time:,}, but the run ends with period {length:,}. Check "
        "that all of these are in the same unit, or lengthen the horizon or the warm-up."
    )


def _axes(policies: list[Policy]) -> dict[str, Floats]:
    parameters = [policy.parameters for policy in policies]
    if len({tuple(entry) for entry in parameters}) > 1:
        return {}
    return {
        name.replace("_", " "): np.array([entry[name] for entry in parameters], dtype=float)
        for name in parameters[0]
    }


def _rarest(spec: InventorySpec) -> float:
    """About the share of runs that meet the largest demands, or the longest lead time."""
    demand = spec.demand
    factors = np.resize(demand.seasonal_factors, spec.horizon)
    peak_periods = factors.sum() / factors.max() if factors.any() else 1.0
    # Were demand all or nothing, this share of periods would have all of it.
    mean = demand.mean
    share = mean**2 / (mean**2 + demand.sd**2) if mean else 1.0
    if isinstance(demand, History):
        share = min(share, float(np.mean(np.array(demand.values) >= max(demand.values) / 2)))
    longest_delay = spec.lead_time.distribution[1][-1]
    return max(float(min(1 - (1 - share) ** peak_periods, longest_delay)), LEAST_RAREST)
