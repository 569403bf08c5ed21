"""Runs any policies under one specification, by turning it into the simulation's inputs."""

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from rsfeas.core.batch import Batch
from rsfeas.core.compiled import Floats, Ints
from rsfeas.models.inventory import simulation
from rsfeas.models.inventory.draws import (
    DemandPlan,
    Lookup,
    demand_plan,
    lead_time_lookup,
    no_demand_plan,
)
from rsfeas.models.inventory.fitted import Fitted, Futures
from rsfeas.models.inventory.policies import Policy
from rsfeas.models.inventory.quantities import UNIT, ticks
from rsfeas.models.inventory.spec import OUTPUTS, InventorySpec

_NOTHING, _NO_TRACE = np.empty((0, 0)), np.empty((0, 0, 0))


def policy_rows(policies: Iterable[Policy]) -> Floats:
    return np.array([[*ticks(policy.rule), bool(policy.phased)] for policy in policies])


class Runner:
    """Time-phased levels follow `planned`, if the policies were set for another specification."""

    def __init__(self, spec: InventorySpec, planned: InventorySpec | None = None) -> None:
        self.spec, self._planned, demand = spec, planned or spec, spec.demand
        self.grain = UNIT if demand.whole_units else 1.0
        self._rules: dict[tuple[bool, bool], simulation.Rules] = {}
        self._futures = None
        if isinstance(demand, Fitted):
            self._futures = Futures(demand, spec.uncounted, spec.horizon)

    def __reduce__(self) -> tuple[type, tuple[InventorySpec, InventorySpec]]:
        return Runner, (self.spec, self._planned)  # Without the futures that it has kept.

    @cached_property
    def phases(self) -> Floats:
        """For each period, the demand expected until the next order can arrive, over its mean."""
        spec, (delays, chances) = self.spec, self._planned.lead_time.distribution
        window = round(float(delays @ chances)) + spec.review_period
        expected = self._planned.demand.pattern(spec.uncounted, spec.horizon + window - 1)
        ahead = np.convolve(expected, np.ones(window), "valid")
        usual = ahead[spec.uncounted :].mean()
        return ahead / usual if usual else np.ones_like(ahead)

    def run(
        self,
        policies: Floats,
        batch: Batch,
        *,
        low: bool = False,
        demands: Floats | None = None,
        trace: Floats = _NO_TRACE,
    ) -> Floats:
        """A row for each of OUTPUTS, and a column for each replication.

        policies: From `policy_rows`. The batch's systems are its rows.
        low: Start just above the reorder point, early enough to be exposed in the first period.
        demands: For spans of one replication, these through the warm-up and horizon.
        trace: To fill, by field of TRACE, period and replication.
        """
        kind = (low, bool(policies[batch.system, 3].any()))
        rules = self._rules[kind] = self._rules.get(kind) or self._rules_for(*kind)
        parts: Iterable[tuple[Batch, Floats, Ints]] = [
            (batch, _NOTHING, np.zeros_like(batch.start))
        ]
        if demands is not None:
            parts = [(batch, ticks([demands]), np.zeros_like(batch.start))]
        elif self._futures and batch.size:
            parts = self._futures.parts(batch, rules.first_period)
        blocks, done = [], 0
        for part, paths, rows in parts:
            blocks.append(outputs := np.empty((len(OUTPUTS), part.size)))
            spans = (part.system, part.start, part.stop, part.key, rows)
            plan, delays = self._draws
            # Compiled code writes fastest to a whole array, which one part nearly always is.
            traced = np.ascontiguousarray(trace[:, :, done : done + part.size])
            simulation.simulate(rules, policies, plan, paths, delays, spans, outputs, traced)
            if part.size < batch.size:
                trace[:, :, done : done + part.size] = traced
            done += part.size
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)

    @cached_property
    def _draws(self) -> tuple[DemandPlan, Lookup]:
        spec, delays = self.spec, lead_time_lookup(self.spec.lead_time)
        if isinstance(spec.demand, Fitted):
            return no_demand_plan(), delays
        return demand_plan(spec.demand, spec.uncounted, spec.horizon), delays

    def _rules_for(self, low: bool, is_phased: bool) -> simulation.Rules:
        spec, costs, first = self.spec, self.spec.costs, 0
        start = simulation.CYCLE if spec.start == "cycle" else simulation.FULL
        if low:
            reviews = math.ceil(max(spec.lead_time.periods) / spec.review_period)
            start, first = simulation.LOW, spec.uncounted - reviews * spec.review_period
        elif spec.starting_stock is not None:
            start = simulation.GIVEN
        return simulation.Rules(
            warm_up=spec.uncounted,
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
            below=spec.policies.reorder_when == "below",
            grain=self.grain,
            phases=self.phases if is_phased else np.zeros(0),
            start=start,
            starting_stock=float(ticks(spec.starting_stock or 0)),
            first_period=first,
        )
