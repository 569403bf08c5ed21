"""The recommended policy, on real sales and over the years.

Unless stated, the lead time is one period, the costs are 20 an order, 1 for holding and 10 for a
shortage, and the limit is on the chance of any stockout. The sets and the hold-outs are those of
`backtest`, and VN2's sales are taken as demand. Each plan is made without its hold-out and replayed
on it, after a warm-up on the sales before. An item with no certified policy counts as having run
out.

Steady items are negative binomial, fitted together, and their true chance is simulated from low
stock. Slow movers have a lead time of 2 and costs of 50, 0.2 and 4. Their later years are simulated
in plain NumPy with the level held still, from a full shelf and from just above s, and the worse
start counts.

The finer grid has every gap S − s up to twice the pick's, or 60 of them, each with the cheapest s
whose chance is at most the band's lower edge, to one unit. It is found, and both are costed, on
futures that neither the search nor the study met. Its chance is always that from low stock. A pick
that must also hold from mid-cycle meets a stricter limit, and can cost more for it.
"""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import loky
import numpy as np
import pandas as pd

import rsfeas
from benchmarks.sections.backtest import named_sets, require_few_ran_out
from benchmarks.tools import require, scaled, table
from rsfeas.core.batch import Batch
from rsfeas.core.compiled import Floats
from rsfeas.core.streams import stream_key
from rsfeas.models.inventory import OUTPUTS, InventoryModel, recommending
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.policies import Policy
from rsfeas.models.inventory.quantities import UNIT
from rsfeas.models.inventory.runs import Runner, policy_rows
from rsfeas.planning.backtest import replay
from rsfeas.planning.item import Terms, item_study
from rsfeas.planning.outlook import Outlook

LIMITS = (0.01, 0.05, 0.2)
LIMIT = {"stockout": 0.05}
USUAL = {"lead_time": 1, "costs": {"order": 20, "holding": 1, "shortage": 10}}
DEAR_ORDERS = {"lead_time": 2, "costs": {"order": 50, "holding": 0.2, "shortage": 4}}
ITEMS, GRID_ITEMS, RUNS = 50, 8, 20_000
"""Items for each hold-out of a set, and for the finer grid; and runs for a true figure."""

fitted = lru_cache(maxsize=2)(rsfeas.fit_demand)


def study_of(demand: Fitted, horizon: int, supply: dict[str, Any] = USUAL) -> rsfeas.Study:
    spec = recommending({"horizon": horizon, "demand": demand, **supply})
    return rsfeas.Study.from_model(InventoryModel(spec))


def on_all_cores(work: Any, cases: list[Any]) -> Floats:
    return np.array(list(loky.get_reusable_executor().map(work, cases, chunksize=5)))


def held_out(path: Path, horizon: int, back: int) -> Outlook:
    return fitted(path) if back == 1 else fitted(path).without_last(horizon)


def some_items(outlook: Outlook, horizon: int, count: int, seed: int) -> list[str]:
    """Those with half a year of sales before a hold-out that has no gap."""
    before, after = outlook.sales.iloc[:, :-horizon], outlook.sales.iloc[:, -horizon:]
    on_sale = (before.fillna(0).cumsum(axis=1) > 0) & before.notna()
    counted = outlook.sales.index[(on_sale.sum(axis=1) >= 6) & after.notna().all(axis=1)]
    return np.random.default_rng(seed).permutation(counted)[:count].tolist()


def ran_out(path: Path, horizon: int, case: tuple[int, str]) -> list[bool]:
    """At each limit, and then at 5% for the item fitted alone."""
    outlook, item = held_out(path, horizon, case[0]), case[1]
    alone = Outlook(outlook.sales.loc[[item]], outlook.ran_out.loc[[item]], outlook.period, "")
    results = []
    for source, limits in ((outlook, LIMITS), (alone, [0.05])):
        demand = source.demand(item, horizon)
        study = study_of(Fitted(posterior=demand.earlier), horizon)
        for limit in limits:
            pick = study.best({"stockout": limit}).best
            results.append(pick is None or bool(replay(study.model, pick, demand)["stockouts"]))
    return results


def real_sets(sets: dict[Path, int], effort: float) -> str:
    rows = []
    for path, horizon in sets.items():
        cases = [
            (back, item)
            for back in (1, 2)
            for item in some_items(
                held_out(path, horizon, back), horizon, scaled(ITEMS, effort), back
            )
        ]
        shares = on_all_cores(partial(ran_out, path, horizon), cases).mean(axis=0)
        figures = [" / ".join(f"{share:.1%}" for share in shares[:-1]), f"{shares[-1]:.1%}"]
        require_few_ran_out(path.stem, shares[1])
        rows.append([path.stem, len(cases), *figures])
    return table(["Set", "Plans", "Ran out at 1% / 5% / 20%", "Alone, at 5%"], rows)


def stockout_years(demands: Floats, s: float, full: float, start: float, lead_time: int) -> Floats:
    """Runs by years: whether any month closed with a backorder. It shares no code with rsfeas."""
    position = np.full(len(demands), start, dtype=float)
    net, orders, short = position.copy(), [], []
    for month, demand in enumerate(demands.T):
        orders.append(np.where(position <= s, full - position, 0))
        position += orders[-1] - demand
        net += (orders[month - lead_time] if month >= lead_time else 0) - demand
        short.append(net < 0)
    return np.transpose(short).reshape(len(demands), -1, 12).any(axis=2)


@lru_cache(maxsize=2)
def synthetic(slow: bool) -> tuple[Outlook, Floats, Floats]:
    """100 items with 24 months of steady demand, or 36 for slow movers; their means and sizes."""
    rng, months = np.random.default_rng(12), 36 if slow else 24
    means = np.exp(rng.uniform(*np.log((0.1, 1) if slow else (1, 200)), 100))
    sizes = rng.uniform(0.3, 3, 100) if slow else rng.uniform(1.5, 30, 100)
    sales = rng.negative_binomial(sizes, sizes / (sizes + means), (months, 100)).T
    sales[~sales.any(axis=1), 0] = 1
    dates = pd.period_range("2020-01", periods=months, freq="M")
    return rsfeas.fit_demand(pd.DataFrame(sales, columns=dates)), means, sizes


def true_chances(slow: bool, row: int) -> list[float]:
    """In years 1, 2 and 5 under the true demand; then years 2 and 5 at the fitted level."""
    outlook, means, sizes = synthetic(slow)
    supply, demand = DEAR_ORDERS if slow else USUAL, outlook.demand(outlook.items[row])
    study = study_of(demand, 12, supply)
    levels = study.model.levels(study.best(LIMIT).best).min()
    chance = sizes[row] / (sizes[row] + means[row])
    true = np.random.default_rng(row).negative_binomial(sizes[row], chance, (RUNS, 60))
    still = demand.posterior.steady(stream_key(row, "held still"), 60, RUNS)
    chances = [
        [
            stockout_years(demands, *levels, start, supply["lead_time"]).mean(axis=0)
            for start in (levels["S"], levels["s"] + 1)
        ]
        for demands in (true, still)
    ]
    true_worst, still_worst = np.max(chances, axis=1)
    return [*true_worst[[0, 1, 4]], *still_worst[[1, 4]]]


def over_the_years(effort: float) -> str:
    items = list(range(scaled(100, effort)))
    steady, slow = (on_all_cores(partial(true_chances, kind), items) for kind in (False, True))
    mean = steady[:, 0].mean()
    require(mean < 0.05, "Steady items: a mean true chance under 5%")
    rows = [["Steady items: mean true chance", f"{mean:.1%}"]]
    for year, true, still in zip((2, 5), slow.T[1:3], slow.T[3:], strict=True):
        what = f"Slow movers, year {year}"
        require(still.max() <= 0.05, f"{what}: a chance of at most 5% at the fitted level")
        rows.append([f"{what}: highest chance at the fitted level", f"{still.max():.1%}"])
        spread = f"{true.mean():.1%}; {np.sum(true > 0.05)} items are over 5%"
        rows.append([f"{what}: mean true chance", spread])
    return table([f"{len(items)} items each, at a 5% limit", "Measured"], rows)


def excess_cost(path: Path, horizon: int, item: str) -> Floats:
    """The cost over that of the best on the finer grid, less 1: of the pick, and of a plan's."""
    study = study_of(fitted(path).demand(item, horizon), horizon)
    planned = item_study(fitted(path), item, Terms(horizon=horizon, **USUAL))
    picks: list[Policy] = [
        one.model.policies[one.model.index(one.best(LIMIT).best)] for one in (study, planned)
    ]
    runner, edge = (
        Runner(study.model.spec),
        study.settings.constraints["stockout"].band(0.05, "safe").lo,
    )

    def mean(output: str, policies: Floats, runs: int, stream: str) -> Floats:
        low, means = output == "stockout_periods", []
        for policy in policies:
            key = np.array([stream_key(0, stream)], dtype=np.uint64)
            batch = Batch(np.array([0]), np.array([0]), np.array([runs]), key)
            values = runner.run(policy[None], batch, low=low)[list(OUTPUTS).index(output)]
            means.append(np.mean(values > 0 if low else values))
        return np.array(means)

    s, full, _ = picks[0].rule
    widest = max(2 * (full - s), 2 * study.model.spec.demand.mean, 10)
    gaps = np.unique(np.rint(np.linspace(1, widest, 60)))
    found = []
    for phased in {0, any(one.phased for one in study.model.policies)}:

        def rows(points: Floats, phased: int = phased) -> Floats:
            levels = [UNIT * points, UNIT * (points + gaps), 0 * gaps, phased + 0 * gaps]
            return np.column_stack(levels)

        low, high = np.zeros_like(gaps), np.full_like(gaps, 3 * s + 10)
        while (low < high).any():
            middle = (low + high) // 2
            meets = mean("stockout_periods", rows(middle), RUNS // 2, "grid") <= edge
            low, high = (
                np.where(meets, low, middle + 1).clip(max=high),
                np.where(meets, middle, high),
            )
        # Where shortages are dear, a higher s than the limit needs can be cheaper.
        found += [rows(np.rint(high * factor)) for factor in (1, 1.02, 1.05, 1.1)]
    policies = np.vstack(found)
    best = policies[mean("total_cost", policies, RUNS // 10, "grid").argmin()]
    costs = mean("total_cost", np.vstack([policy_rows(picks), best]), RUNS, "costs")
    return costs[:-1] / costs[-1] - 1


def against_finer_grid(sets: dict[Path, int], effort: float) -> str:
    rows = []
    for path, horizon in sets.items():
        items = some_items(fitted(path), horizon, scaled(GRID_ITEMS, effort), 3)
        excess = on_all_cores(partial(excess_cost, path, horizon), items)
        alone, planned = (f"{one.mean():+.1%}, {one.max():+.1%}" for one in excess.T)
        rows.append([path.stem, len(items), alone, planned])
    return table(["Set", "Items", "Dearer than the finer grid: mean, worst", "In a plan"], rows)


def measure(effort: float) -> str:
    sets = {path: data.horizon for path, data in named_sets().items()}
    parts = [real_sets(sets, effort), over_the_years(effort), against_finer_grid(sets, effort)]
    return "\n\n".join(parts)
