"""The items of a plan, each with its terms: the plan's own, overridden by the item file."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import Field

from rsfeas.core.currency import Currency, checked_currency
from rsfeas.core.errors import InputError, require_choice, require_number
from rsfeas.core.validation import Settings, validated
from rsfeas.criteria import money, percent
from rsfeas.models.files.item_columns import DAYS
from rsfeas.models.files.items import ItemFile, ItemRow
from rsfeas.models.inventory.service import span_words
from rsfeas.planning.item import Terms
from rsfeas.planning.outlook import Outlook

MAX_ITEMS = 50_000
HORIZONS = {"day": 90, "week": 52, "month": 12, "quarter": 4, "year": 3}
EXAMPLE_COSTS = {"order": 20.0, "holding": 1.0, "shortage": 0.0}
EXAMPLE_HOLDING_RATE = 0.25
_AS_THEY_ARE = ("lead_time", "review_period", "minimum_order", "case_pack", "unmet_demand")


class Item(Settings):
    terms: Terms | None = None
    fault: str = ""
    """Why there are no terms."""
    unit_cost: float | None = None
    """It values the stock. Purchases are left out of costs, or a lost sale would look a saving."""
    group: str = ""
    description: str = ""
    has_own_limit: bool = False
    in_sales: bool = True
    in_item_file: bool = True
    """True for all, if there is no item file."""
    warnings: tuple[str, ...] = ()


class Assortment(Settings):
    defaults: Terms
    items: dict[str, Item] = Field(min_length=1, max_length=MAX_ITEMS)
    item_columns: tuple[str, ...] = ()
    """The columns of the sales that name an item."""
    group_limits: dict[str, float] = Field(default_factory=dict)
    wanted: float | None = None
    """The service to deliver, if a back-test showed that it takes a stricter limit."""
    holding_rate: float | None = None
    currency: Currency = ""
    """Only a label, so it is kept apart from the terms that results rest on."""
    item_file: str = ""
    reading: tuple[str, ...] = ()
    """What was read from the files, and what was assumed in doing so."""
    cautions: tuple[str, ...] = ()
    """What must be said wherever the plan's figures are."""

    @property
    def groups(self) -> list[str]:
        return sorted({item.group for item in self.items.values()} - {""})

    @property
    def own_limits(self) -> int:
        return sum(item.has_own_limit for item in self.items.values())

    @property
    def services(self) -> set[str]:
        return {item.terms.service for item in self.items.values() if item.terms}

    def follows_limit(self, item: Item) -> bool:
        return not item.has_own_limit and item.group not in self.group_limits

    def at_limit(
        self, limit: float, group_limits: Mapping[str, float], wanted: float | None = None
    ) -> "Assortment":
        """An item's own limit comes first, then its group's, then this one."""
        service = self.defaults.service
        limit = require_limit("The limit", service, limit)
        for group in group_limits:
            require_choice("group", group, self.groups)
        by_group = {
            group: require_limit(f"The limit of group {group!r}", service, one)
            for group, one in group_limits.items()
        }
        items = dict(self.items)
        for name, item in items.items():
            own = by_group.get(item.group, limit)
            if item.terms and not item.has_own_limit and item.terms.limit != own:
                terms = item.terms.model_copy(update={"limit": own})
                items[name] = item.model_copy(update={"terms": terms})
        changes = {"items": items, "group_limits": by_group, "wanted": wanted}
        return self.model_copy(update=changes | {"defaults": self.defaults.changed(limit=limit)})


def require_limit(what: str, service: str, limit: float) -> float:
    """A limit on the wrong side of a half is a slip between a risk and a service level."""
    limit = require_number(f"{what} (0.05 means 5%)", limit, above=0, below=1)
    if service == "fill" and limit < 0.5:
        raise InputError(
            f"{what} is a fill rate of only {percent(limit)}. Did you mean {percent(1 - limit)}?"
        )
    if service != "fill" and limit > 0.5:
        raise InputError(
            f"{what} allows a risk of {percent(limit)}. Did you mean {percent(1 - limit)}?"
        )
    return limit


def assemble(
    outlook: Outlook,
    defaults: Terms,
    file: ItemFile | None = None,
    *,
    holding_rate: float | None = None,
    group_limits: Mapping[str, float] | None = None,
    only: Sequence[str] | None = None,
    examples: Sequence[str] = (),
    item_columns: Sequence[str] = (),
    reading: Sequence[str] = (),
    currency: str = "",
) -> Assortment:
    """`examples` names the costs that the user has not given, `holding_rate` included."""
    names = outlook.items if only is None else only
    if not 0 < len(names) <= MAX_ITEMS:
        raise InputError(f"A plan takes from 1 to {MAX_ITEMS:,} items, not {len(names):,}.")
    rate, currency = _by_the_period(holding_rate, outlook.period), checked_currency(currency)
    rows = {name: file.rows.get(name) if file else ItemRow() for name in names}
    items = {name: _item(row, defaults, rate) for name, row in rows.items()}
    if not defaults.costs.holding and not any(item.terms for item in items.values()):
        raise InputError("Give a holding cost above 0, or no amount of stock would be too much.")
    if file and only is None:
        for name, words in file.unmatched.items():
            items.setdefault(name, Item(fault=words, in_sales=False))
    given = [row.values if row else {} for name, row in rows.items() if items[name].terms]
    data = {
        "defaults": defaults.changed(costs=defaults.costs.changed(unit=0.0)),
        "items": items,
        "item_columns": item_columns,
        "holding_rate": holding_rate,
        "currency": currency,
        "item_file": file.name if file else "",
        "reading": [*reading, *(file.reading + file.notes if file else ())],
        "cautions": [
            *_examples_used(given, defaults, holding_rate, examples, outlook.period, currency),
            *_beyond_the_horizon(items, defaults.horizon, outlook.period),
        ],
    }
    assortment = validated(Assortment, data, "The plan")
    by_group = _group_limits(given, defaults.service) | dict(group_limits or {})
    return assortment.at_limit(defaults.limit, by_group)


def _by_the_period(rate: float | None, period: str | None) -> float | None:
    if rate is None:
        return None
    require_number("The holding rate (0.25 means 25% a year)", rate, above=0, below=5)
    if period is None:
        raise InputError("A holding rate is for a year, but the sales have no dates.")
    return rate * DAYS[period] / DAYS["year"]


def _item(row: ItemRow | None, defaults: Terms, rate: float | None) -> Item:
    values = row.values if row else {}
    facts: dict[str, Any] = {
        "unit_cost": values.get("unit_cost", defaults.costs.unit or None),
        "group": values.get("group", ""),
        "description": values.get("description", ""),
        "has_own_limit": "limit" in values,
        "in_item_file": row is not None,
        "warnings": row.warnings if row else (),
    }
    if row and row.fault:
        return Item(**facts, fault=row.fault)
    try:
        return Item(**facts, terms=_terms(values, defaults, facts["unit_cost"], rate))
    except InputError as error:
        return Item(**facts, fault=str(error))


def _terms(
    values: Mapping[str, Any], defaults: Terms, unit_cost: float | None, rate: float | None
) -> Terms:
    costs = {
        cost: values.get(f"{cost}_cost", getattr(defaults.costs, cost)) for cost in EXAMPLE_COSTS
    }
    if "holding_rate" in values and unit_cost is None:
        raise InputError("Its holding cost is a share of the unit cost, which it lacks.")
    rate = values.get("holding_rate", rate)
    if "holding_cost" not in values and rate is not None and unit_cost is not None:
        costs["holding"] = rate * unit_cost
    if not costs["holding"]:
        raise InputError("Its holding cost is 0, so no amount of stock would be too much.")
    changes = {term: values[term] for term in (*_AS_THEY_ARE, "current") if term in values}
    if "on_hand" in values:
        changes["on_hand"] = values["on_hand"] + values.get("on_order", 0)
    if "limit" in values:
        service = changes["service"] = values["service"] or defaults.service
        changes["limit"] = require_limit("Its own limit", service, values["limit"])
    if "group_limit" in values:
        require_limit("The limit of its group", defaults.service, values["group_limit"])
    return validated(Terms, dict(defaults) | changes | {"costs": costs}, "Its terms")


def _group_limits(rows: Sequence[Mapping[str, Any]], service: str) -> dict[str, float]:
    """The strictest that any row gives each group."""
    given = [
        (row["group_limit"], row["group"]) for row in rows if {"group_limit", "group"} <= {*row}
    ]
    return {group: limit for limit, group in sorted(given, reverse=service != "fill")}


def _beyond_the_horizon(items: Mapping[str, Item], horizon: int, period: str | None) -> list[str]:
    names = [
        name
        for name, item in items.items()
        if item.terms and max(item.terms.lead_time.periods) + item.terms.review_period > horizon
    ]
    if not names:
        return []
    span = span_words(horizon, period or "period")
    return [
        f"For {len(names):,} of {len(items):,} items, such as {min(names)!r}, the lead time and "
        f"review period add up to more than the horizon of {span}. "
        "An order placed now must last beyond it, and that later risk is not covered. Check their "
        "units, or lengthen the horizon."
    ]


def _examples_used(
    rows: Sequence[Mapping[str, Any]],
    defaults: Terms,
    rate: float | None,
    examples: Sequence[str],
    period: str | None,
    currency: str,
) -> list[str]:
    unheld = [row for row in rows if not row.keys() & {"holding_cost", "holding_rate"}]
    by_rate = sum(bool(rate and row.get("unit_cost", defaults.costs.unit)) for row in unheld)
    costs, each = defaults.costs, f"a unit a {period or 'period'}"
    order, holding = money(costs.order, currency), money(costs.holding, currency)
    uses = {
        "order": (sum("order_cost" not in row for row in rows), f"{order} an order"),
        "holding": (len(unheld) - by_rate, f"{holding} to hold {each}"),
        "holding_rate": (by_rate, f"{percent(rate or 0)} of the unit cost a year to hold"),
    }
    parts = [
        f"{words} ({count:,} of {len(rows):,} items)"
        for cost, (count, words) in uses.items()
        if count and cost in examples
    ]
    if not parts:
        return []
    return [f"Some costs are examples, not yours: {'; '.join(parts)}. Order sizes depend on them."]
