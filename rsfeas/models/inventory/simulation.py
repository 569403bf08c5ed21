"""The compiled simulation. Quantities are whole numbers of ticks.

A period is: review and order, take deliveries, meet demand, count costs.
"""

from typing import NamedTuple

import numpy as np

from rsfeas.compiled import Flags, Floats, Ints, Keys, kernel
from rsfeas.models.inventory.draws import DemandPlan, Lookup, draw_demands, draw_lead_times
from rsfeas.models.inventory.quantities import UNIT
from rsfeas.streams import replication_state

TRACE = ("ordered", "received", "demand", "unmet", "on_hand", "backorders", "position")


class Rules(NamedTuple):
    """What all the policies share."""

    warm_up: int
    reviews: Flags
    lost_sales: bool
    orders_cross: bool
    minimum_order: float
    case_pack: float
    order_cost: float
    unit_cost: float
    holding_cost: float
    shortage_cost: float
    unit_paid_on_orders: bool


class Levels(NamedTuple):
    """One entry a policy. It orders when the position is at or below its trigger."""

    trigger: Floats
    full: Floats
    lot: Floats
    starting_stock: Floats


@kernel
def _round_up(quantity: float, multiple: float) -> float:
    return np.ceil(quantity / multiple) * multiple


@kernel
def simulate(
    rules: Rules,
    levels: Levels,
    demand_plan: DemandPlan,
    lead_time_lookup: Lookup,
    spans: tuple[Ints, Ints, Ints, Keys],
    outputs: Floats,
    trace: Floats,
) -> None:
    """Fill a column of `outputs` for each replication, and `trace`, if it has rows, for the last."""
    periods = len(rules.reviews)
    horizon = periods - rules.warm_up
    demands = np.empty(periods)
    lead_times = np.full(periods, np.int64(lead_time_lookup.values[0]))
    due = np.zeros(periods + 1)  # The last slot takes deliveries that fall after the end.
    systems, starts, stops, keys = spans
    column = 0
    for span in range(len(keys)):
        policy = systems[span]
        trigger, full, lot = levels.trigger[policy], levels.full[policy], levels.lot[policy]
        for replication in range(starts[span], stops[span]):
            state = replication_state(keys[span], replication)
            draw_demands(demand_plan, state, demands)
            if len(lead_time_lookup.values) > 1:
                draw_lead_times(lead_time_lookup, state, lead_times)

            net = position = levels.starting_stock[policy]  # Net stock: on hand less backorders.
            last_arrival = 0
            for first, stop in ((0, rules.warm_up), (rules.warm_up, periods)):
                orders = stockouts = 0
                bought = demanded = missed = held = short = peak = 0.0
                for period in range(first, stop):
                    order = _round_up(trigger + 1 - position, lot) if lot else full - position
                    order = max(order, rules.minimum_order)
                    if rules.case_pack:
                        order = _round_up(order, rules.case_pack)
                    ordering = rules.reviews[period] & (position <= trigger)
                    order *= ordering
                    arrival = min(period + lead_times[period], periods)
                    if not rules.orders_cross and ordering:
                        arrival = last_arrival = max(arrival, last_arrival)
                    due[np.uint64(arrival)] += order

                    received, due[period] = due[period], 0.0
                    available = max(net + received, 0.0)

                    demand = demands[period]
                    unmet = max(demand - available, 0.0)
                    sold = demand - unmet if rules.lost_sales else demand
                    net += received - sold
                    position += order - sold

                    lacking = unmet if rules.lost_sales else max(-net, 0.0)
                    orders += ordering
                    stockouts += lacking > 0
                    bought += order if rules.unit_paid_on_orders else sold
                    demanded += demand
                    missed += unmet
                    held += max(net, 0.0)
                    short += lacking
                    peak = max(peak, available)
                    if len(trace):
                        on_hand, backorders = max(0.0, net), max(0.0, -net)
                        row = (order, received, demand, unmet, on_hand, backorders, position)
                        for index in range(len(row)):
                            trace[period, index] = row[index]

            # In the order of spec.OUTPUTS.
            outputs[1, column] = ordering_cost = rules.order_cost * orders
            outputs[2, column] = purchase_cost = rules.unit_cost * (bought / UNIT)
            outputs[3, column] = holding_cost = rules.holding_cost * (held / UNIT)
            outputs[4, column] = shortage_cost = rules.shortage_cost * (short / UNIT)
            outputs[0, column] = total = (
                ordering_cost + purchase_cost + holding_cost + shortage_cost
            )
            outputs[5, column] = total / horizon
            outputs[6, column] = (demanded - missed) / demanded if demanded else 1.0
            outputs[7, column] = stockouts
            outputs[8, column] = stockouts / horizon
            outputs[9, column] = peak / UNIT
            outputs[10, column] = held / UNIT / horizon
            outputs[11, column] = orders
            column += 1
