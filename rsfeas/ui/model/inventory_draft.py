"""An inventory model as it stands in the form, and the way to and from its specification."""

from dataclasses import dataclass

from rsfeas.core.errors import InputError
from rsfeas.core.typed_numbers import read_numbers
from rsfeas.core.validation import validated
from rsfeas.models.inventory import InventorySpec
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.policies import KINDS, Grid
from rsfeas.models.inventory.service import SERVICES, span_words
from rsfeas.models.inventory.spec import FROM_EITHER, FROM_LOW
from rsfeas.ui.model import typed
from rsfeas.ui.model.form import Values
from rsfeas.ui.model.question_draft import QuestionDraft

DEMAND_PARAMETERS = {
    "poisson": ("mean",),
    "negative_binomial": ("mean", "sd"),
    "normal": ("mean", "sd", "whole_units"),
    "gamma": ("mean", "sd", "whole_units"),
    "history": (),
    "fitted": (),
}
EFFICIENT = "efficient"
"""In place of a kind of grid: the (s, S) policies that are cheapest for their service."""
_PLAIN = (
    *("title", "period", "horizon", "warm_up", "review_period", "unmet_demand"),
    *("minimum_order", "starting_stock", "case_pack", "currency"),
)
_BY_THE_PERIOD = (
    *("mean", "sd", "history", "seasons", "horizon", "warm_up", "review_period"),
    *("lead_times", "holding", "shortage"),
)
_COSTS = ("order", "unit", "holding", "shortage", "unit_paid_on")
_PARAMETERS = [name for names in KINDS.values() for name in names]
_START_WORDS = {FROM_LOW: " from low stock", FROM_EITHER: " from low stock or mid-cycle"}
FIRST_MODEL = {
    "title": "My inventory model",
    "period": "month",
    "horizon": 12,
    "start": "cycle",
    "demand": {"kind": "poisson", "mean": 25},
    "lead_time": 1,
    "costs": {"order": 30, "holding": 1, "shortage": 5},
    "policies": {"grid": {"s": [0], "S": [0]}},
}


def period_word(period: str) -> str:
    """One period, by whatever name was typed: "Weeks" is "week"."""
    return period.strip().lower().removesuffix("s") or "period"


@dataclass
class InventoryDraft:
    values: Values
    question: QuestionDraft
    grid_edited: bool
    """Until it is, the grid follows the suggestion for the rest of the form."""
    span: str
    """The horizon as the question's wording gives it, such as "12 months"."""
    given_by: str | None = None
    """The period that the user's numbers were given in. None while they are only the example's."""
    fitted: tuple[Fitted, str] | None = None
    """Demand that was fitted to a history, which has no boxes, and the period of that history."""

    @classmethod
    def of(cls, spec: InventorySpec, edited: bool = True, given: bool = True) -> "InventoryDraft":
        """`edited` keeps the grid and the question, and `given` says the numbers are a user's."""
        demand, lead_time, current = spec.demand, spec.lead_time, spec.policies.current
        values: Values = {name: getattr(spec, name) for name in _PLAIN}
        values |= {name: getattr(spec.costs, name) for name in _COSTS}
        values |= {
            "demand": demand.kind,
            "mean": demand.mean,
            "sd": None if demand.kind == "poisson" else demand.sd,
            "whole_units": demand.whole_units,
            "history": typed.list_text(getattr(demand, "values", ())),
            "seasons": typed.list_text(demand.seasonal_factors),
            "lead_times": typed.list_text(lead_time.periods),
            "weights": typed.list_text(lead_time.weights or ()),
            "orders_cross": lead_time.orders_cross,
            "reorder_when": spec.policies.reorder_when,
            "listed": "\n".join(map(typed.policy_text, spec.policies.listed)),
            "current": current.kind if current else "none",
            "current_phased": bool(current and current.phased),
            "start": spec.start if spec.starting_stock is None else "cycle",
            "service": next((name for name in spec.constraints if name in SERVICES), "stockout"),
        }
        if demand.seasonal_factors == (1,):
            values["seasons"] = ""
        values |= {f"current_{name}": getattr(current, name, None) for name in _PARAMETERS}
        span = span_words(spec.horizon, spec.period)
        draft = cls(values, QuestionDraft.of(spec.question, edited), edited, span)
        draft.given_by = period_word(spec.period) if given else None
        draft.fitted = (demand, spec.period) if isinstance(demand, Fitted) else None
        draft.set_grid(spec.policies.grid)
        return draft

    @classmethod
    def example(cls) -> "InventoryDraft":
        return cls.of(validated(InventorySpec, FIRST_MODEL), edited=False, given=False)

    def set_grid(self, grid: Grid | None) -> None:
        axes = grid.model_dump(exclude_none=True) if grid else {}
        self.values["grid"] = grid.kind if grid else "none"
        self.values |= {f"grid_{name}": typed.axis_text(axes.get(name, ())) for name in _PARAMETERS}

    def note_edit(self, name: str) -> None:
        is_first_number = self.given_by is None and name in _BY_THE_PERIOD
        if is_first_number or self.given_by == "period":
            self.confirm_period()

    def confirm_period(self) -> None:
        self.given_by = period_word(self.values["period"])

    @property
    def period_in_doubt(self) -> bool:
        """Whether the period was changed under numbers that were given in another."""
        return self.given_by not in (None, "period", period_word(self.values["period"]))

    def respan(self, span: str) -> None:
        self.question.reword(self.span, span)
        self.span = span

    @property
    def start(self) -> str:
        """A stock on hand overrules the choice."""
        return str(self.values["start"]) if self.values["starting_stock"] is None else "full"

    def follow_start(self) -> None:
        """Stockouts from low stock exist only with a start in the cycle, and come back with it."""
        for row in self.question.rows:
            if self.start != "cycle" and row["output"] in _START_WORDS:
                row["in_cycle"] = [row["output"], row["label"]]
                row["label"] = row["label"].removesuffix(_START_WORDS[row["output"]])
                row["output"] = "stockout_periods"
            elif self.start == "cycle" and "in_cycle" in row:
                output, label = row.pop("in_cycle")
                if row["output"] == "stockout_periods":
                    row["output"] = output
                    if row["label"] and label.endswith(_START_WORDS[output]):
                        row["label"] += _START_WORDS[output]
        if self.start != "cycle" and self.question.goal["output"] in _START_WORDS:
            self.question.goal["output"] = "stockout_periods"

    def data(self, with_grid: bool = True) -> Values:
        """The keys of a model file, less the question. An empty box leaves its key out."""
        values = self.values
        lead_time = {
            "periods": read_numbers("Each lead time", values["lead_times"]),
            "weights": read_numbers("Each lead time's weight", values["weights"]) or None,
            "orders_cross": values["orders_cross"],
        }
        return self._filled(_PLAIN) | {
            "start": self.start,
            "demand": self._demand(),
            "lead_time": lead_time,
            "costs": self._filled(_COSTS),
            "policies": self._policies(with_grid),
        }

    def _filled(self, names: tuple[str, ...], prefix: str = "") -> Values:
        boxes = {name: self.values[prefix + name] for name in names}
        return {name: value for name, value in boxes.items() if value is not None}

    def _demand(self) -> Values | Fitted:
        kind = self.values["demand"]
        if kind == "fitted" and self.fitted:
            fit, period = self.fitted
            if period_word(period) != period_word(self.values["period"]):
                raise InputError(
                    f"This demand was fitted by the {period}. Go back to that period, or choose "
                    "another under Demand history."
                )
            return fit
        demand = {"kind": kind} | self._filled(DEMAND_PARAMETERS[kind])
        if kind == "history":
            if not self.values["history"].strip():
                raise InputError("Type or paste the past demand, or upload it as Demand history.")
            demand["values"] = read_numbers("Each past demand", self.values["history"])
        if factors := read_numbers("Each seasonal factor", self.values["seasons"]):
            demand["seasonal_factors"] = factors
        return demand

    def _policies(self, with_grid: bool) -> Values:
        values = self.values
        lines = filter(str.strip, values["listed"].splitlines())
        policies = self._filled(("reorder_when",))
        policies["listed"] = [*map(typed.read_policy, lines)]
        if names := KINDS.get(values["current"]):
            levels = self._filled(names, "current_")
            if 0 < len(levels) < len(names):
                raise InputError(f"Fill in both “My {names[0]}” and “My {names[1]}”, or neither.")
            phased = {"phased": True} if values["current_phased"] else {}
            policies["current"] = levels | phased if levels else None
        if values["grid"] == "none" and not (policies["listed"] or policies.get("current")):
            raise InputError("Type at least one policy under “Listed policies”.")
        if with_grid and (names := KINDS.get(values["grid"])):
            policies["grid"] = {
                name: typed.read_axis(
                    f"Each value of {name.replace('_', ' ')}", values[f"grid_{name}"]
                )
                for name in names
            }
        return policies
