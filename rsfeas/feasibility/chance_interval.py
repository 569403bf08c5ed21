"""An interval for a chance that holds at all times at once, for any distribution.

With S events in n, and a candidate value q,

    E±(q) = Σ_j w_j · exp(±λ_j·S) / (1 − q + q·exp(±λ_j))^n

is a test martingale when q is the truth, so by Ville's inequality it ever reaches 1/β with
probability at most β. The lower end is where E₊ = 1/β, and the upper end where E₋ = 1/β.
"""

import math

import numpy as np

from rsfeas.checkpoints import CHECKPOINTS
from rsfeas.compiled import Floats, Ints, kernel
from rsfeas.criteria import Chance
from rsfeas.feasibility.interval import IntervalJudge, Intervals
from rsfeas.feasibility.judge import Records
from rsfeas.sampling.store import Store

# λ in units of ln θ. The interval's width in log-odds tends to the least, which must therefore stay
# below the band's width of 2 for every threshold to be decided in bounded time.
BETS = np.array([1.4, 3.0, 7.0, 16.0])
WEIGHTS = np.array([0.6, 0.25, 0.1, 0.05])

_STATE = np.dtype(
    [("n", "i8"), ("events", "i8"), ("kept_lower", "f8"), ("kept_upper", "f8")]
    + [(field, "f8") for field in Intervals._fields]
)


class ChanceInterval(IntervalJudge[Chance]):
    def __init__(self, store: Store, constraint: Chance, band: str, beta: float) -> None:
        super().__init__(store, constraint, band, beta)
        self._bets = BETS * math.log(constraint.odds_ratio)
        self._stakes = np.log(WEIGHTS * beta)

    def start(self, size: int) -> Records:
        states = np.zeros(size, dtype=_STATE)
        states["estimate"] = np.nan
        states["upper"] = states["kept_upper"] = 1.0
        return states

    def advance(self, states: Records, start: Ints, upto: Ints) -> None:
        column = self.store.column(self.constraint.output)
        direction, level = self.constraint.cutoff
        _advance(states, column, start, upto, direction, level, self._bets, self._stakes)

    def expected_length(self, threshold: float, truth: Floats, sd: Floats) -> Floats:
        """The time at which the fastest-growing bet against either edge reaches 1/β."""
        lo, _, hi = self.band(threshold)
        fastest = np.zeros_like(truth)
        for edge, bets in ((lo, self._bets), (hi, -self._bets)):
            for bet, stake in zip(bets, self._stakes, strict=True):
                growth = bet * truth - np.log1p(edge * np.expm1(bet))
                fastest = np.maximum(fastest, growth / -stake)
        return 1 / fastest


@kernel
def _advance(
    states: Records,
    column: Floats,
    start: Ints,
    upto: Ints,
    direction: float,
    level: float,
    bets: Floats,
    stakes: Floats,
) -> None:
    against = -bets
    for system in range(len(states)):
        state = states[system]
        while state["n"] < upto[system]:
            checkpoint = CHECKPOINTS[np.searchsorted(CHECKPOINTS, state["n"], side="right")]
            n, events = min(checkpoint, upto[system]), state["events"]
            for value in column[start[system] + state["n"] : start[system] + n]:
                events += direction * value > level
            state["n"], state["events"], state["estimate"] = n, events, events / n
            state["lower"] = _tighten(state["kept_lower"], events, n, bets, stakes)
            state["upper"] = _tighten(state["kept_upper"], events, n, against, stakes)
            # A look between checkpoints is not kept, so the interval depends on the data alone.
            if n == checkpoint:
                state["kept_lower"], state["kept_upper"] = state["lower"], state["upper"]


@kernel
def _tighten(end: float, events: int, n: int, bets: Floats, stakes: Floats) -> float:
    """Move an end inwards to where β·E = 1, if that is inwards.

    ln E is convex in q, so Newton's steps approach the root from outside: each one is valid.
    """
    for j in range(len(bets)):
        # Each term alone reaches 1/β at a closed-form q, which is a close and safe start.
        alone = math.expm1((stakes[j] + bets[j] * events) / n) / math.expm1(bets[j])
        end = max(end, alone) if bets[j] > 0 else min(end, alone)
    for _ in range(20):
        total = slope = 0.0
        for j in range(len(bets)):
            growth = math.exp(bets[j])
            scale = (1 - end) + end * growth
            term = math.exp(stakes[j] + bets[j] * events - n * math.log(scale))
            total += term
            slope -= term * n * (growth - 1) / scale
        if not 1 + 1e-7 < total < math.inf:
            break
        end -= math.log(total) * total / slope
    return end
