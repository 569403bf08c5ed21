"""An open study, with where its sliders stand and the job that is running on it."""

import threading
import time
from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

from rsfeas.core.compiling import own_waits
from rsfeas.core.errors import InputError
from rsfeas.models.base import Simulator
from rsfeas.planning.recommendation import has_fitted_demand
from rsfeas.review import noted_sliders
from rsfeas.review.notes import POSITIONS, noted_thresholds
from rsfeas.sampling.sampler import Interrupt
from rsfeas.selection.pick import Pick
from rsfeas.study import Study
from rsfeas.study.autosave import Autosave
from rsfeas.study.file import as_json_data
from rsfeas.study.library import study_name
from rsfeas.study.library_autosave import LibraryAutosave
from rsfeas.study.progress import Meter, Remaining
from rsfeas.study.resuming import ModelChanged
from rsfeas.ui.jobs import QUICK_SECONDS, Job, JobHolder, Work
from rsfeas.wording import text

FOLLOW_BEST = "follow_best"
"""The note that makes the pick follow the sliders."""
TIME_BUDGET = "time_budget"
"""The note of the seconds after which a job stops."""
SETTLE_UNASKED = "settle_unasked"
"""The note of where the user left the switch for settling in the background."""
_CHECK_SECONDS = 2.0
_STOP_SECONDS = 5.0
_SLIDER_SECONDS = 0.25
"""The longest that a moved slider waits for an unasked job to stop."""
UNASKED_SECONDS = 2.0
_OVERRUN = 3
"""An unasked job is stopped after this many times the seconds that it was allowed."""
_SHARE_OF_BUDGET = 0.25
"""Unasked jobs start within this share of the budget, and stop at twice it."""
_MOMENT_SECONDS = 0.3
"""What a cheap model's `runs_at_once` take, with their judging."""


class Workspace(JobHolder):
    """What pages change is kept in `study.notes`, so that it is saved with the study.

    Notes may come from an uploaded file or predate an edit, so they are checked as they are read.
    """

    def __init__(self, study: Study, saver: Autosave | None = None) -> None:
        self.study, self._saver = study, saver
        self.id = saver.id if isinstance(saver, LibraryAutosave) else f"unsaved:{study.identity}"
        """The same whenever this study is open."""
        self.notice = ""
        """How this study came to be open, when that is not what the user asked for."""
        self.is_checked = False
        """Whether a study that is open for reading has been through `check_model`."""
        self.backtest_due: dict[str, float] | None = None
        """The limits of a pick that is to be back-tested once it has been shown."""
        self.closer_due: dict[str, float] | None = None
        """The same for a closer look, should the pick have close calls."""
        self.before_closer: tuple[dict[str, float], Any] = {}, None
        """The limits of the latest closer look, and what had been picked there."""
        self.before_unasked: tuple[dict[str, float], Any] = {}, None
        """The same for the latest settling in the background that began with a pick."""
        self.seconds_a_replication: float | None = None
        """In the latest job that made any."""
        self.has_recommended = False
        """Whether a page has shown a recommendation since the study was opened."""
        self.meter: Meter | None = None
        """Of the latest job."""
        self._noting = threading.Lock()
        self._unasked: Job | None = None
        self._starting = threading.RLock()
        self._tried: set[Hashable] = set()
        self._question: Hashable = None
        """What the unasked job is about."""
        self._picked: tuple[object, Pick] | None = None

    @property
    def out_of_runs(self) -> bool:
        """Whether no pass can add a run: a table is used up, or the study is for reading only."""
        study, rows = self.study, self.study.model.available
        return bool(study.read_only or (rows is not None and (study.counts >= rows).all()))

    @property
    def can_run(self) -> bool:
        return not self.busy and not self.study.read_only

    def spelled_out(self, constraint: str) -> str:
        return text.capital(self.study.settings.constraints[constraint].words)

    @property
    def name(self) -> str:
        return study_name(self.study.notes, self.study.model.title)

    def note(self, key: str, value: Any) -> None:
        """The value must be JSON data."""
        self.change_note(key, lambda: value)

    def change_note(self, key: str, changed: Callable[[], Any]) -> None:
        """Note what `changed` returns. It may read the notes, since others wait their turn."""
        # Replaced whole, so that a save in progress sees the old notes or the new.
        with self._noting:
            self.study.notes = self.study.notes | {key: as_json_data(changed())}

    @property
    def limits(self) -> dict[str, float]:
        """Where each constraint's slider stands."""
        return noted_sliders.limits(self.study)

    def set_limits(self, limits: Mapping[str, float]) -> None:
        self._move(limits, [name for name in self.set_aside if name not in limits])

    def apply_limits(self, limits: Mapping[str, float]) -> None:
        """Put these limits alone in force. Any other slider is set aside until it is moved."""
        self._move(limits, [name for name in self.limits if name not in limits])

    @property
    def set_aside(self) -> list[str]:
        return noted_sliders.set_aside(self.study)

    @property
    def limits_in_force(self) -> dict[str, float]:
        return noted_sliders.in_force(self.study)

    def _move(self, limits: Mapping[str, float], aside: list[str]) -> None:
        moved = self.limits | self.study.settings.limits(limits)
        is_moved, is_aside_changed = moved != self.limits, aside != self.set_aside
        # Only a change is noted, or a sample that was only opened would count as worked on.
        if is_moved:
            self.note(noted_sliders.LIMITS, moved)
        if is_aside_changed:
            self.note(noted_sliders.SET_ASIDE, aside)
        if is_moved or is_aside_changed:
            self.give_way(_SLIDER_SECONDS)

    @property
    def time_budget(self) -> float | None:
        noted = self.study.notes.get(TIME_BUDGET)
        return noted if isinstance(noted, int | float) and 0 < noted < 1e12 else None

    @property
    def pinned(self) -> dict[str, list[float]]:
        """For each constraint, the thresholds that are checked besides its slider's."""
        return noted_thresholds(self.study, self.study.notes.get("thresholds"))

    def set_pinned(self, name: str, thresholds: list[float]) -> None:
        checked = self.study.settings.thresholds({name: thresholds})[name] if thresholds else ()
        self.note("thresholds", self.pinned | {name: [float(one) for one in checked]})

    @property
    def thresholds(self) -> dict[str, list[float]]:
        """Each slider's limit together with its pinned thresholds."""
        pinned = self.pinned
        return {name: sorted({limit, *pinned[name]}) for name, limit in self.limits.items()}

    @property
    def follows_best(self) -> bool:
        """Demand is fitted in order to get a recommendation, so there it needs no asking."""
        study = self.study
        is_wanted = study.notes.get(FOLLOW_BEST, has_fitted_demand(study))
        return bool(is_wanted and study.settings.objective)

    @property
    def pick(self) -> Pick | None:
        """What is known of the best at the sliders, if that has been asked for."""
        study, limits = self.study, self.limits
        if not self.follows_best:
            return None
        moment = (study.identity, study.model, limits, study.replications, study.passes[-1:])
        if self._picked is None or self._picked[0] != moment:
            self._picked = moment, study.known_best(limits)
        return self._picked[1]

    @property
    def chosen(self) -> int:
        """The system clicked on a map; else the pick; else the one with the most replications."""
        model, noted = self.study.model, self.study.notes.get("chosen")
        if noted in model.names:
            return model.names.index(noted)
        if (pick := self.pick) and pick.best is not None:
            return model.index(pick.best)
        return int(np.argmax(self.study.counts))

    def remember_pick(self, limits: dict[str, float]) -> None:
        """Before passes that the user did not ask for, which may put another system in front."""
        if self.study.settings.objective and (pick := self.study.known_best(limits)).certified:
            self.before_unasked = limits, pick.best

    def choose(self, system: int) -> None:
        self.note("chosen", self.study.model.names[system])

    def replace_study(self, study: Study) -> None:
        """Carry on with a revised or restarted copy of the study."""
        self.require_idle()
        with self._noting:
            if POSITIONS in self.study.notes:  # A guest may have submitted since it was copied.
                study.notes = study.notes | {POSITIONS: self.study.notes[POSITIONS]}
            self.study, self.job, self.meter = study, None, None
        self._tried.clear()
        self.before_unasked = {}, None
        if self._saver:
            study.saver = self._saver
            self._saver.follow(study)

    def set_currency(self, currency: str, outputs: list[str] | None = None) -> None:
        """As `Study.in_currency`."""
        self.require_idle()
        self.replace_study(self.study.in_currency(currency, outputs))

    def give_way(self, seconds: float = _STOP_SECONDS) -> None:
        """Stop an unasked job, and wait so long for it."""
        if (job := self._unasked) and job.running:
            if not job.stopping:  # Nobody turned it down, so its question may be asked again.
                self._tried.discard(self._question)
            job.stop()
            job.wait(seconds)

    def require_idle(self) -> None:
        self.give_way()
        if self.busy:
            raise InputError("A run is in progress. Wait for it, or stop it first.")

    def start(self, label: str, work: Work, expected: int = 0, wait: float = QUICK_SECONDS) -> None:
        """Run `work(interrupt)` in the background. It adds about `expected` replications."""
        with self._starting:
            self.require_idle()
            job = self.hold(self._job(label, work, expected), wait=0)
        job.wait(wait)

    def _job(self, label: str, work: Work, expected: int) -> Job:
        study, before = self.study, int(self.study.made.sum())

        def remaining() -> Remaining:
            left = expected - (int(study.made.sum()) - before)
            return study.remaining() or Remaining("between passes", left if left > 0 else None)

        # The check of a model cannot be resumed, so it would never end within a short budget.
        time_budget = None if study.read_only else self.time_budget
        meter = self.meter = Meter(study.progress_count, remaining, time_budget)

        def progress() -> tuple[float, str]:
            now = meter.read()
            is_begun = now.replications or now.compiling
            return now.share, f"{label}: {now}" if is_begun else f"{label}…"

        def saved_work(interrupt: Interrupt) -> object:
            with self._saver.running() if self._saver else nullcontext():
                started, result = time.perf_counter(), work(meter.watching(interrupt))
                if done := int(study.made.sum()) - before:
                    self.seconds_a_replication = (time.perf_counter() - started) / done
                return result

        return Job(saved_work, progress=progress)

    def start_unasked(self, label: str, work: Work, expected: int) -> None:
        """The page does not wait for it, and it stops for a moved limit or for any other job."""
        with self._starting:
            self.start(label, work, expected, wait=0)
            self._unasked, self._question = self.job, None

    @property
    def busy_unasked(self) -> bool:
        """Whether the job that is running would give way to another."""
        return self.busy and self.job is self._unasked

    @property
    def is_taken(self) -> bool:
        """Whether a job is running that would not give way."""
        return self.busy and not self.busy_unasked

    def is_quick(self, more: int, seconds: float = UNASKED_SECONDS) -> bool:
        """Whether `more` replications may be made unasked: within `seconds`, and the budget."""
        study, model = self.study, self.study.model
        # MPB covers only its first pass's thresholds, so every pass is the user's to choose.
        if self.out_of_runs or study.settings.is_mpb:
            return False
        if model.available is not None:
            # A pass reads every row. Once seen, they cover no other question, and none are fresh.
            return bool(study.replications and model.available.sum() <= study.budget)
        if study.replications + more > _SHARE_OF_BUDGET * study.budget:
            return False
        if model.cheap:
            return more / model.runs_at_once * _MOMENT_SECONDS <= seconds
        each = self.seconds_a_replication
        return each is not None and bool(study.replications) and max(more, 1) * each <= seconds

    def was_tried(self, question: Hashable) -> bool:
        return question in self._tried

    def start_once(
        self,
        question: Hashable,
        label: str,
        work: Work,
        expected: int,
        seconds: float = UNASKED_SECONDS,
    ) -> bool:
        """`start_unasked`, if nothing is running, it is quick, and `question` has not been tried.

        A question whose job gave way is not counted as tried. Since a forecast can be wrong, the
        job stops at half the budget or a few times `seconds`. Its passes are marked as unasked.
        """
        study = self.study
        most = 2 * _SHARE_OF_BUDGET * study.budget if study.model.runnable else study.budget

        def bounded(stopped: Interrupt) -> object:
            def clock() -> float:
                return time.monotonic() - own_waits().seconds  # Compiling happens only once.

            deadline = clock() + _OVERRUN * seconds
            with study.in_background():
                return work(lambda: stopped() or study.replications > most or clock() > deadline)

        is_quick = self.is_quick(expected, seconds)
        return is_quick and self.start_if_free(question, label, bounded, expected)

    def start_if_free(self, question: Hashable, label: str, work: Work, expected: int) -> bool:
        """`start_unasked`, if nothing is running and `question` has not been tried."""
        with self._starting:
            # Another job would take a failed one's error off the page.
            if not self.can_run or (self.job and self.job.error) or self.was_tried(question):
                return False
            self.start_unasked(label, work, expected)
            self._question = question
            self._tried.add(question)
            return True

    def stop_about(self, question: Hashable) -> None:
        if self._unasked and self._question == question:
            self._unasked.stop()

    def check_model(self, model: Simulator) -> None:
        """In the background, let a study that is open for reading go on, if this is its model."""
        study = self.study

        def work(interrupt: Interrupt) -> None:
            with suppress(ModelChanged):  # The study keeps the reason.
                study.reattach(model, interrupt)
                if study.read_only:
                    return
            self.is_checked = True

        self.start("Checking that the model is unchanged", work, wait=_CHECK_SECONDS)
