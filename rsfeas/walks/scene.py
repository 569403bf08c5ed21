"""One system's part in one pass: its thresholds, its walks, and when each verdict came."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rsfeas.core.compiled import Ints
from rsfeas.criteria import Chance, Constraint
from rsfeas.criteria.judge import INFEASIBLE, UNDECIDED, Decisions
from rsfeas.feasibility.brf import BRF, expected_steps
from rsfeas.sampling.sampler import Interrupt
from rsfeas.study import Study, StudyView
from rsfeas.study.results import Guarantee

LONGEST_WALK = 2_000_000
MOST_THRESHOLDS = 6

Ends = dict[float, tuple[int, int]]
"""For each threshold, its verdict and the replication at which that came."""


def jointly(parts: list[Decisions]) -> Decisions:
    """A system fails with its first failed limit, and passes with its last."""
    verdicts, times = (np.array(field) for field in zip(*parts, strict=True))
    overall = verdicts.min(axis=0)
    first_failure = np.where(verdicts == INFEASIBLE, times, times.max()).min(axis=0)
    return Decisions(overall, np.where(overall == INFEASIBLE, first_failure, times.max(axis=0)))


def _asked_before(study: StudyView, number: int, name: str) -> set[float]:
    return {one for past in study.passes[: number - 1] for one in past.thresholds.get(name, ())}


def _by_distance(thresholds: list[float], limit: float) -> list[float]:
    return sorted(thresholds, key=lambda one: abs(one - limit))


@dataclass(frozen=True)
class Scene:
    """It shows the moment at which it is first read. `replace(scene)` shows a later one."""

    live: Study
    system: int
    name: str
    """The constraint that is shown."""
    number: int
    """The pass; one more than the last for thresholds that no pass has asked yet."""
    thresholds: list[float]
    earlier: frozenset[float]
    """Those whose walks an earlier pass has already shown."""
    limits: dict[str, float]
    """What the headline and the overview speak of: the sliders, or an earlier pass's nearest."""
    newest: float
    """The threshold whose interval is drawn: one that this pass added, if there is one."""
    added_to: frozenset[str]
    """The constraints that have a threshold which no earlier pass asked."""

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
        """The limit is always shown. Then comes what is new in the pass, the nearest first."""
        nearest = {one: _by_distance(asked[one], sliders[one]) for one in asked}
        limits, seen = {one: nearest[one][0] for one in asked}, _asked_before(study, number, name)
        ranked = sorted(nearest[name], key=seen.__contains__)
        shown = sorted([*dict.fromkeys([limits[name], *ranked])][:MOST_THRESHOLDS])
        earlier = frozenset(() if seen.issuperset(shown) else seen)
        added_to = frozenset(
            one for one in asked if not _asked_before(study, number, one).issuperset(asked[one])
        )
        return cls(study, system, name, number, shown, earlier, limits, ranked[0], added_to)

    @cached_property
    def study(self) -> StudyView:
        return self.live.snapshot()

    @property
    def identity(self) -> str:
        begun = self.number <= len(self.study.passes)
        return repr(
            (self.live.identity, self.system, self.name, self.number, begun, self.thresholds)
        )

    @property
    def constraint(self) -> Constraint:
        return self.study.settings.constraints[self.name]

    @property
    def limit(self) -> float:
        return self.limits[self.name]

    @property
    def guarantee(self) -> Guarantee:
        return self.study.guarantee(self.limits | {self.name: self.thresholds})

    @property
    def stored(self) -> int:
        """The system's replications when the pass began."""
        return int(self._used_before(self.number)[self.system])

    @property
    def used(self) -> int:
        """The system's replications when the pass ended."""
        return int(self._used_before(self.number + 1)[self.system])

    def _used_before(self, number: int) -> Ints:
        return [*self.study.stored_before, *[self.study.counts] * 2][number - 1]

    def _decided(self, name: str, threshold: float) -> Decisions:
        return self.study.decisions(name, threshold, self._used_before(self.number + 1))

    @cached_property
    def at_limits(self) -> dict[str, Decisions]:
        """By the study's own method, for each constraint."""
        return {name: self._decided(name, limit) for name, limit in self.limits.items()}

    @cached_property
    def overall(self) -> Decisions:
        return jointly(list(self.at_limits.values()))

    def deciding_constraint(self) -> str:
        """Of those with a new threshold, the one that the system failed first, or the slowest."""

        def rank(name: str) -> tuple[bool, int, int]:
            verdict, n = (int(field[self.system]) for field in self.at_limits[name])
            return name not in self.added_to, verdict, n if verdict == INFEASIBLE else -n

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
        """Only a chance has ±H walks."""
        return self.study.walks(self.name) if isinstance(self.constraint, Chance) else None

    @property
    def reach(self) -> int:
        """The most replications to which a walk is simulated on."""
        most, rows = min(LONGEST_WALK, self.live.budget), self.live.model.available
        return most if rows is None else min(most, int(rows[self.system]))

    def walked(self) -> Ends:
        """By BRF, over everything that has been simulated."""
        if self.walker is None:
            return {}
        made = self.study.made
        upto = np.zeros_like(made)
        upto[self.system] = min(made[self.system], max(self.reach, self.used))
        ends = {one: self.walker.follow(one, upto)[self.system] for one in self.thresholds}
        return {one: (int(end["verdict"]), int(end["n"])) for one, end in ends.items()}

    def steps_wanted(self) -> int:
        """About how many more replications would end the walks."""
        walked = self.walked().items()
        unfinished = [
            one for one, (verdict, n) in walked if verdict == UNDECIDED and n < self.reach
        ]
        if self.walker is None or not unfinished:
            return 0
        made = int(self.study.made[self.system])
        values = self.study.values(self.constraint.output, self.system, made)
        centres = self.walker.band(np.array(unfinished)).centre
        # With nothing known, assume the slowest case: a chance at the band's centre.
        chance = (self.walker.constraint.happened(values).sum() + centres) / (made + 1)
        length = expected_steps(chance, centres, self.walker.height).max()
        return math.ceil(min(max(length - made, length / 4), self.reach - made))

    def walk_on(self, interrupt: Interrupt) -> None:
        """Simulate the system until its walks end. The study uses none of it: no verdict moves."""
        # Asked of a copy, so that this does not fix the moment that the scene shows.
        if replace(self).walker:
            self.live.finish_walks(self.name, self.system, self.thresholds, self.reach, interrupt)
