"""A limit on a mean, and its judges."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Literal

import numpy as np

from rsfeas.core.batch import Outputs
from rsfeas.core.compiled import Flags, Floats, Ints
from rsfeas.core.store import Store
from rsfeas.criteria import footing
from rsfeas.criteria.average import Average
from rsfeas.criteria.bounded_interval import BoundedSeries
from rsfeas.criteria.constraint import LIMIT, OUTPUT, Constraint, Share
from rsfeas.criteria.interval import IntervalJudge
from rsfeas.criteria.judge import INFEASIBLE, UNDECIDED, Records, Verdicts
from rsfeas.criteria.mean_series import ALONE, MeanSeries, runs_to_meet, windfall_wait
from rsfeas.criteria.ratio import Ratio
from rsfeas.criteria.tolerance import SIDE, TOLERANCE, WithTolerance
from rsfeas.criteria.waiting import WaitingInterval


@dataclass(frozen=True)
class Mean(Average, WithTolerance):
    """The mean of an output is at most (or at least) the threshold, give or take `tolerance`.

    output: The output's name.
    tolerance: ε, in the output's units. The tolerance band is 2ε wide.
    at_least: True if higher is better.
    label: Your own wording, such as "average yearly cost".
    currency: If the output is money, a symbol or a code such as "€" or "CHF". It is only a label.

    Nothing can bound the mean of an output about which nothing is known, so give at most one of:

    between: (least, most) that any run can give. Claims are then proven for any distribution.
    normal: True to vouch that runs are roughly normal. There is then no wait for rare outcomes.
    rarest: The share of runs that the rarest outcome that matters hits. Claims wait until it
        would have been met. This is the default, at 2% or at what a built-in model knows.
    kind: What model and study files call it. Leave it out.

    With none of the three, the inventory model's `fill_rate` is judged as a `Ratio`: the share of
    units.
    """

    at_least: bool = False
    _: KW_ONLY
    kind: Literal["mean"] = "mean"

    title = "The average of"
    sentence = (OUTPUT, SIDE, LIMIT, "to within", TOLERANCE)
    precision: ClassVar = {"tolerance": "Tolerance ε for {name}, in units of {unit}"}

    def given(self, shares: Mapping[str, Share]) -> Constraint:
        if self.output not in shares or self.normal or self.between or self.rarest:
            return self
        part, whole, _ = shares[self.output]
        return Ratio(
            part, whole, self.tolerance, self.at_least, label=self.label, currency=self.currency
        ).given(shares)

    def judge(self, store: Store, band: str, beta: float) -> IntervalJudge:
        return (BoundedInterval if self.between else MeanInterval)(store, self, band, beta)

    @property
    def definition(self) -> str:
        return f"mean of {self.output}; tolerance {self.format(self.tolerance)}"

    def seen_in(self, runs: Outputs) -> str:
        return f"the average was {self.format(runs[self.output].mean(), 4)}"


class BoundedInterval(IntervalJudge[Mean]):
    def __init__(self, store: Store, constraint: Mean, band: str, beta: float) -> None:
        self._series = BoundedSeries(store, constraint, beta)
        super().__init__(store, constraint, band, beta)

    def start(self, size: int) -> Records:
        return self._series.start(size)

    def advance(self, states: Records, start: Ints, upto: Ints) -> None:
        self._series.advance(states, start, np.full_like(start, ALONE), upto)

    def expected_length(self, threshold: float, truth: Floats, sd: Floats) -> Floats:
        lo, _, hi = self.band(threshold)
        return self._series.length_for(self.states, np.maximum(hi - truth, truth - lo), sd)

    def assumptions(self, thresholds: Floats) -> list[footing.Assumption]:
        return [footing.within_range(self.constraint)]


class MeanInterval(WaitingInterval[Mean]):
    """For a mean of unknown range. Verdicts wait for rare outcomes, unless it is normal."""

    def __init__(self, store: Store, constraint: Mean, band: str, beta: float) -> None:
        self._series = MeanSeries(store, constraint, beta)
        wait = 0 if constraint.normal else self._series.patience
        super().__init__(store, constraint, band, beta, wait)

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
        if self.constraint.normal:
            return np.zeros_like(mean)
        margin = mean - self.band(thresholds).lo
        return windfall_wait(mean, states["least"][:, None], margin, self.beta, self._series.rarest)

    def expected_length(self, threshold: float, truth: Floats, sd: Floats) -> Floats:
        lo, centre, hi = self.band(threshold)
        length = self._series.length_for(self.states, np.maximum(hi - truth, truth - lo), sd)
        to_rule_out = self._wait_to_rule_out(self.states, truth, np.array([threshold]))
        wait = np.where(truth <= centre, self.earliest_feasible, to_rule_out)
        return np.maximum(length, np.where(sd == 0, self._series.patience, wait))

    def assumptions(self, thresholds: Floats) -> list[footing.Assumption]:
        mean, rarest = self.constraint, self._series.rarest
        if mean.normal:
            return [footing.roughly_normal(mean)]
        cleared_at, ruled_out_at = self._deciding_counts(thresholds)
        early = ruled_out_at < runs_to_meet(rarest, self.beta)
        # An end that was set on n runs knows nothing of the runs after them.
        rarest = self._rarest(np.append(cleared_at, ruled_out_at[~early]), rarest)
        assumed = [footing.nothing_rarer(mean, rarest)]
        return [*assumed, footing.one_signed(mean, mean.sign)] if early.any() else assumed

    def warnings(self, thresholds: Floats) -> dict[str, Flags]:
        states, verdicts = self.states, self.verdicts(thresholds)
        waited = states["n"] >= self._series.patience
        looked = states["n"] >= self._series.first_look
        is_open = (verdicts == UNDECIDED).any(axis=1) & (states["n"] >= self.store.limit)
        return {
            "repeats one value too often to be taken as normal": (
                is_open & ~states["varied"] & ~waited & looked & self.constraint.normal
            ),
            "never varied, so a rare value may be unseen": waited & (states["sd"] == 0),
        } | super().warnings(thresholds)
