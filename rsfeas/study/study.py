"""A study: one model, one guarantee, and any number of passes."""

import itertools
import math
import threading
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np

from rsfeas.core.checkpoints import next_checkpoint
from rsfeas.core.compiled import Ints
from rsfeas.core.errors import (
    InputError,
    ModelError,
    require_choice,
    require_confidence,
    require_count,
)
from rsfeas.criteria import Constraint, Objective
from rsfeas.feasibility.relaxation import Ladders, Relaxation
from rsfeas.feasibility.settle import settle, unsettled
from rsfeas.models.base import Simulator
from rsfeas.models.duel_table import DuelTable
from rsfeas.models.loading import load_model
from rsfeas.models.saved import read_only_error
from rsfeas.models.selection_model import SelectionModel
from rsfeas.sampling.driver import Request, Run
from rsfeas.sampling.executors import OPTIONS, make_executor
from rsfeas.sampling.sampler import Interrupt, Sampler, never
from rsfeas.selection.pick import Pick
from rsfeas.selection.selector import Selector
from rsfeas.study import display, prospects, resuming, revision
from rsfeas.study.autosave import Autosave
from rsfeas.study.evidence import Evidence
from rsfeas.study.file import File, read_contents, write_study
from rsfeas.study.file_autosave import FileAutosave
from rsfeas.study.picking import StudySelection
from rsfeas.study.progress import Meter, Remaining, checked_time_budget
from rsfeas.study.remaining import PassForecast
from rsfeas.study.results import Pass, PassEnding, PassKind, Screening, VerdictTable
from rsfeas.study.resuming import ModelChanged
from rsfeas.study.settings import Limits, Settings, Thresholds
from rsfeas.study.view import StudyView

DEFAULT_BUDGET, MOST_BUDGET = 10_000_000, 10**9
_NOT_A_MODEL = "The model must come from Model, load_model or read_replications."
_IDENTITIES = itertools.count()


class Study(StudyView):
    """Asks which systems meet thresholds, and which is best, reusing every replication.

    `check`, `screen`, `settle_region`, `relax`, `best` and `look_closer` are passes, and may
    simulate. Each takes `interrupt`, a function that stops it by returning true. Asking again after
    a stop, a failure or a spent budget resumes the pass. The methods of `StudyView` never simulate.

    model: From `Model`, `load_model` or `read_replications`.
    constraints: Up to 100, by name: each a `Chance`, a `Percentile`, a `Mean` or a `Ratio`.
    objective: A `Minimize` or a `Maximize`, for `best`.
    method: "interval"; "brf", "mpb-b", "mpb-n" or "mpb-bn" (Kim, Andradóttir, Kim and Zhou,
        arXiv:2605.27237); or "rf" (Zhou, Andradóttir, Kim and Park 2022).
    band: "safe" puts the tolerance band inside each limit, and "centred" around it.
    confidence: That no verdict and no pick of the whole study is wrong.
    crn, seed: Whether systems share random numbers; and which.
    workers, scheduler: Local processes, or a Dask address, for a Python model.
    isolated: Whether a Python model runs in a process of its own even with one worker.
    time_limit: The seconds that one call of a Python model may take. It is then isolated.
    time_budget: The seconds after which each pass stops. Asking again resumes it.
    progress: Whether to show a pass's progress, by default in a notebook or on a terminal; or a
        function that is given a `Progress` four times a second, from another thread.
    budget: The most replications. At it, verdicts stay undecided.
    batch_size: For "rf".
    """

    def __init__(
        self,
        model: Simulator,
        constraints: Mapping[str, Constraint] | None = None,
        objective: Objective | None = None,
        *,
        method: str = "interval",
        band: str = "safe",
        confidence: float = 0.95,
        crn: bool = True,
        seed: int = 1,
        workers: int = 1,
        scheduler: str | None = None,
        budget: int = DEFAULT_BUDGET,
        batch_size: int | None = None,
        isolated: bool = False,
        time_limit: float | None = None,
        time_budget: float | None = None,
        progress: bool | display.Show | None = None,
    ) -> None:
        if not isinstance(model, Simulator):
            raise InputError(_NOT_A_MODEL)
        named: Any = {} if constraints is None else constraints
        confidence = require_confidence(confidence)
        settings = Settings(named, objective, method, band, confidence, crn, seed, batch_size)
        settings = settings.with_shares(model)
        if not (isinstance(progress, bool | None) or callable(progress)):
            raise InputError(f"progress must be True, False or a function, not {progress!r}.")
        self.budget, self.time_budget, self.progress = budget, time_budget, progress
        self.passes, self.stored_before, self.notes = [], [], {}
        self.identity = next(_IDENTITIES)
        self.saver: Autosave | None = None
        self._remaining: Callable[[], Remaining] | None = None
        executor = make_executor(workers, scheduler, time_limit, isolated)
        self.sampler = Sampler(model, settings.seed, settings.crn, executor, settings.outputs)
        self.evidence = resuming.MendableEvidence(model, settings, self.sampler.store)
        self._unasked, self._ceiling = False, math.inf
        self.is_in_pass = False
        """Whether the last pass is running. Until it ends, its ending reads "stopped"."""
        self._busy = threading.Lock()
        self._selection: StudySelection | None = None

    @classmethod
    def from_model(cls, model: Simulator, **settings: Any) -> "Study":
        """A study of the question that the model declares. Keywords override it."""
        if isinstance(model, SelectionModel | DuelTable):
            raise InputError("Fidelities and duels are answered by SelectionStudy.of(model).")
        question = model.question
        declared: dict[str, Any] = {
            "constraints": question.constraints,
            "objective": question.objective,
        }
        return cls(model, **declared | settings)

    @classmethod
    def from_file(cls, source: str | PathLike[str], **settings: Any) -> "Study":
        """`from_model` on a sample's name, or on the path of a .toml or .py model file."""
        return cls.from_model(load_model(source), **settings)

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

    def check(self, thresholds: Mapping[str, Any], *, interrupt: Interrupt = never) -> VerdictTable:
        """Settle every system at every one of the thresholds.

        thresholds: Up to 1,000 for each constraint that is named, as {"late": [0.01, 0.05]}.
        """
        asked = self.settings.thresholds(thresholds)
        return self.evidence.table(VerdictTable, asked, self._settle("check", asked, interrupt))

    def screen(self, limits: Limits, *, interrupt: Interrupt = never) -> Screening:
        """Settle which systems meet all the limits, leaving each at its first failure.

        limits: One for each constraint that is named, as {"late": 0.05}.
        """
        asked = self.settings.thresholds(limits, single=True)
        return self.evidence.table(Screening, asked, self._settle("screen", asked, interrupt))

    def settle_region(
        self, grid: Mapping[str, Any], *, interrupt: Interrupt = never
    ) -> VerdictTable:
        """Settle `screen` at every combination in `grid`, which is given as for `check`."""
        asked = self.settings.thresholds(grid)
        return self.evidence.table(VerdictTable, asked, self._settle("region", asked, interrupt))

    def relax(self, limits: Limits, *, interrupt: Interrupt = never) -> list[Relaxation]:
        """For `limits` that no system meets, find how far each must relax to clear one."""
        asked = self.settings.thresholds(limits, single=True)
        with self._exclusive():
            requests = Ladders(self.evidence.judges, asked).requests(self.sampler.store)
            self._run("relax", asked, requests, interrupt)
        return self.known_relaxations(limits)

    def best(
        self, limits: Limits | None = None, method: str = "paired", *, interrupt: Interrupt = never
    ) -> Pick:
        """Pick the best system that meets the limits, to within the objective's tolerance.

        limits: As for `screen`, or None.
        method: "paired" or, without limits, "ends", "kn", "paulson" or "equal".
        """
        return self._select(self._evidence_at(limits), limits, method, interrupt)

    def look_closer(self, limits: Limits, *, interrupt: Interrupt = never) -> Pick:
        """`best` with the bands of `narrowed`, at these limits only and in this very study.

        limits: As for `screen`. Once it has finished, `best` and `known_best` keep to it there.
        """
        self.settings.limits(limits)
        return self._select(self.evidence.narrowed(), limits, "paired", interrupt)

    def narrowed(self) -> "Study":
        """A copy on the same replications and under the same guarantee, with every band narrowed.

        Odds ratios become θ^¼, and tolerances ε/4, the objective's too. A system near a limit then
        takes 15 to 40 times the runs. A study that is already narrowed is only copied.
        """
        copy = self.revised()
        if copy.settings.width != "narrow":
            copy.evidence = copy.evidence.narrowed()
        return copy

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

    def add_replications(self, source: Any, **options: Any) -> None:
        """Add rows to a study of a table, under the same guarantee. A repeated id counts once.

        source: A path, bytes or an open file.
        options: `rows="new"` or `"cumulative"` where ids do not tell, and those of
            `read_replications`.
        """
        with self._exclusive():
            model = self.model.extended(source, **options)
            for output in self.settings.outputs:
                model.require_output(output)
            self._use_model(model)
        if self.saver:
            self.saver.flush()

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

    def use_workers(
        self,
        workers: int = 1,
        scheduler: str | None = None,
        time_limit: float | None = None,
        isolated: bool = False,
    ) -> None:
        """Run later passes on these, which no copy of the study shares. They are as for `Study`."""
        self.sampler.executor = make_executor(workers, scheduler, time_limit, isolated)

    def revised(self, **changes: Any) -> "Study":
        """A copy on the same replications, with `changes` to the keywords of `Study`.

        A label or the band may change freely: a band only shifts thresholds, and every threshold is
        covered. Most other edits make a new question on seen data, which no guarantee covers.
        """
        copy, store = self._copy(self.model, changes), self.sampler.store
        old, new = self.settings, copy.settings
        if (new.seed, new.crn) != (old.seed, old.crn) and self.model.runnable:
            return copy.restarted() if new.seed == old.seed and store.made.any() else copy
        with store.lock:
            edits = revision.edits(old, new, self.model) if store.made.any() else set()
            stays_narrow = not edits and new.method == old.method
            if stays_narrow if old.width == "narrow" else store.made.any():
                copy.evidence.set_width(old.width)
            outputs = dict(zip(store.outputs, store.packed(store.made), strict=True))
            copy.sampler.restore(self.made, store.used, outputs, store.set_aside)
            passes = [] if edits else self.passes_so_far()
            if copy.settings != old:  # Another band or footing asks more of a pick, or less.
                passes = [replace(past, pick="") for past in passes]
            copy._restore_passes(passes, self.stored_before, self.evidence.edited | edits)
            copy._take_notes(deepcopy(self.notes))
        return copy

    def is_new_question(self, **changes: Any) -> bool:
        """Whether `revised` would put a new question to replications that were already seen."""
        changed = replace(self.settings, **changes).with_shares(self.model)
        edits = revision.edits(self.settings, changed, self.model)
        return bool(self.made.any() and edits)

    def restarted(self, model: Simulator | None = None, **changes: Any) -> "Study":
        """The same study on fresh random numbers, fully covered by the guarantee.

        model: Another model to ask its question of.
        changes: To the keywords of `Study`. Without `seed`, an unseen one is derived.
        """
        if model is None and self.read_only:
            raise read_only_error(self.model)
        if not self.model.runnable:
            raise InputError(
                "A table has no fresh random numbers. To confirm a result, run the simulator again "
                "with new seeds and load those runs alone as a new study."
            )
        copy = self._copy(model or self.model, changes)
        if model is not None:
            for note in ("decision", "backtest"):  # They rest on the other model's results.
                copy.notes.pop(note, None)
        if "seed" not in changes:
            return copy._copy(copy.model, {"seed": revision.fresh_seed(copy.settings)})
        if copy.settings.seed == self.settings.seed and self.made.any():
            raise InputError(
                f"The random numbers of seed {self.settings.seed} have already been seen. Give "
                "another seed, or none."
            )
        return copy

    def save(self, target: File) -> None:
        """Write a study file to `target`, a path or a binary file. It is safe during a pass."""
        write_study(self, target)

    def autosave(self, path: str | PathLike[str]) -> Self:
        """Save to `path` as passes run, and first take up its work if it holds this same study.

        Raises InputError if it holds another, or if another program is saving to it.
        """
        self.save_with(FileAutosave(self, path, lambda file: self.take_up(Study.load(file))))
        return self

    def save_with(self, saver: Autosave) -> None:
        if self.saver and self.saver is not saver:
            self.saver.close()
        self.saver = saver
        saver.follow(self)
        saver.flush()

    def take_up(self, saved: "Study", interrupt: Interrupt = never) -> None:
        """Go on from `saved`, an earlier state of this study that was opened without its model.

        Raises InputError if it is another study, or if a re-run disagrees or is interrupted.
        """
        resuming.require_same_question(self, saved)
        if self.passes or self.made.any():
            resuming.require_earlier(saved, self)
            return
        saved.sampler.executor = self.sampler.executor
        if saved.read_only:
            saved.reattach(self.model, interrupt)
        if saved.read_only:
            raise InputError("The check that its model is unchanged was stopped.")
        self.sampler, self.evidence, self._frozen = saved.sampler, saved.evidence, None
        self.passes, self.stored_before = saved.passes, saved.stored_before
        self.notes = saved.notes | self.notes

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

    @staticmethod
    def load(source: File, model: Simulator | None = None, **execution: Any) -> "Study":
        """Open a saved study.

        source: A path or a binary file.
        model: The Python model that it ran on, without which it opens for reading only. Raises
            InputError if that no longer gives the stored replications.
        execution: `workers`, `scheduler`, `isolated`, `time_limit`, `time_budget` or `progress`, as
            for `Study`.
        """
        for option in execution:
            require_choice("option", option, [*OPTIONS, "time_budget", "progress"])
        if not isinstance(model, Simulator | None):
            raise InputError(_NOT_A_MODEL)
        header, arrays = read_contents(source)
        own = resuming.own_model(header, arrays, model)
        first = own if own and not (own.runnable or header.needs_model) else None
        first = first or resuming.stand_in(header, own)
        study = Study(first, **header.settings.keywords, budget=header.budget, **execution)
        study.evidence.set_width(header.settings.width)
        before = resuming.restore(study.sampler, header, arrays)
        study._restore_passes(header.passes, before, header.edited)
        study._take_notes(dict(header.notes))
        try:
            if own and study.read_only:
                study.reattach(own)
        except ModelChanged as error:
            if model:
                raise ModelChanged(f"{error} {resuming.WAYS_ON}") from None
        return study

    def reattach(self, model: Simulator, interrupt: Interrupt = never) -> None:
        """Let a read-only study go on with this model. Raises InputError if a re-run disagrees."""
        edited = resuming.has_failed(self)
        if resuming.is_unchanged(self.sampler, model, interrupt, edited=edited):
            if edited and (words := resuming.mended_words(self.made)):
                self._take_notes(self.notes | {resuming.MENDED: words})
            self._use_model(model)

    def _take_notes(self, notes: dict[str, Any]) -> None:
        assert isinstance(self.evidence, resuming.MendableEvidence)
        self.notes, self.evidence.mended = notes, str(notes.get(resuming.MENDED, ""))

    def _use_model(self, model: Simulator) -> None:
        with self.sampler.store.lock:
            self.sampler.model = self.evidence.model = model
            if model.available is not None:
                self.sampler.store.limit = model.available
            else:
                self.sampler.add_new_outputs()

    def _copy(self, model: Simulator, changes: dict[str, Any]) -> "Study":
        settings: dict[str, Any] = self.settings.keywords | {"budget": self.budget}
        settings |= {"time_budget": self.time_budget, "progress": self.progress}
        for name in changes:
            require_choice("setting", name, settings)
        copy = Study(model, **settings | changes)
        copy.sampler.executor, copy.notes = self.sampler.executor, deepcopy(self.notes)
        copy.notes.pop(resuming.MENDED, None)  # It is about the replications.
        return copy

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
            covered &= not (kind == "relax" and self.settings.method.startswith("mpb"))
            added = {name: values for name, values in fresh.items() if values}
            reused = self.replications
            self.stored_before.append(stored)
            opened = Pass(number, kind, listed, added, 0, reused, covered, "stopped", selector)
            self.passes.append(replace(opened, narrow=narrow, unasked=self._unasked))
