"""The parts of an answer that sit around its map."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from rsfeas.charts import theme
from rsfeas.criteria import limit_words
from rsfeas.criteria.judge import FEASIBLE, VERDICT_NAMES
from rsfeas.planning.recommendation import Recommendation
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.selection.pick import Pick
from rsfeas.study.results import Screening, VerdictTable
from rsfeas.ui import actions, widgets
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import policies, sentences, text
from rsfeas.wording.history import pass_rows

_MOST_PASSES = 30


def relaxations(workspace: Workspace, answer: Screening) -> None:
    study = workspace.study
    found = study.known_relaxations(answer.limits)
    for place, relaxation in enumerate(found):
        words = sentences.relaxation_words(study.settings, study.model.names, relaxation)
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(text.markdown(words), width="stretch")
            if offered := relaxation.offered:
                use = partial(workspace.set_limits, offered.limits)
                st.button("Use this", f"relax:{place}", on_click=use)
    named = [one.offered.cleared[0] for one in found if one.offered]
    if named and (words := policies.meaning(study.model, study.model.names[named[0]])):
        st.caption(text.markdown(words))
    if study.model.runnable and not all(relaxation.cleared for relaxation in found):
        actions.button("Find exactly how far", actions.find_relaxation, workspace)


def cleared(workspace: Workspace, answer: Screening, example: int) -> None:
    """The systems that are cleared, and what the name of the `example` means if it is one."""
    if not answer.feasible:
        return
    words = f"Cleared{' so far' if answer.undecided else ''}: {sentences.some(answer.feasible, 6)}"
    if answer.overall[example] != FEASIBLE:
        example = int(np.argmax(answer.overall))
    model = workspace.study.model
    if meaning := policies.meaning(model, model.names[example]):
        words = f"{words}. {meaning}"
    st.caption(text.markdown(words))


def pick(workspace: Workspace, found: Pick) -> None:
    study = workspace.study
    objective, noun = study.settings.objective, study.model.noun
    headline = sentences.pick_headline(found, objective, noun, close_calls=False)
    glyph = "★ " if found.certified else ""
    st.markdown(f"{glyph}**{text.markdown(headline)}**", help=text.markdown(found.promise) or None)


def guarantee(workspace: Workspace, table: VerdictTable, answer: Screening) -> None:
    study, settings = workspace.study, workspace.study.settings
    if table.guarantee.covered:
        meanings = [settings.band_words(name, limit) for name, limit in answer.limits.items()]
        scope = f" {SCOPE}" if Finalists.of(study) else ""
        words = f"{table.guarantee.words}{scope} {sentences.ABOUT_THE_MODEL}"
        st.caption(text.markdown(words), help="\n\n".join(map(text.markdown, meanings)))
    else:
        st.warning(text.markdown(table.guarantee.words))
        if study.model.runnable:
            actions.button("Confirm on fresh random numbers", actions.confirm, workspace)
    for note in table.notes:
        st.caption(text.markdown(note))


def system_box(workspace: Workspace, chosen: int, key: str, **options: Any) -> None:
    model = workspace.study.model

    def choose(name: str) -> None:
        workspace.choose(model.index(name))

    label = text.markdown(text.capital(model.noun[0]))
    st.selectbox(
        label, model.names, chosen, **widgets.bound(key, model.names[chosen], choose), **options
    )


def detailed(workspace: Workspace, answer: Screening) -> int:
    """The system that was clicked, or the pick; else a cleared one; else one that may yet be."""
    study, pick = workspace.study, workspace.pick
    if study.notes.get("chosen") in study.model.names or (pick and pick.best is not None):
        return workspace.chosen
    is_hopeful = answer.overall == answer.overall.max()
    if answer.feasible and study.settings.objective:
        return next(int(one) for one in study.ranking() if is_hopeful[one])
    return int(np.argmax(np.where(is_hopeful, answer.counts, -1)))


def details(
    workspace: Workspace, answer: Screening, system: int, recommended: Recommendation | None
) -> None:
    model, constraints = workspace.study.model, answer.settings.constraints
    verdict = sentences.VERDICT_WORDS[answer.overall[system]]
    runs = sentences.count(answer.counts[system], sentences.REPLICATIONS)
    name = text.markdown(model.names[system])
    meaning = text.markdown(policies.meaning(model, model.names[system]))
    lines = [f"**{name}** is {verdict}, after {runs}. {meaning}".strip()]
    for key, codes in answer.codes.items() if answer.counts[system] else ():
        told = f"{constraints[key].words}: {sentences.estimate_words(answer, key, system)}"
        if reason := sentences.verdict_reason(answer, key, system):
            told += f", {reason}"
        glyph = theme.VERDICTS[VERDICT_NAMES[codes[system, 0]]].glyph
        lines.append(f"{glyph} {text.markdown(told)}")
    for one in recommended.columns.values() if recommended else ():
        if one.policy == model.names[system] and one.runs > answer.counts[system] > 0:
            steadier = f"The recommendation's table rests on {one.runs:,} runs, so it is steadier."
            lines.append(f"These are from the runs that the verdict needed. {steadier}")
    st.markdown("  \n".join(lines))


def threshold_counts(table: VerdictTable) -> None:
    """How many systems meet each threshold, one constraint at a time."""
    rows = [
        {"Threshold": text.markdown(limit_words(table.settings.constraints[name], threshold))}
        | {
            words.capitalize(): int((verdicts == code).sum())
            for code, words in sentences.VERDICT_WORDS.items()
        }
        for name, thresholds in table.thresholds.items()
        for threshold, verdicts in zip(thresholds, table.codes[name].T, strict=True)
    ]
    st.table(pd.DataFrame(rows), hide_index=True)


def history(workspace: Workspace) -> None:
    study = workspace.study
    passes = study.passes_so_far()
    rows = pd.DataFrame(pass_rows(study.settings, passes)[-_MOST_PASSES:])
    if study.is_in_pass and passes[-1].ending == "stopped":
        rows.loc[len(rows) - 1, "Outcome"] = "Running"
    shown = rows.map(lambda cell: text.markdown(f"{cell:,}" if isinstance(cell, int) else cell))
    st.table(shown, hide_index=True)
