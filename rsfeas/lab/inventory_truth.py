"""Exact values for the samples inventory77 and inventory30, worked out without the simulator.

Both are one (s, S) chain over different horizons. Its state is the stock after ordering, which
lies between s and S. Only demand above MOST_DEMAND, a chance of 1e-20 a period, is left out.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from rsfeas.core.compiled import Floats, Ints

POLICIES = [(s, S) for s in range(20, 41, 2) for S in range(40, 101, 10)]
MEAN_DEMAND, MOST_DEMAND = 25, 85
ORDER, UNIT, HOLDING, SHORTAGE = 32, 3, 1, 5
CURRENCY, COST_CUTOFF = "€", 1400
COSTS = 4096
"""Costs are followed modulo this, which twelve periods all but never reach."""

_DEMAND = np.array(
    [math.exp(-MEAN_DEMAND) * MEAN_DEMAND**n / math.factorial(n) for n in range(MOST_DEMAND + 1)]
)


def inventory77_truth() -> pd.DataFrame:
    """Over 12 periods, by policy name: s, S, the chances overrun and stockout, and total_cost."""
    return _table(_over_12_periods).copy()


def inventory30_truth() -> pd.DataFrame:
    """Over 30 periods, by policy name: s, S and the means of its constraints, stockout and cost."""
    return _table(_over_30_periods).copy()


def cost_chances(s: int, S: int) -> Floats:
    """Over 12 periods, the chance of each total cost from 0 to COSTS − 1."""
    return _Chain(s, S).cost_chances(12)


def stockout_chance(s: int, S: int) -> float:
    """The chance of any stockout in 12 periods."""
    return float(1 - _Chain(s, S).closings(12, until_stockout=True)[-1].sum())


def mean_cost(s: int, S: int) -> float:
    """The expected total cost of 12 periods."""
    return _Chain(s, S).mean_cost(12)


def cost_gap_variance(first: tuple[int, int], second: tuple[int, int] | None = None) -> float:
    """The variance of one (s, S) policy's cost less another's, over 12 periods of the same demand.

    With no `second`, it is the variance of the first's cost. The first two moments of the gap still
    to come are worked backwards, for each pair of opening stocks.
    """
    closing, ordering, following = (part[:, :, None] for part in _Chain(*first).moves())
    nothing = np.zeros((3, len(_DEMAND), 1), dtype=int)
    others = _Chain(*second).moves() if second else nothing
    other_closing, other_ordering, other_following = (part[:, None, :] for part in others)
    gap = closing - other_closing  # The last period's order would fall after the horizon.
    mean, square = np.tensordot(_DEMAND, gap, 1), np.tensordot(_DEMAND, gap**2, 1)
    gap = gap + ordering - other_ordering
    pair = following * other_following.shape[2] + other_following
    for _ in range(11):
        later, later_square = mean.take(pair), square.take(pair)
        mean = np.tensordot(_DEMAND, gap + later, 1)
        square = np.tensordot(_DEMAND, gap * (gap + 2 * later) + later_square, 1)
    return float(square[-1, -1] - mean[-1, -1] ** 2)


class _Chain:
    def __init__(self, s: int, S: int) -> None:
        self.closing: Ints = np.arange(s - MOST_DEMAND, S + 1)
        self.reorders = self.closing < s
        demand = np.arange(s, S + 1) - self.closing[:, None]
        possible = (demand >= 0) & (demand <= MOST_DEMAND)
        # step[closing stock, opening stock] is the chance of that demand.
        self.step = np.where(possible, _DEMAND[np.clip(demand, 0, MOST_DEMAND)], 0.0)
        self.closing_cost = np.maximum(HOLDING * self.closing, -SHORTAGE * self.closing)
        self.order_cost = self.reorders * (ORDER + UNIT * (S - self.closing))
        self.full = (np.arange(s, S + 1) == S).astype(float)

    def moves(self) -> tuple[Ints, Ints, Ints]:
        """By demand and opening stock: the closing cost, the order's cost, and the next state."""
        states = np.arange(len(self.full))
        closing = states + MOST_DEMAND - np.arange(MOST_DEMAND + 1)[:, None]
        following = np.where(self.reorders[closing], states[-1], closing - MOST_DEMAND)
        return self.closing_cost[closing], self.order_cost[closing], following

    def closings(self, periods: int, until_stockout: bool = False) -> Floats:
        """The chance of each closing stock, a row a period; optionally with no stockout so far."""
        opening, rows = self.full, []
        for _ in range(periods):
            closing = self.step @ opening
            rows.append(closing * (self.closing >= 0) if until_stockout else closing)
            opening = rows[-1][~self.reorders] + self.full * rows[-1][self.reorders].sum()
        return np.array(rows)

    def mean_cost(self, periods: int) -> float:
        closings = self.closings(periods)
        # The last period's shortfall would be ordered after the horizon.
        return float((closings @ self.closing_cost).sum() + (closings[:-1] @ self.order_cost).sum())

    def cost_chances(self, periods: int) -> Floats:
        """The distribution of total cost. Each order renews the chain at S, so for the transform
        F(n) of the cost of n periods, F(n) = unbroken(n) + Σ cycle(k) · F(n − k) over k < n."""
        unbroken, cycle = self._cycle_transforms(periods)
        total = unbroken.copy()
        for last in range(1, periods):
            total[last] += (cycle[:last] * total[last - 1 :: -1]).sum(axis=0)
        return np.fft.irfft(total[-1])

    def _cycle_transforms(self, periods: int) -> tuple[np.ndarray, np.ndarray]:
        """From S, row k − 1: the cost of k periods with no order, and of k that end in one."""
        unbroken, cycle = np.zeros((2, periods, COSTS))
        mass = self.full[:, None]  # By opening stock and the cycle's cost so far.
        for length in range(periods):
            closing = self.step @ mass
            cost = self.closing_cost[:, None] + np.arange(mass.shape[1])
            unbroken[length] = np.bincount(cost.ravel(), closing.ravel(), COSTS)
            ending = (cost + self.order_cost[:, None])[self.reorders]
            cycle[length] = np.bincount(ending.ravel(), closing[self.reorders].ravel(), COSTS)
            cost, closing = cost[~self.reorders], closing[~self.reorders]
            if closing.sum() < 1e-16:
                break
            mass = np.zeros((len(cost), cost.max() + 1))
            np.put_along_axis(mass, cost, closing, axis=1)
        return np.fft.rfft(unbroken), np.fft.rfft(cycle)


def _over_12_periods(s: int, S: int) -> dict[str, float]:
    return {
        "overrun": cost_chances(s, S)[COST_CUTOFF + 1 :].sum(),
        "stockout": stockout_chance(s, S),
        "total_cost": mean_cost(s, S),
    }


def _over_30_periods(s: int, S: int) -> dict[str, float]:
    chain = _Chain(s, S)
    return {
        "stockout": chain.closings(30)[:, chain.closing < 0].sum() / 30,
        "cost": chain.mean_cost(30) / 30,
    }


@cache
def _table(values: Callable[[int, int], dict[str, float]]) -> pd.DataFrame:
    rows = {f"s={s}, S={S}": {"s": s, "S": S} | values(s, S) for s, S in POLICIES}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("system")
