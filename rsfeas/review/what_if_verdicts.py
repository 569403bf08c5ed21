"""Whether one system keeps its limits in one scenario, on runs of its own.

A study's "not cleared" may be given inside the safe band, to a system that keeps the limit. Here a
limit holds only if its whole interval is within it, and breaks only if all of it is beyond.
"""

from collections.abc import Iterable, Mapping
from typing import Literal

import numpy as np

from rsfeas.core.checkpoints import next_checkpoint
from rsfeas.core.compiled import Floats
from rsfeas.core.store import Store
from rsfeas.core.validation import Settings as Record
from rsfeas.criteria import footing
from rsfeas.criteria.judge import FEASIBLE
from rsfeas.models.base import Simulator
from rsfeas.sampling.ranges import RangeCheck
from rsfeas.sampling.sampler import Interrupt, Sampler
from rsfeas.study.settings import Settings

Verdict = Literal["holds", "too close to call", "breaks"]
HOLDS: Verdict = "holds"
TOO_CLOSE: Verdict = "too close to call"
BREAKS: Verdict = "breaks"

_NEAR = 0.25
"""A truth that is shown to be within this share of a band's width of its limit is left there."""
_CHEAP_GROWTH, _DEAR_GROWTH = 1.5, 1.1


class Stopped(Exception):
    """The interrupt said so."""


class Finding(Record):
    """Of one limit in one scenario."""

    verdict: Verdict
    estimate: float | None
    """None for a ratio whose denominator was always 0."""


def overall(findings: Mapping[str, Finding]) -> Verdict:
    verdicts = {finding.verdict for finding in findings.values()}
    return next((verdict for verdict in (BREAKS, TOO_CLOSE) if verdict in verdicts), HOLDS)


class Trial:
    """It shares nothing with the study but the question.

    Each end of an interval errs by `beta`. `also` names further outputs that `values` is to give.
    """

    def __init__(
        self,
        model: Simulator,
        system: str,
        settings: Settings,
        limits: Mapping[str, float],
        beta: float,
        seed: int,
        also: Iterable[str] = (),
    ) -> None:
        footed = settings.with_footings(model).constraints
        constraints = {name: footed[name] for name in limits}
        outputs = [output for one in constraints.values() for output in one.outputs]
        outputs += also
        for output in outputs:
            model.require_output(output)
        self._model, self._system, self._limits = model, model.index(system), limits
        self._sampler = Sampler(model, seed, True, asked=outputs)
        self._store = store = self._sampler.store
        self._judges = {name: one.judge(store, "safe", beta) for name, one in constraints.items()}
        self._ranges = RangeCheck(store, model.names, constraints.values())
        self.is_spent = False
        """Whether it ended for want of runs, with a limit that might yet have been decided."""

    @property
    def runs(self) -> int:
        return int(self._store.used[self._system])

    @property
    def wait(self) -> int:
        """The runs before every limit can have a verdict, since some wait for rare outcomes."""
        return max((judge.earliest_feasible for judge in self._judges.values()), default=0)

    def values(self, output: str) -> Floats:
        return self._store.values(output, self._system)

    def run(
        self,
        least: int,
        most: int,
        interrupt: Interrupt,
        *,
        first_break: bool = False,
        insist: bool = False,
    ) -> dict[str, Finding]:
        """Until each limit is decided or, unless it must `insist`, shown to be very near."""
        systems, upto = np.array([self._system]), min(least, most)
        growth = _CHEAP_GROWTH if self._model.cheap else _DEAR_GROWTH
        while True:
            counts = next_checkpoint(np.array([upto - 1]))
            if interrupt() or not self._sampler.fetch(systems, counts, interrupt):
                raise Stopped
            self._store.use(systems, counts)
            if self._model.cheap:
                self._store.keep(self._sampler.asked)
            self._ranges.require()
            weighed = {name: self._weigh(name) for name in self._limits}
            verdicts = [verdict for verdict, _ in weighed.values()]
            is_open = any(
                verdict == TOO_CLOSE and (insist or not is_near)
                for verdict, is_near in weighed.values()
            )
            is_open &= not (first_break and BREAKS in verdicts)
            if not is_open or self.runs >= most:
                self.is_spent = is_open
                return {name: self._finding(name, weighed[name][0]) for name in weighed}
            upto = min(int(growth * self.runs) + 1, most)

    def _weigh(self, name: str) -> tuple[Verdict, bool]:
        """The verdict, and whether more runs would be wasted."""
        judge, limit = self._judges[name].guide(self._limits[name])
        is_cleared = judge.verdicts(np.array([limit]))[self._system, 0] == FEASIBLE
        _, lower, upper, _ = (field[self._system] for field in judge.intervals())
        strict, _, edge = judge.band(limit)
        if is_cleared:
            return HOLDS, True
        if self.runs < judge.earliest_feasible:
            return TOO_CLOSE, False
        near = _NEAR * (edge - strict)
        is_near = edge - near < lower and upper < edge + near
        return BREAKS if lower > edge else TOO_CLOSE, is_near or judge.abandoned()[self._system]

    def _finding(self, name: str, verdict: Verdict) -> Finding:
        judge = self._judges[name]
        estimate = judge.constraint.sign * judge.intervals().estimate[self._system] + 0.0
        return Finding(verdict=verdict, estimate=estimate if np.isfinite(estimate) else None)


def assumed(
    model: Simulator, settings: Settings, limits: Mapping[str, float], beta: float
) -> list[footing.Assumption]:
    """What verdicts rest on once they have waited in full for rare outcomes, as these all do."""
    constraints = settings.with_footings(model).constraints
    judges = {name: constraints[name].judge(Store(1), "safe", beta) for name in limits}
    return [one for name in limits for one in judges[name].assumptions(np.array([limits[name]]))]
