"""A plan in sentences, for the page, the command and the hand-outs alike."""

import datetime
from typing import NamedTuple

from rsfeas.criteria import amount, money, percent
from rsfeas.models.inventory.service import span_words
from rsfeas.planning.pooled import ITEMS, share
from rsfeas.planning.totals import Sums, Totals
from rsfeas.planning.whole_plan import Plan
from rsfeas.version import VERSION
from rsfeas.wording.sentences import ABOUT_THE_MODEL, count

NOT_BACKTESTED = "This plan has not been back-tested."


class Summary(NamedTuple):
    headline: str
    figures: str
    standing: str
    """What is certified, and what is an estimate."""
    coverage: str
    """What the totals leave out. It may be empty."""


def about(value: float, currency: str = "") -> str:
    """Two or three significant digits, since finer ones are noise."""
    return money(float(f"{value:.{3 if value >= 10 else 2}g}"), currency, 3)


def horizon_words(plan: Plan) -> str:
    return span_words(plan.assortment.defaults.horizon, plan.period or "period")


def cost_span(plan: Plan) -> str:
    return "a year" if plan.period else f"in {horizon_words(plan)}"


def measure_words(service: str, horizon: str, period: str | None) -> str:
    """What the limit is on, to be followed by a limit."""
    return {
        "stockout": f"Each item's chance of any stockout in {horizon}, at most",
        "fill": "Each item's share of units met from stock, at least",
        "periods": f"Each item's share of {period or 'period'}s with a stockout, at most",
    }[service]


def limit_words(plan: Plan) -> str:
    return measure_words(plan.assortment.defaults.service, horizon_words(plan), plan.period)


def summary(plan: Plan, totals: Totals) -> Summary:
    if not totals.items:
        return Summary("No item has a policy.", "", "", "The exceptions say why.")
    return Summary(
        _headline(plan, totals),
        _figures(plan, totals),
        _standing(plan, totals),
        _gaps(plan, totals),
    )


def comparison_rows(plan: Plan, totals: Totals) -> list[list[str]]:
    """A heading, then for each measure its label and a cell for each column."""
    columns = {"This plan": totals.planned}
    if 0 < totals.compared < totals.items:
        columns[f"The {count(totals.compared, ITEMS)} with a policy today"] = (
            totals.planned_compared
        )
    if totals.compared:
        columns["Today's policies"] = totals.today
    labels = ["Stock value", "Stock, in units", f"Cost {cost_span(plan)}"]
    labels += [f"Items that run out in {horizon_words(plan)}", "Units met from stock"]
    units = [plan.currency, "", plan.currency, ""]
    cells = [[*map(about, sums, units), share(sums.fill_rate)] for sums in columns.values()]
    rows = [list(row) for row in zip(labels, *cells, strict=True)]
    return [["Expected", *columns], *rows[0 if totals.valued else 1 :]]


def assumptions(plan: Plan) -> list[tuple[str, str]]:
    assortment, terms, unit = plan.assortment, plan.assortment.defaults, plan.period or "period"
    limit = f"{limit_words(plan)} {percent(terms.limit)}."
    if terms.service == "stockout":
        limit += " It holds even for an item that starts just above its reorder point."
    for group, own in assortment.group_limits.items():
        limit += f" Group {group}: {percent(own)}."
    if assortment.own_limits:
        limit += f" Items with a limit of their own: {assortment.own_limits:,}."
    costs, lost = terms.costs, terms.unmet_demand == "lost"
    order, held, short = (
        money(one, plan.currency) for one in (costs.order, costs.holding, costs.shortage)
    )
    holding = f"{held} a unit a {unit}"
    if assortment.holding_rate:
        holding = f"{percent(assortment.holding_rate)} of any unit cost a year, or else {holding}"
    delays = " or ".join(span_words(one, unit) for one in sorted(set(terms.lead_time.periods)))
    supply = (
        f"A lead time of {delays}, and a review every {span_words(terms.review_period, unit)}. "
        f"Unmet demand {'is lost' if lost else 'waits'}. An order costs {order}, "
        f"holding {holding}, and a shortage {short} a unit"
        f"{'' if lost else f' a {unit}'}."
    )
    if terms.minimum_order:
        supply += f" The minimum order is {amount(terms.minimum_order)}."
    if terms.case_pack:
        supply += f" The case pack is {amount(terms.case_pack)}."
    rule = (
        "When stock on hand and on order, less backorders, is at or below the reorder point, order "
        "up to the order-up-to level. Raise the order to any minimum, and round it up to whole "
        "cases. Time-phased levels change each period."
    )
    figures = (
        "They are simulated estimates for a policy that has been in use for a while, so they leave "
        "out the move from today's stock. Cost is that of ordering, holding and shortages, and "
        "leaves out purchases."
    )
    demand = "It is fitted to the sales, allowing for drift, trend, seasons and a short history."
    made = f"rsfeas {VERSION}, with seed {terms.seed}, on {datetime.date.today().isoformat()}"
    return [
        ("Limit", limit),
        ("Guarantee", f"{_confidence(plan)} {ABOUT_THE_MODEL}"),
        *(("Caution", words) for words in assortment.cautions),
        ("The rule", rule),
        ("Expected figures", figures),
        ("Demand", f"{demand} Items are planned one by one, with no shared orders or space."),
        (f"Unless {assortment.item_file} says" if assortment.item_file else "Terms", supply),
        ("What was read", " ".join(assortment.reading)),
        ("Made with", made),
    ]


def _stock(sums: Sums, totals: Totals) -> float:
    return sums.stock_value if totals.valued else sums.stock_units


def _stock_words(plan: Plan, sums: Sums, totals: Totals) -> str:
    return about(_stock(sums, totals), plan.currency if totals.valued else "")


def _headline(plan: Plan, totals: Totals) -> str:
    stock = _stock_words(plan, totals.planned, totals)
    held = f"stock worth about {stock}" if totals.valued else f"about {stock} units in stock"
    kind = "fill rate" if plan.assortment.defaults.service == "fill" else "stockout limit"
    verb = "needs" if totals.items == 1 else "need"
    others = f" ({totals.elsewhere:,} on other limits)" if totals.elsewhere else ""
    items = count(totals.items, ITEMS)
    words = f"At a {kind} of {percent(totals.limit)}, {items}{others} {verb} {held}"
    if totals.compared == totals.items and (today := _stock(totals.today, totals)):
        return f"{words}: {_change(_stock(totals.planned, totals), today)} with today's policies."
    return f"{words}."


def _change(new: float, old: float) -> str:
    change = round(100 * (new / old - 1))
    if not change:
        return "the same as"
    return f"{abs(change):,}% {'more' if change > 0 else 'less'} than"


def _figures(plan: Plan, totals: Totals) -> str:
    new, old, is_whole = totals.planned, totals.today, totals.compared == totals.items

    def today(figure: str) -> str:
        return f" (today {figure})" if is_whole else ""

    def cost(sums: Sums) -> str:
        return about(sums.cost, plan.currency)

    running_out = about(new.stockouts)
    words = (
        f"Expect a cost of {cost(new)} {cost_span(plan)}{today(cost(old))}, "
        f"{running_out} {ITEMS[running_out != '1']} to run out in {horizon_words(plan)}"
        f"{today(about(old.stockouts))}, and {share(new.fill_rate)} of units met from stock"
        f"{today(share(old.fill_rate))}."
    )
    if totals.compared and not is_whole:
        part = totals.planned_compared
        words += (
            f" For the {count(totals.compared, ITEMS)} with a policy today, stock goes from "
            f"{_stock_words(plan, old, totals)} to {_stock_words(plan, part, totals)}, cost from "
            f"{cost(old)} to {cost(part)}, and the number that run out from "
            f"{about(old.stockouts)} to {about(part.stockouts)}."
        )
    return words


def _confidence(plan: Plan) -> str:
    confidence = percent(plan.assortment.defaults.confidence)
    words = (
        f"Each policy is within its limit with {confidence} confidence. That is for each item, not "
        "for all at once."
    )
    if "fill" in plan.assortment.services:
        words += " For a fill rate it is approximate, as a very rare demand may not have shown."
    return words


def _standing(plan: Plan, totals: Totals) -> str:
    if totals.is_certified:
        return f"Certified. {_confidence(plan)} The totals are simulated estimates."
    return (
        f"Estimates. The policies for {totals.items - totals.certified:,} of the "
        f"{count(totals.items, ITEMS)} are not yet certified at these limits."
    )


def _gaps(plan: Plan, totals: Totals) -> str:
    parts = []
    if without := len(plan.assortment.items) - plan.totals().items:
        parts.append(f"The totals leave out {count(without, ITEMS)} with no policy.")
    if not totals.valued:
        parts.append("No item has a unit cost, so stock is counted in units and not in money.")
    elif lacking := totals.items - totals.valued:
        parts.append(f"Stock value leaves out {count(lacking, ITEMS)} with no unit cost.")
    return " ".join(parts)
