"""Running a study's passes: one at a time, within its budgets, watched, saved and recorded."""

import math
import threading
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace

import numpy as np

from rsfeas.core.checkpoints import next_checkpoint
from rsfeas.core.compiled import Ints
from rsfeas.core.errors import (
    InputError,
    ModelError,
    require_count,
)
from rsfeas.feasibility.settle import settle, unsettled
from rsfeas.models.saved import read_only_error
from rsfeas.sampling.driver import Request, Run
from rsfeas.sampling.sampler import Interrupt, Sampler, never
from rsfeas.selection.pick import Pick
from rsfeas.selection.selector import Selector
from rsfeas.study import display, prospects
from rsfeas.study.autosave import Autosave
from rsfeas.study.evidence import Evidence
from rsfeas.study.file_autosave import FileAutosave
from rsfeas.study.picking import StudySelection
from rsfeas.study.progress import Meter, Remaining, checked_time_budget
from rsfeas.study.remaining import PassForecast
from rsfeas.study.results import Pass, PassEnding, PassKind, VerdictTable
from rsfeas.study.settings import Limits, Thresholds
from rsfeas.study.view import StudyView

MOST_BUDGET = 10**9


class PassRunner(StudyView):
    """What `Study` runs its questions on. Its subclass gives it the sampler and the evidence."""

    sampler: Sampler

    def __init__(
        self, budget: int, time_budget: float | None, progress: bool | display.Show | None
    ) -> None:
        if not (isinstance(progress, bool | None) or callable(progress)):
            raise InputError(f"progress must be True, False or a function, not {progress!r}.")
        self.budget, self.time_budget, self.progress = budget, time_budget, progress
        self.passes, self.stored_before = [], []
        self.saver: Autosave | None = None
        self.is_in_pass = False
        """Whether the last pass is running. Until it ends, its ending reads "stopped"."""
        self._remaining: Callable[[], Remaining] | None = None
        self._unasked, self._ceiling = False, math.inf
        self._busy = threading.Lock()
        self._selection: StudySelection | None = None

    @property
    def budget(self) -> int:
        """Raise it, and ask again, to resume a pass that spent it."""
        return self._budget

    @budget.setter
    def budget(self, replications: int) -> None:
        self._budget = require_count("The budget", replications, least=1, most=MOST_BUDGET)

    @property
    def time_budget(self) -> float | None:
        return self._time_budget

    @time_budget.setter
    def time_budget(self, seconds: float | None) -> None:
        self._time_budget = checked_time_budget(seconds)

    @contextmanager
    def in_background(self, most: float = math.inf) -> Iterator[None]:
        """Passes inside are listed as one, and stop short of using over `most` new replications."""
        self._unasked, self._ceiling = True, self.replications + most
        try:
            yield
        finally:
            self._unasked, self._ceiling = False, math.inf

    def latest_pick(self) -> Pick | None:
        """The latest call of `best` with its trace, as far as it has got."""
        return self._selection.snapshot() if self._selection else None

    def simulate_ahead(self, systems: Ints, upto: Ints, interrupt: Interrupt = never) -> bool:
        """Store replications without using them, so that no verdict of the study changes."""
        with self._exclusive():
            upto = np.minimum(upto, self.sampler.store.limit[systems])
            return self.sampler.fetch(systems, upto, interrupt)

    def finish_walks(
        self, name: str, system: int, thresholds: list[float], most: int, interrupt: Interrupt
    ) -> None:
        """Simulate one system ahead until its BRF walks end, or it has `most` replications."""
        walks, systems = self.walks(name), np.array([system])
        while not interrupt() and (made := self.made)[system] < most:
            upto = np.where(np.arange(len(made)) == system, made, 0)
            if all(walks.follow(one, upto)[system]["verdict"] for one in thresholds):
                return
            self.simulate_ahead(systems, next_checkpoint(made[systems]), interrupt)

    def remaining(self) -> Remaining | None:
        """What is left of the pass that is running, if one is. It is for the running thread."""
        return self._remaining() if self._remaining else None

    def meter(self, time_budget: float | None = None) -> Meter:
        """Follows the passes from now on."""
        return Meter(self.progress_count, self.remaining, time_budget)

    def progress_count(self) -> int:
        """The replications that took time. A cheap model makes some ahead, in no time at all."""
        return self.replications if self.model.cheap else int(self.made.sum())

    @contextmanager
    def attended(
        self, remaining: Callable[[], Remaining], interrupt: Interrupt
    ) -> Iterator[Interrupt]:
        """Around a run, whose interrupt must be this one: it saves, shows and times the run."""
        saver, shown, meter = self.saver, self.progress, self.meter(self.time_budget)
        if shown is None:
            shown = display.is_watched(self.model.cheap)
        if shown or self.time_budget:
            interrupt = meter.watching(interrupt, forecasts=bool(shown))

        def saving() -> bool:
            assert saver is not None
            saver.keep_up()
            return interrupt()

        with ExitStack() as stack:
            self._remaining = remaining
            stack.callback(setattr, self, "_remaining", None)
            if saver:
                stack.enter_context(saver.running())
            if shown:
                stack.enter_context(display.showing(meter, shown if callable(shown) else None))
            yield saving if saver else interrupt
        if isinstance(saver, FileAutosave) and saver.failure:
            warnings.warn(saver.failure, stacklevel=6)

    def _select(
        self, evidence: Evidence, limits: Limits | None, method: str, interrupt: Interrupt
    ) -> Pick:
        selection = StudySelection(evidence, limits, method, self.passes)
        with self._exclusive():
            if self._selection and self._selection.can_continue(method):
                selection = self._selection
            self._selection = selection
            selection.resume(
                lambda requests: self._run("best", selection.limits, requests, interrupt, selection)
            )
            return selection.snapshot()

    def _restore_passes(
        self, passes: list[Pass], stored_before: Iterable[Ints], edited: Collection[str]
    ) -> None:
        self.evidence.edited = frozenset(edited)
        self.evidence.let_estimates_decide(bool(passes and passes[-1].by_estimate))
        for past, stored in zip(passes, stored_before, strict=False):
            self.evidence.begin_pass(past.number, past.thresholds, stored)
            self.passes.append(replace(past, covered=False) if self.model.copied else past)
            self.stored_before.append(stored)

    def _settle(self, kind: PassKind, asked: Thresholds, interrupt: Interrupt) -> PassEnding:
        judged = [(self.evidence.judges[name], values) for name, values in asked.items()]
        with self._exclusive():
            requests = settle(self.sampler.store, judged, self._is_joint(kind))
            return self._run(kind, asked, requests, interrupt)

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        if self.read_only:
            raise read_only_error(self.model)
        if not self._busy.acquire(blocking=False):
            raise InputError("This study is already running. Wait for that pass, or stop it.")
        try:
            yield
        finally:
            self._busy.release()

    def _run(
        self,
        kind: PassKind,
        asked: Thresholds,
        requests: Iterator[Request],
        interrupt: Interrupt,
        selection: StudySelection | None = None,
    ) -> PassEnding:
        if not self.spent and (words := prospects.out_of_reach(self.evidence, asked, self.budget)):
            warnings.warn(words, stacklevel=4)
        left = PassForecast(self, kind, asked, selection, self._is_joint(kind))
        with self.attended(left, interrupt) as attended:
            return self._pass(kind, asked, requests, attended, selection)

    def _pass(
        self,
        kind: PassKind,
        asked: Thresholds,
        requests: Iterator[Request],
        interrupt: Interrupt,
        selection: StudySelection | None,
    ) -> PassEnding:
        store = self.sampler.store
        narrow = selection.narrow if selection else self.settings.width == "narrow"
        self._open_pass(kind, asked, selection.method if selection else "", narrow)
        ending: PassEnding = "stopped"
        self.is_in_pass = True
        try:
            if not store.runnable and store.limit.sum() <= self.budget:
                # A table's rows are already paid for, so all of them count.
                self.sampler.fetch(np.arange(len(store)), store.limit)
                with store.lock:
                    store.use(np.arange(len(store)), store.limit)
            most = min(self.budget, self._ceiling)
            ending = Run(self._within_ranges(requests), self.sampler).advance(most, interrupt)
            if ending == "budget" and most < self.budget:
                ending = "stopped"
            selector = selection.selector if selection else None
            if selector and selector.status == "undecided":
                with store.lock:
                    selector.conclude()
            if ending == "finished" and not store.runnable and self._is_open(kind, asked, selector):
                ending = "out of data"
        except (InputError, ModelError):
            ending = "failed"
            raise
        finally:
            ended = replace(self.passes_so_far()[-1], ending=ending)
            ended = replace(ended, budget=self.budget if ending == "budget" else 0)
            if (
                selection
                and selection.method == "paired"
                and selection.selector.status == "selected"
            ):
                ended = replace(ended, pick=self.model.names[selection.selector.leader])
            with self.saver.around_ending(ended) if self.saver else nullcontext(), store.lock:
                self.passes[-1], self.is_in_pass = ended, False
        return ending

    def _within_ranges(self, requests: Iterator[Request]) -> Iterator[Request]:
        for request in requests:
            self.evidence.ranges.require()
            yield request
        self.evidence.ranges.require()

    def _is_open(self, kind: PassKind, asked: Thresholds, selector: Selector | None) -> bool:
        if selector is not None:
            return selector.status == "undecided"
        codes = self.evidence.table(VerdictTable, asked, None).codes.values()
        return bool(unsettled(codes, joint=kind != "check").any())

    def _open_pass(self, kind: PassKind, asked: Thresholds, selector: str, narrow: bool) -> None:
        """Start a pass, unless this is the question that the last one left unfinished."""
        listed = {name: values.tolist() for name, values in asked.items()}
        with self.sampler.store.lock:
            self.evidence.let_estimates_decide(False)
            last = self.passes[-1] if self.passes else None
            resumable = last is not None and last.ending not in ("finished", "out of data")
            is_same = last and (kind, listed, selector) == last.question and narrow == last.narrow
            if last and resumable and is_same:
                resumed = replace(last, ending="stopped", by_estimate=False)
                self.passes[-1] = replace(resumed, unasked=last.unasked and self._unasked)
                return
            earlier = {
                (name, value)
                for past in self.passes
                for name, values in past.thresholds.items()
                for value in values
            }
            fresh = {
                name: [value for value in values if (name, value) not in earlier]
                for name, values in listed.items()
            }
            number, stored = len(self.passes) + 1, self.sampler.store.used.copy()
            self.evidence.begin_pass(number, listed, stored)
            covered = self.evidence.guarantee(asked, picking=kind == "best").covered
            # Relaxing tries thresholds beyond those asked, which MPB does not cover.
            covered &= not (kind == "relax" and self.settings.is_mpb)
            added = {name: values for name, values in fresh.items() if values}
            reused = self.replications
            self.stored_before.append(stored)
            opened = Pass(number, kind, listed, added, 0, reused, covered, "stopped", selector)
            self.passes.append(replace(opened, narrow=narrow, unasked=self._unasked))
