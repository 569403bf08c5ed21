"""Links that let other people into one saved study, or hand each a copy. See docs/sharing.md.

They are kept apart from the study, so that no download or copy of it carries a link. The file is
read at every use, so a link is withdrawn the moment that its file is gone.
"""

import hashlib
import secrets
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from rsfeas.core import validation
from rsfeas.core.atomic import write_whole
from rsfeas.core.errors import InputError, plain_os_errors
from rsfeas.core.paths import data_folder, make_private
from rsfeas.study.file import write_study
from rsfeas.study.library import Library
from rsfeas.study.view import StudyView

Kind = Literal["meeting", "copies"]

_changing = threading.RLock()


class Invitation(validation.Settings):
    token: str
    kind: Kind
    owner: str
    """The name of the library that holds the study."""
    study: str
    limits: dict[str, float] = Field(default_factory=dict)
    """Where guests' sliders start."""
    allowance: int = 0
    """The replications that guests' passes may make, all together."""
    spent: int = 0
    edition: int = 0
    """How many times the study that is copied has been prepared."""

    @property
    def library(self) -> Library:
        return Library.of(self.owner)

    @property
    def left(self) -> int:
        return max(self.allowance - self.spent, 0)


def create(kind: Kind, library: Library, id: str, **terms: Any) -> Invitation:
    token = secrets.token_urlsafe(24)
    made = Invitation(token=token, kind=kind, owner=library.folder.name, study=id, **terms)
    with plain_os_errors("The link could not be saved"):
        make_private(data_folder(), _folder())
    _write(made)
    return made


def find(token: str) -> Invitation | None:
    return _read(_path(token))


def to_study(library: Library, id: str) -> dict[Kind, Invitation]:
    every = filter(None, map(_read, _folder().glob("*.json")))
    return {one.kind: one for one in every if (one.library, one.study) == (library, id)}


def change(token: str, *, spend: int = 0, **terms: Any) -> None:
    """Nothing happens if it has been withdrawn meanwhile."""
    with _changing:
        if now := find(token):
            _write(now.model_copy(update={"spent": now.spent + spend, **terms}))


def withdraw(token: str) -> None:
    with _changing, plain_os_errors("The link could not be withdrawn"):
        _path(token).unlink(missing_ok=True)
        _path(token, ".rsfeas").unlink(missing_ok=True)


def prepare(token: str, study: StudyView) -> None:
    """From now on, the link hands out the study as it is at this moment."""
    with _changing:
        if now := find(token):
            write_study(study, _path(token, ".rsfeas"))
            change(token, edition=now.edition + 1)


def hand_copy(invitation: Invitation, library: Library) -> str:
    """The id of this library's copy, which is made only the first time."""
    id = _digest(f"{invitation.token} {invitation.edition} {library.folder.name}")[:16]
    if id not in library:
        with plain_os_errors("The prepared study could not be read"):
            prepared = _path(invitation.token, ".rsfeas").read_bytes()
        with closing(library.claim(id)):
            write_whole(library.path(id), prepared)
    return id


def _folder() -> Path:
    return data_folder() / "invitations"


def _path(token: str, suffix: str = ".json") -> Path:
    """By its digest, since a token comes from a URL."""
    return _folder() / f"{_digest(token)}{suffix}"


def _digest(words: str) -> str:
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()


def _read(path: Path) -> Invitation | None:
    with suppress(OSError, ValueError, InputError):
        return Invitation.model_validate_json(path.read_bytes())
    return None


def _write(invitation: Invitation) -> None:
    write_whole(_path(invitation.token), invitation.model_dump_json().encode())
