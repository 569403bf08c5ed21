"""A limit on a chance, and its interval, which holds at all times at once, for any distribution.

With S events in n, and a candidate value q,

    E±(q) = Σ_j w_j · exp(±λ_j·S) / (1 − q + q·exp(±λ_j))^n

is a test martingale when q is the truth, so by Ville's inequality it ever reaches 1/β with
probability at most β. The lower end is where E₊ = 1/β, and the upper end where E₋ = 1/β. The
interval is the intersection of these over every replication so far.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Literal, Self

import numpy as np

from rsfeas.core import round_numbers
from rsfeas.core.batch import Outputs
from rsfeas.core.compiled import Flags, Floats, Ints, kernel
from rsfeas.core.errors import InputError, require_number
from rsfeas.core.store import Store
from rsfeas.criteria.constraint import LIMIT, OUTPUT, Box, Constraint
from rsfeas.criteria.criterion import NARROWING, amount, percent
from rsfeas.criteria.interval import IntervalJudge, Intervals
from rsfeas.criteria.judge import Band, Records

# λ in units of ln θ. The interval's width in log-odds tends to the least, which must therefore stay
# below the band's width for every threshold to be decided in bounded time. That is 2, and ½ in a
# closer look, which the two small bets are for.
BETS = np.array([0.35, 0.7, 1.4, 3.0, 7.0, 16.0])
RELEASED_WEIGHTS = np.array([0, 0, 0.6, 0.25, 0.1, 0.05])
# The small bets take their weight from the two that they can stand in for.
WEIGHTS = np.array([0.03, 0.03, 0.555, 0.235, 0.1, 0.05])
_FOR_BOTH_ENDS = np.array([WEIGHTS, WEIGHTS])

_STATE = np.dtype([("n", "i8"), ("events", "i8"), *((field, "f8") for field in Intervals._fields)])

SMALLEST_CHANCE = 1e-12
_LOOSEST = 0.999
# A slider's steps, in percent, suit 0.1% as well as 50%.
_RARE = [0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10, 12]
_COMMON = [15, 20, 25, 30, 35, 40, 45, 50, 60, 70, 80, 90, 95, 99]
_MAP_DIGITS = (1, 1.2, 1.5, 1.7, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8)
_MAP_STEPS = [*round_numbers.ladder(_MAP_DIGITS, range(-11, 0)), 0.9, 0.95, 0.99]
_USUALLY_MAPPED = (0.005, 0.5)
_TWO_DIGITS = round_numbers.ladder(range(10, 100), range(-12, -1))

_BEFORE_CUTOFF = r"(?i:\b(?:than|over|above|under|below|past|beyond|exceed\w*|pass\w*) |[<>] ?)"
# Any other word may be a unit, as in "over 12 months" or "above 1,400 euros".
_AFTER_CUTOFF = r"$|[,.;)](?!\d)| (?:a|an|at|during|each|for|in|on|over|per)\b"

_SIDE = Box("high", "side", {True: "is above", False: "is below"})
_CUTOFF = Box("cutoff", "cut-off", is_amount=True)
_ODDS_HELP = "How finely chances near the limit are told apart. Nearer 1 takes more runs."
ODDS_RATIO = Box("odds_ratio", "odds ratio", help=_ODDS_HELP)


def shift(chance: Any, odds_ratio: Any) -> Any:
    """The chance whose odds are `odds_ratio` times those of `chance`."""
    return odds_ratio * chance / (1 + (odds_ratio - 1) * chance)


@dataclass(frozen=True)
class Chance(Constraint):
    """The chance that an output is strictly above (or below) a cut-off is at most the threshold.

    output: The output's name.
    above, below: The cut-off. Give exactly one.
    odds_ratio: θ, how finely chances near a threshold are told apart. The tolerance band spans a
        factor of θ² in odds, so a value nearer 1 takes more replications.
    label: Your own wording, such as "chance of a late delivery".
    currency: If the output is money, a symbol or a code such as "€" or "CHF". It is only a label.
    kind: What model and study files call it. Leave it out.
    """

    above: float | None = None
    below: float | None = None
    odds_ratio: float = 1.2
    _: KW_ONLY
    label: str = ""
    kind: Literal["chance"] = "chance"

    title = "The chance that"
    sentence = (OUTPUT, _SIDE, _CUTOFF, "is at most", LIMIT)
    details = (ODDS_RATIO,)
    precision: ClassVar = {"odds_ratio": "Odds ratio θ for {name}"}
    digits = 3
    is_probability = True
    first_limit = 0.05
    usual_limits = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.above is None) == (self.below is None):
            raise InputError(f"A chance on {self.output!r} needs exactly one of above= and below=.")
        self._set_number("above" if self.below is None else "below", "The event's cut-off")
        self._set_number("odds_ratio", "The odds ratio θ", above=1, below=1000)

    @property
    def event(self) -> tuple[float, float]:
        return (1.0, self.above or 0.0) if self.below is None else (-1.0, -self.below)

    def happened(self, values: Floats) -> Flags:
        direction, level = self.event
        return direction * values > level

    def threshold(self, name: str, value: Any) -> float:
        what = f"The threshold for {name!r} is a chance (0.05 means 5%), so it"
        chance = require_number(what, value, above=0, below=1)
        return require_number(what, chance, above=SMALLEST_CHANCE, below=1 - SMALLEST_CHANCE)

    def band(self, thresholds: Any, kind: str) -> Band:
        limit, ratio = np.asarray(thresholds, dtype=float), self.odds_ratio
        if kind == "safe":
            return Band(shift(limit, ratio**-2), shift(limit, 1 / ratio), limit)
        return Band(shift(limit, 1 / ratio), limit, shift(limit, ratio))

    def narrowed(self) -> Self:
        return replace(self, odds_ratio=self.odds_ratio ** (1 / NARROWING))

    def judge(self, store: Store, band: str, beta: float) -> IntervalJudge:
        return ChanceInterval(store, self, band, beta)

    def _event_words(self, digits: int) -> str:
        direction, level = self.event
        return f"{'above' if direction > 0 else 'below'} {self.amount(direction * level, digits)}"

    @property
    def words(self) -> str:
        return self._label_words() or f"chance of {self.output_words} {self._event_words(6)}"

    def _label_words(self) -> str:
        """A cut-off that stands bare in the label, as in "more than 1,400", gains the currency."""
        if not self.currency:
            return self.label
        direction, level = self.event
        written = amount(cutoff := direction * level + 0.0, 12)
        either = "|".join(map(re.escape, (written, written.replace(",", ""))))
        bare = rf"({_BEFORE_CUTOFF})(?:{either})(?={_AFTER_CUTOFF})"
        return re.sub(bare, lambda found: found[1] + self.amount(cutoff, 12), self.label)

    @property
    def definition(self) -> str:
        return f"chance of {self.output} {self._event_words(12)}; odds ratio {self.odds_ratio:g}"

    def seen_in(self, runs: Outputs) -> str:
        return f"this happened in {percent(self.happened(runs[self.output]).mean(), 3)}"

    def format(self, value: float, digits: int = 6) -> str:
        return percent(value, digits)

    def slider_steps(self, centre: float, estimates: Floats) -> list[float]:
        return [round(step / 100, 6) for step in _RARE + _COMMON]

    def map_steps(self, marks: Floats, estimates: Floats, most: int) -> list[float]:
        low, high = _USUALLY_MAPPED
        low, high = low if marks.min() >= low else marks.min() / 4, max(high, marks.max())
        steps = [step for step in _MAP_STEPS if low <= step <= high]
        return steps[:: math.ceil(len(steps) / most)]

    def looser(self, limit: float, growth: float, steps: int) -> list[float]:
        exact = np.minimum(shift(limit, growth ** np.arange(1, steps + 1)), max(limit, _LOOSEST))
        return [round_numbers.to_grain(step, min(step, 1 - step) / 10) for step in exact]

    def tightest(self, clears: Callable[[float], bool], estimate: float) -> float | None:
        step = bisect_left(_TWO_DIGITS, True, key=clears)
        return _TWO_DIGITS[step] if step < len(_TWO_DIGITS) else None

    @classmethod
    def from_boxes(cls, **boxes: Any) -> Self:
        side, cutoff = "above" if boxes.pop("high") else "below", boxes.pop("cutoff")
        return cls(**{side: cutoff}, **boxes)

    def to_boxes(self) -> dict[str, Any]:
        direction, level = self.event
        return super().to_boxes() | {"high": direction > 0, "cutoff": direction * level + 0.0}


class ChanceInterval(IntervalJudge[Chance]):
    """Its weights have a row for the lower end and one for the upper."""

    def __init__(
        self,
        store: Store,
        constraint: Chance,
        band: str,
        beta: float,
        weights: Floats = _FOR_BOTH_ENDS,
    ) -> None:
        super().__init__(store, constraint, band, beta)
        self._bets = BETS * math.log(constraint.odds_ratio)
        self._errors = weights * beta

    def keep_released_test(self) -> None:
        self._errors = np.array([RELEASED_WEIGHTS, RELEASED_WEIGHTS]) * self.beta

    def start(self, size: int) -> Records:
        states = np.zeros(size, dtype=_STATE)
        states["estimate"] = np.nan
        states["upper"] = 1.0
        return states

    def advance(self, states: Records, start: Ints, upto: Ints) -> None:
        column = self.store.column(self.constraint.output)
        direction, level = self.constraint.event
        _advance(states, column, start, upto, direction, level, self._bets, self._errors)

    def expected_length(self, threshold: float, truth: Floats, sd: Floats) -> Floats:
        """The time at which the fastest-growing bet against either edge reaches 1/β."""
        lo, _, hi = self.band(threshold)
        fastest = np.zeros_like(truth)
        for edge, side, errors in zip((lo, hi), (1, -1), self._errors, strict=True):
            for bet, error in zip(side * self._bets[errors > 0], errors[errors > 0], strict=True):
                growth = bet * truth - np.log1p(edge * np.expm1(bet))
                fastest = np.maximum(fastest, growth / -math.log(error))
        return 1 / fastest

    def scenarios(self, scores: Floats) -> tuple[Floats, Floats]:
        estimate, n = np.nan_to_num(self.intervals().estimate)[:, None], self.store.used[:, None]
        # A proportion's error has the same spread everywhere on the arcsine scale.
        angle = np.arcsin(np.sqrt((estimate * n + 0.25) / (n + 0.5)))
        chance = np.sin(angle + scores / (2 * np.sqrt(n + 1))) ** 2
        return chance, np.sqrt(chance * (1 - chance))


@kernel
def _advance(
    states: Records,
    column: Floats,
    start: Ints,
    upto: Ints,
    direction: float,
    level: float,
    bets: Floats,
    errors: Floats,
) -> None:
    ends, signed, stakes = np.empty(2), np.vstack((bets, -bets)), np.log(errors)
    growths = np.exp(signed)
    log_scales = np.empty_like(signed)
    for system in range(len(states)):
        state, last = states[system], upto[system]
        if state["n"] >= last:
            continue
        values = column[start[system] : start[system] + last]
        ends[0], ends[1], total = state["lower"], state["upper"], state["events"]
        for value in values[state["n"] :]:
            total += direction * value > level
        for side in range(2):
            _set_log_scales(log_scales, side, ends[side], growths)
        # Latest first, because the latest look is usually the tightest and spares solving the rest.
        events, following = total, -1
        for n in range(last, state["n"], -1):
            happened = 1 * (direction * values[n - 1] > level)
            # An event favours the lower end and its absence the upper, so each peaks as a run ends.
            side = 1 - happened
            if happened != following and _rejects(events, n, side, log_scales, signed, stakes):
                end = _root(events, n, signed[side], growths[side], stakes[side])
                ends[side] = max(ends[0], end) if happened else min(ends[1], end)
                _set_log_scales(log_scales, side, ends[side], growths)
            events, following = events - happened, happened
        state["n"], state["events"], state["estimate"] = last, total, total / last
        state["lower"], state["upper"] = ends[0], ends[1]


@kernel
def _set_log_scales(log_scales: Floats, side: int, end: float, growths: Floats) -> None:
    for j in range(growths.shape[1]):
        log_scales[side, j] = math.log((1 - end) + end * growths[side, j])


@kernel
def _rejects(
    events: int, n: int, side: int, log_scales: Floats, signed: Floats, stakes: Floats
) -> bool:
    """Whether β·E has passed 1 at this end of the interval."""
    total = 0.0
    for j in range(stakes.shape[1]):
        term = stakes[side, j] + signed[side, j] * events - n * log_scales[side, j]
        if term > -20:
            total += math.exp(term)
    return total > 1


@kernel
def _root(events: int, n: int, bets: Floats, growths: Floats, stakes: Floats) -> float:
    """The q at which β·E = 1.

    ln E is convex in q, so Newton's steps approach it from outside the interval: each is valid.
    """
    end = 0.0 if bets[0] > 0 else 1.0
    for j in range(len(bets)):
        # Each term alone reaches 1/β at a closed-form q, which is a close and safe start.
        alone = math.expm1((stakes[j] + bets[j] * events) / n) / (growths[j] - 1)
        end = max(end, alone) if bets[j] > 0 else min(end, alone)
    for _ in range(20):
        total = slope = 0.0
        for j in range(len(bets)):
            scale = (1 - end) + end * growths[j]
            term = math.exp(stakes[j] + bets[j] * events - n * math.log(scale))
            total += term
            slope -= term * n * (growths[j] - 1) / scale
        if not 1 + 1e-7 < total < math.inf:
            break
        end -= math.log(total) * total / slope
    return end
