"""A study: one model, one guarantee, and any number of passes."""

import itertools
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from os import PathLike
from typing import Any, Self

from rsfeas.core.currency import checked_currency
from rsfeas.core.errors import (
    InputError,
    require_choice,
    require_confidence,
)
from rsfeas.criteria import Constraint, Objective
from rsfeas.feasibility.relaxation import Ladders, Relaxation
from rsfeas.models.base import Simulator
from rsfeas.models.duel_table import DuelTable
from rsfeas.models.loading import load_model
from rsfeas.models.saved import read_only_error
from rsfeas.models.selection_model import SelectionModel
from rsfeas.sampling.executors import OPTIONS, make_executor
from rsfeas.sampling.sampler import Interrupt, Sampler, never
from rsfeas.selection.pick import Pick
from rsfeas.study import display, resuming, revision
from rsfeas.study.autosave import Autosave
from rsfeas.study.currencies import carried, labelled, money_outputs, resolved
from rsfeas.study.file import File, read_contents, write_study
from rsfeas.study.file_autosave import FileAutosave
from rsfeas.study.results import Screening, VerdictTable
from rsfeas.study.resuming import ModelChanged
from rsfeas.study.runner import PassRunner
from rsfeas.study.settings import Limits, Settings

DEFAULT_BUDGET = 10_000_000
_NOT_A_MODEL = "The model must come from Model, load_model or read_replications."
_IDENTITIES = itertools.count()


class Study(PassRunner):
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
    currencies: For outputs that are money, as {"cost": "€"}. By default the model's own.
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
        currencies: Mapping[str, str] | None = None,
    ) -> None:
        if not isinstance(model, Simulator):
            raise InputError(_NOT_A_MODEL)
        named: Any = {} if constraints is None else constraints
        confidence = require_confidence(confidence)
        settings = Settings(named, objective, method, band, confidence, crn, seed, batch_size)
        settings = resolved(settings.with_shares(model), model, currencies)
        super().__init__(budget, time_budget, progress)
        self.notes, self.identity = {}, next(_IDENTITIES)
        executor = make_executor(workers, scheduler, time_limit, isolated)
        self.sampler = Sampler(model, settings.seed, settings.crn, executor, settings.outputs)
        self.evidence = resuming.MendableEvidence(model, settings, self.sampler.store)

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

    def in_currency(self, currency: str, outputs: Iterable[str] | None = None) -> "Study":
        """A copy whose costs read in another currency. Nothing is converted, and nothing is lost.

        currency: A symbol or a code, such as "€" or "CHF"; or "" for none.
        outputs: Those that are money. By default the model's costs, or else those that have a
            currency, or else those of the question that have "cost" in their name.
        """
        usual, currency = money_outputs(self.settings, self.model), checked_currency(currency)
        named = usual if outputs is None else [outputs] if isinstance(outputs, str) else [*outputs]
        if currency and not named:
            raise InputError(f"Say which outputs are amounts in {currency}.")
        for output in named:
            require_choice("output", output, [*usual, *self.settings.outputs, *self.outputs])
        currencies = dict.fromkeys(named, currency) if currency else {}
        return self._worded_as(labelled(self.settings, self.model, currencies))

    def _worded_as(self, same: Settings) -> "Study":
        asked = {"constraints": same.constraints, "objective": same.objective}
        return self.revised(**asked, currencies=same.currencies)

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
        if self.settings.currencies and self.settings.currencies != saved.settings.currencies:
            saved = saved._worded_as(self.settings)
        self.sampler, self.evidence, self._frozen = saved.sampler, saved.evidence, None
        self.passes, self.stored_before = saved.passes, saved.stored_before
        self.notes = saved.notes | self.notes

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
        saved: dict[str, Any] = {"budget": header.budget, "currencies": header.settings.currencies}
        study = Study(first, **header.settings.keywords, **saved, **execution)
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
        is_own = model is self.model or not model.currency
        settings["currencies"] = carried(self.settings, model) if is_own else None
        for name in changes:
            require_choice("setting", name, settings)
        copy = Study(model, **settings | changes)
        copy.sampler.executor, copy.notes = self.sampler.executor, deepcopy(self.notes)
        copy.notes.pop(resuming.MENDED, None)  # It is about the replications.
        return copy
