"""A limit on a percentile, proven at every cut-off at once, for any distribution.

"The 95th percentile is at most x" is P(X > x) ≤ 5%, so the chance test is run at the two edges of
that band on the count of runs above x. If c is the largest count that clears after n runs, the
(c + 1)th largest run clears, and so does every x above it. U is the least such run so far, and L is
its mirror image. The x at which a verdict would be wrong form a half-line, and a wrong verdict
anywhere on it is one at its end, so one β a side covers them all.
"""

import heapq
import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import lru_cache
from typing import Any, ClassVar, Literal, Self

import numpy as np

from rsfeas.core import round_numbers
from rsfeas.core.batch import Outputs
from rsfeas.core.compiled import Floats, Ints, kernel
from rsfeas.core.errors import require_number
from rsfeas.core.store import Store
from rsfeas.criteria.chance import (
    BETS,
    ODDS_RATIO,
    SMALLEST_CHANCE,
    WEIGHTS,
    Chance,
    ChanceInterval,
)
from rsfeas.criteria.constraint import LIMIT, OUTPUT, SLIDER_STEPS, Box, Claims
from rsfeas.criteria.criterion import amount
from rsfeas.criteria.interval import IntervalJudge, Intervals
from rsfeas.criteria.judge import REMEMBERED_THRESHOLDS, Band, Records
from rsfeas.criteria.tolerance import SIDE, Sided

# The half-line's end moves with the edge, so the usual and the narrowed edge split β between them.
_USUAL_WEIGHTS = np.append([0, 0], WEIGHTS[2:])
_NARROW_WEIGHTS = WEIGHTS[:2].sum() * np.array([0.45, 0.25, 0.15, 0.08, 0.04, 0.03])

_STATE = np.dtype([("n", "i8"), *((field, "f8") for field in Intervals._fields)])
_RANK = Box("rank", "percentile")


@dataclass(frozen=True)
class Percentile(Sided):
    """A percentile of an output is at most (or at least) the threshold, in the output's units.

    It is a `Chance` whose cut-off moves while its chance stays put.

    output: The output's name.
    level: Which percentile: 0.95 for the 95th.
    at_least: True if higher is better, as for the 5th percentile of profit.
    odds_ratio: θ, as for `Chance`. The tolerance band is on the share of runs past the threshold.
    label: Your own wording, such as "cost in a bad year".
    currency: If the output is money, a symbol or a code such as "€" or "CHF". It is only a label.
    kind: What model and study files call it. Leave it out.
    """

    level: float
    at_least: bool = False
    odds_ratio: float = 1.2
    _: KW_ONLY
    label: str = ""
    kind: Literal["percentile"] = "percentile"

    title = "The percentile"
    sentence = (_RANK, "of", OUTPUT, SIDE, LIMIT)
    details = (ODDS_RATIO,)
    precision: ClassVar = Chance.precision
    has_one_end = True

    def __post_init__(self) -> None:
        super().__post_init__()
        what = f"The level for {self.output!r} is a share (0.95 is the 95th percentile), so it"
        self._set_number("level", what, above=0, below=1)
        self._set_number("level", what, above=SMALLEST_CHANCE, below=1 - SMALLEST_CHANCE)
        self._set_number("odds_ratio", "The odds ratio θ", above=1, below=1000)

    @property
    def tail(self) -> float:
        """The share of runs that may pass the threshold."""
        return self.level if self.at_least else round(1 - self.level, 15)

    def chance_past(self, threshold: float) -> Chance:
        """The same question at one threshold, once this chance is limited to `tail`."""
        above, below = (None, threshold) if self.at_least else (threshold, None)
        return Chance(self.output, above, below, self.odds_ratio)

    def narrowed(self) -> Self:
        return replace(self, odds_ratio=self.chance_past(0).narrowed().odds_ratio)

    def band(self, thresholds: Any, kind: str) -> Band:
        """It has no width in the output's units."""
        limit = self.sign * np.asarray(thresholds, dtype=float)
        return Band(limit, limit, limit)

    def judge(self, store: Store, band: str, beta: float) -> IntervalJudge:
        return PercentileBound(store, self, band, beta)

    @property
    def words(self) -> str:
        return self.label or f"{_ordinal(self.level)} percentile of {self.output_words}"

    @property
    def definition(self) -> str:
        return f"{_ordinal(self.level)} percentile of {self.output}; odds ratio {self.odds_ratio:g}"

    def claims(self, threshold: float, band: str) -> Claims:
        strict, lenient = self.chance_past(threshold).edges(self.tail, band)
        limit, (good, bad) = self.format(threshold, 12), ("below", "above")[:: self.sign]
        cleared = f"{self.side} {limit}"
        if band != "safe":
            cleared = f"near or {good} {limit} (under {lenient} of runs {bad} it)"
        return Claims(
            cleared,
            f"near or {bad} {limit} (over {strict} of runs {bad} it)",
            f"clearly within {limit} (at most {strict} of runs {bad} it)",
        )

    def ends_words(self, lower: float, upper: float, band: str) -> str:
        end = lower if self.at_least else upper
        if math.isinf(end):
            return ""
        bound = self.format(self._outwards(end), 12)
        if band == "safe":
            return f"{self.side} {bound}"
        lenient = self.chance_past(end).edges(self.tail, band)[1]
        return f"under {lenient} of runs {'below' if self.at_least else 'above'} {bound}"

    def _outwards(self, end: float) -> float:
        """Rounded so that it is still a bound."""
        grain = abs(end) * 10.0 ** (1 - self.digits)
        rounded = round_numbers.to_grain(end, grain) if grain else end
        if self.sign * rounded >= self.sign * end:
            return rounded
        return round_numbers.to_grain(end + self.sign * grain, grain)

    def seen_in(self, runs: Outputs) -> str:
        return f"that percentile was {self.format(self.sample(self.to_boxes(), runs)[1], 4)}"

    def slider_steps(self, centre: float, estimates: Floats) -> list[float]:
        """No tolerance gives the output's scale, so the estimates do."""
        low, high = np.nanmin([*estimates, centre]), np.nanmax([*estimates, centre])
        if np.isnan(estimates).all() or high - low <= 1e-9 * abs(high):
            return super().slider_steps(centre, np.full(1, np.nan))
        margin = (high - low) / 4
        return round_numbers.across(low - margin, high + margin, SLIDER_STEPS)

    @classmethod
    def first_boxes(cls, high: bool) -> dict[str, Any]:
        return {"rank": 95.0 if high else 5.0}

    @classmethod
    def from_boxes(cls, **boxes: Any) -> Self:
        rank = require_number("The percentile", boxes.pop("rank"), above=0, below=100)
        return super().from_boxes(level=round(rank / 100, 15), **boxes)

    def to_boxes(self) -> dict[str, Any]:
        return super().to_boxes() | {"rank": round(100 * self.level, 13)}

    @classmethod
    def sample(cls, boxes: Mapping[str, Any], runs: Outputs) -> tuple[Floats, float]:
        values = runs[boxes["output"]]
        return values, float(np.percentile(values, boxes["rank"], method="inverted_cdf"))


def _ordinal(level: float) -> str:
    number = amount(100 * level, 12)
    if "." in number or number in ("11", "12", "13"):
        return f"{number}th"
    return number + {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")


class PercentileBound(IntervalJudge[Percentile]):
    """Its states hold L as "lower". That bounds the band's other edge, and ends up above U."""

    ties_clear = True

    def __init__(self, store: Store, constraint: Percentile, band: str, beta: float) -> None:
        super().__init__(store, constraint, band, beta)
        self._stated = constraint
        self._guides: dict[float, IntervalJudge] = {}
        self._closer: Self | None = None

    def narrowed(self) -> Self:
        """Unlike an interval, its ends depend on the band."""
        if self._closer is None:
            self._closer = type(self)(self.store, self._stated, self._band_kind, self.beta)
            self._closer.constraint = self._stated.narrowed()
        return self._closer

    @property
    def _weights(self) -> Floats:
        """For the strict edge, and for the lenient one, which in a safe band never moves."""
        moving = _USUAL_WEIGHTS if self.constraint is self._stated else _NARROW_WEIGHTS
        return np.array([moving, WEIGHTS if self._band_kind == "safe" else moving])

    def start(self, size: int) -> Records:
        states = np.zeros(size, dtype=_STATE)
        states["estimate"], states["lower"], states["upper"] = np.nan, -np.inf, np.inf
        return states

    def advance(self, states: Records, start: Ints, upto: Ints) -> None:
        if not (due := np.flatnonzero(states["n"] < upto)).size:
            return
        limit, size = self.constraint, 2 ** max(int(upto.max()).bit_length(), 10)
        lo, _, hi = limit.chance_past(0).band(limit.tail, self._band_kind)
        # Too many runs above x is too few at or below it, so one test serves both ends.
        counts = tuple(
            _clearing_counts(float(edge), self._stated.odds_ratio, tuple(self.beta * weights), size)
            for edge, weights in zip((1 - lo, hi), self._weights, strict=True)
        )
        column = self.store.column(limit.output)
        _advance(states, column, start, upto, float(limit.sign), *counts)
        # NumPy's own partition is far quicker than Numba's, and needs no compiling.
        places = (upto - 1 - (limit.tail * upto + 1e-9).astype(np.int64)).clip(min=0)
        for system in due.tolist():
            values = limit.sign * column[start[system] : start[system] + upto[system]]
            values.partition(places[system])
            states["estimate"][system] = values[places[system]]

    def intervals(self) -> Intervals:
        found = super().intervals()
        return found._replace(lower=np.full_like(found.lower, -np.inf))

    def guide(self, threshold: float) -> tuple[IntervalJudge, float]:
        """The chance of passing the threshold, by the very same tests and so the same verdicts."""
        if threshold not in self._guides:
            if len(self._guides) >= REMEMBERED_THRESHOLDS:
                self._guides.clear()
            chance = self._stated.chance_past(threshold)
            guide = ChanceInterval(self.store, chance, self._band_kind, self.beta, self._weights)
            self._guides[threshold] = guide if self.constraint is self._stated else guide.narrowed()
        return self._guides[threshold], self.constraint.tail

    def expected_length(self, threshold: float, truth: Floats, sd: Floats) -> Floats:
        guide, tail = self.guide(threshold)
        return guide.expected_length(tail, truth, sd)


@lru_cache(maxsize=32)
def _clearing_counts(edge: float, odds_ratio: float, errors: tuple[float, ...], size: int) -> Ints:
    """After each n below `size`, the most events that show a chance to be below `edge`, or -1."""
    return _count_up(edge, BETS * math.log(odds_ratio), np.array(errors), size)


@kernel
def _count_up(edge: float, bets: Floats, errors: Floats, size: int) -> Ints:
    counts, count = np.empty(size, dtype=np.int64), -1
    log_scales, stakes = np.log1p(edge * np.expm1(-bets)), np.log(errors)
    for n in range(size):
        # One more run allows at most one more event.
        total = 0.0
        for j in range(len(bets)):
            total += math.exp(stakes[j] - bets[j] * (count + 1) - n * log_scales[j])
        count += total > 1
        counts[n] = count
    return counts


@kernel
def _advance(
    states: Records,
    column: Floats,
    start: Ints,
    upto: Ints,
    sign: float,
    most_below: Ints,
    most_above: Ints,
) -> None:
    for system in range(len(states)):
        state, last = states[system], upto[system]
        if state["n"] >= last:
            continue
        values = sign * column[start[system] : start[system] + last]
        state["upper"] = _least_bound(values, state["n"], state["upper"], most_above)
        state["lower"] = -_least_bound(-values, state["n"], -state["lower"], most_below)
        state["n"] = last


@kernel
def _least_bound(values: Floats, seen: int, bound: float, most_above: Ints) -> float:
    """Lower a bound on the first `seen` values to the least (c + 1)th largest after any more."""
    # No more than these can be passed on the way down, so only so many old values are kept.
    room = most_above[len(values)] + 1
    beyond = 0
    for value in values[:seen]:
        beyond += value >= bound
    nearest = [-np.inf] * max(room - beyond, 1)
    for value in values[:seen]:
        if value > nearest[0] and value < bound:
            heapq.heapreplace(nearest, value)
    under = [-value for value in nearest]
    heapq.heapify(under)
    for n in range(seen + 1, len(values) + 1):
        if values[n - 1] >= bound:
            beyond += 1
        else:
            heapq.heappush(under, -values[n - 1])
        while beyond <= most_above[n]:
            bound, beyond = -heapq.heappop(under), beyond + 1
    return bound
