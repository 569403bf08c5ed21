"""When nothing is feasible: which limit binds, and how far it must relax.

A limit is loosened rung by rung, with the others held, until some system is cleared. Estimates
alone would mislead here: a system that was ruled out on one limit has hardly been tested on the
others.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from rsfeas.core.compiled import Floats
from rsfeas.core.store import Store
from rsfeas.criteria import Constraint
from rsfeas.criteria.judge import FEASIBLE, UNDECIDED, Judge, Verdicts
from rsfeas.feasibility.settle import settle
from rsfeas.sampling.driver import Request

_RUNGS = 140
_GROWTH = 1.2


@dataclass(frozen=True)
class Relaxation:
    limits: dict[str, float]
    """The limits that move, at the first rung where not every system is ruled out."""
    cleared: list[int]
    """The systems cleared there. If there are none yet, the limits may have to move further."""
    covered: bool
    """Whether the method's guarantee extends to these limits."""
    enough: "Relaxation | None" = field(default=None, repr=False)
    """While none is cleared there: the first rung that is known to clear one, if any is."""

    @property
    def offered(self) -> "Relaxation | None":
        """The least move that is known to clear a system."""
        return self if self.cleared else self.enough


class Ladders:
    def __init__(self, judges: Mapping[str, Judge], limits: Mapping[str, Floats]) -> None:
        self._judges, self._limits = judges, limits
        self._rungs = {name: _rungs(judges[name].constraint, *limits[name]) for name in limits}

    def known(self, with_enough: bool = True) -> list[Relaxation]:
        """For each limit that could help by moving alone, its least move; else one for all."""
        found = [self._climb([name], with_enough) for name in self._limits]
        if not any(found):
            found = [self._climb(list(self._limits), with_enough)]
        return [relaxation for relaxation in found if relaxation]

    def requests(self, store: Store) -> Iterator[Request]:
        while unproven := [one for one in self.known(with_enough=False) if not one.cleared]:
            limits, before = self._moved(unproven[0].limits), store.used.sum()
            asked = [(self._judges[name], values) for name, values in limits.items()]
            for request in settle(store, asked, joint=True):
                if (self._overall(limits) == FEASIBLE).any():
                    break
                yield request
            if store.used.sum() == before:
                return

    def _moved(self, limits: Mapping[str, float]) -> dict[str, Floats]:
        return {**self._limits, **{name: np.array([limit]) for name, limit in limits.items()}}

    def _overall(self, limits: Mapping[str, Floats]) -> Verdicts:
        tables = [self._judges[name].verdicts(values) for name, values in limits.items()]
        return np.hstack(tables).min(axis=1)

    def _climb(self, moving: list[str], with_enough: bool) -> Relaxation | None:
        def rung(height: int) -> dict[str, float]:
            return {name: float(self._rungs[name][height]) for name in moving}

        def first_with(verdict: int) -> Relaxation | None:
            def is_reached(height: int) -> bool:
                return bool((self._overall(self._moved(rung(height))) >= verdict).any())

            # Verdicts only improve as a limit loosens.
            height = bisect_left(range(_RUNGS), True, key=is_reached)
            if height == _RUNGS:
                return None
            moved = self._moved(rung(height))
            cleared = np.flatnonzero(self._overall(moved) == FEASIBLE).tolist()
            covered = all(self._judges[name].covers(values) for name, values in moved.items())
            return Relaxation(rung(height), cleared, covered)

        found = first_with(UNDECIDED)
        if found and not found.cleared and with_enough:
            return replace(found, enough=first_with(FEASIBLE))
        return found


def _rungs(constraint: Constraint, limit: float) -> Floats:
    # Rounding could make a rung tighter than the one before.
    signed = constraint.sign * np.array(constraint.looser(limit, _GROWTH, _RUNGS))
    return constraint.sign * np.maximum.accumulate(signed)
