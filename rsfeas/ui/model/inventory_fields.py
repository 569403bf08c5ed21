"""The boxes of the inventory form. A label gives its unit, so it follows the period."""

from typing import Any

import streamlit as st

from rsfeas.models.inventory.policies import KINDS
from rsfeas.models.inventory.service import SERVICES
from rsfeas.ui.model.form import Form, row
from rsfeas.ui.model.inventory_draft import DEMAND_PARAMETERS, EFFICIENT, period_word
from rsfeas.wording import text

_DEMANDS = {
    "poisson": "Poisson: steady counts",
    "negative_binomial": "Negative binomial: lumpy counts",
    "normal": "Normal: large and steady",
    "gamma": "Gamma: skewed amounts",
    "history": "Drawn from past demand",
}
_POLICIES = {
    "s_S": "(s, S): at s, order up to S",
    "r_Q": "(r, Q): at r, order Q",
    "base_stock": "Base stock: always top up",
}
_PARAMETERS = {
    "s": "The reorder point",
    "S": "The level to order up to",
    "r": "The reorder point",
    "Q": "The order quantity",
    "base_stock": "The level to top up to",
}
_UNMET = {"backordered": "Waits (backorders)", "lost": "Is lost"}
_REORDER = {"at_or_below": "At or below the reorder point", "below": "Below the reorder point"}
_STARTS = {"cycle": "Anywhere in its cycle", "full": "At its full level"}
_PAID_ON = {"sales": "Units sold", "orders": "Units ordered"}
_WIDTH, _WIDE = 170, 270
"""A list that shares a row needs a width, or on a small screen its choice is cut short."""
_CURRENCY_WIDTH = 100


def per(form: Form) -> str:
    """The period as a label gives it, such as "week"."""
    return text.markdown(period_word(form.values["period"]))


def demand(form: Form, has_fit: bool) -> None:
    kinds = {"fitted": "Fitted to your sales"} | _DEMANDS if has_fit else _DEMANDS
    with row():
        kind = form.choice("demand", "Demand in a period", kinds, width=_WIDE)
        if "mean" in DEMAND_PARAMETERS[kind]:
            form.number("mean", f"Average demand (per {per(form)})", width=200)
        if "sd" in DEMAND_PARAMETERS[kind]:
            form.number("sd", "Std. deviation (units)", width=140)
        if kind == "history":
            form.text("history", f"Past demand (per {per(form)})", placeholder="Such as 4 0 7 2")


def time(form: Form) -> None:
    with row():
        form.text("period", "Period", placeholder="week", width=80)
        horizon(form)
        several = "Several, such as 1 2 3, make it random. With 0, orders come at once."
        form.text("lead_times", f"Lead time ({per(form)}s)", help=several, width=150)
        unmet(form)


def horizon(form: Form) -> None:
    meaning = "How many periods costs and risks are counted over."
    form.count("horizon", f"Horizon ({per(form)}s)", help=meaning, width=140)


def unmet(form: Form) -> None:
    form.choice("unmet_demand", "Unmet demand", _UNMET)


def cost(form: Form, name: str, each: str, **options: Any) -> None:
    unit = f"{text.markdown(form.currency)} {each}".lstrip()
    form.number(name, f"{text.capital(name)} cost ({unit})", form.currency, **options)


def cost_width(form: Form) -> int:
    return _WIDTH + 10 * len(form.currency)


def order_cost(form: Form, **options: Any) -> None:
    """With the box for the currency of all the costs."""
    form.currency_box(width=_CURRENCY_WIDTH)
    cost(form, "order", "per order", help="However large.", width=cost_width(form), **options)


def stock_costs(form: Form, **options: Any) -> None:
    each = f"per unit per {per(form)}"
    held = "For each unit on hand at the close of a period."
    cost(form, "holding", each, help=held, **options)
    short = "For each unit on backorder at the close of a period, or each unit lost."
    each = "per unit lost" if form.values["unmet_demand"] == "lost" else each
    cost(form, "shortage", each, help=short, **options)


def service(form: Form) -> str:
    measures = {name: measure.words for name, measure in SERVICES.items()}
    meaning = (
        "Any stockout in the whole horizon is the strictest. The share of units is the fill rate. "
        "The share of periods counts a small shortage like a large one."
    )
    return str(form.choice("service", "Measure service by", measures, help=meaning))


def start(form: Form) -> None:
    meaning = (
        "A full shelf at the start is free, which flatters a policy that seldom orders. Anywhere "
        "in its cycle is how a policy stands once it has been in use for a while."
    )
    has_stock = form.values["starting_stock"] is not None
    starts = {form.values["start"]: "From the starting stock"} if has_stock else _STARTS
    form.choice(
        "start", "Each policy starts", starts, help=meaning, disabled=has_stock, width=_WIDE
    )
    form.number("starting_stock", "Starting stock (units)", placeholder="Not given", width=_WIDTH)


def grid(form: Form) -> None:
    kinds = _POLICIES | {
        EFFICIENT: "(s, S): the cheapest for each risk",
        "none": "Only those listed",
    }
    kind = form.choice("grid", "Policies to compare", kinds, width=_WIDE)
    if kind == EFFICIENT:
        service(form)
    for name in KINDS.get(kind, ()):
        example = "Give a range, such as 20 to 40 step 2, or a list, such as 20 25 40."
        form.text(
            f"grid_{name}",
            f"Values of {name.replace('_', ' ')} (units)",
            help=f"{_PARAMETERS[name]}. {example}",
            width=_WIDTH,
        )


def current(form: Form) -> None:
    kinds = {"none": "None to mark"} | _POLICIES
    kind = form.choice("current", "My current policy", kinds, width=_WIDE)
    for name in KINDS.get(kind, ()):
        form.number(
            f"current_{name}",
            f"My {name.replace('_', ' ')} (units)",
            help=_PARAMETERS[name],
            width=110,
        )


def listed(form: Form) -> None:
    examples = "s=30, S=70\nr=30, Q=40\nbase stock=50, time-phased"
    form.field(st.text_area, "listed", "Listed policies, one a line", placeholder=examples)


def rare(form: Form) -> None:
    with row():
        each = "Multipliers of demand, one a period from the first, then repeated."
        if form.values["demand"] != "fitted":
            form.text("seasons", "Seasonal factors", placeholder="0.8 1.2 1.3 0.7", help=each)
        if "whole_units" in DEMAND_PARAMETERS[form.values["demand"]]:
            form.tick("whole_units", "Demand comes in whole units")
    with row():
        form.text("weights", "How likely each lead time is", placeholder="Equally")
        form.tick("orders_cross", "An order can overtake an earlier one")
    with row():
        form.count("review_period", f"Time between reviews ({per(form)}s)", placeholder="1")
        raised = "A smaller order is raised to this."
        form.number("minimum_order", "Minimum order (units)", placeholder="None", help=raised)
        pack = "Orders are rounded up to a multiple of this."
        form.number("case_pack", "Case pack (units)", placeholder="None", help=pack)
    with row():
        uncounted = "These are run first, and not counted."
        form.count("warm_up", f"Warm-up ({per(form)}s)", placeholder="0", help=uncounted)
        if form.values["current"] != "none":
            follows = "Its levels follow the expected demand, and those given are their mean."
            form.tick("current_phased", "My current policy is time-phased", help=follows)
    with row():
        position = "The position is the stock on hand and on order, less backorders."
        form.choice(
            "reorder_when", "Order when the position is", _REORDER, help=position, width=_WIDE
        )
        form.choice("unit_paid_on", "The unit cost falls on", _PAID_ON)
