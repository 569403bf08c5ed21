"""One system's part in one pass: its thresholds, its walks, and when each verdict came."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rsfeas.checkpoints import CHECKPOINTS, next_checkpoint
from rsfeas.compiled import Ints
from rsfeas.criteria import Chance, Constraint
from rsfeas.feasibility.brf import BRF, expected_steps
from rsfeas.feasibility.interval import IntervalJudge
from rsfeas.feasibility.judge import INFEASIBLE, UNDECIDED, Judge, PathJudge, Verdicts
from rsfeas.results import Guarantee
from rsfeas.sampling.sampler import Interrupt
from rsfeas.study import Study

LONGEST_WALK = 2_000_000
MOST_THRESHOLDS = 6

Ends = dict[float, tuple[int, int]]
"""For each threshold, its verdict and the replication at which that came."""


class Decisions(NamedTuple):
    """For each system its verdict, and the replication since which that has stood."""

    verdict: Verdicts
    n: Ints


def decisions(judge: Judge, threshold: float, upto: Ints) -> Decisions:
    """What a judge makes of each system's first upto[i] replications."""
    verdict, since = np.zeros(len(upto), dtype=np.int8), np.zeros_like(upto)
    if isinstance(judge, PathJudge):
        walked = judge.follow(threshold, upto)
        return Decisions(walked["verdict"].astype(np.int8), walked["n"].copy())
    assert isinstance(judge, IntervalJudge)
    states = judge.start(len(upto))
    for checkpoint in CHECKPOINTS[1 : np.searchsorted(CHECKPOINTS, upto.max()) + 1]:
        n = np.minimum(checkpoint, upto)
        judge.advance(states, judge.store.start, n)
        latest = judge.decide(states, np.array([threshold]))[:, 0]
        verdict, since = latest, np.where(latest == verdict, since, n)
    return Decisions(verdict, since)


def jointly(parts: list[Decisions]) -> Decisions:
    """A system fails with its first failed limit, and passes with its last."""
    verdicts, times = (np.array(field) for field in zip(*parts, strict=True))
    overall = verdicts.min(axis=0)
    first_failure = np.where(verdicts == INFEASIBLE, times, times.max()).min(axis=0)
    return Decisions(overall, np.where(overall == INFEASIBLE, first_failure, times.max(axis=0)))


def _asked_before(study: Study, number: int, name: str) -> set[float]:
    return {one for past in study.passes[: number - 1] for one in past.thresholds.get(name, ())}


@dataclass(frozen=True)
class Scene:
    """Read it once, holding the store's lock: a pass may be running, and verdicts are cached."""

    study: Study
    system: int
    name: str
    """The constraint that is shown."""
    number: int
    """The pass; one more than the last for thresholds that no pass has asked yet."""
    thresholds: list[float]
    earlier: frozenset[float]
    """Those whose walks an earlier pass has already shown."""
    limits: dict[str, float]
    """The one threshold of each constraint that the headline and the overview speak of."""

    @classmethod
    def of(
        cls,
        study: Study,
        system: int,
        name: str,
        number: int,
        asked: dict[str, list[float]],
        sliders: dict[str, float],
    ) -> "Scene":
        """What is new in the pass comes first, and then what is nearest to the slider."""

        def ranked(name: str) -> list[float]:
            old = _asked_before(study, number, name)
            return sorted(asked[name], key=lambda one: (one in old, abs(one - sliders[name])))

        shown = sorted(ranked(name)[:MOST_THRESHOLDS])
        seen = _asked_before(study, number, name)
        earlier = frozenset(() if seen.issuperset(shown) else seen)
        limits = {one: ranked(one)[0] for one in asked}
        return cls(study, system, name, number, shown, earlier, limits)

    @property
    def identity(self) -> str:
        begun = self.number <= len(self.study.passes)
        return repr((id(self.study), self.system, self.name, self.number, begun, self.thresholds))

    @property
    def constraint(self) -> Constraint:
        return self.study.settings.constraints[self.name]

    @property
    def limit(self) -> float:
        return self.limits[self.name]

    @property
    def guarantee(self) -> Guarantee:
        evidence = self.study.evidence
        return evidence.guarantee(evidence.thresholds(self.limits | {self.name: self.thresholds}))

    @property
    def stored(self) -> int:
        """The system's replications when the pass began."""
        return int(self._used_before(self.number)[self.system])

    @property
    def used(self) -> int:
        """The system's replications when the pass ended."""
        return int(self._used_before(self.number + 1)[self.system])

    def _used_before(self, number: int) -> Ints:
        return [*self.study.stored_before, *[self.study.sampler.store.used] * 2][number - 1]

    def _decided(self, name: str, threshold: float) -> Decisions:
        judge = self.study.evidence.judges[name]
        return decisions(judge, threshold, self._used_before(self.number + 1))

    @cached_property
    def at_limits(self) -> dict[str, Decisions]:
        """By the study's own method, for each constraint."""
        return {name: self._decided(name, limit) for name, limit in self.limits.items()}

    @cached_property
    def overall(self) -> Decisions:
        return jointly(list(self.at_limits.values()))

    def deciding_constraint(self) -> str:
        """Of the limits that are new, the one that the system failed first, or else the slowest."""

        def rank(name: str) -> tuple[bool, int, int]:
            old = self.limits[name] in _asked_before(self.study, self.number, name)
            verdict, n = (int(field[self.system]) for field in self.at_limits[name])
            return old, verdict, n if verdict == INFEASIBLE else -n

        return min(self.limits, key=rank)

    @cached_property
    def own(self) -> Ends:
        """By the study's own method, for the system and constraint that are shown."""
        others = {one: self._decided(self.name, one) for one in {*self.thresholds} - {self.limit}}
        every = sorted((others | {self.limit: self.at_limits[self.name]}).items())
        return {
            one: (int(verdict[self.system]), int(n[self.system])) for one, (verdict, n) in every
        }

    @cached_property
    def walker(self) -> BRF | None:
        """A mean has no ±H walks."""
        return self.study.evidence.walks(self.name) if isinstance(self.constraint, Chance) else None

    @property
    def reach(self) -> int:
        """The most replications to which a walk is simulated on."""
        limit = self.study.sampler.store.limit[self.system]
        return int(min(LONGEST_WALK, self.study.budget, limit))

    def walked(self) -> Ends:
        """By BRF, over everything that has been simulated."""
        if self.walker is None:
            return {}
        made = self.walker.store.made
        upto = np.zeros_like(made)
        upto[self.system] = min(made[self.system], max(self.reach, self.used))
        ends = {one: self.walker.follow(one, upto)[self.system] for one in self.thresholds}
        return {one: (int(end["verdict"]), int(end["n"])) for one, end in ends.items()}

    def unfinished(self) -> list[float]:
        """The thresholds whose walks could go further."""
        walked = self.walked().items()
        return [one for one, (verdict, n) in walked if verdict == UNDECIDED and n < self.reach]

    def steps_wanted(self) -> int:
        """About how many more replications would end the walks."""
        if self.walker is None or not (unfinished := self.unfinished()):
            return 0
        made = int(self.walker.store.made[self.system])
        values = self.walker.store.values(self.constraint.output, self.system, made)
        centres = self.walker.band(np.array(unfinished)).centre
        # With nothing known, assume the slowest case: a chance at the band's centre.
        chance = (self.walker.constraint.happened(values).sum() + centres) / (made + 1)
        length = expected_steps(chance, centres, self.walker.height).max()
        return math.ceil(min(max(length - made, length / 4), self.reach - made))

    def walk_on(self, interrupt: Interrupt) -> None:
        """Simulate the system until its walks end. The study uses none of it: no verdict moves."""
        store, systems = self.study.sampler.store, np.array([self.system])
        while not interrupt():
            with store.lock:
                if not self.unfinished():
                    return
            self.study.simulate_ahead(systems, next_checkpoint(store.made[systems]), interrupt)
