"""What the Select page shows of a problem, be it the open study's or a sample."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd
import streamlit as st

from rsfeas.charts.film import Film
from rsfeas.criteria import amount, percent
from rsfeas.report.selection import selection_html
from rsfeas.selection.pick import Pick
from rsfeas.study.selection_study import SelectionStudy
from rsfeas.ui import downloads
from rsfeas.wording import selections, sentences, text


class View(NamedTuple):
    """One moment of a selection, in plain text. Making it never simulates."""

    pick: Pick
    film: Film
    headline: str
    lead: str
    """How sure the answer is; or else why there is none yet."""
    truth: tuple[bool, str] | None
    """Whether the answer matches the known truth, and how; None without one of the two."""
    leaderboard: pd.DataFrame
    notes: list[str]
    meaning: str = ""
    """What the leader's name means, or another's if nobody leads."""


def ask_method(titles: Mapping[str, str], key: str, meanings: Mapping[str, str]) -> str:
    """One of the keys of `titles`. Its meaning is given under the box."""
    chosen = st.selectbox(
        "Method", list(titles), 0, titles.__getitem__, key, persist_state="session"
    )
    if chosen in meanings:
        st.caption(text.markdown(meanings[chosen]))
    return chosen


def show_table(table: pd.DataFrame) -> None:
    table = table.rename(columns=text.capital).rename(columns=text.markdown)
    st.table(table.map(text.markdown), hide_index=True)


def show_standings(table: pd.DataFrame) -> None:
    if not table.empty:
        st.markdown("##### How they stand")
        show_table(table)
        st.caption(selections.ESTIMATES)


def offer_report(name: str, selection: SelectionStudy) -> None:
    stem = re.sub(r"[\W_]+", "-", name[:80]).strip("-") or "report"
    downloads.button("Download report", f"{stem}.html", lambda: selection_html(selection))


def assurance(pick: Pick, confidence: float, unit: str, basis: str = "") -> str:
    spent = f"after {amount(pick.cost)} {unit}"
    basis = basis or sentences.BASIS_WORDS[pick.basis]
    return f"Decided with {percent(confidence)} confidence, {spent}. {basis}"


def open_threat(pick: Pick) -> str:
    return f"The threat: {pick.trace['pitfall'].iloc[-1]}." if pick.steps else ""


def resume_label(budget: int, spent: bool) -> str:
    return f"Double the budget to {2 * budget:,} and resume" if spent else "Resume"
