"""A study of fidelities or duels: one question, and one selection that answers it.

Its runs are those of a `Study` of the model's measurements, so they are saved, listed and checked
like any others. The selection is a function of those runs, and is worked out again on loading.
"""

from contextlib import suppress
from os import PathLike
from typing import Any, Self

import numpy as np

from rsfeas.core.compiled import Floats, Ints
from rsfeas.core.errors import InputError, ModelError, require_choice
from rsfeas.models.base import Simulator
from rsfeas.models.duel_table import DuelTable
from rsfeas.models.fidelities import FidelityProblem
from rsfeas.models.fingerprint import same_python
from rsfeas.models.loading import selection_problem
from rsfeas.models.saved import read_only_error
from rsfeas.models.selection_model import VALUE, SelectionModel
from rsfeas.sampling.executors import OPTIONS
from rsfeas.sampling.sampler import Interrupt, never
from rsfeas.selection.controlled_run import ControlledRun
from rsfeas.selection.duel_run import DuelRun
from rsfeas.selection.ends.fidelity import Fidelities
from rsfeas.selection.fidelity_run import FidelityRun
from rsfeas.selection.run import DEFAULT_CALLS, ResumablePick, SelectionRun
from rsfeas.selection.table_duels import Fixture, TableDuelRun
from rsfeas.study import promises, remaining
from rsfeas.study.file import File, require_sound
from rsfeas.study.file_autosave import FileAutosave
from rsfeas.study.resuming import CHANGED, FAILED, ModelChanged, has_failed
from rsfeas.study.study import Study

SETTINGS = ("confidence", "seed", "budget", "time_budget", "progress", *OPTIONS)


def first_study(model: Simulator, **settings: Any) -> Study:
    """The study that a model opens with, whatever kind its file declares. Keywords override."""
    if not isinstance(model, SelectionModel | DuelTable):
        return Study.from_model(model, **settings)
    for name in settings:
        require_choice("setting of a study of fidelities or duels:", name, SETTINGS)
    settings.setdefault("budget", DEFAULT_CALLS)
    return Study(model, crn=model.problem.shares_random_numbers, **settings)


def _without_currency(description: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(objective := description.get("objective"), dict):
        return description
    return description | {"objective": objective | {"currency": ""}}


class SelectionStudy:
    """Answers a `FidelityModel`, a `DuelModel` or a table of duels. Make one with `of` or `load`.

    study: Holds its runs, settings, budget and notes.
    """

    def __init__(self, study: Study) -> None:
        problem = selection_problem(study.model.describe())
        if problem is None:
            raise InputError("This study is not about fidelities or duels. Open it as a Study.")
        fits = list(problem.measurements()) == study.model.names
        fits &= study.settings.crn == problem.shares_random_numbers
        require_sound(fits, "its runs are not those of its question")
        self.study, self.problem = study, problem
        study.sampler.asked = frozenset({VALUE})  # So that a re-run must give it again.
        self._replay()

    def _replay(self) -> None:
        study = self.study
        self._run, self._tried_budget = self._new_run(), study.budget
        if study.replications or len(self.problem.systems) == 1:
            with suppress(InputError):  # A run outside its range. Going on says so again.
                self._run.replay(study.budget)

    @classmethod
    def of(cls, model: SelectionModel | DuelTable, **settings: Any) -> "SelectionStudy":
        """A new study of the `model`.

        settings: `confidence`, `seed`, `workers`, `scheduler`, `isolated`, `time_limit`,
            `time_budget` and `progress`, as for `Study`; and `budget`, the most runs or duels, by
            default 200,000.
        """
        if not isinstance(model, SelectionModel | DuelTable):
            raise InputError("The model must be a FidelityModel, a DuelModel or a table of duels.")
        return cls(first_study(model, **settings))

    @classmethod
    def load(
        cls, source: File, model: Simulator | None = None, **execution: Any
    ) -> "SelectionStudy":
        """Open a saved one from `source`. `model` and `execution` are as for `Study.load`."""
        loaded = cls(Study.load(source, **execution))
        if model is not None and loaded.study.read_only:
            loaded.require_same_question(model)
            loaded.study.reattach(model)
        return loaded

    def save(self, target: File) -> None:
        """Write a study file to `target`, a path or a binary file. It is safe during a run."""
        self.study.save(target)

    def autosave(self, path: str | PathLike[str]) -> Self:
        """As `Study.autosave`: save to `path` as it runs, and first take up the work there."""
        saver = FileAutosave(self.study, path, lambda file: self.take_up(Study.load(file)))
        self.study.save_with(saver)
        return self

    def take_up(self, saved: Study, interrupt: Interrupt = never) -> None:
        """As `Study.take_up`."""
        if saved.read_only:
            SelectionStudy(saved).require_same_question(self.study.model)
        self.study.take_up(saved, interrupt)
        self._replay()

    def run(self, interrupt: Interrupt = never) -> ResumablePick:
        """Go on until there is an answer, the budget is spent, or `interrupt()` is true."""
        if self.table:
            return self.pick
        if self.study.read_only:
            raise read_only_error(self.study.model)
        study, self._tried_budget = self.study, self.study.budget
        if FAILED in study.notes:
            study.notes = {key: study.notes[key] for key in study.notes if key != FAILED}
        with study.attended(lambda: remaining.of_selection(self._run), interrupt) as attended:
            try:
                return self._run.advance_to(self._tried_budget, attended)
            except ModelError:
                study.notes = study.notes | {FAILED: True}
                raise

    def add_results(self, source: Any, **options: Any) -> None:
        """Add duels from `source` to a table, under the same guarantee.

        options: `rows="new"` or `"cumulative"`, and those of `read_duels`.
        """
        if not self.table:
            raise InputError("Only a study of a table of duels takes more rows.")
        self.study.add_replications(source, **options)
        self._run = self._new_run()

    @property
    def pick(self) -> ResumablePick:
        """The result so far. It never simulates, and may be read during a run."""
        return self._run.snapshot()

    @property
    def needs_budget(self) -> bool:
        """Whether it cannot go on until `study.budget` is raised."""
        return self._run.ending == "budget" and self.study.budget <= self._tried_budget

    @property
    def table(self) -> DuelTable | None:
        return self.study.model if isinstance(self.study.model, DuelTable) else None

    @property
    def plan(self) -> list[Fixture]:
        """For an undecided table, the pairs to play next."""
        return self._run.plan() if isinstance(self._run, TableDuelRun) else []

    def totals(self, counts: Ints) -> Floats:
        """The sum of each measurement's first `counts` runs. For a pair, the first one's wins."""
        if table := self.table:
            return table.wins[np.triu_indices(len(table.wins), 1)].astype(float)
        runs = enumerate(counts.tolist())
        return np.array([n * self._run.mean(at, n) if n else 0.0 for at, n in runs])

    def gaps(self, systems: list[int]) -> list[float] | None:
        """Without bias bounds: about how far each is behind the leader, on the runs they share."""
        run = self._run
        if not isinstance(run, ControlledRun):
            return None
        with run.store.lock:
            return [run.selector.behind(system) for system in systems]

    def helped(self) -> int:
        """Without bias bounds: the rivals that were ruled out with a quick model's help."""
        run = self._run
        with run.store.lock:
            return run.selector.helped() if isinstance(run, ControlledRun) else 0

    def require_same_question(self, model: Simulator) -> None:
        """Before a re-run: what differs without one. The study keeps the reason."""
        saved = self.study.model
        before, now = (_without_currency(one.describe()) for one in (saved, model))
        changed = [key for key in before if before[key] != now.get(key) and key != "fingerprints"]
        cause = f"it declares other {changed[0]}" if changed else ""
        if changed[:1] == ["kind"]:
            cause = "it is another kind of model"
        elif changed[:1] == ["objective"]:
            cause = "it declares another objective"
        elif not changed and same_python(saved.libraries()) and not has_failed(self.study):
            digests = zip(self.problem.fingerprints, now["fingerprints"], strict=False)
            if any(old and new and old != new for old, new in digests):
                cause = "its code has been edited"
        if cause:
            saved.read_only = f"{CHANGED}: {cause}."
            raise ModelChanged(saved.read_only)

    def _new_run(self) -> SelectionRun:
        problem, sampler, settings = self.problem, self.study.sampler, self.study.settings
        alpha, seed, named = settings.alpha, settings.seed, {name: name for name in problem.systems}
        if table := self.table:
            return TableDuelRun(table, named, alpha)
        if not isinstance(problem, FidelityProblem):
            return DuelRun(sampler, named, "verified", alpha, seed)
        objective = problem.objective
        better = promises.better(objective)
        if problem.bias_bounds is None:
            return ControlledRun(sampler, problem, problem.systems, alpha, seed, better)
        sds = None if problem.noise_sd is None else np.array(problem.noise_sd, dtype=float)
        costs, bounds = np.array(problem.costs), np.array(problem.bias_bounds)
        known = Fidelities(costs, bounds, sds, problem.pool_variances)
        tolerance, lowest = objective.tolerance, objective.sign > 0
        return FidelityRun(
            sampler,
            named,
            "ends",
            alpha,
            seed,
            known,
            tolerance,
            lowest,
            better,
            objective.currency,
        )
