"""From an item's demand, with a typed lead time and costs, to a recommended policy."""

from dataclasses import dataclass, field

import streamlit as st

from rsfeas.core.errors import InputError, Unreadable, require_readable
from rsfeas.core.validation import validated
from rsfeas.criteria import money
from rsfeas.models.files.item_columns import DAYS
from rsfeas.models.inventory import InventoryModel, InventorySpec, recommending
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.policies import KINDS
from rsfeas.models.inventory.service import SERVICES
from rsfeas.models.inventory.spec import MAX_PERIODS
from rsfeas.planning.assortment import HORIZONS
from rsfeas.ui import actions
from rsfeas.ui.model import faults, inventory, opening
from rsfeas.ui.model import inventory_fields as fields
from rsfeas.ui.model.form import Form, Values, currency_in, kept, remembered, row
from rsfeas.wording import text

_BY_THE_PERIOD = {
    "lead_time": "lead time",
    "horizon": "horizon",
    "review_period": "time between reviews",
    "holding": "holding cost",
    "shortage": "shortage cost",
}
_FIRST_SUPPLY = {
    "period": None,
    "lead_time": 1,
    "horizon": None,
    "unmet_demand": "backordered",
    "currency": "",
    "order": 20.0,
    "holding": 1.0,
    "shortage": 10.0,
    "service": "stockout",
    "current": "none",
} | {f"current_{name}": None for names in KINDS.values() for name in names}
_REFUSED = "refused_supply"


@dataclass
class SupplyDraft:
    values: Values = field(default_factory=_FIRST_SUPPLY.copy)
    typed: set[str] = field(default_factory=set)
    """The boxes that the user has filled in by this period. The rest hold examples."""
    earlier: dict[str, tuple[Values, set[str]]] = field(default_factory=dict)
    """The numbers by each other period, and which were typed. The latest is last."""

    @property
    def horizon(self) -> int:
        """The one in its box, or the usual one while that cannot be used."""
        given = self.values["horizon"]
        is_usable = isinstance(given, int) and 1 <= given <= MAX_PERIODS
        return int(given) if is_usable else HORIZONS.get(self.values["period"], 12)

    def plan_by(self, period: str) -> None:
        """A user's numbers are set aside with their period, and come back with it."""
        values, old = self.values, self.values["period"]
        if period == old:
            return
        # A lost sale is paid for once, however long a period is.
        is_lost = values["unmet_demand"] == "lost"
        names = [name for name in _by_the_period(values) if name != "shortage" or not is_lost]
        if typed := self.typed.intersection(names):
            self.earlier[old] = {name: values[name] for name in names}, typed
            values |= dict.fromkeys(typed)
        values |= {"period": period, "horizon": HORIZONS.get(period, 12)}
        numbers, typed = self.earlier.pop(period, ({}, set()))
        values |= {name: number for name, number in numbers.items() if name in names}
        self.typed = self.typed.difference(names) | typed

    def reminder(self) -> str:
        """While a box is still empty after a change of period, what the user gave before."""
        if not self.earlier or None not in map(self.values.get, _by_the_period(self.values)):
            return ""
        (old, (given, typed)), new = list(self.earlier.items())[-1], self.values["period"]
        parts = []
        for name, number in given.items():
            if name not in typed or number is None or isinstance(number, Unreadable):
                continue
            is_cost = name in ("holding", "shortage")
            currency = currency_in(self.values) if is_cost else ""
            part = f"a {_BY_THE_PERIOD[name]} of {money(number, currency)}"
            if old in DAYS and new in DAYS:
                ratio = DAYS[new] / DAYS[old]
                same = money(number * ratio if is_cost else number / ratio, currency, 3)
                part += f" (about {same} by the {new})"
            parts.append(part)
        had = f" By the {old} you had {'; '.join(parts)}." if parts else ""
        return f"Fill in the empty boxes, by the {new}.{had}"


def _by_the_period(supply: Values) -> list[str]:
    return [name for name in _BY_THE_PERIOD if name in supply]


def draft() -> SupplyDraft:
    return kept("supply", SupplyDraft)


def show(item: str, demand: Fitted | Values | None) -> None:
    """`demand` is that of a model file, or None while it has a fault."""
    form, unit = Form("supply", draft().values, draft().typed.add), draft().values["period"]
    st.markdown(f"##### Your lead time and costs, by the {unit}")
    reminder = st.container()
    if words := draft().reminder():
        reminder.info(text.markdown(words))
    with row():
        form.count("lead_time", f"Lead time ({unit}s)", width=140)
        fields.horizon(form)
    fields.unmet(form)
    with row():
        fields.order_cost(form)
    with row(gap="xsmall"):
        fields.stock_costs(form)
    service = fields.service(form)
    with row():
        fields.current(form)
    unread = [one.fault for one in _in_use(form.values).values() if isinstance(one, Unreadable)]
    refused = st.session_state.pop(_REFUSED, "")
    told = st.empty()
    if unread or refused:
        told.error(text.markdown(" ".join(unread) or refused))

    def edit() -> None:
        try:
            inventory.start_from(_for_the_form(_data(item, demand, form.values)), service)
        except InputError as error:
            st.session_state[_REFUSED] = faults.words(error, form)

    with row():
        wanted = st.button("Recommend a policy", type="primary", disabled=demand is None)
        st.button("More options, in the form", on_click=edit, disabled=demand is None)
    st.caption(
        "This finds the cheapest reorder point and order-up-to level for a limit of "
        f"{SERVICES[service].limit:.0%} on that measure. You can then move the limit."
    )
    if wanted and not unread:
        try:
            data = _data(item, demand, form.values)
            with st.spinner("Choosing policies to compare"):
                model = remembered(
                    "recommending",
                    (data, service),
                    lambda: InventoryModel(recommending(data, service)),
                )
            opened = opening.use(model, fresh=True)
            opened.note(actions.FOLLOW_BEST, True)
            actions.run_pass(opened)
        except InputError as error:
            told.error(text.markdown(faults.words(error, form)))
        else:
            opening.explore()


def _in_use(supply: Values) -> Values:
    """The number boxes that are on show."""
    current = [f"current_{name}" for name in KINDS.get(supply["current"], ())]
    return {name: supply[name] for name in (*_by_the_period(supply), "order", *current)}


def _data(item: str, demand: Fitted | Values | None, supply: Values) -> Values:
    require_readable(*(numbers := _in_use(supply).values()))
    if None in numbers:
        raise InputError("Fill in every box first.")
    current = {name: supply[f"current_{name}"] for name in KINDS.get(supply["current"], ())}
    return {
        "title": f"Stock of {item}"[:200],
        "period": supply["period"],
        "currency": supply["currency"],
        "horizon": supply["horizon"],
        "unmet_demand": supply["unmet_demand"],
        "demand": demand,
        "lead_time": supply["lead_time"],
        "costs": {name: supply[name] for name in ("order", "holding", "shortage")},
        "policies": {"current": current or None},
    }


def _for_the_form(data: Values) -> InventorySpec:
    """A specification must have some, so this has a grid that the form replaces."""
    policies = data["policies"] | {"grid": {"base_stock": [0]}}
    return validated(InventorySpec, data | {"start": "cycle", "policies": policies})
