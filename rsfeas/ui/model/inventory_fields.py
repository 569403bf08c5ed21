"""The boxes of the inventory form."""

import streamlit as st

from rsfeas.models.inventory.policies import KINDS
from rsfeas.ui.model.form import NARROW, Form, row
from rsfeas.ui.model.inventory_draft import DEMAND_PARAMETERS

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
    "base_stock": None,
}
_UNMET = {"backordered": "Waits (backorders)", "lost": "Is lost"}
_REORDER = {"at_or_below": "At or below the reorder point", "below": "Below the reorder point"}
_PAID_ON = {"sales": "Units sold", "orders": "Units ordered"}


def demand(form: Form) -> None:
    with row():
        kind = form.choice("demand", "Demand in a period", _DEMANDS)
        if "mean" in DEMAND_PARAMETERS[kind]:
            form.number("mean", "Average demand", width=NARROW)
        if "sd" in DEMAND_PARAMETERS[kind]:
            form.number("sd", "Std. deviation", width=NARROW)
        if kind == "history":
            form.text("history", "Past demand", placeholder="A number a period, such as 4 0 7 2")


def time(form: Form) -> None:
    with row():
        form.text("period", "Period", placeholder="week", width=80)
        horizon(form)
        several = "In periods. Several, such as 1 2 3, make it random. With 0, orders come at once."
        form.text("lead_times", "Lead time", help=several, width=100)
        unmet(form)


def horizon(form: Form) -> None:
    meaning = "How many periods costs and risks are counted over."
    form.count("horizon", "Horizon", help=meaning, width=NARROW)


def unmet(form: Form) -> None:
    form.choice("unmet_demand", "Unmet demand", _UNMET)


def costs(form: Form) -> None:
    form.number("order", "Order cost", help="For each order, however large.", width=NARROW)
    held = "For each unit on hand at the close of a period."
    form.number("holding", "Holding cost", help=held, width=NARROW)
    short = "For each unit on backorder at the close of a period, or each unit lost."
    form.number("shortage", "Shortage cost", help=short, width=NARROW)


def grid(form: Form) -> None:
    kinds = _POLICIES | {"none": "Only those listed"}
    kind = form.choice("grid", "Policies to compare", kinds)
    for name in KINDS.get(kind, ()):
        example = "A range, such as 20 to 40 step 2, or a list, such as 20 25 40."
        form.text(f"grid_{name}", f"Values of {name.replace('_', ' ')}", help=example, width=140)


def current(form: Form) -> None:
    kinds = {"none": "None to mark"} | _POLICIES
    kind = form.choice("current", "My current policy", kinds)
    for name in KINDS.get(kind, ()):
        form.number(
            f"current_{name}", f"My {name.replace('_', ' ')}", help=_PARAMETERS[name], width=90
        )


def listed(form: Form) -> None:
    examples = "s=30, S=70\nr=30, Q=40\nbase stock=50"
    form.field(st.text_area, "listed", "Listed policies, one a line", placeholder=examples)


def rare(form: Form) -> None:
    with row():
        each = "Multipliers of demand, one a period from the first, then repeated."
        form.text("seasons", "Seasonal factors", placeholder="0.8 1.2 1.3 0.7", help=each)
        if "whole_units" in DEMAND_PARAMETERS[form.values["demand"]]:
            form.tick("whole_units", "Demand comes in whole units")
    with row():
        form.text("weights", "How likely each lead time is", placeholder="Equally")
        form.tick("orders_cross", "An order can overtake an earlier one")
    with row():
        form.count("review_period", "Periods between reviews")
        form.number("minimum_order", "Minimum order", help="A smaller order is raised to this.")
        pack = "Orders are rounded up to a multiple of this."
        form.text("case_pack", "Case pack", placeholder="None", help=pack)
    with row():
        form.text("starting_stock", "Starting stock", placeholder="Each policy's full level")
        form.count("warm_up", "Warm-up periods", help="These are run first, and not counted.")
    with row():
        position = "The position is the stock on hand and on order, less backorders."
        form.choice("reorder_when", "Order when the position is", _REORDER, help=position)
        form.choice("unit_paid_on", "The unit cost falls on", _PAID_ON)
