"""A warehouse and four stores: how much stock should each hold, and how should it be supplied?

The stores share the warehouse's stock, so one store's busy week can leave another short. No
formula gives the chance that any of them runs out. Copy this as the start of a model with ranges.
"""

from typing import NamedTuple

import numpy as np

import rsfeas

WARM_UP, DAYS = 14, 28
STORES = {  # mean daily demand, and days from the warehouse
    "city": (20, 1),
    "mall": (12, 2),
    "town": (8, 2),
    "coast": (5, 3),
}
SUPPLY = {"rail": (7, 0.10), "truck": (3, 0.22)}  # days from the supplier, and freight a unit
WAREHOUSE_HOLDING, STORE_HOLDING = 0.04, 0.15  # a unit a day


class Site(NamedTuple):
    supplier: int | None  # the site that it orders from, which comes before it; None for outside
    lead_time: int
    holding: float
    level: float


def run(sites, demand, warm_up):
    """Each site reorders every day what it was asked for, and owes what it cannot give.

    A site that is short shares what it has in proportion to what it owes. Goods on the road are
    held at the sender's cost. `demand` has a row a day, and a column a site.

    Returns the holding cost and the units owed to customers, for each day after the warm-up.
    """
    stock = [site.level for site in sites]
    coming = [[0.0] * site.lead_time for site in sites]
    due = [0.0] * len(sites)  # to each site, from its supplier
    owed = [0.0] * len(sites)  # by each site, to its customers
    supplied = [
        [number for number, site in enumerate(sites) if site.supplier == sender]
        for sender in range(len(sites))
    ]
    holding, backorders = [], []
    for today in demand.tolist():
        asked = today.copy()
        for number in reversed(range(len(sites))):
            stock[number] += coming[number].pop(0)
            if sites[number].supplier is None:
                coming[number].append(asked[number])
            else:
                due[number] += asked[number]
                asked[sites[number].supplier] += asked[number]
        cost = 0.0
        for number, site in enumerate(sites):
            owed[number] += today[number]
            wanted = owed[number] + sum(due[other] for other in supplied[number])
            share = 1.0 if wanted <= stock[number] else stock[number] / wanted
            stock[number] = max(stock[number] - wanted, 0.0)
            owed[number] *= 1 - share
            cost += site.holding * stock[number]
            for other in supplied[number]:
                coming[other].append(share * due[other])
                due[other] *= 1 - share
                cost += site.holding * sum(coming[other])
        holding.append(cost)
        backorders.append(sum(owed))
    return np.array(holding[warm_up:]), np.array(backorders[warm_up:])


def simulate(design, rng):
    """Four weeks. A busy day is busy in every store."""
    lead_time, freight = SUPPLY[design["supply"]]
    sites = [Site(None, lead_time, WAREHOUSE_HOLDING, design["warehouse"])]
    sites += [Site(0, days, STORE_HOLDING, design[name]) for name, (_, days) in STORES.items()]
    busy = rng.gamma(16, 1 / 16, (WARM_UP + DAYS, 1))
    demand = rng.poisson(busy * [0, *(mean for mean, _ in STORES.values())])
    holding, backorders = run(sites, demand, WARM_UP)
    return {
        "cost": holding.sum() + freight * demand[WARM_UP:].sum(),
        "days_short": np.count_nonzero(backorders),
    }


model = rsfeas.RangeModel(
    simulate,
    ranges={
        "warehouse": (0, 700),
        "city": (20, 120),
        "mall": (20, 120),
        "town": (10, 80),
        "coast": (10, 80),
        "supply": list(SUPPLY),
    },
    title="Warehouse and four stores",
    current={"warehouse": 450, "city": 50, "mall": 50, "town": 35, "coast": 30, "supply": "rail"},
    constraints={
        "stockout": rsfeas.Chance(
            "days_short", above=0, label="chance that any store runs out in four weeks"
        )
    },
    limits={"stockout": 0.05},
    objective=rsfeas.Minimize(
        "cost", tolerance=10, label="average cost of four weeks", currency="€"
    ),
)
