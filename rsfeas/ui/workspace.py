"""An open study, with where its sliders stand and the job that is running on it."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from typing import Any

import numpy as np

from rsfeas.core.errors import InputError
from rsfeas.models.base import Simulator
from rsfeas.planning.recommendation import has_fitted_demand
from rsfeas.review.notes import noted_thresholds
from rsfeas.sampling.sampler import Interrupt
from rsfeas.selection.pick import Pick
from rsfeas.study import Study
from rsfeas.study.autosave import Autosave
from rsfeas.study.file import as_json_data
from rsfeas.study.library import study_name
from rsfeas.study.progress import Meter, Remaining
from rsfeas.study.resuming import ModelChanged
from rsfeas.ui.jobs import QUICK_SECONDS, Job, JobHolder, Work
from rsfeas.wording import text

FOLLOW_BEST = "follow_best"
"""The note that makes the pick follow the sliders."""
TIME_BUDGET = "time_budget"
"""The note of the seconds after which a job stops."""
_CHECK_SECONDS = 2.0
_STOP_SECONDS = 5.0


class Workspace(JobHolder):
    """What pages change is kept in `study.notes`, so that it is saved with the study.

    Notes may come from an uploaded file or predate an edit, so they are checked as they are read.
    """

    def __init__(self, study: Study, saver: Autosave | None = None) -> None:
        self.study, self._saver = study, saver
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
        self.seconds_a_replication: float | None = None
        """In the latest job that made any."""
        self.has_recommended = False
        """Whether a page has shown a recommendation since the study was opened."""
        self.meter: Meter | None = None
        """Of the latest job."""
        self._noting = threading.Lock()
        self._unasked: Job | None = None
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
        study, declared = self.study, self.study.model.question.limits
        noted = noted_thresholds(study, study.notes.get("limits"))
        return {
            name: noted[name][0] if noted[name] else declared.get(name, constraint.first_limit)
            for name, constraint in study.settings.constraints.items()
        }

    def set_limits(self, limits: Mapping[str, float]) -> None:
        moved = self.limits | self.study.settings.limits(limits)
        if moved != self.limits:  # Or a sample that was only opened would count as worked on.
            self.note("limits", moved)
            self._give_way()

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

    def choose(self, system: int) -> None:
        self.note("chosen", self.study.model.names[system])

    def replace_study(self, study: Study) -> None:
        """Carry on with a revised or restarted copy of the study."""
        self.require_idle()
        self.study, self.job, self.meter = study, None, None
        if self._saver:
            study.saver = self._saver
            self._saver.follow(study)

    def _give_way(self) -> None:
        if self._unasked:
            self._unasked.stop()
            self._unasked.wait(_STOP_SECONDS)

    def require_idle(self) -> None:
        self._give_way()
        if self.busy:
            raise InputError("A run is in progress. Wait for it, or stop it first.")

    def start(self, label: str, work: Work, expected: int = 0, wait: float = QUICK_SECONDS) -> None:
        """Run `work(interrupt)` in the background. It adds about `expected` replications."""
        self.require_idle()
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

        self.hold(Job(saved_work, progress=progress), wait)

    def start_unasked(self, label: str, work: Work, expected: int) -> None:
        """The page does not wait for it, and it stops for a moved limit or for any other job."""
        self.start(label, work, expected, wait=0)
        self._unasked = self.job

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
