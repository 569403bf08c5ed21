"""A study's settings, checked once, and how they share out the allowed error."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, ClassVar, Literal, TypeVar

import numpy as np
from pydantic import Field

from rsfeas.core.choices import BANDS, METHODS
from rsfeas.core.compiled import Floats
from rsfeas.core.currency import Currency
from rsfeas.core.errors import (
    InputError,
    SavedConfidence,
    require_choice,
    require_count,
    require_number,
)
from rsfeas.criteria import USUAL_RAREST, Average, Constraint, Objective, Ratio
from rsfeas.criteria.average import ObjectiveField
from rsfeas.criteria.constraint import ConstraintField, is_constraint, kinds_words
from rsfeas.criteria.criterion import Criterion
from rsfeas.criteria.judge import Band
from rsfeas.models.base import Simulator

MAX_CONSTRAINTS = 100
MAX_THRESHOLDS = 1000
_SHARE_FOR_PAIRS = 0.2

Limits = Mapping[str, float]
Thresholds = dict[str, Floats]
Width = Literal["usual", "narrow", "fixed"]
Judged = TypeVar("Judged", bound=Criterion)


@dataclass(frozen=True)
class Settings:
    __pydantic_config__: ClassVar = {"extra": "forbid"}

    constraints: dict[str, ConstraintField]
    objective: ObjectiveField | None
    method: str
    band: str
    confidence: float
    crn: bool
    seed: int
    batch_size: int | None
    width: Width = "usual"
    """Of the bands: "narrow" after `Study.narrowed`, and "fixed" in a study of format 1."""
    currencies: Annotated[dict[str, Currency], Field(exclude_if=operator.not_)] = field(
        default_factory=dict, compare=False, repr=False
    )
    """Of each output that is money. Like a criterion's own, they are no part of the question."""

    def __post_init__(self) -> None:
        if not isinstance(self.constraints, Mapping):
            raise InputError('constraints must map names to constraints, as {"late": Chance(…)}.')
        require_count("The number of constraints", len(self.constraints), most=MAX_CONSTRAINTS)
        for name, constraint in self.constraints.items():
            if not isinstance(name, str) or not name:
                raise InputError(f"A constraint is named by text, not by {name!r}.")
            if not is_constraint(constraint):
                raise InputError(f"Constraint {name!r} must be {kinds_words()}.")
        if not isinstance(self.objective, Objective | None):
            raise InputError("The objective must be a Minimize, a Maximize or None.")
        require_choice("method", self.method, METHODS)
        require_choice("band", self.band, BANDS)
        require_choice("crn setting", self.crn, (True, False))
        if self.width == "narrow" and self.method != "interval":
            raise InputError("Only the interval method has narrowed bands.")
        checked = {
            "constraints": dict(self.constraints),
            "confidence": require_number("The confidence", self.confidence, above=0, below=1),
            "crn": bool(self.crn),
            "seed": require_count("The seed", self.seed),
        }
        if self.batch_size is not None:
            checked["batch_size"] = require_count("The batch size", self.batch_size, least=1)
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def keywords(self) -> dict[str, Any]:
        """As `Study` takes them. A new study starts at the usual width."""
        keywords = {one.name: getattr(self, one.name) for one in fields(self)}
        del keywords["width"], keywords["currencies"]
        return keywords | {"confidence": SavedConfidence(self.confidence)}

    def currency_of(self, output: str) -> str:
        return self.currencies.get(output, "")

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    @property
    def is_mpb(self) -> bool:
        return self.method.startswith("mpb")

    @property
    def criteria(self) -> list[Constraint | Objective]:
        return [*self.constraints.values(), *([self.objective] if self.objective else [])]

    @property
    def outputs(self) -> list[str]:
        """Every output that the constraints and the objective read."""
        return [output for criterion in self.criteria for output in criterion.outputs]

    @property
    def averages(self) -> list[Average]:
        return [criterion for criterion in self.criteria if isinstance(criterion, Average)]

    @property
    def why_no_closer_look(self) -> str:
        """Empty if its bands can be narrowed."""
        if self.width == "narrow":
            return "This study's bands are already as narrow as its intervals can decide."
        if self.width == "fixed":
            return (
                "This study was saved by an earlier rsfeas, which set no error aside for a closer "
                "look. Ask its question in a new study to get one."
            )
        if self.method != "interval":
            return (
                f"{METHODS[self.method]} fixes its band before the first run, so only the interval "
                "method can look closer."
            )
        return ""

    def judged(self, criterion: Judged) -> Judged:
        """One of its criteria, with the band or the tolerance that answers are held to."""
        return criterion.narrowed() if self.width == "narrow" else criterion

    def band_at(self, name: str, thresholds: Any) -> Band:
        return self.judged(self.constraints[name]).band(thresholds, self.band)

    def band_words(self, name: str, limit: float) -> str:
        return self.judged(self.constraints[name]).band_words(limit, self.band)

    def thresholds(self, given: Mapping[str, Any], *, single: bool = False) -> Thresholds:
        """Checked, sorted and in the study's order of constraints."""
        constraints, checked = self.constraints, {}
        if not isinstance(given, Mapping) or not given:
            raise InputError('Give thresholds by the name of their constraint, as {"late": 0.05}.')
        for name, values in given.items():
            require_choice("constraint", name, constraints)
            many = isinstance(values, Iterable) and not isinstance(values, str)
            if many and single:
                raise InputError(f"Give one limit for {name!r}. Use check() for several.")
            listed = list(values) if many else [values]
            what = f"The number of thresholds for {name!r}"
            require_count(what, len(listed), least=1, most=MAX_THRESHOLDS)
            checked[name] = np.unique([constraints[name].threshold(name, one) for one in listed])
        return {name: checked[name] for name in constraints if name in checked}

    def limits(self, given: Limits) -> dict[str, float]:
        """One checked number for each constraint that is named."""
        return {name: float(one[0]) for name, one in self.thresholds(given, single=True).items()}

    def with_shares(self, model: Simulator) -> "Settings":
        """A limit on the average of what the model declares a share becomes one on the totals."""
        constraints = {name: one.given(model.shares) for name, one in self.constraints.items()}
        return replace(self, constraints=constraints)

    def with_footings(self, model: Simulator) -> "Settings":
        """What states no footing takes the model's range, or waits for the rarest stated."""
        waiting = [one for one in self.criteria if isinstance(one, Average | Ratio)]
        stated = [one.rarest for one in waiting if one.rarest]
        known = model.ranges, min([USUAL_RAREST, model.rarest, *stated])
        constraints = {name: one.footed(*known) for name, one in self.constraints.items()}
        objective = self.objective.footed(*known) if self.objective else None
        return replace(self, constraints=constraints, objective=objective)

    def constraint_beta(self, systems: int, independent: bool = False) -> float:
        """The error for one side of one constraint of one system."""
        alpha = self.alpha * (1 - _SHARE_FOR_PAIRS if self.objective else 1)
        per_system = 1 - (1 - alpha) ** (1 / systems) if independent else alpha / systems
        return per_system / (2 * len(self.constraints))

    def pair_beta(self, systems: int) -> float:
        """The error for one pair. Only one of its directions can cause a wrong pick.

        With no limits only pairs with the true best matter. With limits that move, any may.
        """
        rivals = max(systems - 1, 1)
        if not self.constraints:
            return self.alpha / rivals
        return self.alpha * _SHARE_FOR_PAIRS / (rivals * (rivals + 1) / 2)
