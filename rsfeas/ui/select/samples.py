"""The samples of fidelities and duels, whose truth is known. They leave the open study alone."""

from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
import streamlit as st

from rsfeas.charts import theme
from rsfeas.charts.select_film import FilmOptions, non_answerable_stretches, select_film
from rsfeas.core.compiled import Floats
from rsfeas.core.errors import Unreadable
from rsfeas.criteria import Minimize, amount
from rsfeas.lab.feasibility_cases import sample
from rsfeas.lab.selection_instances import DuelInstance, FidelityInstance
from rsfeas.lab.selection_samples import SAMPLES
from rsfeas.selection.controlled_run import METHOD as NO_BOUND
from rsfeas.selection.pick import Pick
from rsfeas.selection.run import SelectionRun
from rsfeas.ui import jobs, number_boxes, progress
from rsfeas.ui.select import leaderboard
from rsfeas.ui.select.view import View, ask_method, assurance, open_threat, resume_label
from rsfeas.wording import glossary, policies, sentences, text
from rsfeas.wording.text import capital

BUDGET, LARGEST = 200_000, 10**9
_ESTIMATED_NOISE = "This is approximate: the stopping rule is calibrated, and the noise estimated."
_BOUND_HELP = (
    "How far the quick model's average is claimed to be from the full simulation's, at most. "
    "Claim too little, and either the data contradict it or the method may be misled."
)
_NON_ANSWERABLE = {
    DuelInstance: (
        "every policy is losing to some other",
        "the estimates name no winner",
        "On the duels so far every policy is losing to some other, so nobody looks like a winner.",
    ),
    FidelityInstance: (
        "for some policy, the two models' averages differ by more than the bias bound",
        "no possible truth fits the estimates",
        "By chance, the two models' averages are further apart than the bias bound allows, so no "
        "true cost fits both. The evidence is measured from the nearest costs that do.",
    ),
}
"""A non-answerable step's caption, what the shading means, and how that came about."""


class _Attempt(NamedTuple):
    setting: object
    run: SelectionRun
    budget: int
    stamp: str


class SampleQuestion:
    def __init__(self, name: str) -> None:
        self.name, self.sample = name, SAMPLES[name]
        self.instance = self.sample.instance
        self.duels = isinstance(self.instance, DuelInstance)
        self._holder = jobs.in_session(self._key("run"))
        self._true_bias = 0.0
        """The largest gap between the two models, when that breaks the claimed bound."""

    @property
    def live(self) -> bool:
        return self._holder.busy

    def controls(self) -> None:
        instance = self.instance
        st.markdown(text.markdown(self.sample.description))
        titles = {key: method.title for key, method in instance.methods.items() if key != "grad"}
        if not self.duels:
            titles[NO_BOUND] = "No bias bound: trust only the full simulation"
        meanings = glossary.OF_DUELS if self.duels else glossary.OF_FIDELITIES
        self.method = ask_method(titles, self._key("method"), meanings)
        self._assumes_winner = self.duels and self.method != "verified"
        with st.expander("Advanced"):
            self.seed = self._number("Seed", "seed", 1, least=0)
            self.budget = self._number(f"Budget, in {instance.unit}", "budget", BUDGET, least=1)
            bound = None
            if isinstance(instance, FidelityInstance) and self.method != NO_BOUND:
                usual = int(instance.bounds[0])
                bound = self._number("Bias bound", "bound", usual, least=0, help=_BOUND_HELP)
                self.instance = replace(instance, bounds=[bound, 0])
                gap = float(np.ptp(instance.truth, axis=1).max())
                self._true_bias = gap if gap > bound else 0.0
        self._setting = self.name, self.method, self.seed, bound
        # Choosing a sample or one of its settings runs it, once.
        job = self._holder.job
        if job is None or job.subject.setting != self._setting or self.budget < job.subject.budget:
            job = self._advance(self.instance.start(self.seed, self.method), self.budget)
        self.job, self.attempt = job, job.subject

    def buttons(self, pick: Pick) -> None:
        job = self.job
        if job.running:
            progress.stop_button(job)
        elif pick.status != "undecided" or pick.contradictions:
            st.button("Run again on new random numbers", on_click=self._again)
        else:
            spent = not (job.stopping or job.error) and self.budget <= self.attempt.budget
            label = resume_label(self.budget, spent)
            st.button(label, type="primary", on_click=self._resume, args=(spent,))
        if job.error:
            st.error(text.markdown(job.error))

    def view(self) -> View:
        pick, instance = self.attempt.run.snapshot(), self.instance
        optimal, optimal_words = self._optimal()
        caption, meaning, cause = _NON_ANSWERABLE[type(instance)]
        colours = [theme.NEUTRAL, theme.FEASIBLE] * len(instance.systems)
        colours += [theme.NEUTRAL] * len(instance.systems)  # With no bound, further quick runs.
        if self.duels:
            colours = [theme.FEASIBLE] * len(pick.legend.measurements)
        clock = instance.unit.capitalize()
        options = FilmOptions(clock, "measurements", "No winner", caption, colours, optimal)
        notes = [optimal_words]
        if non_answerable_stretches(pick):
            cause = "The claimed bound is false." if self._true_bias else cause
            notes.insert(0, f"Shaded stretches are non-answerable: {meaning}. {cause}")
        return View(
            pick,
            select_film(pick, options, self.attempt.stamp, growing=self.live),
            self._headline(pick),
            self._lead(pick),
            self._against_truth(pick),
            leaderboard.of_sample(instance, pick),
            notes,
            policies.meaning(sample("inventory77"), pick.leader),
        )

    def _key(self, what: str) -> str:
        return f"select:{self.name}:{what}"

    def _number(self, label: str, what: str, usual: int, least: int, help: str = "") -> int:
        key = self._key(what)
        options: dict[str, Any] = {"help": help or None, "persist_state": "session"}
        typed = number_boxes.ask(label, usual, least, LARGEST, whole=True, key=key, **options)
        return int(number_boxes.usable(typed, usual, key))

    def _advance(self, run: SelectionRun, budget: int) -> jobs.Job:
        attempt = _Attempt(self._setting, run, budget, uuid4().hex)
        return self._holder.hold(jobs.Job(lambda stop: run.advance(budget, stop), attempt))

    def _resume(self, double: bool) -> None:
        # A budget typed just before the click is newer than `self.budget`.
        key = self._key("budget")
        typed = number_boxes.read("Budget", st.session_state[key], True, 1, LARGEST)
        budget = self.budget if isinstance(typed, Unreadable) else typed
        if double:
            budget = min(2 * budget, LARGEST)
            st.session_state[key] = str(budget)
        if not self.live:
            self._advance(self.attempt.run, budget)

    def _again(self) -> None:
        st.session_state[self._key("seed")] = str(self.seed % LARGEST + 1)

    def _optimal(self) -> tuple[Floats | None, str]:
        hidden = "The ideal split of the budget is not shown:"
        if self.method == NO_BOUND:
            return None, f"{hidden} it is worked out for a known bias bound."
        if self._true_bias:
            return None, f"{hidden} the claimed bias bound is false."
        if self._assumes_winner and None in self.instance.right:
            return None, f"{hidden} this method assumes a winner, and there is none."
        words = (
            "The ticks show the split that needs the least simulation in the long run, worked out "
            "from the truth, which the method does not know."
        )
        return _optimal_shares(self.name, self._assumes_winner, self._setting[-1]), words

    def _headline(self, pick: Pick) -> str:
        instance, objective = self.instance, None
        if pick.status == "selected" and pick.best not in instance.right:
            return f"This method picks {pick.best}, and that is wrong."
        if isinstance(instance, FidelityInstance):
            objective = Minimize("cost", instance.tolerance)
        return sentences.pick_headline(pick, objective, ("policy", "policies"))

    def _lead(self, pick: Pick) -> str:
        if pick.contradictions:
            found = "; ".join(
                f"for {one.system} the quick model is about {amount(abs(one.difference), 3)} from "
                f"the full simulation, against a bound of {amount(one.bound)}"
                for one in pick.contradictions
            )
            return f"{capital(found)}. Widen the bound under Advanced and run again."
        if pick.status == "undecided":
            return f"{pick.reason} {open_threat(pick)}"
        basis = _ESTIMATED_NOISE if pick.basis == "approximate" and self.method != NO_BOUND else ""
        if self._assumes_winner:
            basis = f"{sentences.BASIS_WORDS[pick.basis]} But it assumes that there is a winner."
        if self._true_bias:
            basis = "But that rests on the claimed bias bound, which is false."
        return assurance(pick, 1 - self.instance.alpha, self.instance.unit, basis)

    def _against_truth(self, pick: Pick) -> tuple[bool, str] | None:
        right, bias = self.instance.right, self._true_bias
        false_bound = f"the quick model is off by up to {amount(bias, 3)}, more than was claimed."
        if pick.contradictions:
            return bool(bias), false_bound if bias else "the bound does hold."
        if pick.status == "undecided":
            return None
        words = "there is no winner"
        if None not in right:
            what = "winner" if self.duels else "cheapest"
            words = f"the {what} is {' or '.join(map(str, right))}"
        return pick.best in right, f"{words}, and {false_bound}" if bias else f"{words}."


@cache
def _optimal_shares(name: str, assume_winner: bool, bound: int | None) -> Floats:
    instance = SAMPLES[name].instance
    if isinstance(instance, FidelityInstance):
        instance = replace(instance, bounds=[bound or 0, 0])
    return instance.optimum(assume_winner).shares
