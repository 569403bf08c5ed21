"""A plan as a workbook or CSV to load into an ERP system, and the item file to fill in."""

import io
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from rsfeas.core.atomic import write_whole
from rsfeas.core.currency import heading
from rsfeas.core.errors import InputError, require_choice
from rsfeas.models.files.demand import read_demand_file
from rsfeas.models.files.item_keys import key_parts
from rsfeas.models.inventory.service import SERVICES
from rsfeas.planning import plan_words
from rsfeas.planning.whole_plan import Plan
from rsfeas.report.sheets import EXCEL_ROWS, Rows, add_sheet, csv_bytes
from rsfeas.wording.text import capital

ENDINGS = (".xlsx", ".csv")
STATUS_WORDS = {
    "selected": "Certified",
    "none": "None cleared",
    "undecided": "Undecided",
    "skipped": "Not planned",
}
_LIMIT_HEADINGS = {
    "stockout": "Stockout limit",
    "fill": "Fill rate target",
    "periods": "Stockout share limit",
}
_HOW_TO_FILL = (
    "Fill in what you know. A blank cell takes the value that you give for all items.",
    "You may change the unit of time in a heading, as in Lead time (days).",
    "The unit cost values the stock. The holding cost may be a share of it a year, such as 25%.",
    "The shortage cost is for each unit and period on backorder, or for each unit lost.",
    "Unmet demand is either backordered or lost.",
    "Write a limit with its sign, as in 2%. It holds whatever the slider says.",
)


def write_plan(plan: Plan, path: str | PathLike[str], sheet: str = "Plan") -> None:
    """Write `plan` to `path`, as a workbook or CSV by its ending, .xlsx or .csv.

    sheet: The one that a CSV file holds, such as "Exceptions" or "Time-phased levels".
    """
    write_whole(path, plan_csv(plan, sheet) if _is_csv(path) else plan_excel(plan))


def write_item_template(
    sales: Any, path: str | PathLike[str], period: str | None = None, **options: Any
) -> None:
    """Write to `path` an item file that lists the items of `sales`, as .xlsx or .csv.

    period: The one that will be planned by. By default the file's own.
    options: As for `read_demand`.
    """
    if Path(path).exists():
        raise InputError(f"{path} exists, and may have been filled in. Name another file.")
    file = read_demand_file(sales, **options)
    rows = template_rows(file.names, file.item_columns, period or file.period)
    write_whole(path, csv_bytes(rows) if _is_csv(path) else template_excel(rows))


def template_rows(
    items: Sequence[str], keys: Sequence[str], period: str | None, service: str = "stockout"
) -> Rows:
    unit = period or "period"
    terms = ["Group", f"Lead time ({unit}s)", "Unit cost", "Order cost"]
    terms += [f"Holding cost (per unit per {'year' if period else unit})", "Shortage cost"]
    terms += ["Unmet demand", "Minimum order", "Case pack", "Current reorder point"]
    terms += ["Current order-up-to level", "Stock on hand", "Stock on order"]
    terms.append(_LIMIT_HEADINGS[service])
    blank = [""] * len(terms)
    return [[*(keys or ["Item"]), *terms], *([*key_parts(one, len(keys)), *blank] for one in items)]


def template_excel(rows: Rows) -> bytes:
    return _workbook({"Items": rows, "Help": [["How to fill it in"], *zip(_HOW_TO_FILL)]})


def plan_csv(plan: Plan, sheet: str = "Plan") -> bytes:
    require_choice("sheet", sheet, _SHEETS)
    return csv_bytes(_SHEETS[sheet](plan))


def plan_excel(plan: Plan) -> bytes:
    sheets = {name: rows(plan) for name, rows in _SHEETS.items()}
    for name, rows in sheets.items():
        if len(rows) > EXCEL_ROWS:
            raise InputError(f"{name!r} has more rows than an Excel sheet holds. Use CSV.")
    return _workbook(sheets)


def headings(plan: Plan) -> dict[str, str]:
    """For the columns of `Plan.table` that are handed out, in their order."""
    span, unit = plan_words.cost_span(plan), plan.period or "period"
    figures = {
        "cost": heading(f"cost {span}", plan.currency),
        "average_stock": "average stock",
        "stock_value": heading("stock value", plan.currency),
        "orders": f"orders {span}",
        "fill_rate": "fill rate",
        "stockout_chance": f"chance of a stockout in {plan_words.horizon_words(plan)}",
    }
    return (
        {"s": "Reorder point", "S": "Order-up-to level", "status": "Status"}
        | {"time_phased": "Time-phased", "order_now": "Order now", "limit": "Limit"}
        | {"service": "Limit is on", "group": "Group", "description": "Description"}
        | {name: f"Expected {words}" for name, words in figures.items()}
        | {"current_policy": "Today's policy"}
        | {f"current_{name}": f"Today's {words}" for name, words in figures.items()}
        | {"mean_demand": f"Demand a {unit}", "lead_time": f"Lead time ({unit}s)"}
        | {"reason": "Why there is no policy", "notes": "Notes"}
    )


def worded_table(plan: Plan) -> pd.DataFrame:
    """`Plan.table` with words in place of its codes."""
    table = plan.table
    services = {name: service.words for name, service in SERVICES.items()}
    return table.assign(
        status=table["status"].map(STATUS_WORDS),
        service=table["service"].map(services).fillna(""),
        time_phased=table["time_phased"].map({True: "yes", False: "no"}),
    )


def _is_csv(path: str | PathLike[str]) -> bool:
    require_choice("file ending", ending := Path(path).suffix.lower(), ENDINGS)
    return ending == ".csv"


def _workbook(sheets: Mapping[str, Rows]) -> bytes:
    import xlsxwriter

    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            add_sheet(book, name, rows)
        for sheet in book.worksheets():
            if len(rows := sheets[sheet.name]) > 1 and len(rows[0]) > 2:
                sheet.autofilter(0, 0, len(rows) - 1, len(rows[0]) - 1)
    return file.getvalue()


def _keyed(plan: Plan, frame: pd.DataFrame, named: Mapping[str, str]) -> Rows:
    """With the item in as many columns as the sales had."""
    keys = plan.assortment.item_columns
    cells = frame[list(named)].round(6).itertuples(index=False, name=None)
    rows = zip(frame["item"], cells, strict=True)
    header = [*(keys or ["Item"]), *named.values()]
    return [header, *([*key_parts(item, len(keys)), *row] for item, row in rows)]


def _policies(plan: Plan) -> Rows:
    table = worded_table(plan)
    estimates = [name for name in table if name.endswith(("cost", "stock", "value", "orders"))]
    shares = [name for name in table if name.endswith(("rate", "chance"))]
    return _keyed(
        plan, table.round(dict.fromkeys(estimates, 3) | dict.fromkeys(shares, 4)), headings(plan)
    )


def _exceptions(plan: Plan) -> Rows:
    named = {"exception": "Exception", "detail": "Detail", "group": "Group"}
    return _keyed(plan, plan.exceptions, named)


def _levels(plan: Plan) -> Rows:
    last, horizon = plan.outlook.sales.columns[-1], plan.assortment.defaults.horizon
    ahead = [last + step for step in range(1, horizon + 1)]
    starts = [one.start_time.date().isoformat() if plan.period else int(one) for one in ahead]
    rows = [
        (item, step + 1, start, result.s[step], result.S[step])
        for item in plan.assortment.items
        if (result := plan.results.get(item)) and len(result.s) > 1
        for step, start in enumerate(starts)
    ]
    named = {"step": capital(f"{plan.period or 'period'}s ahead"), "start": "Starting"}
    named |= {"s": "Reorder point", "S": "Order-up-to level"}
    return _keyed(plan, pd.DataFrame(rows, columns=["item", *named]), named)


def _totals(plan: Plan) -> Rows:
    header = [
        "Limit",
        "Policies",
        "Items",
        heading("Stock value", plan.currency),
        "Stock, in units",
    ]
    header += [heading(f"Cost {plan_words.cost_span(plan)}", plan.currency)]
    header += [f"Items that run out in {plan_words.horizon_words(plan)}", "Fill rate"]
    here = plan.totals()
    lines = [
        (one.limit, "Certified" if one.is_certified else "Estimated", one.items, one.planned)
        for one in map(plan.totals, plan.limits if here.items else ())
    ]
    if 0 < here.compared < here.items:
        words = "Certified, where there is one today"
        lines.append((here.limit, words, here.compared, here.planned_compared))
    if here.compared:
        lines.append((float("nan"), "Today's", here.compared, here.today))
    rows: Rows = [header]
    for *labels, sums in lines:
        value, *others = (round(one, 2) for one in sums[:4])
        rows.append([*labels, value if here.valued else "", *others, round(sums.fill_rate, 4)])
    return rows


def _backtest(plan: Plan) -> Rows:
    if (backtest := plan.known_backtest) is None:
        return [[plan_words.NOT_BACKTESTED]]
    table = backtest.table.assign(
        status=backtest.table["status"].map(STATUS_WORDS),
        ran_out=backtest.table["ran_out"].map({True: "yes", False: "no"}).fillna(""),
    )
    named = {"status": "Status then", "policy": "Policy then", "limit": "Limit"}
    named |= {"demand": "Sold since", "ran_out": "Ran out", "fill_rate": "Fill rate"}
    return _keyed(plan, table, named | {"average_stock": "Average stock", "reason": "Why none"})


def _assumptions(plan: Plan) -> Rows:
    backtest = plan.known_backtest
    tested = " ".join([backtest.words, *backtest.notes]) if backtest else plan_words.NOT_BACKTESTED
    answer = " ".join(filter(None, plan_words.summary(plan, plan.totals())))
    return [
        ("Plan", plan.name),
        ("Answer", answer),
        ("Back-test", tested),
        *plan_words.assumptions(plan),
    ]


_SHEETS: dict[str, Callable[[Plan], Rows]] = {
    "Plan": _policies,
    "Exceptions": _exceptions,
    "Time-phased levels": _levels,
    "Totals": _totals,
    "Back-test": _backtest,
    "Assumptions": _assumptions,
}
