"""What limits and objectives have in common, and how their numbers are written."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from rsfeas.core.batch import Outputs
from rsfeas.core.currency import checked_currency, with_currency
from rsfeas.core.errors import InputError, require_number

ROUNDING = 1e-9
"""The share of its range by which a computed value may overshoot."""
NARROWING = 4
"""How many times narrower a closer look makes every band, and the objective's tolerance."""


def percent(chance: float, digits: int = 6) -> str:
    text = np.format_float_positional(100 * chance, digits, fractional=False, trim="-")
    return f"{text}%"


def amount(value: float, digits: int = 6) -> str:
    """A number to the given significant digits, but never rounded left of the point."""
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return f"{value:,.{digits}g}"


def money(value: float, currency: str, digits: int = 6) -> str:
    """As `amount`, in the currency if there is one."""
    return with_currency(amount(value, digits), currency)


@dataclass(frozen=True)
class Criterion:
    __pydantic_config__: ClassVar = {"extra": "forbid"}
    untested: ClassVar[dict[str, Any]] = {"label": ""}
    """The fields whose edits leave its intervals alone, each with its default."""

    output: str
    currency: Annotated[str, Field(exclude_if=operator.not_)] = field(
        default="", kw_only=True, compare=False, repr=False
    )
    """Left out of == and repr, so that no seed, digest or comparison of questions depends on it."""

    def __post_init__(self) -> None:
        if not isinstance(self.output, str) or not self.output:
            raise InputError(f"An output is named by text, not by {self.output!r}.")
        object.__setattr__(self, "currency", checked_currency(self.currency))

    def _set_number(self, name: str, what: str, **bounds: float) -> None:
        object.__setattr__(self, name, require_number(what, getattr(self, name), **bounds))

    def amount(self, value: float, digits: int = 6) -> str:
        """A value of its output, or a difference of two."""
        return money(value, self.currency, digits)

    @property
    def outputs(self) -> tuple[str, ...]:
        """Every output that it reads."""
        return (self.output,)

    @property
    def subject(self) -> str:
        """What notes and errors call it."""
        return self.output

    @property
    def output_words(self) -> str:
        return self.output.replace("_", " ")

    @property
    def sign(self) -> int:
        """The factor that makes smaller better."""
        return 1

    def footed(self, ranges: Mapping[str, tuple[float, float]], rarest: float) -> Self:
        """With what is known of the model, wherever it needs a footing and states none."""
        return self

    def narrowed(self) -> Self:
        """With the band or the tolerance of a closer look. Its test stays the one made before."""
        return self

    @property
    def has_range(self) -> bool:
        """Whether `stray` can find anything."""
        return False

    def stray(self, runs: Outputs) -> tuple[int, str] | None:
        """The first run that it cannot take, with words to follow "Run 3 of A gave"."""
        return None

    def same_test(self, other: "Criterion | None") -> bool:
        return other is not None and (
            replace(self, **self.untested) == replace(other, **other.untested)
        )
