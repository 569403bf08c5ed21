"""The plans that this server has in memory, each with its job and its file.

A plan is saved in its visitor's folder of studies. It stays in memory while a tab's drafts or its
own job hold it, and tabs of one visitor share it, since nothing typed is part of it.
"""

import threading
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import IO
from weakref import WeakValueDictionary

import streamlit as st

from rsfeas.core.errors import InputError, plain_os_errors
from rsfeas.planning.plan_file import SUFFIX, PlanHeader, read_plan_header
from rsfeas.planning.whole_plan import Plan
from rsfeas.sampling.chunks import Interrupt
from rsfeas.study.library import Library, new_id
from rsfeas.ui import launch, session
from rsfeas.ui.jobs import Job, JobHolder
from rsfeas.ui.model.form import keep

URL_KEY = "plan"
_SHOWN = "open plan"
_BYTES_AN_ITEM = 40_000


class OpenPlan(JobHolder):
    def __init__(self, plan: Plan, library: Library, id: str) -> None:
        self.plan, self.library, self.id = plan, library, id
        self.failure = ""
        """Why the latest save failed; empty once one succeeds."""
        self.is_deleted = False
        self._lock = threading.RLock()
        plan.use_workers(launch.options.workers, launch.options.scheduler)

    @property
    def nbytes(self) -> int:
        """Roughly, for the bound on what is kept for tabs that have gone."""
        return _BYTES_AN_ITEM * len(self.plan.assortment.items)

    def start(self) -> None:
        """Plan the items that are left, and then back-test them."""
        plan = self.plan

        def work(interrupt: Interrupt) -> None:
            plan.autosave = lambda _: self.save()
            try:
                self.save()
                if plan.run(interrupt).is_finished:
                    plan.backtest(interrupt)
            finally:
                plan.autosave = None

        if not self.busy:
            self.hold(Job(work, progress=lambda: (plan.progress.share, plan.progress.words)))

    def save(self) -> None:
        """A failure is recorded and not raised, so that work goes on."""
        try:
            with self._lock, closing(self.library.claim(self.id)):
                if not self.is_deleted:
                    self.plan.save(self.library.path(self.id, SUFFIX))
            self.failure = ""
        except InputError as error:
            self.failure = str(error)

    def discard(self) -> None:
        """Stop, and never save again."""
        with self._lock:
            self.is_deleted = True
        if self.job:
            self.job.stop()


@dataclass(frozen=True)
class Saved:
    id: str
    saved_at: float
    header: PlanHeader | None
    problem: str = ""


_in_memory: WeakValueDictionary[tuple[Library, str], OpenPlan] = WeakValueDictionary()
_opening = threading.Lock()


def shown() -> OpenPlan | None:
    """This tab's plan: the one that it had, or else the one in its URL."""
    drafts = session.drafts()
    if _SHOWN not in drafts and (id := st.query_params.get(URL_KEY)):
        keep(_SHOWN, None)
        open_saved(id)
    opened: OpenPlan | None = drafts.get(_SHOWN)
    return None if opened is None or opened.is_deleted else opened


def put_away() -> None:
    """Any job goes on, and the plan stays in the list."""
    keep(_SHOWN, None)


def start(plan: Plan) -> None:
    """Make this the tab's plan, under a new id. The one that it had stays in the list."""
    _add(plan).start()


def open_file(file: IO[bytes]) -> None:
    _add(Plan.load(file)).save()


def open_saved(id: str) -> None:
    library = _library_with(id)
    with _opening:
        if (opened := _in_memory.get((library, id))) is None:
            if id not in _saved_ids(library):
                raise InputError("None of your saved plans is at this address.")
            plan = Plan.load(library.path(id, SUFFIX))
            opened = _in_memory[library, id] = OpenPlan(plan, library, id)
    keep(_SHOWN, opened)


def delete(id: str) -> None:
    library = _library_with(id)
    if opened := _in_memory.pop((library, id), None):
        opened.discard()
    with plain_os_errors("The plan could not be deleted"):
        library.path(id, SUFFIX).unlink(missing_ok=True)


def saved() -> list[Saved]:
    """This visitor's, latest first. A file that cannot be read is listed with the cause."""
    listed = [(library, id) for library in session.tab().libraries for id in _saved_ids(library)]
    found = []
    for library, id in listed:
        with suppress(OSError, InputError):  # It was deleted meanwhile, or is not named as ours.
            path = library.path(id, SUFFIX)
            saved_at = path.stat().st_mtime
            try:
                found.append(Saved(id, saved_at, read_plan_header(path)))
            except InputError as error:
                found.append(Saved(id, saved_at, None, str(error)))
    return sorted(found, key=lambda one: one.saved_at, reverse=True)


def stop_all(seconds: float = 3.0) -> None:
    """Before the server ends, so that each running plan saves what it has."""
    jobs = [opened.job for opened in list(_in_memory.values()) if opened.job]
    for job in jobs:
        job.stop()
    for job in jobs:
        job.wait(seconds)


def _add(plan: Plan) -> OpenPlan:
    opened = OpenPlan(plan, session.tab().library, new_id())
    _in_memory[opened.library, opened.id] = opened
    keep(_SHOWN, opened)
    return opened


def _library_with(id: str) -> Library:
    tab = session.tab()
    return next((library for library in tab.libraries if id in _saved_ids(library)), tab.library)


def _saved_ids(library: Library) -> list[str]:
    return [path.stem for path in library.folder.glob(f"*{SUFFIX}")]
