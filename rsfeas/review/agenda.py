"""What the Review page shows, as stages to settle in turn, the most wanted first."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

from rsfeas.core.compiled import Floats
from rsfeas.review import notes, steps
from rsfeas.review.limit_map import limit_map
from rsfeas.review.price import noted_price
from rsfeas.sampling.sampler import Interrupt
from rsfeas.study import Limits, Study

_MOST_ROUNDS = 4
"""New replications can reopen a pick, or move a mean's steps, so the stages are gone over again."""
_MOST_WEIGHED = 8

IsQuick = Callable[[int], bool]


@dataclass(frozen=True)
class Agenda:
    limits: dict[str, float]
    axes: tuple[str, ...]
    region: Mapping[str, tuple[float, float]] | None
    """The map's dashed box, or None for the limits' surroundings."""
    picks: bool
    """Whether the map shows the picks."""


class Stage(NamedTuple):
    more: int
    """About how many replications it needs."""
    run: Callable[..., object]
    """One pass. It takes the keyword `interrupt`."""


def settle_agenda(
    study: Study,
    agenda: Agenda,
    is_quick: IsQuick,
    interrupt: Interrupt,
    before_price: Callable[[], None],
    after_price: Callable[[], None],
) -> None:
    """Run each stage with which all the new replications are still forecast to be quick.

    The answer and its price need only be quick by themselves, so that none is left reopened.
    """
    start = study.replications

    def fits(more: int) -> bool:
        return is_quick(study.replications - start + more)

    def run(some: Iterator[Stage]) -> bool:
        for stage in some:
            if interrupt():
                return False
            stage.run(interrupt=interrupt)
            if study.passes[-1].ending != "finished":
                return False
        return True

    for _ in range(_MOST_ROUNDS):
        before = study.replications
        if not run(_leading(study, agenda.limits, is_quick, before_price)):
            return
        after_price()
        if not run(_following(study, agenda, fits)) or study.replications == before:
            return


def first_stage(study: Study, agenda: Agenda, is_quick: IsQuick) -> Stage | None:
    leading = _leading(study, agenda.limits, is_quick, lambda: None)
    return next(chain(leading, _following(study, agenda, is_quick)), None)


def _leading(
    study: Study, limits: dict[str, float], fits: IsQuick, before_price: Callable[[], None]
) -> Iterator[Stage]:
    """The answer and its price. Each stage is worked out on what the earlier ones left."""
    yield from _answers(study, [limits], fits)
    if study.counts.all():  # Any other forecast would be a guess.
        before_price()
        yield from _while_open(study, lambda: noted_price(study, limits).open_ends, fits)


def _following(study: Study, agenda: Agenda, fits: IsQuick) -> Iterator[Stage]:
    """The positions, the rest of the price's line, and the map."""
    limits = agenda.limits
    if not study.counts.all():
        return
    yield from _answers(study, notes.questions(study), fits)
    yield from _while_open(study, lambda: noted_price(study, limits).open_questions, fits)
    whole = {name: steps.meeting_steps(study, name, limits[name]) for name in agenda.axes}
    region = agenda.region or {name: steps.around(whole[name], limits[name]) for name in whole}
    inside = {name: steps.between(whole[name], *region[name]) for name in whole}
    if all(map(len, inside.values())):
        yield from _area(study, inside, agenda, fits)
    yield from _area(study, whole, agenda, fits)
    yield from _while_open(study, lambda: noted_price(study, limits).line.open_points, fits)


def _answers(study: Study, questions: Sequence[Limits], fits: IsQuick) -> Iterator[Stage]:
    """Every verdict, and then the pick."""
    objective = study.settings.objective
    for limits in questions:
        yield from _verdicts(study, limits, fits)
        if objective and study.known_best(limits).status == "undecided":
            yield from _pick(study, limits, fits)


def _verdicts(study: Study, limits: Limits, fits: IsQuick) -> Iterator[Stage]:
    if (more := int(study.forecast(limits).sum())) and fits(more):
        yield Stage(more, partial(study.screen, limits))


def _pick(study: Study, limits: Limits, fits: IsQuick) -> Iterator[Stage]:
    if not study.counts.all():
        return
    more = int((study.forecast(limits) + study.pick_forecast(limits)).sum())
    if fits(more):
        yield Stage(more, partial(study.best, limits))


def _while_open(
    study: Study, still_open: Callable[[], Sequence[Limits]], fits: IsQuick
) -> Iterator[Stage]:
    """One point at a time, since settling it settles most of its neighbours."""
    settle = _pick if study.settings.objective else _verdicts
    while points := still_open():
        before = study.replications
        # A few from all over, since one that is not quick says little of the rest.
        for point in points[:: -math.ceil(len(points) / _MOST_WEIGHED)]:
            yield from settle(study, point, fits)
            if study.replications != before:
                break
        else:
            return


def _area(study: Study, axes: dict[str, Floats], agenda: Agenda, fits: IsQuick) -> Iterator[Stage]:
    limits = agenda.limits
    if more := int(study.forecast(limits | axes, "region").sum()):
        if not fits(more):
            return
        yield Stage(more, partial(study.settle_region, limits | axes))
    if agenda.picks:
        yield from _while_open(study, lambda: limit_map(study, axes, limits).open_points, fits)
