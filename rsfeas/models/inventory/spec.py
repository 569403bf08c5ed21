"""Everything that defines an inventory model, as the data of a model file."""

from dataclasses import replace
from numbers import Real
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from rsfeas.core.compiled import Floats, Ints
from rsfeas.core.currency import Currency
from rsfeas.core.errors import InputError, require_choice
from rsfeas.core.validation import STRICT_NUMBERS, Settings, Whole
from rsfeas.criteria.average import ObjectiveField
from rsfeas.models.base import Question
from rsfeas.models.inventory.demand import Demand
from rsfeas.models.inventory.limits import LimitedConstraint
from rsfeas.models.inventory.policies import Policies
from rsfeas.models.inventory.quantities import Lot, Quantity

MAX_PERIODS = 10_000
MAX_LEAD_TIME = 1_000
MAX_CONSTRAINTS = 50

OUTPUTS = {
    "total_cost": "The four costs together",
    "ordering_cost": "The fixed cost of the orders placed",
    "purchase_cost": "The cost of the units",
    "holding_cost": "The cost of stock on hand at the close of each period",
    "shortage_cost": "The cost of backorders or lost sales",
    "cost_per_period": "Total cost divided by the horizon",
    "fill_rate": "The share of demand met at once from stock; 1 if there was no demand",
    "stockout_periods": "Periods that closed with a backorder, or lost a sale",
    "stockout_share": "Stockout periods divided by the horizon",
    "peak_stock": "The most stock on hand, counted after deliveries and before demand",
    "average_stock": "The average stock on hand at the close of a period",
    "orders_placed": "The number of orders",
    "units_demanded": "The demand",
    "units_met": "The demand that was met at once from stock",
}
COST_OUTPUTS = tuple(name for name in OUTPUTS if "cost" in name)
FROM_LOW = "stockouts_from_low"
"""With `start = "cycle"`: the stockout periods, had the run begun just above the reorder point."""
FROM_EITHER = "stockouts_from_either"
"""The greater of that and the stockout periods, so that a limit on it holds for both starts."""
SETTLING_PERIODS = 12

Money = Annotated[float, Field(strict=True, ge=0, le=1e12)]
Delay = Annotated[Whole, Field(ge=0, le=MAX_LEAD_TIME)]
Weight = Annotated[float, Field(strict=True, ge=0, le=1e12)]


class LeadTime(Settings):
    periods: tuple[Delay, ...] = Field(
        default=(0,),
        min_length=1,
        max_length=MAX_PERIODS,
        description="Periods from order to delivery: one number, or several to draw from",
    )
    weights: tuple[Weight, ...] | None = Field(
        default=None, description="How likely each is, in proportion; equally so if left out"
    )
    orders_cross: bool = Field(
        default=True, strict=True, description="Whether an order can arrive before an earlier one"
    )

    @model_validator(mode="before")
    @classmethod
    def _fixed_as_one_number(cls, data: Any) -> Any:
        if isinstance(data, Real | str | list | tuple | range):
            data = {"periods": data}
        if isinstance(data, dict) and isinstance(data.get("periods"), Real | str):
            return data | {"periods": [data["periods"]]}
        return data

    @model_validator(mode="after")
    def _one_weight_each(self) -> Self:
        if self.weights is not None and len(self.weights) != len(self.periods):
            raise InputError(
                f"There are {len(self.periods)} lead times but {len(self.weights)} weights."
            )
        if self.weights is not None and not any(self.weights):
            raise InputError("At least one weight must be above 0.")
        return self

    @property
    def distribution(self) -> tuple[Ints, Floats]:
        """The lead times that can occur, ascending, and their chances."""
        weights = np.bincount(self.periods, self.weights)
        periods = np.flatnonzero(weights)
        return periods, weights[periods] / weights.sum()


class Costs(Settings):
    order: Money = Field(default=0, description="For each order placed")
    unit: Money = Field(default=0, description="For each unit")
    holding: Money = Field(default=0, description="For each unit on hand at the close of a period")
    shortage: Money = Field(
        default=0,
        description="For each unit on backorder at the close of a period, or each unit lost",
    )
    # On orders, a policy that starts with more stock gets those units free and looks cheaper.
    unit_paid_on: Literal["sales", "orders"] = Field(
        default="sales", description="Whether the unit cost falls on units sold or on units ordered"
    )


class InventorySpec(Settings):
    title: str = Field(default="Inventory model", min_length=1, max_length=200)
    period: str = Field(
        default="period", min_length=1, max_length=30, description="Such as week or month"
    )
    currency: Currency = Field(default="", description="Of the costs, such as € or CHF")
    horizon: Whole = Field(ge=1, le=MAX_PERIODS, description="Periods that are counted")
    warm_up: Whole = Field(
        default=0,
        ge=0,
        le=MAX_PERIODS,
        description="Periods run first and not counted",
    )
    starting_stock: Quantity | None = Field(
        default=None,
        description="On hand at the start; if left out, each policy's S, r + Q or base stock",
    )
    start: Literal["full", "cycle"] = Field(
        default="full",
        description="With no starting_stock: at the policy's full level, or anywhere in its cycle",
    )
    review_period: Whole = Field(
        default=1,
        ge=1,
        le=MAX_LEAD_TIME,
        description="Periods between chances to order",
    )
    unmet_demand: Literal["backordered", "lost"] = "backordered"
    minimum_order: Quantity = Field(default=0, description="A smaller order is raised to this")
    case_pack: Lot | None = Field(
        default=None, description="Orders are rounded up to a multiple of this"
    )
    demand: Demand
    lead_time: LeadTime = Field(default_factory=LeadTime)
    costs: Costs = Field(default_factory=Costs)
    policies: Policies
    constraints: dict[str, LimitedConstraint] = Field(default={}, max_length=MAX_CONSTRAINTS)
    objective: Annotated[ObjectiveField | None, STRICT_NUMBERS] = None

    @field_validator("constraints")
    @classmethod
    def _constraints_on_outputs(
        cls, constraints: dict[str, LimitedConstraint]
    ) -> dict[str, LimitedConstraint]:
        for name, limited in constraints.items():
            if not name.strip():
                raise InputError("A constraint needs a name.")
            for output in limited.constraint.outputs:
                require_choice("output", output, [*OUTPUTS, FROM_LOW, FROM_EITHER])
        return constraints

    @field_validator("objective")
    @classmethod
    def _objective_on_output(cls, objective: ObjectiveField | None) -> ObjectiveField | None:
        if objective:
            require_choice("output", objective.output, [*OUTPUTS, FROM_LOW, FROM_EITHER])
        return objective

    @model_validator(mode="after")
    def _one_start(self) -> Self:
        if self.start == "cycle" and self.starting_stock is not None:
            raise InputError('Give either starting_stock or start = "cycle", not both.')
        return self

    @model_validator(mode="after")
    def _one_currency(self) -> Self:
        if any(self.question.currencies):
            raise InputError("Give the currency once, at the top, where it holds for every cost.")
        return self

    @property
    def outputs(self) -> tuple[str, ...]:
        return (*OUTPUTS, FROM_LOW, FROM_EITHER) if self.start == "cycle" else tuple(OUTPUTS)

    @property
    def uncounted(self) -> int:
        """The warm-up. A start within the cycle needs one, in which orders get under way."""
        settling = max(self.lead_time.periods) + self.review_period + SETTLING_PERIODS
        return max(self.warm_up, settling) if self.start == "cycle" else self.warm_up

    @property
    def question(self) -> Question:
        limited = self.constraints.items()
        return Question(
            constraints={name: entry.constraint for name, entry in limited},
            limits={name: entry.limit for name, entry in limited},
            thresholds={name: entry.thresholds for name, entry in limited if entry.thresholds},
            objective=self.objective,
        )

    def asking(self, question: Question) -> Self:
        """The same model with another question, and with any currency that its costs are in."""
        stated = [one.currency for one in question.criteria if one.output in COST_OUTPUTS]
        constraints = {
            name: {
                "constraint": constraint.plain(),
                "thresholds": list(question.thresholds.get(name, ())),
            }
            | ({"limit": question.limits[name]} if name in question.limits else {})
            for name, constraint in question.constraints.items()
        }
        return self.changed(
            constraints=constraints,
            objective=question.objective and replace(question.objective, currency=""),
            currency=next(filter(None, stated), self.currency),
        )

    def data(self) -> dict[str, Any]:
        """JSON data that validates back to this specification."""
        unstated = set() if self.currency else {"currency"}
        return self.model_dump(mode="json", exclude_none=True, exclude=unstated)
