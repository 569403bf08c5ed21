"""The first screen: what this is for, and the three ways in."""

import streamlit as st

from rsfeas.ui import actions, launch, samples, session
from rsfeas.ui.model import opening
from rsfeas.ui.model.form import keep
from rsfeas.ui.workspace import FOLLOW_BEST, Workspace


def is_due(workspace: Workspace) -> bool:
    """Whether the open study is the sample, which nobody has asked for or worked on."""
    study = workspace.study
    if launch.options.model or study.replications or study.model is not samples.first_model(None):
        return False
    return session.opened().address == samples.FIRST


def show(workspace: Workspace) -> None:
    st.header("Find the cheapest policy that keeps your risks within limits", anchor=False)
    st.markdown(
        "Say how much risk you accept, such as a 5% chance of running out of stock. rsfeas "
        "simulates each option just enough to tell which are safe, and picks the best of those."
    )
    sample, sales, simulation = st.columns(3, gap="xsmall", border=True)
    with sample.container(gap="xsmall"):
        st.button("Try the sample", type="primary", on_click=_try, args=(workspace,))
        st.caption("When to reorder one item, and how much. One click gives the answer.")
    with sales.container(gap="xsmall"):
        brings_sales = st.button("Bring my sales")
        st.caption("From a CSV or Excel file of past sales to a reorder policy.")
    with simulation.container(gap="xsmall"):
        brings_runs = st.button("Bring my simulation")
        st.caption("Runs from Simio, Arena or any other simulator, or a Python model.")
    if brings_sales or brings_runs:
        from rsfeas.ui.model import demand, table  # The first screen does not wait for these.

        keep(opening.WAY, demand.TITLE if brings_sales else table.TITLE)
        st.switch_page("pages/model.py")


def _try(workspace: Workspace) -> None:
    workspace.note(FOLLOW_BEST, True)
    actions.run_pass(workspace)
