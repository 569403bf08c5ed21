"""The end of a meeting: why one system is in or out, and the hand-outs."""

import re
from functools import partial

import pandas as pd
import streamlit as st

from rsfeas.report import document, sheets
from rsfeas.review import explanation, notes
from rsfeas.review.comparison import Outcome
from rsfeas.ui import answer, downloads
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text


def explain(workspace: Workspace, here: Outcome) -> None:
    study, system = workspace.study, here.cheapest
    if system is None or study.notes.get("chosen") in study.model.names:
        system = answer.detailed(workspace, here.answer)
    answer.system_box(workspace, system, "review_system", label_visibility="collapsed", width=380)
    st.markdown(text.markdown(explanation.verdict_words(study, here, system)))
    if here.answer.counts[system]:
        rows = pd.DataFrame(explanation.rows(study, here.answer, system))
        st.table(rows.map(text.markdown), hide_index=True)


def handouts(workspace: Workspace) -> None:
    study, decided = workspace.study, notes.decision(workspace.study)
    limits, at = workspace.limits_in_force, "your limits"
    if decided and decided.limits and decided.limits != limits:
        choices = {"the limits of the decision": decided.limits, "the limits on this page": limits}
        at = st.radio("Make them at", choices, format_func=text.capital, horizontal=True)
        limits = choices[at]
    stem = re.sub(r"\W+", "-", workspace.name).strip("-")[:60] or "study"
    with st.container(horizontal=True):
        for label, ending, build in (
            ("Report (HTML)", "report.html", document.report_html),
            ("Verdicts (Excel)", "verdicts.xlsx", sheets.verdicts_excel),
            ("Verdicts (CSV)", "verdicts.csv", sheets.verdicts_csv),
        ):
            downloads.button(label, f"{stem}-{ending}", partial(build, study, limits))
    terms = sentences.limits_words(study.settings, limits)
    words = (
        f"Each is made at {at}: {terms}. The report is one file, which opens offline and prints."
    )
    st.caption(text.markdown(words))
