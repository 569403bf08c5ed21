"""When nothing is feasible: which limit binds, and how far it must relax."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from rsfeas.compiled import Floats
from rsfeas.criteria import Chance, Constraint, shift
from rsfeas.feasibility.judge import FEASIBLE
from rsfeas.results import Screening


@dataclass(frozen=True)
class Relaxation:
    """Looser limits at which a system should be cleared, judging by its estimates."""

    system: Any
    limits: dict[str, float]
    """Only the limits that must move."""
    estimates: dict[str, float]


def relaxations(answer: Screening) -> list[Relaxation]:
    """For each limit that could clear a system by moving alone, its least move.

    If none could, the least move of several together.
    """
    names, settings = list(answer.limits), answer.settings
    needed, distance = {}, np.zeros((len(names), len(answer.systems)))
    for row, name in enumerate(names):
        constraint, limit = settings.constraints[name], answer.limits[name]
        estimate = _cautious_estimate(answer, name)
        needed[name] = _clearing_limit(constraint, estimate, settings.band)
        bands = _in_bands(constraint, needed[name]) - _in_bands(constraint, limit)
        distance[row] = np.where(answer.codes[name][:, 0] == FEASIBLE, 0, bands.clip(min=0))
    moves, total = distance > 0, distance.sum(axis=0)
    usable = (answer.counts > 0) & np.isfinite(total) & moves.any(axis=0)
    alone = [usable & moved & (moves.sum(axis=0) == 1) for moved in moves]
    groups = [group for group in alone if group.any()] or [usable] * int(usable.any())
    found = []
    for index in sorted((np.where(g, total, np.inf).argmin() for g in groups), key=total.item):
        moving = [name for name, moved in zip(names, moves[:, index], strict=True) if moved]
        limits = {
            name: _rounded(settings.constraints[name], needed[name][index]) for name in moving
        }
        estimates = {name: float(answer.intervals[name].estimate[index]) for name in moving}
        found.append(Relaxation(answer.systems[index], limits, estimates))
    return found


def _cautious_estimate(answer: Screening, name: str) -> Floats:
    """One standard error to the bad side, since the best-looking of many systems is flattered."""
    constraint, n = answer.settings.constraints[name], answer.counts.clip(min=1)
    estimate, _, _, sd = answer.intervals[name]
    if isinstance(constraint, Chance):
        events = estimate * n
        return np.minimum((events + np.sqrt(events * (1 - estimate))) / n, n / (n + 1))
    return estimate + constraint.sign * sd / np.sqrt(n)


def _clearing_limit(constraint: Constraint, value: Floats, band: str) -> Floats:
    """The limit whose band has this value at its strict edge, where clearing is promised."""
    steps = 2 if band == "safe" else 1
    if isinstance(constraint, Chance):
        return shift(value, constraint.odds_ratio**steps)
    return value + constraint.sign * steps * constraint.tolerance


def _in_bands(constraint: Constraint, limit: Any) -> Any:
    """A scale on which looser is larger and every constraint's band is equally wide."""
    if isinstance(constraint, Chance):
        with np.errstate(divide="ignore"):
            return np.log(limit / (1 - limit)) / math.log(constraint.odds_ratio)
    return constraint.sign * limit / constraint.tolerance


def _rounded(constraint: Constraint, limit: float) -> float:
    """Rounded to the looser side, at a precision that suits the band."""
    grain = min(limit, 1 - limit) / 10 if isinstance(constraint, Chance) else constraint.tolerance
    places = -math.floor(math.log10(grain))
    return round(constraint.sign * math.ceil(constraint.sign * limit * 10**places) / 10**places, 15)
