"""From two uploads and a few typed terms to a running plan."""

import streamlit as st

from rsfeas.core.errors import InputError, RsfeasError, Unreadable
from rsfeas.core.validation import validated
from rsfeas.models.files.items import ItemFile
from rsfeas.models.inventory.service import SERVICES, span_words
from rsfeas.planning.assortment import EXAMPLE_COSTS, EXAMPLE_HOLDING_RATE, assemble
from rsfeas.planning.item import Terms
from rsfeas.planning.plan import SAMPLE_CREDIT, sample_plan
from rsfeas.planning.plan_words import measure_words
from rsfeas.planning.whole_plan import Plan
from rsfeas.ui import launch
from rsfeas.ui.model import faults, uploads
from rsfeas.ui.model import inventory_fields as fields
from rsfeas.ui.model.form import Form, Values, kept, row
from rsfeas.ui.model.supply import SupplyDraft
from rsfeas.ui.plan import files, open_plans
from rsfeas.wording import text

_FIRST_TERMS = {
    "period": None,
    "horizon": None,
    "lead_time": 1,
    "review_period": 1,
    "unmet_demand": "backordered",
    "holding_rate": 100 * EXAMPLE_HOLDING_RATE,
    "service": "stockout",
    "currency": "",
    **EXAMPLE_COSTS,
} | {f"limit on {name}": 100 * service.limit for name, service in SERVICES.items()}
_SUPPLY = ("horizon", "lead_time", "review_period")


def show() -> None:
    draft = kept("plan terms", lambda: SupplyDraft(dict(_FIRST_TERMS)))
    st.subheader("Plan every item at once", anchor=False)
    st.markdown(
        "Each item in your sales gets a policy: the stock at which to reorder, and the level to "
        "order up to. It is certified, which means checked by simulation against your limit on "
        "running short. One slider then shows what more service, or less, does to stock and cost."
    )
    with row():
        st.button(
            "Try the sample",
            type="secondary" if uploads.held(files.SALES) else "primary",
            on_click=lambda: open_plans.start(sample_plan()),
        )
        st.caption(text.markdown(SAMPLE_CREDIT), width="stretch")
    left, right = st.columns(2, gap="medium")
    with left:
        sales = files.sales()
    with right:
        items = files.items(sales, draft.values["service"])
    if sales is None:
        return
    draft.plan_by(sales.outlook.period or "period")
    form = _terms(draft, items, sales.outlook.period)
    numbers = _numbers(draft.values).values()
    unread = [one.fault for one in numbers if isinstance(one, Unreadable)]
    told = st.empty()
    if unread:
        told.error(text.markdown(" ".join(unread)))
    is_ready = items is not None or uploads.held(files.ITEMS) is None
    label = f"Plan {span_words(len(sales.outlook.items), 'item')}"
    if st.button(label, type="primary", disabled=not is_ready) and not unread:
        try:
            open_plans.start(_plan(sales, items, draft))
        except RsfeasError as error:
            told.error(text.markdown(faults.words(error, form)))
        else:
            st.rerun()


def _terms(draft: SupplyDraft, items: ItemFile | None, period: str | None) -> Form:
    form, unit = Form("plan terms", draft.values, draft.typed.add), draft.values["period"]
    st.markdown("##### The service to plan for")
    with row():
        service = fields.service(form)
        fields.horizon(form)
        words = measure_words(service, span_words(draft.horizon, unit), period)
        form.number(f"limit on {service}", "Limit (%)", help=f"{words} this.", width=110)
    scope = "Where the item file does not say" if items else "For every item"
    st.markdown(f"##### {scope}, by the {unit}")
    reminder = st.container()
    if words := draft.reminder():
        reminder.info(text.markdown(words))
    with row():
        form.count("lead_time", f"Lead time ({unit}s)", width=150)
        form.count("review_period", f"Time between reviews ({unit}s)", width=220)
        fields.unmet(form)
    with row():
        fields.order_cost(form)
        fields.stock_costs(form)
        if period and items and "unit_cost" in items.columns:
            meaning = "It replaces the holding cost wherever there is a unit cost. It may be empty."
            form.number("holding_rate", "Holding rate (% of unit cost a year)", help=meaning)
    return form


def _numbers(values: Values) -> Values:
    """The boxes that must be filled."""
    numbers = {name: values[name] for name in (*_SUPPLY, *EXAMPLE_COSTS)}
    return numbers | {"limit": values[f"limit on {values['service']}"]}


def _plan(sales: files.Sales, items: ItemFile | None, draft: SupplyDraft) -> Plan:
    values, numbers = draft.values, _numbers(draft.values)
    if None in numbers.values():
        raise InputError("Fill in every box first.")
    if not 0 < numbers["limit"] < 100:
        raise InputError("The limit must be above 0% and below 100%.")
    rate = None
    if sales.outlook.period and items and "unit_cost" in items.columns:
        rate = values["holding_rate"]
    if isinstance(rate, Unreadable):
        raise InputError(rate.fault)
    terms = {name: values[name] for name in (*_SUPPLY, "unmet_demand", "service")}
    terms["costs"] = {name: values[name] for name in EXAMPLE_COSTS}
    terms["limit"] = round(numbers["limit"] / 100, 12)
    if launch.options.seed is not None:
        terms["seed"] = launch.options.seed
    assortment = assemble(
        sales.outlook,
        validated(Terms, terms),
        items,
        holding_rate=None if rate is None else rate / 100,
        examples=[name for name in (*EXAMPLE_COSTS, "holding_rate") if name not in draft.typed],
        item_columns=sales.file.item_columns,
        reading=sales.reading,
        currency=values["currency"],
    )
    return Plan(sales.outlook, assortment)
