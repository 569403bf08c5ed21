"""A limit on a ratio of two means, and its judge."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from rsfeas.core.batch import Outputs
from rsfeas.core.compiled import Flags, Floats, Ints
from rsfeas.core.errors import InputError, require_number
from rsfeas.core.store import Store
from rsfeas.criteria import footing
from rsfeas.criteria.average import USUAL_RAREST, checked_rarest
from rsfeas.criteria.constraint import LIMIT, OUTPUT, Box, Share
from rsfeas.criteria.criterion import NARROWING, ROUNDING, amount, percent
from rsfeas.criteria.interval import IntervalJudge
from rsfeas.criteria.judge import UNDECIDED, Band, Records
from rsfeas.criteria.ratio_series import RatioSeries
from rsfeas.criteria.tolerance import SIDE, TOLERANCE, WithTolerance
from rsfeas.criteria.waiting import WaitingInterval

_DENOMINATOR = Box("denominator", "denominator", is_output=True)
_SHARE = Box(
    "share",
    "kind of ratio",
    {False: "Any ratio", True: "A share, from 0% to 100%"},
    help="In a share, the first output counts a part of what the second counts, in every run.",
)


@dataclass(frozen=True)
class Ratio(WithTolerance):
    """One output's total over all runs, divided by another's, is at most (or at least) a threshold.

    A busy run counts for more than a quiet one, unlike in the mean of each run's own ratio.

    output: The numerator's name.
    denominator: The name of an output that is never negative.
    tolerance: ε, in the ratio's units. The tolerance band is 2ε wide.
    at_least: True if higher is better.
    share: True if the numerator lies between 0 and the denominator in every run. Thresholds then
        lie between 0 and 1, and pages show percentages.
    rarest: As for `Mean`.
    label: Your own wording, such as "share of patients seen on time".
    currency: If the ratio is money, as a cost for each unit is. As for `Mean`.
    kind: What model and study files call it. Leave it out.
    """

    denominator: str
    tolerance: float
    at_least: bool = False
    _: KW_ONLY
    share: Annotated[bool, Field(strict=True)] = False
    rarest: float | None = None
    label: str = ""
    kind: Literal["ratio"] = "ratio"

    title = "The ratio of"
    sentence = (OUTPUT, "to", _DENOMINATOR, SIDE, LIMIT, "to within", TOLERANCE)
    details = (_SHARE,)
    precision: ClassVar = {"tolerance": "Tolerance ε for {name} (0.01 is 1%)"}
    digits = 4
    # Neither takes from an interval any ratio that can be true.
    untested: ClassVar = {"label": "", "share": False, "rarest": None}

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.denominator, str) or not self.denominator:
            raise InputError(f"A denominator is named by text, not by {self.denominator!r}.")
        if self.denominator == self.output:
            raise InputError(f"A ratio needs two different outputs, not {self.output!r} twice.")
        self._set_number("tolerance", f"The tolerance on {self.subject!r}", above=0)
        if not isinstance(self.share, bool):
            raise InputError(f"share must be True or False, not {self.share!r}.")
        object.__setattr__(self, "rarest", checked_rarest(self.subject, self.rarest))

    @property
    def outputs(self) -> tuple[str, str]:
        return self.output, self.denominator

    @property
    def subject(self) -> str:
        return f"{self.output} / {self.denominator}"

    @property
    def output_words(self) -> str:
        return f"the {self.words.removeprefix('the ')}"

    @property
    def words(self) -> str:
        return self.label or f"ratio of {self.output} to {self.denominator}".replace("_", " ")

    @property
    def definition(self) -> str:
        totals = f"total of {self.output} divided by total of {self.denominator}"
        return f"{totals}; tolerance {self.format(self.tolerance)}"

    @property
    def in_percent(self) -> bool:
        return self.share

    def footed(self, ranges: Mapping[str, tuple[float, float]], rarest: float) -> Self:
        return self if self.rarest else replace(self, rarest=rarest)

    def narrowed(self) -> Self:
        return replace(self, tolerance=self.tolerance / NARROWING)

    def given(self, shares: Mapping[str, Share]) -> Self:
        for known in shares.values():
            if (known.part, known.whole) == self.outputs:
                return replace(self, share=True, label=self.label or known.words)
        return self

    @property
    def has_range(self) -> bool:
        return True

    def stray(self, runs: Outputs) -> tuple[int, str] | None:
        part, whole = runs[self.output], runs[self.denominator]
        if (negative := whole < 0).any():
            run = int(negative.argmax())
            gave = f"{self.denominator} = {amount(whole[run], 12)}"
            return run, f"{gave}, but the denominator of a ratio cannot be negative."
        slack = ROUNDING * whole
        if self.share and (outside := (part < -slack) | (part > whole + slack)).any():
            run = int(outside.argmax())
            gave = " and ".join(f"{one} = {amount(runs[one][run], 12)}" for one in self.outputs)
            return run, f"{gave}, which is not a share from 0% to 100%. Make it a plain ratio."
        return None

    def band(self, thresholds: Any, kind: str) -> Band:
        lo, _, hi = band = super().band(thresholds, kind)
        if not self.share:
            return band
        # A band that reached past 100% would let even a perfect system be turned down.
        perfect = min(self.sign, 0)
        lo = np.where(hi > perfect, np.maximum(lo, (perfect + hi) / 2), lo)
        return Band(lo, (lo + hi) / 2, hi)

    def judge(self, store: Store, band: str, beta: float) -> IntervalJudge:
        return RatioInterval(store, self, band, beta)

    def threshold(self, name: str, value: Any) -> float:
        number = require_number(f"The threshold for {name!r}", value)
        if self.share and not 0 <= number <= 1:
            raise InputError(
                f"The threshold for {name!r} is a share (0.95 means 95%), so it must lie between "
                f"0 and 1, not at {amount(number)}."
            )
        return number

    def format(self, value: float, digits: int = 6) -> str:
        return percent(value, digits) if self.share else self.amount(value, digits)

    def seen_in(self, runs: Outputs) -> str:
        if not runs[self.denominator].sum() > 0:
            return f"{self.denominator.replace('_', ' ')} was never above 0"
        ratio = self.format(self.sample(self.to_boxes(), runs)[1], self.digits)
        return f"the {'share' if self.share else 'ratio'} over all runs together was {ratio}"

    @classmethod
    def sample(cls, boxes: Mapping[str, Any], runs: Outputs) -> tuple[Floats, float]:
        part, whole = runs[boxes["output"]], runs[boxes["denominator"]]
        if not whole.sum() > 0:
            return np.zeros(1), 0.0
        return part[whole > 0] / whole[whole > 0], float(part.sum() / whole.sum())

    def slider_steps(self, centre: float, estimates: Floats) -> list[float]:
        return sorted(set(self._possible(super().slider_steps(centre, estimates))))

    def map_steps(self, marks: Floats, estimates: Floats, most: int) -> Sequence[float]:
        return sorted(set(self._possible(super().map_steps(marks, estimates, most))))

    def looser(self, limit: float, growth: float, steps: int) -> list[float]:
        return self._possible(super().looser(limit, growth, steps))

    def tightest(self, clears: Callable[[float], bool], estimate: float) -> float | None:
        limit = None if math.isnan(estimate) else super().tightest(clears, estimate)
        return limit if limit is not None and self._possible([limit]) == [limit] else None

    def _possible(self, thresholds: Sequence[float]) -> list[float]:
        return [min(max(0.0, one), 1.0) if self.share else one for one in thresholds]


class RatioInterval(WaitingInterval[Ratio]):
    def __init__(self, store: Store, constraint: Ratio, band: str, beta: float) -> None:
        rarest = constraint.rarest or USUAL_RAREST
        self._series = RatioSeries(
            store, constraint.outputs, constraint.sign, constraint.share, rarest, beta
        )
        super().__init__(store, constraint, band, beta, self._series.patience)

    def start(self, size: int) -> Records:
        return self._series.start(size)

    def advance(self, states: Records, start: Ints, upto: Ints) -> None:
        self._series.advance(states, start, upto)

    def abandoned(self) -> Flags:
        self.intervals()
        return (self.states["n"] >= self._series.patience) & (self.states["positive"] == 0)

    def expected_length(self, threshold: float, truth: Floats, sd: Floats) -> Floats:
        lo, _, hi = self.band(threshold)
        return self._series.length_for(self.states, np.maximum(hi - truth, truth - lo), sd)

    def assumptions(self, thresholds: Floats) -> list[footing.Assumption]:
        counts = np.concatenate(self._deciding_counts(thresholds))
        return [footing.nothing_rarer(self.constraint, self._rarest(counts, self._series.rarest))]

    def warnings(self, thresholds: Floats) -> dict[str, Flags]:
        states, series, abandoned = self.states, self._series, self.abandoned()
        waited = (states["n"] >= series.patience) & ~abandoned
        is_open = (self.verdicts(thresholds) == UNDECIDED).any(axis=1)
        is_open &= states["n"] >= self.store.limit
        denominator = self.constraint.denominator
        return {
            f"cannot be judged, because {denominator} was 0 in every run": abandoned,
            f"needs {series.least_positive:,} runs in which {denominator} is above 0": (
                is_open & waited & (states["positive"] < series.least_positive)
            ),
            "never varied, so a rare value may be unseen": (
                (states["lower"] == states["upper"]) & (states["sd"] == 0)
            ),
        } | super().warnings(thresholds)
