"""From a sales file and an item file to a plan for every item."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from rsfeas.core.errors import InputError, unknown_name
from rsfeas.core.paths import SAMPLES
from rsfeas.core.validation import validated
from rsfeas.criteria import amount
from rsfeas.models.files.demand import DemandFile
from rsfeas.models.files.items import ItemFile, read_item_file
from rsfeas.models.inventory.service import SERVICES, span_words
from rsfeas.planning.assortment import (
    EXAMPLE_COSTS,
    EXAMPLE_HOLDING_RATE,
    HORIZONS,
    assemble,
    require_limit,
)
from rsfeas.planning.item import Terms
from rsfeas.planning.outlook import Outlook, fit_demand, read_sales
from rsfeas.planning.running import Progress
from rsfeas.planning.whole_plan import Plan, item_name
from rsfeas.sampling.chunks import Interrupt, never

SAMPLE = SAMPLES / "plan"
SAMPLE_CREDIT = (
    "The sample's sales are real, from the VN2 Inventory Planning Challenge (Vandeput 2025, "
    "SupChains; CC BY 4.0). Its costs, groups, stock and today's policies are made up."
)
LIMIT_KEYWORDS = {"stockout": "stockout", "fill": "fill_rate", "periods": "stockout_share"}


def plan(
    sales: Any,
    horizon: int | None = None,
    lead_time: Any = 1,
    *,
    stockout: float | None = None,
    fill_rate: float | None = None,
    stockout_share: float | None = None,
    costs: Mapping[str, float] | None = None,
    currency: str = "",
    holding_rate: float | None = None,
    review_period: int = 1,
    minimum_order: float = 0,
    case_pack: float | None = None,
    unmet_demand: str = "backordered",
    items: Any = None,
    item_options: Mapping[str, Any] | None = None,
    group_limits: Mapping[str, float] | None = None,
    only: Iterable[object] | None = None,
    in_stock: Any = None,
    period: str | None = None,
    confidence: float = 0.95,
    seed: int = 1,
    workers: int = 1,
    scheduler: str | None = None,
    save: str | os.PathLike[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
    interrupt: Interrupt = never,
    **options: Any,
) -> Plan:
    """A certified reorder policy for every item, or the reason why not; see docs/planning.md.

    sales, in_stock, period, options: As for `fit_demand`.
    horizon: The periods that risks are counted over. By default a year, or 90 days.
    lead_time, review_period, minimum_order, case_pack, unmet_demand: As in a model file.
    stockout, fill_rate, stockout_share: The limit, on one of these: the chance of any stockout in
        the horizon (by default 0.05), the share of units met, or the share of periods short.
    costs: "order", and "holding" and "shortage" for a unit and period. "unit" values the stock.
    currency: Of the costs, such as "€" or "CHF". It is only a label.
    holding_rate: The share of its unit cost that an item costs to hold for a year.
    items: An item file or a DataFrame, which overrides those terms item by item.
    item_options: How to read it, such as {"lead_time_unit": "day"}.
    group_limits: A limit for some of its groups, by name.
    only: The items to plan. The others still inform the fit of demand.
    confidence: For each item, that its certified policy is within its limit.
    seed: Of the random streams.
    workers, scheduler: The number of local processes, or the address of a Dask scheduler.
    save: A file to which the plan is saved as it goes, and from which it resumes.
    progress: A function that is told of each item done, and of the time left.
    interrupt: A function that stops the planning by returning true. `run` goes on with it.
    """
    service, limit = _limit(stockout=stockout, fill=fill_rate, periods=stockout_share)
    file = read_sales(sales, options)
    outlook = fit_demand(file, in_stock, period)
    examples = [] if costs is not None else [*EXAMPLE_COSTS]
    if examples and holding_rate is None and outlook.period:
        holding_rate, examples = EXAMPLE_HOLDING_RATE, [*examples, "holding_rate"]
    terms = {
        "horizon": HORIZONS.get(outlook.period or "", 12) if horizon is None else horizon,
        "lead_time": lead_time,
        "review_period": review_period,
        "costs": EXAMPLE_COSTS if costs is None else costs,
        "minimum_order": minimum_order,
        "case_pack": case_pack,
        "unmet_demand": unmet_demand,
        "service": service,
        "limit": limit,
        "confidence": confidence,
        "seed": seed,
    }
    if items is not None and not isinstance(items, ItemFile):
        named = outlook.items, file.item_columns, outlook.period
        items = read_item_file(items, *named, **(item_options or {}))
    assortment = assemble(
        outlook,
        validated(Terms, terms),
        items,
        holding_rate=holding_rate,
        group_limits=group_limits,
        only=_chosen(only, outlook),
        examples=examples,
        item_columns=file.item_columns,
        reading=[sales_words(file, outlook), *file.notes],
        currency=currency,
    )
    made = Plan(outlook, assortment)
    if save is not None:
        _keep_in(made, Path(save))
    made.use_workers(workers, scheduler)
    made.on_progress = progress
    return made.run(interrupt)


def sample_plan() -> Plan:
    """Of the sample, and not yet run."""
    sales, items, in_stock = (SAMPLE / f"{name}.csv" for name in ("sales", "items", "in_stock"))
    made = plan(sales, 13, items=items, in_stock=in_stock, currency="€", interrupt=lambda: True)
    cautions = (SAMPLE_CREDIT, *made.assortment.cautions)
    return Plan(made.outlook, made.assortment.changed(cautions=cautions), "Sample plan")


def sales_words(file: DemandFile, outlook: Outlook) -> str:
    """What was read from the sales."""
    unit, periods = outlook.period or "period", outlook.sales.columns
    source = repr(file.quantity_columns[0]) if len(file.quantity_columns) == 1 else "each figure"
    first, last = (str(one).split("/")[0] for one in (periods[0], periods[-1]))
    words = (
        f"Demand is {source} in {file.name}, by {unit}, for {span_words(len(periods), unit)} "
        f"({first} to {last}). Its {span_words(len(outlook.items), 'item')} sold "
        f"{amount(outlook.sales.sum().mean(), 4)} a {unit} in all."
    )
    if file.item_columns:
        words += f" They are named by {' and '.join(map(repr, file.item_columns))}."
    if sold_out := int(outlook.ran_out.to_numpy().sum()):
        words += f" A shelf was empty {sold_out:,} times, when demand may have been above sales."
    absent = "no demand" if file.absent == "zero" else "missing, and not as 0"
    return f"{words} A {file.period or 'period'} with no row counts as {absent}."


def _limit(**given: float | None) -> tuple[str, float]:
    limits = {service: limit for service, limit in given.items() if limit is not None}
    if len(limits) > 1:
        named = " and ".join(LIMIT_KEYWORDS[service] for service in limits)
        raise InputError(f"Give one limit, not {named}.")
    [(service, limit)] = limits.items() or [("stockout", SERVICES["stockout"].limit)]
    return service, require_limit(LIMIT_KEYWORDS[service], service, limit)


def _chosen(only: Iterable[object] | None, outlook: Outlook) -> list[str] | None:
    if only is None:
        return None
    names = list(dict.fromkeys(map(item_name, [only] if isinstance(only, str | int) else only)))
    for name in names:
        if name not in outlook.sales.index:
            raise unknown_name("item", name, outlook.items)
    return names


def _keep_in(made: Plan, path: Path) -> None:
    """Take up the work that the file holds, and save there from now on."""
    if path.exists():
        earlier = Plan.load(path)
        sales, ran_out = earlier.outlook.sales, earlier.outlook.ran_out
        is_same = sales.equals(made.outlook.sales) and ran_out.equals(made.outlook.ran_out)
        if not is_same or earlier.assortment.items != made.assortment.items:
            what = "terms" if is_same else "sales"
            raise InputError(f"{path} holds a plan with other {what}. Delete it, or name another.")
        made.results, made.backtests = earlier.results, earlier.backtests
    made.autosave = lambda one: one.save(path)
    made.save(path)
