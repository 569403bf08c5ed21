"""One person's saved studies, in a folder. See docs/studies.md.

A study is `ID.rsfeas`. Its notes and budget change far more often than its replications, so between
passes they go to the small `ID.notes.json`, which outranks it. Only the holder of `ID.lock` writes
either, and the system frees that lock when its process dies.
"""

import itertools
import json
import re
import secrets
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue

from rsfeas.core import validation
from rsfeas.core.atomic import DRAFTS, replacing
from rsfeas.core.errors import InputError, plain_os_errors
from rsfeas.core.paths import data_folder, make_private
from rsfeas.models.base import Simulator
from rsfeas.study.autosave import InUse as InUse
from rsfeas.study.file import NOT_SAVED, Header, as_json_data, read_header, write_study
from rsfeas.study.results import Pass
from rsfeas.study.study import Study
from rsfeas.study.view import StudyView

LOCAL_USER = "local"
_ID = re.compile(r"[0-9a-f]{16}")


class _Notes(validation.Settings):
    notes: dict[str, JsonValue]
    budget: int = Field(ge=1)


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    saved_at: float
    header: Header | None
    problem: str = ""
    """Why there is no header."""
    is_named: bool = False
    """Whether it has a name of its own, and not just its model's title."""


def new_id() -> str:
    return secrets.token_hex(8)


def study_name(notes: dict[str, Any], title: str) -> str:
    return str(notes.get("name") or title)


def told_apart(entries: Iterable[Entry]) -> list[Entry]:
    """Latest first, and numbered where names are the same. A given name, then the oldest, stays."""
    ordered = sorted(entries, key=lambda entry: (not entry.is_named, entry.saved_at))
    names, given, listed = {entry.name for entry in ordered}, set(), []
    for entry in ordered:
        if entry.name in given:
            numbered = (f"{entry.name} ({number})" for number in itertools.count(2))
            entry = replace(entry, name=next(name for name in numbered if name not in names))
        names.add(entry.name)
        given.add(entry.name)
        listed.append(entry)
    return sorted(listed, key=lambda entry: entry.saved_at, reverse=True)


@dataclass(frozen=True)
class Library:
    folder: Path

    @classmethod
    def of(cls, owner: str = LOCAL_USER) -> "Library":
        return cls(data_folder() / "studies" / owner)

    def path(self, id: str, suffix: str = ".rsfeas") -> Path:
        """The one place where an id, which may come from a URL, becomes a path."""
        if not _ID.fullmatch(id):
            raise InputError("That is not the id of a study.")
        return self.folder / f"{id}{suffix}"

    def __contains__(self, id: str) -> bool:
        try:
            return self.path(id).is_file()
        except (InputError, OSError):
            return False

    def entries(self) -> list[Entry]:
        """Latest first. A file that cannot be read is listed with the cause."""
        found = []
        for path in self.folder.glob("*.rsfeas"):
            if path.stem in self:
                with suppress(OSError):  # It was deleted meanwhile.
                    found.append(self.entry(path.stem))
        return sorted(found, key=lambda entry: entry.saved_at, reverse=True)

    def entry(self, id: str) -> Entry:
        saved_at = self.path(id).stat().st_mtime
        with suppress(OSError):
            saved_at = max(saved_at, self.path(id, ".notes.json").stat().st_mtime)
        try:
            header = read_header(self.path(id))
        except InputError as error:
            return Entry(id, f"{id}.rsfeas", saved_at, None, str(error))
        notes = (self._notes(id) or header).notes
        return Entry(
            id, study_name(notes, header.title), saved_at, header, is_named=bool(notes.get("name"))
        )

    def load(self, id: str, model: Simulator | None = None, **execution: Any) -> Study:
        study = Study.load(self.path(id), model, **execution)
        if later := self._notes(id):
            study.notes, study.budget = dict(later.notes), later.budget
        return study

    def claim(self, id: str) -> "Claim":
        """The sole right to write a study. Raises InUse if somebody else has it."""
        with plain_os_errors(NOT_SAVED):
            make_private(self.folder.parent.parent, self.folder.parent, self.folder)
            self._remove_stale_drafts()
            return Claim(self, id)

    def latest(self, browser: str) -> str | None:
        """The study that this browser last worked on."""
        with suppress(OSError, ValueError):
            id = self.path(browser, ".latest").read_text(encoding="ascii")
            return id if id in self else None
        return None

    def set_latest(self, browser: str, id: str) -> None:
        if self.latest(browser) != id:
            with suppress(OSError):  # A convenience: the study is in the list regardless.
                self.path(browser, ".latest").write_text(id, encoding="ascii")

    def _notes(self, id: str) -> _Notes | None:
        """If these are damaged, the study's own file has the notes as of its last pass."""
        with suppress(OSError, ValueError):
            return _Notes.model_validate(json.loads(self.path(id, ".notes.json").read_bytes()))
        return None

    def _remove_stale_drafts(self) -> None:
        for draft in self.folder.glob(DRAFTS):
            # A draft is still being written only if its study is claimed.
            id = draft.name.split(".")[1]
            with suppress(InputError, OSError), closing(Claim(self, id)):
                draft.unlink()


class Claim:
    def __init__(self, library: Library, id: str) -> None:
        from filelock import FileLock, Timeout

        self.library, self.id = library, id
        self._file, self._notes = library.path(id), library.path(id, ".notes.json")
        self._lock = FileLock(library.path(id, ".lock"), mode=0o600, thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InUse("That study is open in another rsfeas server or run.") from None

    def save(self, study: StudyView, ended: Pass | None = None) -> None:
        if self._notes.exists():
            # They outrank the new file until they are removed, so they must not be older.
            self.save_notes(study)
        write_study(study, self._file, ended)
        with plain_os_errors(NOT_SAVED):
            self._notes.unlink(missing_ok=True)

    def save_notes(self, study: StudyView) -> None:
        document = json.dumps({"notes": as_json_data(study.notes), "budget": study.budget})
        with plain_os_errors(NOT_SAVED), replacing(self._notes) as file:
            file.write(document.encode())

    def delete(self) -> None:
        with plain_os_errors("The study could not be deleted"):
            self._file.unlink(missing_ok=True)
            self._notes.unlink(missing_ok=True)

    def close(self) -> None:
        self._lock.release()
        if self.id not in self.library:
            with suppress(OSError):
                self.library.path(self.id, ".lock").unlink()
