"""An inventory specification as a source of replications."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rsfeas.compiled import Floats
from rsfeas.errors import require_count
from rsfeas.models.base import MAX_SAMPLE, Simulator
from rsfeas.models.batch import Batch, Outputs
from rsfeas.models.inventory.draws import DemandPlan, Lookup, demand_plan, lead_time_lookup
from rsfeas.models.inventory.policies import Policy
from rsfeas.models.inventory.quantities import UNIT, ticks
from rsfeas.models.inventory.simulation import TRACE, Levels, Rules, simulate
from rsfeas.models.inventory.spec import OUTPUTS, InventorySpec
from rsfeas.streams import simulation_keys
from rsfeas.validation import validated


class InventoryModel(Simulator):
    """Built from a specification, or from its data: a dict with the keys of a model file."""

    noun = ("policy", "policies")
    outputs = tuple(OUTPUTS)
    cheap = True

    def __init__(self, spec: InventorySpec | Mapping[str, Any]) -> None:
        self.spec = validated(InventorySpec, spec)
        policies = self.spec.policies
        self.policies = policies.expand()
        super().__init__(map(str, self.policies))
        self.title = self.spec.title
        self.question = self.spec.question
        self.current = str(policies.current) if policies.current else None
        self.axes = _axes(self.policies)

    @classmethod
    def from_description(cls, description: Mapping[str, Any]) -> "InventoryModel":
        """The inverse of `describe`."""
        return cls(validated(InventorySpec, description.get("spec"), "The saved inventory model"))

    def describe(self) -> dict[str, Any]:
        return {"kind": "inventory", "spec": self.spec.data()}

    def run(self, batch: Batch) -> Outputs:
        return dict(zip(OUTPUTS, self._simulate(batch, np.empty((0, len(TRACE)))), strict=True))

    def trajectory(self, system: Hashable, replication: int = 0, seed: int = 1) -> pd.DataFrame:
        """Period by period, the run behind that row of `sample`. Stocks are closing stocks.

        The horizon starts at period 1, so the periods of the warm-up are 0 and below.
        """
        index = self.index(system)
        start = require_count("The replication", replication, most=MAX_SAMPLE)
        keys = simulation_keys(require_count("The seed", seed), [self.names[index]], crn=True)
        periods = np.arange(-self.spec.warm_up, self.spec.horizon) + 1
        trace = np.empty((len(periods), len(TRACE)))
        batch = Batch(np.array([index]), np.array([start]), np.array([start + 1]), keys)
        self._simulate(batch, trace)
        return pd.DataFrame({"period": periods} | dict(zip(TRACE, trace.T / UNIT + 0, strict=True)))

    def _simulate(self, batch: Batch, trace: Floats) -> Floats:
        outputs = np.empty((len(OUTPUTS), batch.size))
        spans = (batch.system, batch.start, batch.stop, batch.key)
        simulate(*self._inputs, spans, outputs, trace)
        return outputs

    @cached_property
    def _inputs(self) -> tuple[Rules, Levels, DemandPlan, Lookup]:
        spec = self.spec
        demand = demand_plan(spec.demand, spec.warm_up, spec.horizon)
        return _rules(spec), _levels(spec, self.policies), demand, lead_time_lookup(spec.lead_time)


def _axes(policies: list[Policy]) -> dict[str, Floats]:
    parameters = [policy.parameters for policy in policies]
    if len({tuple(entry) for entry in parameters}) > 1:
        return {}
    return {
        name.replace("_", " "): np.array([entry[name] for entry in parameters], dtype=float)
        for name in parameters[0]
    }


def _rules(spec: InventorySpec) -> Rules:
    costs = spec.costs
    return Rules(
        warm_up=spec.warm_up,
        horizon=spec.horizon,
        review_period=spec.review_period,
        lost_sales=spec.unmet_demand == "lost",
        orders_cross=spec.lead_time.orders_cross,
        minimum_order=float(ticks(spec.minimum_order)),
        case_pack=float(ticks(spec.case_pack or 0)),
        order_cost=float(costs.order),
        unit_cost=float(costs.unit),
        holding_cost=float(costs.holding),
        shortage_cost=float(costs.shortage),
        unit_paid_on_orders=costs.unit_paid_on == "orders",
    )


def _levels(spec: InventorySpec, policies: list[Policy]) -> Levels:
    point, full, lot = ticks([policy.rule for policy in policies]).T.copy()
    # "Below" is at or below one tick less. A position at the full level has nothing to order.
    trigger = np.minimum(point - (spec.policies.reorder_when == "below"), full - 1)
    if spec.starting_stock is None:
        return Levels(trigger, full, lot, np.maximum(full, 0))
    return Levels(trigger, full, lot, np.full(len(policies), ticks(spec.starting_stock)))
