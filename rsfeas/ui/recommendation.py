"""The recommended policy, its back-test and the warnings about the data."""

from functools import partial

import streamlit as st

from rsfeas.charts.stock_path import stock_path
from rsfeas.planning.recommendation import Recommendation, recommendation
from rsfeas.report import sheets
from rsfeas.selection.pick import Pick
from rsfeas.study.results import Screening
from rsfeas.ui import actions, downloads, drawing, progress
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import text
from rsfeas.wording.assumptions import data_warnings


def of(workspace: Workspace, answer: Screening, pick: Pick | None) -> Recommendation | None:
    """A study file leaves out the runs that steady the estimates, so a job makes them again."""
    found = recommendation(workspace.study, answer, pick)
    if found and workspace.can_run and not workspace.has_recommended:
        workspace.has_recommended = True
        if not found.is_steady and not (workspace.job and workspace.job.error):
            actions.refine_estimates(workspace)
            return recommendation(workspace.study, answer, pick)
    return found


def lead(workspace: Workspace, found: Recommendation) -> None:
    st.subheader(text.markdown(found.headline), anchor=False)
    st.markdown(text.markdown(f"{found.reason} {found.notes}"))
    if _is_compared(found):
        columns(workspace, found, with_chart=True)


def under_the_map(workspace: Workspace, found: Recommendation) -> None:
    """Figures that stand beside nothing are not worth pushing the map off the screen."""
    if not _is_compared(found):
        st.markdown("##### The recommended policy")
        columns(workspace, found, with_chart=True)


def _is_compared(found: Recommendation) -> bool:
    """With the current policy, or with real sales."""
    return bool(found.current or found.backtest_words)


def columns(workspace: Workspace, found: Recommendation, *, with_chart: bool) -> None:
    left, right = st.columns([6, 5])
    with left.container(gap="xsmall"):
        figures(workspace, found)
    with right.container(gap="xsmall"):
        backtest(workspace, found)
        if with_chart and found.backtest and found.backtest.policy:
            drawing.show(stock_path(found.backtest), "stock_path", secondary=True)
    levels(found)


def figures(workspace: Workspace, found: Recommendation) -> None:
    # Markdown, which is drawn sooner than st.table.
    heading, *rows = map(_table_line, found.rows)
    st.markdown("\n".join([heading, "|---" * len(found.rows[0]) + "|", *rows]))
    st.caption(text.markdown(found.footnote))
    if not found.is_steady and not (found.can_backtest and found.backtest is None):
        actions.button("Refine the estimates", actions.refine_estimates, workspace)


def _table_line(row: list[str]) -> str:
    label, *cells = map(text.markdown, row)
    return f"| {label} | {' | '.join(cell.replace(' ', '&nbsp;') for cell in cells)} |"


def backtest(workspace: Workspace, found: Recommendation) -> None:
    words = text.markdown(found.backtest_words)
    if found.backtest:
        (st.warning if found.backtest.failed else st.markdown)(words)
    elif found.can_backtest:
        actions.button("Back-test at these limits", actions.run_backtest, workspace)
        st.caption("It plans again without the latest sales, and replays that plan on them.")
    elif words:
        st.caption(words)


def levels(found: Recommendation) -> None:
    if found.levels is None:
        return
    title = text.markdown(f"The levels for each {found.levels.columns[0].lower()}")
    if (panel := st.expander(title, key="levels", on_change="rerun")).open:
        with panel:
            st.dataframe(found.levels, hide_index=True, width="content")
            file = partial(sheets.csv_bytes, sheets.frame_rows(found.levels))
            downloads.button("Download the levels (CSV)", "levels.csv", file)


def warnings(workspace: Workspace) -> None:
    model = workspace.study.model
    if found := " ".join(map(text.markdown, data_warnings(model))):
        # A table's notes mostly say how it was read, which is no cause for alarm.
        (st.warning if model.runnable else st.caption)(f"About the data: {found}")


def start_due_backtest(workspace: Workspace, found: Recommendation | None) -> None:
    """Call it last, so that the recommendation is on screen before its back-test competes."""
    if workspace.backtest_due is None or not workspace.can_run:
        return
    due, workspace.backtest_due = workspace.backtest_due, None
    if found and found.can_backtest and found.backtest is None and found.limits == due:
        actions.run_backtest(workspace, wait=0)
        assert workspace.job is not None
        progress.watch(workspace.job)
