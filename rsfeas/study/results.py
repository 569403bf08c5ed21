"""What a study answers. A result is a snapshot: later passes do not change it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from rsfeas.core.compiled import Floats, Ints
from rsfeas.criteria.interval import Intervals
from rsfeas.criteria.judge import FEASIBLE, INFEASIBLE, UNDECIDED, VERDICT_NAMES, Verdicts
from rsfeas.selection.selector import Basis
from rsfeas.study.settings import Settings

PassKind = Literal["check", "screen", "region", "relax", "best"]
PassEnding = Literal["finished", "budget", "out of data", "stopped", "failed"]


@dataclass(frozen=True)
class Guarantee:
    basis: Basis
    """Proven, approximate, or none when no guarantee covers the result."""
    words: str

    @property
    def covered(self) -> bool:
        return self.basis != "none"


class Gap(NamedTuple):
    """One system's objective less another's, in the output's own units."""

    estimate: float
    margin: float
    """Two standard errors; infinite on a single replication."""


@dataclass(frozen=True)
class Pass:
    number: int
    kind: PassKind
    thresholds: dict[str, list[float]]
    added: dict[str, list[float]]
    """The thresholds that no earlier pass had."""
    new: int
    reused: int
    covered: bool
    ending: PassEnding
    selector: str = ""
    """The selection method, when the kind is "best"."""
    pick: str = ""
    """The name of the system that paired comparisons certified, if any."""
    by_estimate: bool = False
    """From a file of format 1, where the estimate decided if an interval cleared both edges."""
    narrow: bool = False
    """Whether it was held to the narrowed bands of a closer look."""
    budget: int = 0
    """The one that it spent, if it ended that way."""
    unasked: bool = False
    """Whether a page ran it in the background, with no click."""

    @property
    def question(self) -> tuple[PassKind, dict[str, list[float]], str]:
        return self.kind, self.thresholds, self.selector


@dataclass(frozen=True, eq=False)
class VerdictTable:
    """Verdicts for every system at the thresholds asked."""

    thresholds: dict[str, Floats]
    guarantee: Guarantee
    ending: PassEnding | None
    """Why the pass stopped, or None if nothing was run for this result."""
    notes: list[str]
    settings: Settings = field(repr=False)
    systems: list[Any] = field(repr=False)
    counts: Ints = field(repr=False)
    codes: dict[str, Verdicts] = field(repr=False)
    """By constraint, systems by thresholds: 1 feasible, 0 undecided, -1 infeasible."""
    intervals: dict[str, Intervals] = field(repr=False)
    """By constraint, in the output's own units. They are the interval method's under any method."""

    @property
    def seed(self) -> int:
        return self.settings.seed

    @property
    def replications(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """A row for each system, constraint and threshold."""
        asked = [(name, value) for name, values in self.thresholds.items() for value in values]
        rows = np.repeat(np.arange(len(self.systems)), len(asked))
        codes = np.hstack(list(self.codes.values())).ravel()

        def spread(part: str) -> Floats:
            columns = [getattr(self.intervals[name], part) for name, _ in asked]
            return np.column_stack(columns).ravel()

        return pd.DataFrame(
            {
                "system": pd.Series(self.systems).array.take(rows),
                "constraint": [name for name, _ in asked] * len(self.systems),
                "threshold": [value for _, value in asked] * len(self.systems),
                "verdict": pd.Series(codes).map(VERDICT_NAMES),
                **{part: spread(part) for part in ("estimate", "lower", "upper")},
                "replications": self.counts[rows],
            }
        )


@dataclass(frozen=True, eq=False)
class Screening(VerdictTable):
    """The answer to one question: which systems meet all of these limits?"""

    @property
    def limits(self) -> dict[str, float]:
        return {name: float(values[0]) for name, values in self.thresholds.items()}

    @cached_property
    def overall(self) -> Verdicts:
        """Infeasible on any limit, else undecided on any, else feasible."""
        return np.hstack(list(self.codes.values())).min(axis=1)

    @property
    def all_ruled_out(self) -> bool:
        return bool((self.overall == INFEASIBLE).all())

    def _with(self, verdict: int) -> list[Any]:
        return [self.systems[index] for index in np.flatnonzero(self.overall == verdict)]

    @property
    def feasible(self) -> list[Any]:
        return self._with(FEASIBLE)

    @property
    def infeasible(self) -> list[Any]:
        return self._with(INFEASIBLE)

    @property
    def undecided(self) -> list[Any]:
        return self._with(UNDECIDED)
