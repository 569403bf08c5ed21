"""Round thresholds for the axis of a map, so that a click gives a limit worth saying aloud."""

from collections.abc import Iterable

import numpy as np

from rsfeas.core.compiled import Floats
from rsfeas.criteria import Constraint
from rsfeas.review.notes import positions
from rsfeas.study import StudyView

_MOST_STEPS = 36
_MOST_ADDED = 8
"""More steps than this for positions would slow the map, and crowd its axes."""
_NEARBY = 5
"""Steps from 5% down to 2%, or up to 12%."""


def steps(study: StudyView, name: str, marks: Iterable[float]) -> Floats:
    """Ascending thresholds that include the marks, and stay put while those move among them."""
    constraint, marked = study.settings.constraints[name], np.array(list(marks), dtype=float)
    return np.union1d(constraint.map_steps(marked, study.estimates(name), _MOST_STEPS), marked)


def meeting_steps(study: StudyView, name: str, *limits: float) -> Floats:
    """Steps that include these limits and every position's, or of many odd ones the extremes."""
    held = {one.limits[name] for one in positions(study) if name in one.limits}
    if len(held) <= _MOST_ADDED:
        return steps(study, name, [*limits, *held])
    spanning = steps(study, name, [*limits, min(held), max(held)])
    every = np.union1d(spanning, list(held))
    return every if len(every) - len(spanning) <= _MOST_ADDED else spanning


def around(values: Floats, limit: float) -> tuple[float, float]:
    """A few steps either side of a limit."""
    place = int(np.searchsorted(values, limit))
    near = values[max(place - _NEARBY, 0) : place + _NEARBY + 1]
    return float(near[0]), float(near[-1])


def between(values: Floats, one: float, other: float) -> Floats:
    return values[(min(one, other) <= values) & (values <= max(one, other))]


def comparison(constraint: Constraint, values: Floats, limit: float) -> tuple[float, float]:
    """A limit and a clearly tighter one, such as 5% and 2%; a looser one if it is the tightest."""
    tight_first = values[:: constraint.sign].tolist()
    place = tight_first.index(limit)
    other = max(place - _NEARBY, 0) if place else min(_NEARBY, len(values) - 1)
    return limit, tight_first[other]
