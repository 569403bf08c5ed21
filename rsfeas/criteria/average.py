"""The mean of an output, and the objectives that seek the best one."""

import operator
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from rsfeas.core.batch import Outputs
from rsfeas.core.errors import InputError, require_number
from rsfeas.criteria.criterion import NARROWING, ROUNDING, Criterion

USUAL_RAREST = 0.02
"""Unless told otherwise, a mean waits to meet any outcome that hits this share of runs."""


def checked_rarest(subject: str, rarest: Any) -> float | None:
    if rarest is None:
        return None
    what = f"rarest= for {subject!r} is a share of runs (0.001 is 1 in 1,000), so it"
    share = require_number(what, rarest, above=1e-8)
    if share > USUAL_RAREST:
        raise InputError(f"{what} must be at most {USUAL_RAREST}, not {share:g}.")
    return share


@dataclass(frozen=True)
class Average(Criterion):
    """The mean of an output, and the footing on which anything is claimed about it."""

    tolerance: float
    _: KW_ONLY
    between: tuple[float, float] | None = None
    normal: Annotated[bool, Field(strict=True, exclude_if=operator.not_)] = False
    rarest: float | None = None
    label: str = ""

    # A wait only withholds intervals.
    untested: ClassVar = {"label": "", "normal": False, "rarest": None}

    def __post_init__(self) -> None:
        super().__post_init__()
        self._set_number("tolerance", f"The tolerance on {self.output!r}", above=0)
        if not isinstance(self.normal, bool):
            raise InputError(f"normal must be True or False, not {self.normal!r}.")
        if (self.between is not None) + self.normal + (self.rarest is not None) > 1:
            raise InputError(f"Give {self.output!r} only one of between=, normal= and rarest=.")
        if self.between is not None:
            object.__setattr__(self, "between", self._checked_range(self.between))
        object.__setattr__(self, "rarest", checked_rarest(self.output, self.rarest))

    def _checked_range(self, ends: Any) -> tuple[float, float]:
        what = f"The range of {self.output!r}"
        if not isinstance(ends, tuple | list | np.ndarray) or len(ends) != 2:
            raise InputError(f"{what} must be two numbers, as between=(0, 1), not {ends!r}.")
        least, most = (require_number(f"{what}: each end", end) for end in ends)
        if not 0 < most - least < np.inf:
            raise InputError(f"{what} must run from low to high, not from {least:g} to {most:g}.")
        return least, most

    def footed(self, ranges: Mapping[str, tuple[float, float]], rarest: float) -> Self:
        if self.normal or self.between or self.rarest:
            return self
        if self.output in ranges:
            return replace(self, between=ranges[self.output])
        return replace(self, rarest=rarest)

    def narrowed(self) -> Self:
        return replace(self, tolerance=self.tolerance / NARROWING)

    @property
    def has_range(self) -> bool:
        return self.between is not None

    def stray(self, runs: Outputs) -> tuple[int, str] | None:
        least, most = self.between or (-np.inf, np.inf)
        values, slack = runs[self.output], ROUNDING * (most - least)
        outside = (values < least - slack) | (values > most + slack)
        if not outside.any():
            return None
        run = int(outside.argmax())
        return run, (
            f"{self.output} = {self.amount(values[run], 12)}, outside its stated range of "
            f"{self.amount(least, 12)} to {self.amount(most, 12)}. Widen the range."
        )

    @property
    def words(self) -> str:
        return self.label or f"average {self.output_words}"


@dataclass(frozen=True, kw_only=True)
class Minimize(Average):
    """Seek the system with the lowest mean.

    output: The output's name.
    tolerance: Any system less than this from the lowest is a right answer. In the output's units.
    between, normal, rarest, label, currency: As for `Mean`.
    kind: What model and study files call it. Leave it out.
    """

    kind: Literal["minimize"] = "minimize"


@dataclass(frozen=True, kw_only=True)
class Maximize(Average):
    """Seek the system with the highest mean.

    output: The output's name.
    tolerance: Any system less than this from the highest is a right answer. In the output's units.
    between, normal, rarest, label, currency: As for `Mean`.
    kind: What model and study files call it. Leave it out.
    """

    kind: Literal["maximize"] = "maximize"

    sign: ClassVar[int] = -1


Objective = Minimize | Maximize
ObjectiveField = Annotated[Objective, Field(discriminator="kind")]
