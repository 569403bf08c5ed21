"""The studies that this server has in memory, and the browser tab that has each one open.

A study outlives its tab for a while, so a refresh finds it, and its job, as it was.
"""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

from rsfeas.core.errors import InputError
from rsfeas.study import Study, invitations
from rsfeas.study.library import InUse, Library, study_name
from rsfeas.study.library_autosave import LibraryAutosave
from rsfeas.ui.room import Room
from rsfeas.ui.workspace import Workspace

KEEP_SECONDS = 30.0
TIDY_SECONDS = KEEP_SECONDS / 10
MOST_ABANDONED = 8
REFRESH_SECONDS = 1.0
"""How long to wait for a refreshed tab's earlier connection to close."""

Key = tuple[Library, str]


@dataclass(frozen=True)
class Tab:
    id: str
    library: Library
    browser: str
    own: Library | None = None
    """For the owner: the list that this browser has when it is not known as the owner's."""

    @property
    def is_owner(self) -> bool:
        return self.own is not None

    @property
    def libraries(self) -> list[Library]:
        return [self.library, self.own] if self.own else [self.library]


@dataclass(eq=False)
class Opened:
    workspace: Workspace
    saver: LibraryAutosave
    tab: str | None = None
    original: str | None = None
    """The study of which this is a copy."""
    sample: str | None = None
    """The name of the sample that it began as."""
    last_seen: float = 0.0
    is_named: bool = False
    """Whether its name has been compared with the others in the list."""
    has_meeting: bool | None = None
    """Whether guests have a link to it; None until that has been looked up."""
    room: Room = field(init=False)

    def __post_init__(self) -> None:
        self.room = Room(self.workspace)

    @property
    def address(self) -> str:
        """For the URL. An unchanged copy or sample has no file, so it goes by what it began as."""
        is_kept = self.saver.on_disk or self.saver.pending or self.workspace.busy
        return self.saver.id if is_kept else self.original or self.sample or self.saver.id


def _saving(study: Study, library: Library, original: str | None = None, **saving: Any) -> Opened:
    saver = LibraryAutosave(study, library, **saving)
    return Opened(Workspace(study, saver), saver, original=original)


class OpenStudies:
    def __init__(self, is_connected: Callable[[str], bool]) -> None:
        self._is_connected = is_connected
        self._all: dict[Key, Opened] = {}
        self._lock = threading.RLock()
        self._turns: WeakValueDictionary[Key, threading.Lock] = WeakValueDictionary()

    def add(self, tab: Tab, study: Study, original: str | None = None, **saving: Any) -> Opened:
        """Give the tab a study that is not yet in memory. `saving` is for its autosave."""
        return self._hand_to(tab, _saving(study, tab.library, original, **saving))

    def library_with(self, tab: Tab, id: str) -> Library | None:
        """The tab's list that has this study, in memory or on disk."""
        return next((one for one in tab.libraries if (one, id) in self._all or id in one), None)

    def resume(self, tab: Tab, id: str, *, or_copy: bool, **execution: Any) -> Opened:
        """Open a study by its id. If somebody else has it, open a copy, or else raise InUse."""
        library = self.library_with(tab, id) or tab.library
        with self._turn(library, id):
            source = self._all.get((library, id))
            try:
                if source is None:
                    return self._hand_to(tab, self._load(library, id, execution))
                self._require_free(source, tab)
                return self._hand_to(tab, source)
            except InUse as error:
                if not or_copy:
                    raise
                cause = str(error)
            study = source.workspace.study.revised() if source else library.load(id, **execution)
        name = study_name(study.notes, study.model.title)
        study.notes = study.notes | {"name": f"{name} (copy)"}
        opened = self.add(tab, study, original=id)
        opened.workspace.notice = f"{cause} This tab has a copy, so neither overwrites the other."
        return opened

    def attend(self, library: Library, id: str, **execution: Any) -> Opened:
        """For a guest: the very study that its chair has, or would get. Raises InUse."""
        with self._turn(library, id):
            if (opened := self._all.get((library, id))) is None:
                opened = self._load(library, id, execution)
                with self._lock:
                    self._all[library, opened.saver.id] = opened
            opened.last_seen = time.monotonic()
            return opened

    def delete(self, tab: Tab, id: str) -> None:
        library = self.library_with(tab, id) or tab.library
        with self._turn(library, id):
            if opened := self._all.get((library, id)):
                self._require_free(opened, tab)
                opened.workspace.require_idle()
                self._close(opened, delete=True)
            else:
                with closing(library.claim(id)) as claim:
                    claim.delete()
        for invitation in invitations.to_study(library, id).values():
            invitations.withdraw(invitation.token)

    def flush(self) -> None:
        for opened in list(self._all.values()):
            opened.saver.flush()

    def tidy(self) -> None:
        """Drop abandoned studies, but none that is running or has work that could not be saved."""
        now = time.monotonic()
        for opened in (known := list(self._all.values())):
            if self._is_wanted(opened):
                opened.last_seen = now
        abandoned = [opened for opened in known if opened.last_seen < now]
        abandoned.sort(key=lambda opened: opened.last_seen, reverse=True)
        for rank, opened in enumerate(abandoned):
            if rank >= MOST_ABANDONED or now - opened.last_seen > KEEP_SECONDS:
                with self._turn(opened.saver.library, opened.saver.id):
                    if not self._is_wanted(opened):
                        self._close(opened)

    def _load(self, library: Library, id: str, execution: dict[str, Any]) -> Opened:
        try:
            claim = library.claim(id)
        except InUse:
            raise
        except InputError:
            # The folder is read-only. The study can still be read, and a failed save is shown.
            return _saving(library.load(id, **execution), library, original=id)
        try:
            study = library.load(id, **execution)
        except BaseException:
            claim.close()
            raise
        return _saving(study, library, claim=claim)

    def _hand_to(self, tab: Tab, opened: Opened) -> Opened:
        with self._lock:
            for other in self._all.values():
                if other.tab == tab.id:
                    other.tab = other.saver.browser = None
            opened.tab, opened.saver.browser = tab.id, tab.browser
            opened.last_seen = time.monotonic()
            self._all[opened.saver.library, opened.saver.id] = opened
        if opened.saver.on_disk:
            opened.saver.library.set_latest(tab.browser, opened.saver.id)
        return opened

    def _require_free(self, opened: Opened, tab: Tab) -> None:
        deadline = time.monotonic() + REFRESH_SECONDS
        while opened.tab != tab.id and self._is_shown(opened):
            if time.monotonic() > deadline:
                raise InUse("That study is open in another tab.")
            time.sleep(0.02)

    def _is_shown(self, opened: Opened) -> bool:
        return (tab := opened.tab) is not None and self._is_connected(tab)

    def _is_wanted(self, opened: Opened) -> bool:
        is_seen = self._is_shown(opened) or opened.room.present(self._is_connected) > 0
        return is_seen or opened.workspace.busy or opened.saver.pending

    def _close(self, opened: Opened, *, delete: bool = False) -> None:
        opened.saver.close(delete=delete)
        with self._lock, suppress(KeyError):
            opened.tab = None
            del self._all[opened.saver.library, opened.saver.id]

    def _turn(self, library: Library, id: str) -> threading.Lock:
        """One study is opened or closed by one thread at a time, without holding up the others."""
        with self._lock:
            return self._turns.setdefault((library, id), threading.Lock())
