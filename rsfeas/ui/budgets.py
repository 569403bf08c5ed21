"""What is said when a study's budget falls short, with the button that raises it."""

from collections.abc import Callable

import streamlit as st

from rsfeas.core.round_numbers import round_up
from rsfeas.study.runner import MOST_BUDGET
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import text

_HEADROOM = 2
"""Forecasts are rough, so a raised budget leaves room for this many times one."""


def warn(
    workspace: Workspace,
    words: str,
    more: int = 0,
    go_on: Callable[[], None] | None = None,
    key: str = "raise_budget",
) -> None:
    """A warning, beside a button that raises the budget.

    more: The forecast of the replications that are still needed.
    go_on: Called once the budget is raised, to resume the work.
    """
    study = workspace.study
    enough = max(2 * study.budget, study.replications + _HEADROOM * more)
    raised = min(int(round_up(enough)), MOST_BUDGET)

    def raise_it() -> None:
        study.budget = raised
        if go_on:
            go_on()

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.warning(text.markdown(words))
        if raised > study.budget and not study.read_only:
            label = f"Raise the budget to {raised:,}" + (" and go on" if go_on else "")
            st.button(label, key, on_click=raise_it)
