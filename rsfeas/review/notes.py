"""A meeting's positions and its decision, as they are kept in a study's notes.

Notes may come from an uploaded file or predate an edit of the constraints, so they are checked as
they are read. Changing one position leaves what is noted for the others as it was.
"""

import datetime
import unicodedata
from collections.abc import Container, Iterable, Sized
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, Literal

from rsfeas.core.errors import InputError
from rsfeas.criteria import limit_words
from rsfeas.study import Limits, StudyView
from rsfeas.wording.sentences import limits_words

POSITIONS, DECISION, PRICE = "positions", "decision", "price"
TOGETHER = "All together"
MOST_POSITIONS = 40
LONGEST_NAME = 60
LONGEST_NOTE = 2000


@dataclass(frozen=True)
class Position:
    name: str
    limits: dict[str, float]
    """A constraint that is left out has no limit in this position."""
    note: str = ""
    ignored: tuple[str, ...] = ()
    """Noted limits that fit none of the study's present constraints."""
    guest: str = ""
    """The mark of the guest who submitted it, who alone may replace it, besides the chair."""

    @property
    def label(self) -> str:
        return f"{self.name} (guest)" if self.guest else self.name


@dataclass(frozen=True)
class Decision:
    system: str | None
    limits: dict[str, float]
    """Empty once the constraints no longer read as they did."""
    terms: str
    """The limits in words, as they were on the day. While they still fit, in today's currency."""
    note: str
    date: str
    standing: Literal["current", "replaced", "withdrawn"]
    words: str
    """What was decided and when, and what became of it. The note is not included."""


def noted_limits(study: StudyView, noted: Any) -> dict[str, float]:
    """Those that still fit a constraint, in the study's order."""
    limits = {}
    for name, constraint in study.settings.constraints.items() if isinstance(noted, dict) else ():
        with suppress(InputError, OverflowError):
            limits[name] = constraint.threshold(name, noted.get(name))
    return limits


def noted_thresholds(study: StudyView, noted: Any) -> dict[str, list[float]]:
    """For each constraint, the one or several that are noted; none unless they all fit it."""
    found: dict[str, list[float]] = {name: [] for name in study.settings.constraints}
    for name in found.keys() & noted.keys() if isinstance(noted, dict) else ():
        with suppress(InputError):
            found[name] = study.settings.thresholds({name: noted[name]})[name].tolist()
    return found


def positions(study: StudyView) -> list[Position]:
    found = []
    for name, entry in _entries(study).items():
        noted = entry.get("limits")
        limits = noted_limits(study, noted)
        ignored = (
            [str(key) for key in noted if key not in limits] if isinstance(noted, dict) else []
        )
        note, guest = _text(entry.get("note")), _text(entry.get("guest"))
        found.append(Position(name, limits, note, tuple(ignored), guest))
    return found


def with_position(study: StudyView, position: Position, replacing: str | None = None) -> list[Any]:
    """The note that adds this position, or puts it in the place of the one named."""
    entries, name = _entries(study), " ".join(position.name.split())
    if not name:
        raise InputError("Give the position a name, such as Finance.")
    if _reads_as_together(name):
        raise InputError(
            f"“{TOGETHER}” stands for the strictest of everyone's limits. Use another name."
        )
    if name != replacing and name in entries:
        raise InputError(
            f"There is already a position named {name!r}. Edit it, or use another name."
        )
    if replacing not in entries:
        _require_room(entries)
    if not position.limits:
        raise InputError("A position needs at least one limit.")
    entry = {
        "name": _within("A position's name", name, LONGEST_NAME),
        "limits": study.settings.limits(position.limits),
        "note": _within("A note", position.note, LONGEST_NOTE),
    }
    if guest := position.guest or entries.get(replacing or "", {}).get("guest"):
        entry["guest"] = guest
    return list((entries | {replacing if replacing in entries else name: entry}).values())


def without_position(study: StudyView, name: str) -> list[Any]:
    return [entry for key, entry in _entries(study).items() if key != name]


def as_noted(study: StudyView, name: str) -> tuple[int, dict[str, Any]] | None:
    """A position's place and all that is noted of it, for `with_restored`."""
    entries = _entries(study)
    if name not in entries:
        return None
    return list(entries).index(name), entries[name] | {"name": name}


def with_restored(study: StudyView, place: int, entry: dict[str, Any]) -> list[Any]:
    """The note that puts a removed position back. If its name is now taken, it gets a number."""
    _require_room(entries := _entries(study))
    restored = list(entries.values())
    restored.insert(place, entry | {"name": _unused(entry["name"], entries)})
    return restored


def questions(study: StudyView) -> list[dict[str, float]]:
    """The limits of all the positions together, and then of each, without repeats."""
    held = [position for position in positions(study) if position.limits]
    asked = [strictest(study, held), *(position.limits for position in held)] if held else []
    return list({tuple(limits.items()): limits for limits in asked}.values())


def strictest(study: StudyView, held: Iterable[Position]) -> dict[str, float]:
    """The limits that satisfy every one of these positions."""
    every, limits = list(held), {}
    for name, constraint in study.settings.constraints.items():
        if values := [one.limits[name] for one in every if name in one.limits]:
            limits[name] = min(values) if constraint.sign > 0 else max(values)
    return limits


def decision(study: StudyView) -> Decision | None:
    """The one that stands."""
    return next((one for one in decisions(study)[:1] if one.standing == "current"), None)


def decisions(study: StudyView) -> list[Decision]:
    """Every decision that was recorded, the latest first, replaced and withdrawn ones included."""
    entries = _decision_entries(study)
    later = [None, *entries]
    return [_decision(study, entry, later[place]) for place, entry in enumerate(entries)]


def _decision(study: StudyView, noted: dict[str, Any], later: dict[str, Any] | None) -> Decision:
    system = noted["system"] if isinstance(noted.get("system"), str) else None
    limits, terms = noted_limits(study, noted.get("limits")), _text(noted.get("terms"))
    if _text(noted.get("plain_terms", terms)) == _text(_plain_terms(study, limits)):
        terms = _text(limits_words(study.settings, limits))
    else:
        limits = {}
    chosen = system or f"no {study.model.noun[0]} was named"
    words = f"Decided{_on(noted, 'date')}: {chosen}" + (f", with {terms}." if terms else ".")
    if noted.get("corrected"):
        words += f" Its note was edited{_on(noted, 'corrected')}."
    standing: Literal["current", "replaced", "withdrawn"] = "current"
    if noted.get("withdrawn"):
        standing, words = "withdrawn", f"{words} Withdrawn{_on(noted, 'withdrawn')}."
    elif later is not None:
        standing, words = "replaced", f"{words} Replaced{_on(later, 'date')}."
    note, date = _text(noted.get("note")), _text(noted.get("date"))[:10]
    return Decision(system, limits, terms, note, date, standing, words)


def _plain_terms(study: StudyView, limits: Limits) -> str:
    """Without a currency, which may be set or changed under a decision that stands."""
    constraints = study.settings.constraints
    return " and ".join(limit_words(constraints[name].plain(), limits[name]) for name in limits)


def _on(noted: dict[str, Any], key: str) -> str:
    date = _text(noted.get(key))[:10]
    return f" on {date}" if date else ""


def decision_note(
    study: StudyView, system: str | None, limits: Limits, note: str
) -> dict[str, Any]:
    """The note that records a decision today, and keeps the earlier ones."""
    if system is None and not note.strip():
        raise InputError(f"Choose a {study.model.noun[0]}, or write down what was decided.")
    return {
        "system": None if system is None else study.model.names[study.model.index(system)],
        "limits": (checked := study.settings.limits(limits)),
        "terms": limits_words(study.settings, checked),
        "plain_terms": _plain_terms(study, checked),
        "note": _within("A note", note, LONGEST_NOTE),
        "date": _today(),
        "earlier": _decision_entries(study),
    }


def with_decision_note(study: StudyView, note: str) -> dict[str, Any]:
    """The note that corrects what was written about the decision, and changes nothing else."""
    decided, note = _standing(study), _within("A note", note, LONGEST_NOTE)
    if decided.system is None and not note:
        raise InputError(f"This decision names no {study.model.noun[0]}, so it needs a note.")
    changes = {} if note == decided.note else {"note": note, "corrected": _today()}
    return {**study.notes[DECISION], **changes}


def withdrawn(study: StudyView) -> dict[str, Any]:
    """The note that withdraws the decision, which stays in the record."""
    _standing(study)
    return {**study.notes[DECISION], "withdrawn": _today()}


def reinstated(study: StudyView) -> dict[str, Any]:
    """The note that undoes the withdrawal of the latest decision."""
    if not _decision_entries(study):
        raise InputError("There is no decision to restore.")
    return {key: value for key, value in study.notes[DECISION].items() if key != "withdrawn"}


def _standing(study: StudyView) -> Decision:
    if (decided := decision(study)) is None:
        raise InputError("There is no decision now: it has been withdrawn.")
    return decided


def _decision_entries(study: StudyView) -> list[dict[str, Any]]:
    """The latest, and then those that it holds as earlier."""
    if not isinstance(noted := study.notes.get(DECISION), dict):
        return []
    latest = dict(noted)
    earlier = latest.pop("earlier", None)
    listed = earlier if isinstance(earlier, list) else []
    return [latest, *(entry for entry in listed if isinstance(entry, dict))]


def _today() -> str:
    return datetime.date.today().isoformat()


def _entries(study: StudyView) -> dict[str, dict[str, Any]]:
    noted, entries = study.notes.get(POSITIONS), dict[str, dict[str, Any]]()
    for entry in noted if isinstance(noted, list) else ():
        name = _text(entry.get("name"))[:LONGEST_NAME] if isinstance(entry, dict) else ""
        if _reads_as_together(name):  # Earlier releases allowed it.
            name = f"Position “{' '.join(name.split())[: 2 * len(TOGETHER)]}”"
        if name and len(entries) < MOST_POSITIONS:
            entries[_unused(name, entries)] = entry
    return entries


def _reads_as_together(name: str) -> bool:
    def letters(words: str) -> list[str]:
        return [one for one in unicodedata.normalize("NFKC", words).casefold() if one.isalnum()]

    return letters(name) == letters(TOGETHER)


def _unused(name: str, taken: Container[str]) -> str:
    numbered = (f"{name[: LONGEST_NAME - 5]} ({number})" for number in count(2))
    return next(one for one in chain([name], numbered) if one not in taken)


def _require_room(entries: Sized) -> None:
    if len(entries) >= MOST_POSITIONS:
        raise InputError(f"A study holds at most {MOST_POSITIONS} positions. Remove one first.")


def _text(noted: Any) -> str:
    return noted.strip()[:LONGEST_NOTE] if isinstance(noted, str) else ""


def _within(what: str, typed: str, most: int) -> str:
    if len(typed) > most:
        raise InputError(f"{what} may have at most {most:,} characters, not {len(typed):,}.")
    return typed.strip()
