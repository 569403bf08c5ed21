"""Positions side by side, and what satisfies them all."""

from dataclasses import dataclass, replace

from rsfeas.criteria import Objective
from rsfeas.criteria.judge import FEASIBLE
from rsfeas.review import costs, notes
from rsfeas.review.notes import TOGETHER, Position
from rsfeas.selection.pick import Pick
from rsfeas.study import StudyView, promises
from rsfeas.study.results import Screening
from rsfeas.wording import sentences
from rsfeas.wording.sentences import NOT_COVERED
from rsfeas.wording.text import capital


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the stored replications say at one set of limits."""

    position: Position
    answer: Screening
    pick: Pick | None
    cheapest: int | None
    """The pick or, until there is one, the cleared system with the best estimate."""

    @property
    def certified(self) -> bool:
        return bool(self.pick and self.pick.certified)

    @property
    def certified_pick(self) -> str | None:
        return str(self.pick.best) if self.pick and self.pick.certified else None

    @property
    def is_open(self) -> bool:
        return bool(self.answer.undecided or (self.pick and self.pick.status == "undecided"))


def outcome(study: StudyView, position: Position) -> Outcome:
    return _outcome(study.snapshot(), position)


def _outcome(study: StudyView, position: Position) -> Outcome:
    answer, pick, cheapest = study.known_at(position.limits), None, None
    if study.settings.objective:
        pick = study.known_best(position.limits)
        if pick.status == "selected":
            cheapest = study.model.index(pick.best)
        else:
            cleared = (int(one) for one in study.ranking() if answer.overall[one] == FEASIBLE)
            cheapest = next(cleared, None)
    return Outcome(position, answer, pick, cheapest)


def compare(study: StudyView) -> list[Outcome]:
    """Each position that has limits and, if there are several, last of all the strictest."""
    held = [position for position in notes.positions(study) if position.limits]
    if len(held) > 1:
        held.append(Position(TOGETHER, notes.strictest(study, held)))
    study = study.snapshot()
    alike = {tuple(position.limits.items()): position for position in held}
    found = {limits: _outcome(study, position) for limits, position in alike.items()}
    return [replace(found[tuple(one.limits.items())], position=one) for one in held]


def strictest_words(study: StudyView, outcomes: list[Outcome]) -> str:
    """Whose limits make up those of all the positions together."""
    *each, together = (one.position for one in outcomes)
    parts = []
    for name, limit in together.limits.items():
        whose = [one.name for one in each if one.limits.get(name) == limit]
        words = sentences.limits_words(study.settings, {name: limit})
        parts.append(f"{words} ({sentences.some(whose, 2)})")
    return f"“{TOGETHER}” takes the strictest of each limit: {', and '.join(parts)}."


def common_ground(study: StudyView, outcomes: list[Outcome]) -> str:
    last, noun = outcomes[-1], study.model.noun
    whom = {1: last.position.name, 3: "both positions"}.get(len(outcomes), "every position")
    cleared, undecided = last.answer.feasible, len(last.answer.undecided)
    if cleared:
        verb = "is" if len(cleared) == 1 else "are"
        words = f"{sentences.count(len(cleared), noun)} {verb} cleared for {whom}"
        words += f": {sentences.some(cleared, 6)}."
    else:
        words = f"No {noun[0]} {'is cleared yet' if undecided else 'can be cleared'} for {whom}."
    if undecided:
        words += f" {undecided:,} {'is' if undecided == 1 else 'are'} still undecided."
    return words if last.answer.guarantee.covered else f"{words} {NOT_COVERED}"


def choice_words(study: StudyView, found: Outcome) -> str:
    """A recommendation only when the pick is certified. Empty if there is nothing to say."""
    objective, model = study.settings.objective, study.model
    if objective is None or found.pick is None or found.cheapest is None:
        return ""
    if not found.certified:
        best, name = promises.best_word(objective), model.names[found.cheapest]
        return f"{name} looks the {best} of those cleared so far, but that is not certified."
    words = sentences.pick_headline(found.pick, objective, model.noun, close_calls=False)
    if model.current is None:
        return words
    if model.index(model.current) == found.cheapest:
        return f"{words} It is the current {model.noun[0]}."
    change = _against_current(study, objective, found.cheapest)
    verb = "It costs" if costs.is_cost(objective) else f"Its {objective.words} is"
    return f"{words} {verb} {change} compared with the current {model.noun[0]}, {model.current}."


def common_choice(study: StudyView, outcomes: list[Outcome]) -> str:
    """Worded apart from the choice at the sliders, which may be another system."""
    words = choice_words(study, outcomes[-1])
    return f"At those limits, c{words[1:]}" if outcomes[-1].certified else words


def rows(study: StudyView, outcomes: list[Outcome]) -> list[list[str]]:
    """The comparison as text: a label, then a cell for each outcome."""
    columns = [_cells(study, one) for one in outcomes]
    lines = [[cells[0][0], *(text for _, text in cells)] for cells in zip(*columns, strict=True)]
    return [line for line in lines if any(line[1:])]


def short_rows(study: StudyView, outcomes: list[Outcome]) -> list[list[str]]:
    """For many positions: a heading, a row for all of them together, and then a row for each."""
    ordered = [outcomes[-1], *outcomes[:-1]]
    cells = [[("Position", one.position.label), *_cells(study, one, short=True)] for one in ordered]
    columns = [[one[0][0], *(text for _, text in one)] for one in zip(*cells, strict=True)]
    return [list(row) for row in zip(*(one for one in columns if any(one[1:])), strict=True)]


def _cells(study: StudyView, found: Outcome, short: bool = False) -> list[tuple[str, str]]:
    model, objective, answer = study.model, study.settings.objective, found.answer
    cells = []
    for name, constraint in study.settings.constraints.items():
        label = f"{capital(constraint.words)}, {constraint.side}"
        limit = answer.limits.get(name)
        cells.append((label, "no limit" if limit is None else constraint.format(limit)))
    undecided = f" ({len(answer.undecided):,} undecided)" if answer.undecided else ""
    cells.append((f"{capital(model.noun[1])} cleared", f"{len(answer.feasible):,}{undecided}"))
    if objective:
        name, cost, change = "undecided" if answer.undecided else "none", "", ""
        if (system := found.cheapest) is not None:
            name = model.names[system]
            name = f"★ {name}" if found.certified else f"{name} so far, not certified"
            cost = costs.cost_words(objective, study.objective_means()[system])
            change = "" if short else _against_current(study, objective, system)
        cells += [
            (f"{capital(promises.best_word(objective))} (★ if certified)", name),
            (capital(objective.words), cost),
        ]
        if not short:
            close = sentences.close_call_list(found.pick, objective) if found.pick else ""
            cells.append((f"Against the current {model.noun[0]}", change))
            cells.append(("Turned down as too close", close))
    if model.current is not None and not short:
        verdict = sentences.VERDICT_WORDS[answer.overall[model.index(model.current)]]
        cells.append((f"The current {model.noun[0]}, {model.current}", verdict))
    ignored = ", ".join(found.position.ignored)
    return [
        *cells,
        ("Guarantee", "" if answer.guarantee.covered else "Not covered"),
        ("Limits that fit no constraint now", ignored),
        ("Note", "" if short else found.position.note),
    ]


def _against_current(study: StudyView, objective: Objective, system: int) -> str:
    if study.model.current is None:
        return ""
    if system == (current := study.model.index(study.model.current)):
        return "no change"
    found = costs.gap(study, system, current)
    return costs.gap_words(objective, found) if found else "an unknown amount"


def decision_words(study: StudyView, decided: notes.Decision) -> str:
    """What was recorded and, if it still stands, how it fares on today's evidence."""
    words = decided.words
    if decided.standing != "current":
        return words
    if not decided.limits:
        return f"{words} The study's constraints have changed since."
    if decided.system not in study.model.names:
        return words
    answer = study.known_at(decided.limits)
    verdict = sentences.VERDICT_WORDS[answer.overall[study.model.index(decided.system)]]
    words += f" On the present evidence it is {verdict} at those limits."
    return words if answer.guarantee.covered else f"{words} {NOT_COVERED}"
