"""What a planner reads of an inventory policy's runs."""

from rsfeas.core.batch import Outputs
from rsfeas.core.validation import Settings
from rsfeas.models.inventory.pilot import affordable_runs
from rsfeas.models.inventory.spec import FROM_LOW, InventorySpec
from rsfeas.study import StudyView

OUTPUTS = ("total_cost", "units_met", "units_demanded", "average_stock", "orders_placed")


class Figures(Settings):
    """Estimates. Cost, orders and units are totals over the horizon."""

    cost: float
    average_stock: float
    orders: float
    units_demanded: float
    fill_rate: float
    """The units met at once in all the runs, over the units demanded."""
    stockout_chance: float
    """Of any stockout in the horizon, from anywhere in the policy's cycle."""
    periods_short: float
    """Their share."""
    measure: float
    """What the limit is on: for a stockout, its chance from low stock, or from either start."""


def figures_of(runs: Outputs, service: str = "stockout", counted: str = FROM_LOW) -> Figures:
    """`counted` is the output that a limit on stockouts is on."""
    cost, met, demanded, stock, orders = (float(runs[name].mean()) for name in OUTPUTS)
    fill_rate = met / demanded if demanded else 1.0
    chance, periods = (runs["stockout_periods"] > 0).mean(), runs["stockout_share"].mean()
    limited = (runs[counted] > 0).mean() if counted in runs else chance
    return Figures(
        cost=cost,
        average_stock=stock,
        orders=orders,
        units_demanded=demanded,
        fill_rate=fill_rate,
        stockout_chance=chance,
        periods_short=periods,
        measure={"stockout": limited, "fill": fill_rate, "periods": periods}[service],
    )


def steady_runs(spec: InventorySpec) -> int:
    """Enough for any estimate that is shown."""
    return affordable_runs(spec, 4_000_000, least=200, most=10_000)


def runs_so_far(study: StudyView, spec: InventorySpec, system: int) -> Outputs:
    """The runs behind one policy's estimates."""
    return study.runs(system, min(int(study.made[system]), steady_runs(spec)))
