"""What can be read of a study. Nothing here simulates, or changes an answer."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rsfeas.core.batch import Outputs
from rsfeas.core.compiled import Flags, Floats, Ints
from rsfeas.criteria.interval import IntervalJudge
from rsfeas.criteria.judge import Decisions, Judge, Verdicts
from rsfeas.feasibility.brf import BRF
from rsfeas.feasibility.relaxation import Ladders, Relaxation
from rsfeas.models.base import Simulator
from rsfeas.sampling.sampler import Interrupt, never
from rsfeas.selection.pick import Pick
from rsfeas.selection.selector import NOBODY
from rsfeas.study import descriptive, prospects
from rsfeas.study.close_calls import closer_forecast
from rsfeas.study.evidence import Evidence
from rsfeas.study.picking import StudySelection
from rsfeas.study.replay import replay
from rsfeas.study.results import Gap, Guarantee, Pass, PassKind, Screening, VerdictTable
from rsfeas.study.settings import Limits, Settings


class StudyView:
    """A `Study` is one, and each call on it is safe during a pass.

    Several calls may see different moments of a running pass. Take a `snapshot` to read just one.
    """

    evidence: Evidence
    passes: list[Pass]
    stored_before: list[Ints]
    """For each pass, every system's replications when it began."""
    notes: dict[str, Any]
    """JSON data that is saved with the study, such as its name and a meeting's positions."""
    identity: int
    """The same for a study and its snapshots, and for no other."""
    _budget: int
    _frozen: tuple[object, Evidence] | None = None

    def snapshot(self) -> "StudyView":
        """A read-only view of this moment, which later replications and passes do not change."""
        view = StudyView()
        with self.evidence.store.lock:
            view.passes, view.stored_before = self.passes_so_far(), list(self.stored_before)
            moment = (self.model, self.passes[-1:], self.replications, int(self.made.sum()))
            # Snapshots of one moment share their evidence, so that it is worked out only once.
            if self._frozen is None or self._frozen[0] != moment:
                self._frozen = moment, self.evidence.frozen()
            view.evidence, view._frozen = self._frozen[1], self._frozen
        view.notes, view._budget, view.identity = (
            copy.deepcopy(self.notes),
            self.budget,
            self.identity,
        )
        return view

    @property
    def model(self) -> Simulator:
        return self.evidence.model

    @property
    def settings(self) -> Settings:
        return self.evidence.settings

    @property
    def budget(self) -> int:
        return self._budget

    @property
    def read_only(self) -> str:
        """Why a loaded study runs no passes, or "" if it does."""
        return self.model.read_only

    @property
    def counts(self) -> Ints:
        """The replications of each system that verdicts rest on."""
        return self.evidence.store.used.copy()

    @property
    def made(self) -> Ints:
        """The replications of each system that are stored, used or not."""
        return self.evidence.store.made.copy()

    @property
    def replications(self) -> int:
        """Used so far, over all systems."""
        return int(self.evidence.store.used.sum())

    @property
    def outputs(self) -> list[str]:
        """Those that `runs` gives; none before the first replication."""
        return descriptive.outputs_of(self.evidence)

    @property
    def set_aside(self) -> dict[str, str]:
        """The outputs that are not stored, each with the reason."""
        return dict(self.evidence.store.set_aside)

    def values(self, output: str, system: int, count: int | None = None) -> Floats:
        """An output of the system at this index, in its first `count` runs or all those used."""
        store = self.evidence.store
        with store.lock:
            if output in store.outputs or output not in self.outputs:
                return store.values(output, system, count).copy()
        return self.runs(system, count)[output]

    def runs(self, system: int, count: int | None = None) -> Outputs:
        """As `values`, for every output."""
        count = int(self.counts[system]) if count is None else count
        return descriptive.runs_of(self.evidence, system, count)

    def data(self) -> pd.DataFrame:
        """A row for each replication used: `system`, `replication` from 1, and every output."""
        return descriptive.data(self.evidence, self.counts)

    def summary(self) -> pd.DataFrame:
        """A row for each system and output, of figures that are descriptive and not certified.

        Its columns are `system`, `output`, `runs`, `mean`, `sd`, `min`, the percentiles `p5`,
        `p25`, `p50`, `p75` and `p95`, and `max`.
        """
        return descriptive.summary(self.evidence, self.counts)

    def passes_so_far(self) -> list[Pass]:
        """The passes, with a running one's replications brought up to date."""
        with self.evidence.store.lock:
            return self.passes[:-1] + [
                replace(last, new=self.replications - last.reused) for last in self.passes[-1:]
            ]

    def known(self, thresholds: Mapping[str, Any]) -> VerdictTable:
        """What `check(thresholds)` can say from the stored replications."""
        return self.evidence.table(VerdictTable, self.settings.thresholds(thresholds), None)

    def known_at(self, limits: Limits) -> Screening:
        """What `screen(limits)` can say from the stored replications."""
        return self.evidence.table(Screening, self.settings.thresholds(limits, single=True), None)

    def known_best(self, limits: Limits | None = None) -> Pick:
        """What `best(limits)` can say from the stored replications."""
        evidence = self._evidence_at(limits)
        pick = self._concluded(evidence, limits)
        if pick.status == "undecided" and evidence is not self.evidence:
            return self._concluded(self.evidence, limits)
        return pick

    def closer_forecast(self, limits: Limits) -> int:
        """About how many more replications `look_closer(limits)` would take."""
        asked, pick = self.settings.thresholds(limits, single=True), self.known_best(limits)
        index = self.model.index(pick.best) if pick.status == "selected" else NOBODY
        with self.evidence.store.lock:
            return closer_forecast(self.evidence.narrowed(), asked, index)

    def replay(
        self,
        limits: Limits | None = None,
        method: str = "paired",
        *,
        upto: Ints | None = None,
        interrupt: Interrupt = never,
    ) -> Pick:
        """Run `best` from the start on a copy of the stored replications, for its whole trace.

        limits, method, interrupt: As for `best`.
        upto: The most replications of each system to copy; by default, all that are used.
        """
        counts = self.counts if upto is None else np.minimum(upto, self.counts)
        history = zip(self.passes, self.stored_before, strict=False)
        return replay(self._evidence_at(limits), history, limits, method, counts, interrupt)

    def known_relaxations(self, limits: Limits) -> list[Relaxation]:
        """What `relax(limits)` can say from the stored replications."""
        asked = self.settings.thresholds(limits, single=True)
        with self.evidence.store.lock:
            return Ladders(self.evidence.judges, asked).known()

    def forecast(self, thresholds: Mapping[str, Any], kind: PassKind = "screen") -> Ints:
        """About how many more replications each system needs for a pass of this kind."""
        return self.evidence.forecast(self.settings.thresholds(thresholds), self._is_joint(kind))

    def pick_forecast(self, limits: Limits) -> Ints:
        """About how many more replications each system needs for the comparisons of `best`."""
        asked = self.settings.thresholds(limits, single=True)
        with self.evidence.store.lock:
            return self.evidence.best_feasible(asked).forecast()

    def hopeless(self, thresholds: Mapping[str, Any], kind: PassKind = "screen") -> str:
        """Why a pass of this kind at these thresholds may not end within the budget, or ""."""
        asked = self.settings.thresholds(thresholds)
        with self.evidence.store.lock:
            return prospects.hopeless(self.evidence, asked, self._is_joint(kind), self.budget)

    @property
    def spent(self) -> str:
        """That the last pass ran out of budget, or of its memory. Empty once that is raised."""
        last = self.passes[-1] if self.passes else None
        if last is None or last.ending != "budget" or self.budget > last.budget:
            return ""
        return prospects.spent_words(self.evidence, self.budget)

    def run_plan(
        self, thresholds: Mapping[str, Any] | None = None, kind: PassKind = "screen"
    ) -> pd.DataFrame:
        """The undecided systems, the replications they have, and about how many more they need.

        thresholds: As for the pass. For a table with an objective they are optional, and with at
            most one for each constraint the plan covers the pick too.
        kind: The pass that is planned: "screen", "check" or "region".
        """
        picking = self.settings.objective is not None and not self.model.runnable
        asked = self.settings.thresholds(thresholds or {}) if thresholds or not picking else {}
        with self.evidence.store.lock:
            used = self.counts
            more = self.forecast(asked, kind) if asked else np.zeros_like(used)
            if picking and all(len(values) == 1 for values in asked.values()):
                more = np.maximum(more, self.evidence.best_feasible(asked).forecast())
        plan = pd.DataFrame({"system": self.model.systems, "replications": used, "more": more})
        return plan[more > 0].reset_index(drop=True)

    def guarantee(self, thresholds: Mapping[str, Any], *, picking: bool = False) -> Guarantee:
        """What covers the verdicts at these thresholds and, if `picking`, the pick."""
        return self.evidence.guarantee(self.settings.thresholds(thresholds), picking=picking)

    def estimates(self, name: str) -> Floats:
        """Each system's estimate of what a constraint limits; NaN before its first replication."""
        with self.evidence.store.lock:
            return self.settings.constraints[name].sign * self.interval(name).intervals().estimate

    def objective_means(self) -> Floats:
        """Each system's estimate of the objective; NaN before its first replication."""
        with self.evidence.store.lock:
            return self.evidence.pairs.objective.sign * self.evidence.pairs.means()

    def gap(self, system: int, base: int, runs: Sequence[int]) -> Gap:
        """The objective of the system at one index less another's, on so many runs of each."""
        with self.evidence.store.lock:
            return self.evidence.gap(system, base, runs)

    def ranking(self) -> Ints:
        """Indices of the systems that have replications, from the best estimate to the worst."""
        means = self.evidence.pairs.objective.sign * self.objective_means()
        return np.argsort(means, kind="stable")[: np.count_nonzero(~np.isnan(means))]

    def open_rivals(self, nominee: int) -> Flags:
        """Who might still beat this system: everyone, until it has waited for rare outcomes."""
        pairs = self.evidence.pairs
        with self.evidence.store.lock:
            return (pairs.closure(nominee) < 1) | (self.counts[nominee] < pairs.patience)

    def verdicts(self, name: str, threshold: float) -> Verdicts:
        """Each system's verdict at one threshold, without the rest that `known` works out."""
        with self.evidence.store.lock:
            return self.evidence.judges[name].verdicts(np.array([threshold]))[:, 0]

    def decisions(self, name: str, threshold: float, upto: Ints) -> Decisions:
        """The verdicts on each system's first upto[i] replications, and when each came."""
        with self.evidence.store.lock:
            return self.evidence.judges[name].decisions(threshold, upto)

    def judge(self, name: str) -> Judge:
        """The study's method for a constraint, for drawing. Take it from a snapshot."""
        return self.evidence.judges[name]

    def interval(self, name: str) -> IntervalJudge:
        """The interval method for a constraint, whichever the study uses. As for `judge`."""
        return self.evidence.intervals[name]

    def walks(self, name: str) -> BRF:
        """BRF for a chance constraint, whichever method the study uses. As for `judge`."""
        return self.evidence.walks(name)

    def _evidence_at(self, limits: Limits | None) -> Evidence:
        """Narrowed, at limits where a closer look has been finished."""
        looks = [one.thresholds for one in self.passes if one.narrow and one.ending == "finished"]
        if looks and limits and not self.settings.why_no_closer_look:
            asked = {name: [limit] for name, limit in self.settings.limits(limits).items()}
            if asked in looks:
                return self.evidence.narrowed()
        return self.evidence

    def _concluded(self, evidence: Evidence, limits: Limits | None) -> Pick:
        selection = StudySelection(evidence, limits, "paired", self.passes)
        with evidence.store.lock:
            selection.selector.conclude()
            return selection.snapshot()

    def _is_joint(self, kind: PassKind) -> bool:
        # The published methods sample a system until all of its walks end.
        return kind != "check" and self.settings.method == "interval"
