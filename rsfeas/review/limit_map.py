"""The answer at every combination of two constraints' thresholds, from stored replications.

A system's verdict on one constraint does not depend on the others, so counting the systems that
pass both is a product of two matrices of flags.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rsfeas.core.compiled import Flags, Floats, Ints, Keys
from rsfeas.core.errors import InputError
from rsfeas.criteria.judge import FEASIBLE, INFEASIBLE, UNDECIDED
from rsfeas.selection.selector import NOBODY
from rsfeas.study import Limits, StudyView
from rsfeas.study.results import VerdictTable


@dataclass(frozen=True, eq=False)
class LimitMap:
    """Arrays have a column for each threshold of the first axis, and a row for the second's."""

    axes: dict[str, Floats]
    held: dict[str, float]
    """The limits of the other constraints."""
    cleared: Ints = field(repr=False)
    undecided: Ints = field(repr=False)
    cheapest: Ints = field(repr=False)
    """The index of the cleared system with the best estimate, or -1. Only an estimate…"""
    picked: Flags = field(repr=False)
    """…except here, where it is also the pick of `Study.known_best`."""
    picks_covered: bool
    """Whether the guarantee extends to those picks. For the verdicts, see `table.guarantee`."""
    costs: Floats = field(repr=False)
    """Each system's estimate of the objective; NaN if there is none."""
    table: VerdictTable = field(repr=False)

    @property
    def ruled_out(self) -> Flags:
        """Where no system can be cleared."""
        return self.cleared + self.undecided == 0

    @property
    def pick_open(self) -> Flags:
        return ~self.picked & ~self.ruled_out

    @property
    def is_open(self) -> Flags:
        """Where the pick or, with no objective, some verdict is undecided."""
        return self.pick_open if self.table.settings.objective else self.undecided > 0

    @property
    def open_points(self) -> list[dict[str, float]]:
        return [self.limits_at(column, row) for row, column in np.argwhere(self.is_open)]

    def limits_at(self, column: int, row: int = 0) -> dict[str, float]:
        places = zip(self.axes.items(), (column, row), strict=False)
        return self.held | {name: float(values[place]) for (name, values), place in places}


class _Passing(NamedTuple):
    """Thresholds by systems: who passes some test on each axis."""

    across: Flags
    up: Flags

    def tally(self) -> Ints:
        # Not `@`: its threads stall for many milliseconds when a pass is using the other cores.
        across, up = _packed(self.across), _packed(self.up)
        return np.array([np.bitwise_count(across & row).sum(axis=1, dtype=np.int64) for row in up])

    def first(self, order: Ints) -> Ints:
        """At each point, the earliest system in this order that passes."""
        found = np.full((len(self.up), len(self.across)), NOBODY)
        across = np.ascontiguousarray(self.across[:, order])
        for row, up in enumerate(self.up[:, order]):
            if up.any():
                both = across & up
                found[row] = np.where(both.any(axis=1), order[both.argmax(axis=1)], NOBODY)
        return found


def _packed(flags: Flags) -> Keys:
    """Each row as 64 systems to a word."""
    padded = np.zeros((len(flags), -(-flags.shape[1] // 64) * 64), dtype=bool)
    padded[:, : flags.shape[1]] = flags
    return np.packbits(padded, axis=1).view(np.uint64)


def limit_map(study: StudyView, axes: Mapping[str, Any], limits: Limits | None = None) -> LimitMap:
    """The answer at every combination of thresholds, from the stored replications of `study`.

    axes: The thresholds of one or two constraints, as {"late": [0.01, 0.05]}.
    limits: Where the other constraints are held. One that is left out has no limit.
    """
    study = study.snapshot()
    grid = study.settings.thresholds(axes)
    if len(grid) > 2:
        raise InputError(f"A map has one or two axes, not {len(grid)}. Give the rest as limits.")
    given = study.settings.limits(limits) if limits else {}
    held = {name: limit for name, limit in given.items() if name not in grid}

    def passing(tests: Mapping[str, Flags]) -> _Passing:
        across, *up = (tests[name].T for name in axes)
        rest = np.ones((1, across.shape[1]), dtype=bool)
        for name in held:
            rest &= tests[name].T
        return _Passing(across, rest & up[0] if up else rest)

    table = study.known(grid | held)
    cleared = passing({name: codes == FEASIBLE for name, codes in table.codes.items()})
    possible = passing({name: codes != INFEASIBLE for name, codes in table.codes.items()})
    counts, contenders = cleared.tally(), possible.tally()
    costs, cheapest = np.full(len(table.systems), np.nan), np.full_like(counts, NOBODY)
    picked = np.zeros(counts.shape, dtype=bool)
    if study.settings.objective:
        costs, order = study.objective_means(), study.ranking()
        cheapest = cleared.first(order)
        hopeful = passing({name: _looks_feasible(table, name) for name in table.codes})
        nominees = np.where(hopeful.first(order) == cheapest, cheapest, NOBODY)
        picked = _unrivalled(study, nominees, possible, contenders)
    covered = study.guarantee(table.thresholds, picking=True).covered
    ordered = {name: grid[name] for name in axes}
    return LimitMap(
        ordered, held, counts, contenders - counts, cheapest, picked, covered, costs, table
    )


def _looks_feasible(table: VerdictTable, name: str) -> Flags:
    """Systems by thresholds: who may be nominated, as in `BestFeasible`."""
    constraint, codes = table.settings.constraints[name], table.codes[name]
    hi = table.settings.band_at(name, table.thresholds[name]).hi
    beyond = constraint.sign * table.intervals[name].estimate[:, None] > hi
    return (codes == FEASIBLE) | ((codes == UNDECIDED) & ~beyond)


def _unrivalled(study: StudyView, nominees: Ints, possible: _Passing, contenders: Ints) -> Flags:
    """Where a cleared nominee is alone, or has waited and has closed every rival still in."""
    picked = (nominees != NOBODY) & (contenders == 1)
    for nominee in np.unique(nominees[(nominees != NOBODY) & ~picked]).tolist():
        rivals = study.open_rivals(nominee)
        threats = _Passing(possible.across[:, rivals], possible.up[:, rivals]).tally()
        picked |= (nominees == nominee) & (threats == 0)
    return picked
