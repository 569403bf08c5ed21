"""The parts of an answer that sit around its map."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from rsfeas.charts import theme
from rsfeas.criteria import limit_words
from rsfeas.criteria.judge import INFEASIBLE, VERDICT_NAMES
from rsfeas.searching.finalists import SCOPE, Finalists
from rsfeas.selection.pick import Pick
from rsfeas.study.results import Screening, VerdictTable
from rsfeas.ui import actions
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text
from rsfeas.wording.history import pass_rows

_MOST_PASSES = 30


def relaxations(workspace: Workspace, answer: Screening) -> None:
    study = workspace.study
    found = study.known_relaxations(answer.limits)
    for place, relaxation in enumerate(found):
        words = sentences.relaxation_words(study.settings, study.model.names, relaxation)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(text.markdown(words), width="stretch")
            use = partial(workspace.set_limits, relaxation.limits)
            st.button("Use this", f"relax:{place}", on_click=use)
    if study.model.runnable and not all(relaxation.cleared for relaxation in found):
        actions.button("Find exactly how far", actions.find_relaxation, workspace)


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


def system_box(workspace: Workspace, key: str, **options: Any) -> None:
    model = workspace.study.model
    st.session_state[key] = model.names[workspace.chosen]
    st.selectbox(
        text.markdown(text.capital(model.noun[0])),
        model.names,
        key=key,
        on_change=lambda: workspace.choose(model.index(st.session_state[key])),
        **options,
    )


def chosen_system(workspace: Workspace, answer: Screening) -> None:
    system, constraints = workspace.chosen, answer.settings.constraints
    name, verdict = workspace.study.model.names[system], answer.overall[system]
    runs = sentences.count(answer.counts[system], sentences.REPLICATIONS)
    lines = [f"**{text.markdown(name)}** is {sentences.VERDICT_WORDS[verdict]}, after {runs}."]
    for key, codes in answer.codes.items() if answer.counts[system] else ():
        constraint, code = constraints[key], codes[system, 0]
        estimate = answer.intervals[key].estimate[system]
        told = f"{constraint.words}: {sentences.estimate_words(answer, key, system)}"
        if code == INFEASIBLE and constraint.sign * (estimate - answer.limits[key]) <= 0:
            told += ", too close to the limit to clear"
        lines.append(f"{theme.VERDICTS[VERDICT_NAMES[code]].glyph} {text.markdown(told)}")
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
    rows = pd.DataFrame(pass_rows(study.settings, study.passes_so_far())[-_MOST_PASSES:])
    if workspace.busy and study.passes[-1].ending == "stopped":
        rows.loc[len(rows) - 1, "Outcome"] = "Running"
    shown = rows.map(lambda cell: text.markdown(f"{cell:,}" if isinstance(cell, int) else cell))
    st.table(shown, hide_index=True)
