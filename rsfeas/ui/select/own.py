"""The open study's own question: which of its systems is best, with or without its limits?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from rsfeas.charts.select_film import FilmOptions, select_film
from rsfeas.core.compiled import Floats, Ints
from rsfeas.lab.inventory_optimum import Truth, inventory77
from rsfeas.selection.methods import MEAN_METHODS
from rsfeas.selection.pick import Pick
from rsfeas.selection.selector import CLOSED, NOBODY
from rsfeas.study import promises
from rsfeas.ui import actions, advanced, closer, jobs, limits, progress, session
from rsfeas.ui.model import more_runs
from rsfeas.ui.select import leaderboard
from rsfeas.ui.select.view import View, ask_method, assurance, open_threat, resume_label
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import glossary, policies, sentences, text

WITH_LIMITS = "limits"
_OPTIMAL = (
    "The ticks show the split that needs the least simulation, worked out from this sample's exact "
    "values as if costs were normal and all runs and outputs independent. It holds in the long "
    "run: a real run must first try every policy, and pairing on common random numbers makes "
    "close rivals cheaper to tell apart than it assumes."
)
_NO_OPTIMAL = "The ideal split of the budget is not shown: it needs the model's exact values."
_CLICK = "select:click"
_REPLAY, _TRUTH = "select:replay", "select:truth"


class OwnQuestion:
    def __init__(self, workspace: Workspace) -> None:
        assert workspace.study.settings.objective is not None
        self.workspace, self.study = workspace, workspace.study
        self.objective, self.noun = workspace.study.settings.objective, self.study.model.noun
        self.method, self.limits = "paired", workspace.limits
        self._is_awaiting = False
        """Whether the latest view went without a result that it asked for, which may be in now."""

    @property
    def live(self) -> bool:
        is_working = any(jobs.in_session(name).busy for name in (_REPLAY, _TRUTH))
        return self.workspace.busy or is_working or self._is_awaiting

    def controls(self) -> None:
        titles = {key: MEAN_METHODS[key].title for key in ("paired", "ends", "kn")}
        if self.study.settings.constraints:
            ignoring = {key: f"No limits: {title}" for key, title in titles.items()}
            titles = {WITH_LIMITS: "Within my limits"} | ignoring
        chosen = ask_method(titles, f"select:method:{len(titles)}", glossary.OF_SELECTION)
        if chosen == WITH_LIMITS:
            limits.controls(self.workspace)
        else:
            self.method, self.limits = chosen, {}
        if (panel := st.expander("Advanced", key="advanced", on_change="rerun")).open:
            with panel:
                advanced.settings(self.workspace)

    def buttons(self, pick: Pick) -> None:
        workspace, study = self.workspace, self.study
        if pick.status == "undecided" and self.method == "paired" and workspace.out_of_runs:
            more_runs.show(workspace)
        elif pick.status == "undecided" and not workspace.busy:
            _, ran_with = st.session_state.get(_CLICK, (0, study.budget))
            spent = pick.ending == "budget" and study.budget <= ran_with
            label = f"Find the {promises.best_word(self.objective)} {self.noun[0]}"
            if pick.ending in ("budget", "stopped"):
                label = resume_label(study.budget, spent)
            st.button(text.markdown(label), type="primary", on_click=self._run, args=(spent,))
        elif pick.basis == "none" and study.model.runnable and not workspace.busy:
            st.button("Confirm on fresh random numbers", type="primary", on_click=self._confirm)
        progress.show(workspace)

    def close_calls(self, pick: Pick, was_live: bool) -> None:
        """Name them, and offer a closer look. One that is due starts here, so call this last."""
        if self.limits and pick.status != "undecided":
            closer.show(self.workspace, pick)
            if not was_live:  # Or the pick could be older than the job that has just ended.
                closer.start_if_due(self.workspace, pick)

    def view(self) -> View:
        study, self._is_awaiting = self.study, False
        pick, replayed = self._pick()
        truth, optimal = None, None
        if pick.cost:
            key = study.identity, self.limits
            truth, optimal = self._cached(_TRUTH, key, lambda _: self._truth()) or (None, None)
        nobody = f"No {self.noun[0]}" if self.limits else "Nobody yet"
        options = FilmOptions(
            "Replications",
            self.noun[1],
            nobody,
            optimal=optimal,
            replayed=replayed,
            current=study.model.current,
        )
        clicks, _ = st.session_state.get(_CLICK, (0, 0))
        identity = repr((study.identity, self.method, self.limits, clicks, bool(replayed)))
        known = pick.cost and not jobs.in_session(_TRUTH).busy
        notes = [_OPTIMAL if truth else _NO_OPTIMAL] if known else []
        if replayed:
            notes.insert(0, _replay_words(pick))
        return View(
            pick,
            select_film(pick, options, identity, growing=self.workspace.busy),
            self._headline(pick),
            self._lead(pick),
            self._against(truth, pick),
            leaderboard.of_study(study.snapshot(), self.limits, pick, truth),
            notes,
            policies.meaning(study.model, pick.leader) if pick.cost else "",
        )

    def _run(self, double: bool = False) -> None:
        workspace = session.workspace()
        study, method = workspace.study, self.method
        workspace.require_idle()
        if double:
            study.budget *= 2
        st.session_state[_CLICK] = st.session_state.get(_CLICK, (0,))[0] + 1, study.budget
        if self.limits:
            actions.find_best(workspace)
        else:
            workspace.start("Choosing", lambda stop: study.best(None, method, interrupt=stop))

    def _confirm(self) -> None:
        self.workspace.require_idle()
        session.open_study(self.study.restarted())
        self._run()

    def _pick(self) -> tuple[Pick, float]:
        """The study's answer with the fullest true trace, and how much of that is a replay."""
        study, method, busy = self.study, self.method, self.workspace.busy
        asked = "best", {name: [limit] for name, limit in self.limits.items()}, method
        questions = [past.question for past in study.passes]
        pick = study.latest_pick() if questions[-1:] == [asked] else None
        if method != "paired":
            if pick is None and asked in questions and not busy and (past := self._replay(None)):
                return past, past.cost
            return pick or self._unbegun(), 0
        if not (pick and pick.steps):
            reason, ending = (pick.reason, pick.ending) if pick else ("", None)
            pick = replace(study.known_best(self.limits), reason=reason, ending=ending)
        stored = pick.steps[0].counts
        # While another pass adds replications, each replay would be out of date before it ended.
        if stored.any() and (not busy or len(pick.steps) > 1) and (past := self._replay(stored)):
            return with_past(pick, past)
        return (pick if pick.cost else replace(pick, steps=())), 0

    def _replay(self, upto: Ints | None) -> Pick | None:
        study, limits, method = self.study, self.limits, self.method
        key = study.identity, limits, method, study.replications if upto is None else upto.tobytes()
        return self._cached(
            _REPLAY, key, lambda stop: study.replay(limits, method, upto=upto, interrupt=stop)
        )

    def _cached(self, name: str, subject: object, work: jobs.Work) -> Any:
        before = (holder := jobs.in_session(name)).job
        result = jobs.cached(name, subject, work)
        self._is_awaiting |= result is None and holder.job is not before
        return result

    def _truth(self) -> tuple[Truth | None, Floats | None]:
        truth = inventory77(self.study, self.limits)
        return truth, truth.optimal_shares() if truth else None

    def _unbegun(self) -> Pick:
        known = replace(self.study.known_best(), status="undecided", promise="", reason="")
        return replace(known, best=None, leader=None, runners_up=[], cost=0, steps=())

    def _headline(self, pick: Pick) -> str:
        ignored = self.study.settings.constraints and not self.limits
        if not pick.cost and pick.status == "undecided":
            among = sentences.count(len(self.study.model.names), self.noun)
            within = " that meets these limits" if self.limits else ""
            within = ", limits aside" if ignored else within
            return f"Of {among}, which is the {promises.best_word(self.objective)}{within}?"
        # A pick that may break a limit is named, and not recommended.
        words = sentences.pick_headline(
            pick, self.objective, self.noun, recommend=not ignored, close_calls=False
        )
        return f"Limits aside: {words}" if ignored else words

    def _lead(self, pick: Pick) -> str:
        if pick.status != "undecided":
            if pick.basis == "none":
                return pick.promise
            return assurance(pick, self.study.settings.confidence, "replications")
        if not pick.cost:
            return (
                f"{pick.reason} The search names a leader, asks what could still make it wrong, "
                f"and works on that until nothing could. A difference of less than "
                f"{self.objective.amount(self.objective.tolerance)} in {self.objective.words} does "
                "not count."
            )
        return f"{pick.reason or 'The stored replications do not settle this.'} {open_threat(pick)}"

    def _against(self, truth: Truth | None, pick: Pick) -> tuple[bool, str] | None:
        if truth is None or pick.status == "undecided" or pick.basis == "none":
            return None
        if pick.status == "none":
            right = NOBODY in truth.answers
            return right, f"{'no' if right else 'some'} policy is clearly within the limits."
        right = self.study.model.index(pick.best) in truth.answers
        return right, f"{pick.best} {'keeps' if right else 'breaks'} the promise."


def with_past(pick: Pick, past: Pick) -> tuple[Pick, float]:
    """The pick with a replay in front of its own steps, and the cost at which the replay ends."""
    settled_at_once = len(pick.steps) == 1 and pick.status != "undecided"
    if settled_at_once and (past.status, past.best) == (pick.status, pick.best):
        return replace(pick, steps=past.steps), past.cost
    stored = float(pick.steps[0].counts.sum())
    earlier = [step for step in past.steps if step.pitfall != CLOSED and step.counts.sum() < stored]
    return replace(pick, steps=(*earlier, *pick.steps)), stored


def _replay_words(pick: Pick) -> str:
    words = (
        "The stretch marked as replayed shows the method working from the start through a copy of "
        "the stored replications. That simulated nothing, and the study is unchanged."
    )
    if (needed := pick.trace["cost"].iloc[-1]) < pick.cost:
        words += f" It needed {needed:,.0f} of the {pick.cost:,.0f} that are stored."
    return words
