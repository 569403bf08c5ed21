"""An interval for a mean that holds at all times at once: proven for normal outputs.

It inverts a one-sided t-test martingale, mixed over half-normal effect sizes of precision c. With
sample mean m, standard deviation d and skewness g, and u₀ from `half_widths`,

    L = m − d·u₀·(1 + 2·max(−g, 0)·u₀)        U = m + d·u₀·(1 + 2·max(g, 0)·u₀)

The skew term and the waiting rules only widen or withhold the interval. They keep it honest on
outputs that are far from normal.
"""

import math
from functools import lru_cache

import numpy as np

from rsfeas.checkpoints import CHECKPOINTS
from rsfeas.compiled import Flags, Floats, Ints, kernel
from rsfeas.criteria import Mean
from rsfeas.feasibility.interval import IntervalJudge, Intervals
from rsfeas.feasibility.judge import INFEASIBLE, UNDECIDED, Records, Verdicts
from rsfeas.sampling.store import Store

PRECISIONS = (0.5, 16.0, 500.0)
FIRST_LOOK = 20
FIRST_LOOK_AT_TABLE = 10
LEAST_VARIETY = 10
RAREST_JUMP = 0.02
ALONE = -1
"""In place of a second start: the series is one system's outputs, not a paired difference."""

_SUMS = ("origin", "size", "least", "first", "second", "third", "kept_lower", "kept_upper")
_STATE = np.dtype(
    [("n", "i8"), ("varied", "?"), ("contradicted", "?")]
    + [(field, "f8") for field in (*_SUMS, *Intervals._fields)],
    align=True,
)


def patience(beta: float) -> int:
    """Replications after which a jump that hits 2% of runs is unseen with probability below β."""
    return max(300, math.ceil(math.log(beta) / math.log1p(-RAREST_JUMP)))


def windfall_wait(mean: Floats, least: Floats, margin: Floats, error: float) -> Floats:
    """Replications after which a rare good outcome, still unseen, cannot undo a margin.

    Smaller is better. One that hits more than ln(1/error)/n of runs would have shown in n. If the
    output is positive and never seen below 0, it is taken to save at most its mean in those runs.
    """
    longest = math.ceil(math.log(error) / math.log1p(-RAREST_JUMP))
    with np.errstate(divide="ignore", invalid="ignore"):
        bounded = -math.log(error) * mean / margin
    return np.where((least >= 0) & (mean > 0) & (margin > 0), bounded.clip(1, longest), longest)


@lru_cache(maxsize=64)
def half_widths(beta: float, precisions: tuple[float, ...] = PRECISIONS) -> Floats:
    """u₀ at each checkpoint: where the martingale reaches 1/β, or infinity if it cannot."""
    from scipy.special import logsumexp, stdtr

    n, c = np.maximum(CHECKPOINTS, 1).astype(float), np.array(precisions)[:, None]

    def rejects(u: Floats) -> Flags:
        r = n + c * (1 + u**2)
        logs = np.log(c / (n + c)) / 2 + n / 2 * np.log1p(n * u**2 / r)
        logs += np.log(2 * stdtr(n, n * u / np.sqrt(r)) / len(c))
        return logsumexp(logs, axis=0) >= -math.log(beta)

    low, high = np.full_like(n, 1e-7), np.full_like(n, 1e4)
    for _ in range(28):
        middle = np.sqrt(low * high)
        inside = rejects(middle)
        low, high = np.where(inside, low, middle), np.where(inside, middle, high)
    return np.where(rejects(high), high, np.inf)


class MeanSeries:
    """Intervals for the means of sign · output, or of its paired differences."""

    def __init__(self, store: Store, output: str, sign: int, beta: float) -> None:
        self.store, self.output, self.sign, self.beta = store, output, sign, beta
        self.patience = patience(beta)

    @staticmethod
    def start(size: int) -> Records:
        states = np.zeros(size, dtype=_STATE)
        states["estimate"] = np.nan
        states["lower"] = states["kept_lower"] = -np.inf
        states["upper"] = states["kept_upper"] = np.inf
        return states

    def advance(self, states: Records, start: Ints, minus: Ints, upto: Ints) -> None:
        first_look = FIRST_LOOK if self.store.runnable else FIRST_LOOK_AT_TABLE
        column, widths = self.store.column(self.output), half_widths(self.beta)
        _advance(states, column, start, minus, upto, self.sign, widths, first_look, self.patience)

    def length_for(self, effect: Floats) -> Floats:
        """The first checkpoint at which u₀ is below an effect size."""
        widths = np.minimum.accumulate(half_widths(self.beta))
        place = np.searchsorted(-widths, -np.nan_to_num(effect, nan=np.inf), side="right")
        return CHECKPOINTS[place.clip(max=len(widths) - 1)].clip(min=FIRST_LOOK).astype(float)


class MeanInterval(IntervalJudge[Mean]):
    def __init__(self, store: Store, constraint: Mean, band: str, beta: float) -> None:
        self._series = MeanSeries(store, constraint.output, constraint.sign, beta)
        super().__init__(store, constraint, band, beta)
        self.earliest_feasible = self._series.patience if store.runnable else 0

    def start(self, size: int) -> Records:
        return self._series.start(size)

    def advance(self, states: Records, start: Ints, upto: Ints) -> None:
        self._series.advance(states, start, np.full_like(start, ALONE), upto)

    def decide(self, states: Records, thresholds: Floats) -> Verdicts:
        verdicts = super().decide(states, thresholds)
        wait = self._wait_to_rule_out(states, states["estimate"][:, None], thresholds)
        verdicts[(verdicts == INFEASIBLE) & (states["n"][:, None] < wait)] = UNDECIDED
        return verdicts

    def _wait_to_rule_out(self, states: Records, mean: Floats, thresholds: Floats) -> Floats:
        if not self.store.runnable:
            return np.zeros_like(mean)
        margin = mean - self.band(thresholds).lo
        return windfall_wait(mean, states["least"][:, None], margin, self.beta)

    def expected_length(self, threshold: float, truth: Floats, sd: Floats) -> Floats:
        lo, centre, hi = self.band(threshold)
        with np.errstate(divide="ignore", invalid="ignore"):
            length = self._series.length_for(np.maximum(hi - truth, truth - lo) / sd)
        repetitive = (self.states["n"] >= FIRST_LOOK) & ~self.states["varied"]
        to_rule_out = self._wait_to_rule_out(self.states, truth, np.array([threshold]))
        wait = np.where(truth <= centre, self.earliest_feasible, to_rule_out)
        wait = np.where(repetitive[:, None] | (sd == 0), self._series.patience, wait)
        return np.maximum(length, wait)

    def warnings(self) -> dict[str, Flags]:
        states = self.states
        # A model that can be run waits for rare values; a table cannot.
        brief = (states["n"] < self._series.patience) & (not self.store.runnable)
        return {
            "has too few runs to rule out a rare large value, which would move its average": brief
            & np.isfinite(states["upper"]),
            "never varied, so a rare value may be unseen": (states["n"] >= self._series.patience)
            & (states["sd"] == 0),
            "contradicted its earlier interval, so it is far from normal": states["contradicted"],
        }


@kernel
def _advance(
    states: Records,
    column: Floats,
    start: Ints,
    minus: Ints,
    upto: Ints,
    sign: int,
    widths: Floats,
    first_look: int,
    patience: int,
) -> None:
    for series in range(len(states)):
        state = states[series]
        while state["n"] < upto[series]:
            place = np.searchsorted(CHECKPOINTS, state["n"], side="right")
            n = min(CHECKPOINTS[place], upto[series])
            _accumulate(state, column, start[series], minus[series], n, sign)
            if n >= first_look and n < patience and not state["varied"]:
                state["varied"] = _is_varied(column, start[series], minus[series], n, state["size"])
            at_checkpoint = n == CHECKPOINTS[place]
            # Between checkpoints the earlier, wider u₀ is used.
            width = widths[place if at_checkpoint else place - 1]
            trusted = n >= patience or state["varied"]
            _set_interval(state, width if trusted else np.inf, at_checkpoint and n >= patience)


@kernel
def _accumulate(state: np.void, column: Floats, start: int, minus: int, n: int, sign: int) -> None:
    """Power sums about the first value, which keeps them accurate when the mean is large."""
    for position in range(state["n"], n):
        value = column[start + position]
        state["size"] = max(state["size"], abs(value))
        value = sign * (value if minus == ALONE else value - column[minus + position])
        if position == 0:
            state["origin"] = state["least"] = value
        state["least"] = min(state["least"], value)
        value -= state["origin"]
        state["first"] += value
        state["second"] += value * value
        state["third"] += value * value * value
    state["n"] = n


@kernel
def _is_varied(column: Floats, start: int, minus: int, n: int, size: float) -> bool:
    """Whether enough values differ, by more than rounding, from the most common one."""
    commonest = 1
    for one in range(n):
        alike = 0
        for other in range(one, n):
            gap = column[start + one] - column[start + other]
            if minus != ALONE:
                gap -= column[minus + one] - column[minus + other]
            alike += abs(gap) <= 1e-13 * size
        commonest = max(commonest, alike)
        if n - commonest < min(LEAST_VARIETY, n - 1):
            return False
    return True


@kernel
def _set_interval(state: np.void, width: float, keep: bool) -> None:
    n = state["n"]
    offset = state["first"] / n
    variance = max(state["second"] / n - offset**2, 0.0)
    mean, sd = state["origin"] + offset, math.sqrt(variance)
    if sd <= 1e-13 * state["size"]:
        sd = 0.0
    state["estimate"], state["sd"] = mean, sd
    if width == np.inf:
        return
    if sd == 0:
        state["lower"] = state["upper"] = mean
        return
    skew = (state["third"] / n - 3 * offset * variance - offset**3) / (variance * sd)
    lower = mean - sd * width * (1 + 2 * max(-skew, 0.0) * width)
    upper = mean + sd * width * (1 + 2 * max(skew, 0.0) * width)
    if lower > state["kept_upper"] or upper < state["kept_lower"]:
        state["contradicted"] = True
    else:
        lower, upper = max(lower, state["kept_lower"]), min(upper, state["kept_upper"])
    state["lower"], state["upper"] = lower, upper
    if keep:
        state["kept_lower"], state["kept_upper"] = lower, upper
