"""The price of caution: what tightening one limit does to the pick, with the others held."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rsfeas.review import costs, notes
from rsfeas.review.limit_map import LimitMap, limit_map
from rsfeas.review.steps import between, comparison, meeting_steps, steps
from rsfeas.study import Limits, StudyView
from rsfeas.study.results import Gap
from rsfeas.wording import sentences
from rsfeas.wording.sentences import NOT_COVERED


@dataclass(frozen=True, eq=False)
class Price:
    name: str
    loose: float
    tight: float
    extra: float | None
    """The tight limit's pick less the loose one's, in the objective. None without both picks."""
    words: str
    open_questions: list[dict[str, float]]
    """The limits, from the tight one to the loose one, at which the answer is undecided."""
    line: LimitMap
    """The whole curve, as a map with one axis."""
    current_cost: float
    """The current system's estimate of the objective, or NaN."""

    @property
    def open_ends(self) -> list[dict[str, float]]:
        return [one for one in self.open_questions if one[self.name] in (self.loose, self.tight)]

    @property
    def is_answered(self) -> bool:
        """Whether both ends are settled. Limits between them may not be."""
        return not self.open_ends


def price_of_caution(study: StudyView, limits: Limits, name: str, other: float) -> Price:
    """What moving one limit does to the pick, from the stored replications of `study`.

    limits: Where every limit stands.
    name, other: The constraint whose limit moves, and where to.
    """
    moved, given = study.settings.limits({name: other})[name], study.settings.limits(limits)
    ends = [given[name], moved] if name in given else [moved]
    return price_between(study, limit_map(study, {name: steps(study, name, ends)}, limits), ends)


def noted_price(study: StudyView, limits: Limits, name: str | None = None) -> Price:
    """The price that Review shows: of the limit and the pair in the study's notes, or the usual.

    limits: Where every limit stands.
    name: To price this one of them in place of the noted one.
    """
    study, limits = study.snapshot(), study.settings.limits(limits)
    name = name or priced_name(study, limits)
    ends = _noted_pair(study, name, limits[name]) or _usual_pair(study, name, limits[name])
    line = limit_map(study, {name: meeting_steps(study, name, limits[name], *ends)}, limits)
    return price_between(study, line, ends)


def _usual_pair(study: StudyView, name: str, limit: float) -> list[float]:
    values = meeting_steps(study, name, limit)
    return sorted(comparison(study.settings.constraints[name], values, limit))


def priced_name(study: StudyView, limits: Limits) -> str:
    noted = _noted(study).get("name")
    if isinstance(noted, str) and noted in limits:
        return noted
    # A limit on the cost itself trades against little, so another comes first.
    constraints, objective = study.settings.constraints, study.settings.objective
    priced = objective and objective.output
    return min(limits, key=lambda name: priced in constraints[name].outputs)


def with_priced(study: StudyView, name: str) -> dict[str, Any]:
    """The note that prices this constraint's limit."""
    return _noted(study) | {"name": name}


def with_pair(study: StudyView, name: str, ends: Sequence[float] | None) -> dict[str, Any]:
    """The note that compares these two limits wherever the slider goes, or with None the usual."""
    return _with_pair(study, name, ends, None)


def with_pair_held(
    study: StudyView, limits: Limits, ends: Sequence[float] | None = None
) -> dict[str, Any]:
    """The note that holds the usual pair until its slider moves, or settling it could shift it."""
    name = priced_name(study, limits)
    if _noted_pair(study, name, limits[name]):
        return _noted(study)
    return _with_pair(study, name, ends or _usual_pair(study, name, limits[name]), limits[name])


def _with_pair(
    study: StudyView, name: str, ends: Sequence[float] | None, while_at: float | None
) -> dict[str, Any]:
    pair = {
        "ends": ends and list(ends),
        "while_at": while_at,
        "of": study.settings.constraints[name].plain().words,
    }
    return _noted(study) | {"pairs": _pairs(study) | {name: pair}}


def has_chosen_pair(study: StudyView, name: str) -> bool:
    return _noted_pair(study, name, None) is not None


def _noted_pair(study: StudyView, name: str, limit: float | None) -> list[float] | None:
    pair, words = _pairs(study).get(name), study.settings.constraints[name].plain().words
    if not isinstance(pair, dict) or pair.get("of") != words:
        return None
    if pair.get("while_at") not in (None, limit):
        return None
    ends = notes.noted_thresholds(study, {name: pair.get("ends") or []})[name]
    return [ends[0], ends[-1]] if ends else None


def _noted(study: StudyView) -> dict[str, Any]:
    noted = study.notes.get(notes.PRICE)
    return noted if isinstance(noted, dict) else {}


def _pairs(study: StudyView) -> dict[str, Any]:
    pairs = _noted(study).get("pairs")
    return pairs if isinstance(pairs, dict) else {}


def price_between(study: StudyView, line: LimitMap, ends: list[float]) -> Price:
    """Both ends must be among the line's thresholds."""
    [(name, values)] = line.axes.items()
    objective, sign = study.settings.objective, study.settings.constraints[name].sign
    span = values.searchsorted(between(values, ends[0], ends[-1]))[::sign].tolist()
    tight, loose = span[0], span[-1]
    is_open = line.is_open[0]
    found = None
    if line.picked[0, tight] and line.picked[0, loose]:
        found = costs.gap(study, line.cheapest[0, tight], line.cheapest[0, loose])
    words = _words(study, line, loose, tight, found)
    covered = line.picks_covered if objective else line.table.guarantee.covered
    return Price(
        name,
        float(values[loose]),
        float(values[tight]),
        found.estimate if found else None,
        words if covered else f"{words} {NOT_COVERED}",
        [line.limits_at(column) for column in span if is_open[column]],
        line,
        costs.current_cost(study),
    )


def _words(study: StudyView, line: LimitMap, loose: int, tight: int, found: Gap | None) -> str:
    [(name, values)] = line.axes.items()
    constraint, objective = study.settings.constraints[name], study.settings.objective
    noun, on = study.model.noun, f"on the {constraint.words.removeprefix('the ')}"
    start, end = constraint.format(values[loose]), constraint.format(values[tight])
    going = f"Going from {start} to {end} {on}"
    cleared = values[line.cleared[0] > 0][:: constraint.sign]
    instead = f" At {constraint.format(cleared[0])}, at least one can." if len(cleared) else ""
    if line.ruled_out[0, loose]:
        others = ", with the other limits as they are" if line.held else ""
        return f"No {noun[0]} can be cleared at {start} {on}{others}.{instead}"
    if loose == tight:
        return f"Choose two different limits {on} to compare."
    if line.ruled_out[0, tight]:
        return f"{going} leaves no {noun[0]} that can be cleared.{instead}"
    if objective is None and not line.undecided[0, [loose, tight]].any():
        before, after = line.cleared[0, [loose, tight]]
        return f"{going} leaves {sentences.count(after, noun)} cleared, against {before:,}."
    if objective is None or found is None:
        return f"The price of going from {start} to {end} {on} is still undecided."
    pick = study.model.names[line.cheapest[0, tight]]
    if line.cheapest[0, tight] == line.cheapest[0, loose]:
        return f"{going} keeps the same choice: {pick}."
    if abs(found.estimate) < min(found.margin, objective.tolerance):
        return f"{going} changes the choice to {pick}, with no clear change in {objective.words}."
    change = costs.gap_words(objective, found)
    if costs.is_cost(objective):
        return f"{going} costs {change}."
    return f"{going} makes the {objective.words} {change}."
