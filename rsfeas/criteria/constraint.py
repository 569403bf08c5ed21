"""What a kind of limit must say of itself, and the register of kinds."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, NamedTuple, Self, Union

import numpy as np
from pydantic import Field, GetPydanticSchema

from rsfeas.core import round_numbers
from rsfeas.core.batch import Outputs
from rsfeas.core.compiled import Floats
from rsfeas.core.errors import require_number
from rsfeas.core.store import Store
from rsfeas.criteria.criterion import Criterion
from rsfeas.criteria.interval import IntervalJudge
from rsfeas.criteria.judge import Band

SLIDER_STEPS = 100
_FINE_STEPS = 2**20


class Box(NamedTuple):
    """A box of the question form. It holds a number, unless it has choices or names an output."""

    key: str
    """The field that it fills. The form suggests a "cutoff" and a "tolerance" from trial runs."""
    name: str
    choices: Mapping[Any, str] | None = None
    is_output: bool = False
    help: str | None = None
    is_amount: bool = False
    """Whether it is in the output's units, and so in any currency."""


OUTPUT, LIMIT = Box("output", "output", is_output=True), Box("limit", "value")


class Share(NamedTuple):
    """An output that is, in each run, one output divided by another of which it is a part."""

    part: str
    whole: str
    words: str
    """For the ratio of their totals."""


class Claims(NamedTuple):
    """What is claimed at one threshold, in words that can follow "the average wait is"."""

    cleared: str
    not_cleared: str
    clearly_within: str
    """Of a system that must not be turned down."""


class Constraint(Criterion, ABC):
    """A kind of limit is a frozen dataclass of this, with the fields `label` and `kind`.

    Its thresholds are amounts on an open scale, unless it brings ladders of its own.
    """

    label: str
    kind: str
    """Its name in files: a `Literal` with that default."""

    title: ClassVar[str]
    sentence: ClassVar[tuple[Box | str, ...]]
    """The question form's line: the title, then these boxes and words."""
    details: ClassVar[tuple[Box, ...]] = ()
    precision: ClassVar[dict[str, str]] = {}
    """The fields that set the band's width, each with a label that may use {name} and {unit}."""
    digits: ClassVar[int] = 5
    """Significant digits worth showing in an estimate."""
    is_probability: ClassVar[bool] = False
    """Whether thresholds lie between 0 and 1, are typed in percent, and suit a log axis."""
    has_one_end: ClassVar[bool] = False
    """Whether only the end that clears is shown. Its test then holds for one kind of band only."""
    first_limit: ClassVar[float] = 0.0
    usual_limits: ClassVar[tuple[float, ...]] = ()

    @abstractmethod
    def judge(self, store: Store, band: str, beta: float) -> IntervalJudge:
        """The interval method. It also stands in for any method that cannot take this kind."""

    @abstractmethod
    def band(self, thresholds: Any, kind: str) -> Band:
        """The "safe" or "centred" band of each threshold."""

    @property
    @abstractmethod
    def words(self) -> str:
        """What is limited, such as "average wait"."""

    @property
    @abstractmethod
    def definition(self) -> str:
        """Enough for a report's reader to set it up again."""

    @abstractmethod
    def seen_in(self, runs: Outputs) -> str:
        """What trial runs show, such as "the average was 12"."""

    @property
    def side(self) -> str:
        return "at most" if self.sign > 0 else "at least"

    @property
    def in_percent(self) -> bool:
        """Whether its values are written as percentages."""
        return self.is_probability

    @property
    def limit_currency(self) -> str:
        """That of its thresholds. A chance has none, even if its cut-off has."""
        return "" if self.in_percent else self.currency

    def plain(self) -> Self:
        """With no currency, for words that are kept to tell later whether it is the same limit."""
        return replace(self, currency="")

    def given(self, shares: Mapping[str, Share]) -> "Constraint":
        """The limit that is judged on a model that declares these of its outputs to be shares."""
        return self

    @property
    def event(self) -> tuple[float, float] | None:
        """If it counts the runs in which direction · output > level, (direction, level)."""
        return None

    def threshold(self, name: str, value: Any) -> float:
        return require_number(f"The threshold for {name!r}", value)

    def format(self, value: float, digits: int = 6) -> str:
        return self.amount(value, digits)

    def edges(self, threshold: float, band: str) -> tuple[str, str]:
        """The band's strict and lenient edge, as text in the output's own units."""
        lo, _, hi = (self.sign * float(edge) for edge in self.band(threshold, band))
        # Enough digits to tell the edge from the limit, however narrow the band.
        digits = next(
            (n for n in range(3, 15) if abs(float(f"{lo:.{n}g}") - lo) < abs(hi - lo) / 20), 15
        )
        limit_digits = max(digits, 6) if band == "safe" else digits
        return self.format(lo, digits), self.format(hi, limit_digits)

    def claims(self, threshold: float, band: str) -> Claims:
        strict, lenient = self.edges(threshold, band)
        good, bad = ("below", "above")[:: self.sign]
        return Claims(f"{good} {lenient}", f"{bad} {strict}", f"at or {good} {strict}")

    def band_words(self, threshold: float, band: str) -> str:
        """What each verdict means at one limit."""
        cleared, not_cleared, _ = self.claims(threshold, band)
        return (
            f"{self.words}: cleared means {cleared}, and not cleared means {not_cleared}. "
            "Between the two, either verdict can be given."
        )

    def ends_words(self, lower: float, upper: float, band: str) -> str:
        """An interval in the output's own units, or "" while it bounds nothing."""
        if math.isinf(upper - lower):
            return ""
        return f"between {self.format(lower, self.digits)} and {self.format(upper, self.digits)}"

    def grain(self, near: float) -> float:
        """The least gap worth showing between thresholds of about this size."""
        return abs(near) / 100 or 0.01

    def slider_steps(self, centre: float, estimates: Floats) -> list[float]:
        """Round thresholds across the estimates, or around the centre before there are any."""
        margin = (25 if np.isnan(estimates).all() else 4) * self.grain(centre)
        low, high = np.nanmin([*estimates, centre]), np.nanmax([*estimates, centre])
        return round_numbers.across(low - margin, high + margin, SLIDER_STEPS)

    def map_steps(self, marks: Floats, estimates: Floats, most: int) -> Sequence[float]:
        """From beyond the best estimate to past the median, since the worst may be far away."""
        if np.isnan(estimates).all():
            ends = [marks[0] + side * 10 * self.grain(marks[0]) for side in (-1, 1)]
        else:
            best, middle = np.nanquantile(self.sign * estimates, [0, 0.6])
            grain = self.grain(middle)
            ends = [self.sign * (best - 2 * grain), self.sign * (middle + 8 * grain)]
        return round_numbers.across(min(*ends, *marks), max(*ends, *marks), most)

    def looser(self, limit: float, growth: float, steps: int) -> list[float]:
        """Round thresholds, each `growth` times as far from the limit as the last."""
        gaps = self.grain(limit) * growth ** np.arange(steps)
        return [round_numbers.to_grain(limit + self.sign * gap, gap / 5) for gap in gaps]

    def tightest(self, clears: Callable[[float], bool], estimate: float) -> float | None:
        """The tightest finely rounded limit that clears, given that looser ones clear too."""
        grain = self.grain(estimate)
        places = 1 - math.floor(math.log10(grain))
        first = math.floor((self.sign * estimate - 2 * grain) * 10**places)

        def limit(step: int) -> float:
            return round(self.sign * (first + step) * 10.0**-places, places)

        step = bisect_left(range(_FINE_STEPS), True, key=lambda step: clears(limit(step)))
        return limit(step) if step < _FINE_STEPS else None

    @classmethod
    def boxes(cls) -> list[Box]:
        """Those that define it, which leaves out the limit."""
        parts = (*cls.sentence, *cls.details)
        return [part for part in parts if isinstance(part, Box) and part != LIMIT]

    @classmethod
    def first_boxes(cls, high: bool) -> dict[str, Any]:
        """What the form starts with, by whether high values are the trouble."""
        return {}

    @classmethod
    def from_boxes(cls, **boxes: Any) -> Self:
        return cls(**boxes)

    def to_boxes(self) -> dict[str, Any]:
        return {box.key: getattr(self, box.key, None) for box in self.boxes()}

    @classmethod
    def sample(cls, boxes: Mapping[str, Any], runs: Outputs) -> tuple[Floats, float]:
        """Trial runs as the form draws them, and the limit that they suggest."""
        return runs[boxes["output"]], float(runs[boxes["output"]].mean())


KINDS: dict[str, type[Constraint]] = {}


def register(kind: type[Constraint]) -> None:
    KINDS[kind.kind] = kind


def is_constraint(value: object) -> bool:
    return isinstance(value, tuple(KINDS.values()))


def kinds_words() -> str:
    return " or ".join(f"a {kind.__name__}" for kind in KINDS.values())


def _any_kind(_: Any, schema_of: Callable[[Any], Any]) -> Any:
    return schema_of(Annotated[Union[*KINDS.values()], Field(discriminator="kind")])


ConstraintField = Annotated[Constraint, GetPydanticSchema(_any_kind)]
"""For pydantic models that read one from a file, where `kind` tells which it is."""


def limit_words(constraint: Constraint, threshold: float) -> str:
    """A limit spelled out, such as "chance of any stockout at most 5%"."""
    return f"{constraint.words} {constraint.side} {constraint.format(threshold)}"
