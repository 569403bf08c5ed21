"""One policy under changed assumptions, and how far each can move before a limit breaks.

The table has random numbers that depend on its policy and its scenarios, and each step towards a
breaking point has its own. The study sees none of them. So the policy and the amounts may be chosen
after looking at the study, or at an earlier what-if. The error is shared equally among all the
scenarios that could be run, so that other amounts leave the steps as they were.
"""

import hashlib
import json
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from rsfeas.core.compiled import Floats
from rsfeas.core.errors import InputError, RsfeasError, require_count
from rsfeas.core.streams import stream_key
from rsfeas.criteria import Mean, footing
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel, InventorySpec
from rsfeas.models.inventory.changes import (
    ASSUMPTIONS,
    ChangedModel,
    Changes,
    amount_words,
    assumptions_of,
    changes_words,
    checked_changes,
)
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.pilot import affordable_runs
from rsfeas.models.saved import read_only_error
from rsfeas.review.what_if_result import (
    AS_MODELLED,
    Findings,
    Ladder,
    Scenario,
    Step,
    WhatIf,
    measure_of,
)
from rsfeas.review.what_if_verdicts import BREAKS, Finding, Stopped, Trial, assumed, overall
from rsfeas.sampling.sampler import Interrupt, never
from rsfeas.study import Limits, StudyView
from rsfeas.study.results import Gap
from rsfeas.study.settings import Settings

MOST_SCENARIOS = 24
MOST_STEPS = sum(len(steps) for one in ASSUMPTIONS.values() for steps in one.ladders.values())

_PERIODS_FOR_ESTIMATES, _PERIODS_AT_MOST = 250_000, 20_000_000
_FIRST_RUNS, _FIRST_STEP_RUNS = 100, 1000
_PYTHON_RUNS = 20_000
_USUAL_RUNS, _QUICK_PERIODS = 20_000, 5_000_000
"""What a scenario takes unless the study took more; and the most periods in it that are quick."""
_FITTED_EFFORT = 5
"""How many times as long a period of fitted demand takes."""
_digests = WeakKeyDictionary[Simulator, str]()


def what_if(
    study: StudyView,
    policy: Hashable,
    limits: Limits,
    scenarios: Iterable[Changes] | Mapping[str, Simulator] | None = None,
    *,
    runs: int | None = None,
    interrupt: Interrupt = never,
    progress: Callable[[float, str], object] = lambda share, words: None,
) -> WhatIf | None:
    """Whether a policy keeps its limits when the model's assumptions change.

    The result has a `table` of scenarios and a table of `breaking_points`, and prints in words.
    With the study's confidence, every "holds" and "breaks" in it is right. The study is unchanged.

    study: It gives the model, the constraints, the confidence and the seed.
    policy: Its name, or the user's own object.
    limits: As for `Study.screen`.
    scenarios: For an inventory model, up to 24 such as {"demand": 0.2, "lead_time": 1}, or by
        default the usual ones. The assumptions are "demand", "variability", "lead_time", "late",
        "holding", "order", "shortage" and "unit". Amounts are shares, except periods of lead time.
        For any model, a mapping from names to other models that have the same policy.
    runs: About the most replications for one scenario, after which it is too close to call.
    interrupt: A function that stops it by returning true. The result is then None.
    progress: A function that is told the share that is done, and what is being tried.
    """
    model = study.model
    if isinstance(scenarios, Mapping):
        asked: Any = _checked_models(scenarios)
    elif reason := why_no_what_if(model):
        raise InputError(reason)
    else:
        asked = checked_scenarios(study, usual_scenarios(study) if scenarios is None else scenarios)
    if not model.runnable:
        raise read_only_error(model) if model.read_only else InputError(why_no_what_if(model))
    if runs is not None:
        runs = require_count("runs", runs, least=2, most=10**7)
    name = model.names[model.index(policy)]
    inquiry = _Inquiry(study, name, study.settings.limits(limits), runs, interrupt, progress)
    try:
        found = inquiry.of_models(asked) if isinstance(asked, dict) else inquiry.of_changes(asked)
    except Stopped:
        return None
    return WhatIf(model, study.settings, found)


def why_no_what_if(model: Simulator) -> str:
    """Empty if rsfeas can change the model's assumptions by itself."""
    if isinstance(model, InventoryModel):
        return ""
    if not model.runnable and not model.read_only:
        return (
            "A table holds runs that were made elsewhere, so rsfeas cannot change their "
            "assumptions: run your simulator under the changed ones, and load those runs too."
        )
    return (
        "A Python model's assumptions are in its code, so rsfeas cannot change them: make a model "
        "for each scenario, and give those to rsfeas.what_if."
    )


def is_quick(study: StudyView, policy: str) -> bool:
    """Whether a what-if of this inventory model is likely to take no more than a few seconds."""
    assert isinstance(study.model, InventoryModel)
    spec, runs = study.model.spec, int(study.counts[study.model.index(policy)])
    effort = _FITTED_EFFORT if isinstance(spec.demand, Fitted) else 1
    return effort * (spec.uncounted + spec.horizon) * max(runs, _USUAL_RUNS) <= _QUICK_PERIODS


def usual_amounts(study: StudyView) -> dict[str, tuple[float, ...]]:
    """For each assumption that can move a limit or the figure shown beside them."""
    model, settings = study.model, study.settings
    assert isinstance(model, InventoryModel)
    measure = measure_of(model, settings)
    shown = (*settings.outputs, *(measure.outputs if measure else ()))
    offered = {name: ASSUMPTIONS[name] for name in assumptions_of(model.spec)}
    return {name: one.usual for name, one in offered.items() if one.moves(shown)}


def usual_scenarios(study: StudyView) -> list[Changes]:
    return [{name: size} for name, sizes in usual_amounts(study).items() for size in sizes]


def checked_scenarios(study: StudyView, scenarios: Any) -> list[dict[str, float]]:
    """Each of them once."""
    assert isinstance(study.model, InventoryModel)
    if not isinstance(scenarios, Iterable) or isinstance(scenarios, str):
        raise InputError('Give a list of scenarios, as [{"demand": 0.2}, {"lead_time": 1}].')
    checked = [checked_changes(study.model.spec, changes) for changes in scenarios]
    distinct = list({tuple(changes.items()): changes for changes in checked}.values())
    require_count("The number of scenarios", len(distinct), most=MOST_SCENARIOS)
    return distinct


def _checked_models(scenarios: Mapping[Any, Any]) -> dict[str, Simulator]:
    require_count("The number of scenarios", len(scenarios), most=MOST_SCENARIOS)
    for name, model in scenarios.items():
        if not isinstance(name, str) or name == AS_MODELLED or not isinstance(model, Simulator):
            raise InputError(
                'Give scenarios as a list, [{"demand": 0.2}], or as models by their own names, '
                '{"busier": Model(…)}.'
            )
        if not model.runnable:
            raise InputError(f"The scenario {name!r} must be a model that can be run, not a table.")
    return dict(scenarios)


def question_of(study: StudyView) -> str:
    """A digest of all that a what-if takes from a study."""
    model, settings = study.model, study.settings
    if model not in _digests:
        _digests[model] = _digest(json.dumps(model.describe(), sort_keys=True))
    asked = (settings.constraints, settings.objective, settings.confidence, settings.seed)
    return _digest(f"{_digests[model]} {asked!r}")


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def _without_stated_ranges(settings: Settings) -> Settings:
    """A range that the user vouched for in one world need not hold in a changed one."""
    constraints = {
        name: replace(one, between=None) if isinstance(one, Mean) else one
        for name, one in settings.constraints.items()
    }
    return replace(settings, constraints=constraints)


class _Inquiry:
    def __init__(
        self,
        study: StudyView,
        policy: str,
        limits: dict[str, float],
        runs: int | None,
        interrupt: Interrupt,
        progress: Callable[[float, str], object],
    ) -> None:
        self.study, self.policy, self.limits = study, policy, limits
        self.interrupt, self.progress = interrupt, progress
        self.model, self.settings = model, settings = study.model, study.settings
        self.measure = measure_of(model, settings)
        steady, most = _FIRST_RUNS, _PYTHON_RUNS
        if isinstance(model, InventoryModel):
            steady = affordable_runs(model.spec, _PERIODS_FOR_ESTIMATES, 1000, 20_000)
            most = affordable_runs(model.spec, _PERIODS_AT_MOST, 20_000, 1_000_000)
        # A rare event or a slow mover may need more, as it did in the study.
        self.most = runs or max(most, 3 * int(study.counts[model.index(policy)]))
        self.steady, self.longest_wait = min(steady, self.most), runs or study.budget
        self.beta, self.replications, self.spent = math.nan, 0, 0
        self.rows: list[Scenario] = []
        self.base_values: Floats | None = None

    def of_models(self, models: dict[str, Simulator]) -> Findings:
        for model in models.values():
            model.index(self.policy)  # Before the work.
        models = {AS_MODELLED: self.model} | models
        self._share_error(len(models))
        for done, (words, model) in enumerate(models.items()):
            self.progress(done / len(models), words)
            try:
                self._add_row(words, model, {}, self._seed("table", *models))
            except RsfeasError as error:
                raise type(error)(f"In the scenario {words!r}: {error}") from error
        return self._findings([], max(models.values(), key=lambda model: model.rarest))

    def of_changes(self, scenarios: list[dict[str, float]]) -> Findings:
        self._share_error(1 + MOST_SCENARIOS + MOST_STEPS)
        self.settings = _without_stated_ranges(self.settings)
        table = {changes_words(self._spec, one) or AS_MODELLED: one for one in [{}, *scenarios]}
        directions = [
            (name, words.format(period=self._spec.period), sizes)
            for name in usual_amounts(self.study)
            for words, sizes in ASSUMPTIONS[name].ladders.items()
        ]
        parts, ladders = len(table) + len(directions), []
        for done, (words, changes) in enumerate(table.items()):
            self.progress(done / parts, words)
            self._add_row(words, self._changed(changes), changes, self._seed("table", *table))
        for done, (name, words, sizes) in enumerate(directions, len(table)):
            if self.rows[0].verdict != BREAKS:
                self.progress(done / parts, words)
                ladders.append(Ladder(assumption=name, words=words, steps=self._climb(name, sizes)))
        return self._findings(ladders, self.model)

    @property
    def _spec(self) -> InventorySpec:
        assert isinstance(self.model, InventoryModel)
        return self.model.spec

    def _changed(self, changes: Changes) -> Simulator:
        model = self.model
        assert isinstance(model, InventoryModel)
        changed = ChangedModel(model.spec, model.policies[model.index(self.policy)], changes)
        # No scenario waits less for rare outcomes than the model does, so one footing covers all.
        changed.rarest = min(changed.rarest, model.rarest)
        return changed

    def _share_error(self, scenarios: int) -> None:
        self.beta = self.settings.alpha / (2 * scenarios * len(self.settings.constraints))

    def _seed(self, *labels: str) -> int:
        return stream_key(self.settings.seed, "what if", self.policy, *labels)

    def _unmoved(self, changes: Changes) -> dict[str, Finding]:
        """The base case's findings on the limits that these changes cannot move."""
        constraints = self.settings.constraints
        return {
            name: finding
            for name, finding in (self.rows[0].findings.items() if changes else ())
            if not any(ASSUMPTIONS[one].moves(constraints[name].outputs) for one in changes)
        }

    def _trial(self, model: Simulator, known: Mapping[str, Finding], seed: int) -> Trial:
        left = {name: limit for name, limit in self.limits.items() if name not in known}
        also = self.measure.outputs if self.measure else ()
        return Trial(model, self.policy, self.settings, left, self.beta, seed, also)

    def _run(self, trial: Trial, least: int, **rules: bool) -> dict[str, Finding]:
        most = max(self.most, min(2 * trial.wait, self.longest_wait))
        found = trial.run(least, most, self.interrupt, **rules)
        self.replications += trial.runs
        self.spent += trial.is_spent
        return found

    def _add_row(self, words: str, model: Simulator, changes: dict[str, float], seed: int) -> None:
        found = self._unmoved(changes)
        trial = self._trial(model, found, seed)
        found |= self._run(trial, self.steady, insist=not self.rows)
        measure, gap = self._estimate(trial)
        findings = {name: found[name] for name in self.limits}
        row = Scenario(words=words, changes=changes, findings=findings, measure=measure, gap=gap)
        self.rows.append(row)

    def _estimate(self, trial: Trial) -> tuple[float | None, Gap | None]:
        """By its gap from the base case on the runs that they share, where most noise cancels."""
        if self.measure is None:
            return None, None
        values = trial.values(self.measure.output)
        if self.base_values is None:
            self.base_values = values
            return float(values.mean()), None
        gaps = values[: len(self.base_values)] - self.base_values[: len(values)]
        gap = Gap(float(gaps.mean()), 2 * math.sqrt(gaps.var(ddof=1) / len(gaps)))
        return float(self.base_values.mean()) + gap.estimate, gap

    def _climb(self, name: str, sizes: tuple[float, ...]) -> tuple[Step, ...]:
        known, steps = self._unmoved({name: sizes[0]}), []
        for size in sizes if len(known) < len(self.limits) else ():
            trial = self._trial(self._changed({name: size}), known, self._seed(name, str(size)))
            found = known | self._run(trial, _FIRST_STEP_RUNS, first_break=True)
            broken = tuple(limit for limit in self.limits if found[limit].verdict == BREAKS)
            words = amount_words(self._spec, name, size)
            steps.append(Step(amount=size, words=words, verdict=overall(found), broken=broken))
            if broken:
                break
        return tuple(steps)

    def _findings(self, ladders: list[Ladder], footed: Simulator) -> Findings:
        return Findings(
            question=question_of(self.study),
            policy=self.policy,
            limits=self.limits,
            scenarios=tuple(self.rows),
            ladders=tuple(ladders),
            replications=self.replications,
            spent=self.spent,
            basis=footing.basis_words(assumed(footed, self.settings, self.limits, self.beta)),
        )
