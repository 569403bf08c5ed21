"""A plan on screen: its progress, the back-test's verdict, the totals, the lists and the files."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from rsfeas.charts.plan_curves import backtest_chart
from rsfeas.criteria import percent
from rsfeas.planning import plan_words
from rsfeas.planning.whole_plan import Plan
from rsfeas.report import plan_sheets
from rsfeas.report.plan_document import plan_report_html
from rsfeas.ui import downloads, drawing, progress, refusals, session
from rsfeas.ui.model import opening
from rsfeas.ui.plan import saved, totals
from rsfeas.ui.plan.open_plans import OpenPlan
from rsfeas.wording import text

_CLICKS = "plan clicks"
_DETAIL_WIDTH = 330
"""What a small screen leaves it. It grows to fill a larger one."""
_SHARES = ("limit", "fill_rate", "stockout_chance", "current_fill_rate", "current_stockout_chance")


def show(opened: OpenPlan) -> None:
    plan, is_busy = opened.plan, opened.busy
    is_planning = is_busy and not plan.is_finished
    # One container, so that what is below keeps its place however much is said here.
    with st.container(gap="xsmall"):
        if is_planning:
            st.subheader(text.markdown(plan.name), anchor=False)
        _status(opened, is_busy, is_planning)
    if is_planning:
        st.caption("It goes on if you leave this page, and is saved as it goes.")
        return
    if not (plan.results or plan.is_finished):
        return
    with st.container(gap="xsmall"):
        totals.show(opened, st.sidebar.container())
    for words in plan.assortment.cautions:
        st.caption(text.markdown(words))
    with st.sidebar:
        _downloads(plan)
    _lists(plan)


def _status(opened: OpenPlan, is_busy: bool, is_planning: bool) -> None:
    plan, job = opened.plan, opened.job

    def show_once_planned() -> None:
        if is_planning and plan.is_finished:
            st.rerun()

    if opened.failure:
        advice = "It is lost if the server stops. Download its file, under Saved plans, to keep it."
        st.error(text.markdown(f"{opened.failure} {advice}"))
    if job and is_busy:
        progress.watch(job, show_once_planned)
        return
    if job and job.error:
        st.error(text.markdown(job.error))
    if backtest := plan.known_backtest:
        has_held = bool(backtest.deliveries) and all(one.kept for one in backtest.deliveries)
        alert = st.error if backtest.failed else st.success if has_held else st.info
        alert(f"**A check against your past sales:** {text.markdown(backtest.words)}")
        if backtest.offer:
            limit, wanted = (
                backtest.offer[0],
                plan.assortment.wanted or plan.assortment.defaults.limit,
            )
            st.button(
                f"Plan at {percent(limit)}, to deliver {percent(wanted)}",
                type="primary",
                on_click=lambda: totals.replace(opened, plan.at_limit(limit, wanted=wanted)),
            )
        return
    words = plan_words.NOT_BACKTESTED
    if not plan.is_finished:
        words = f"Stopped after {len(plan.results):,} of {plan.progress.total:,} items."
    with st.container(horizontal=True, vertical_alignment="center"):
        st.warning(words)
        label = "Back-test it" if plan.is_finished else "Resume"
        st.button(label, type="primary", on_click=opened.start)


def _downloads(plan: Plan) -> None:
    stem = f"{saved.file_stem(plan)}-at-{100 * plan.assortment.defaults.limit:g}-percent"
    st.markdown("**Download the certified plan**")
    with st.container(horizontal=True, gap="xsmall"):
        downloads.button("Workbook", f"{stem}.xlsx", partial(plan_sheets.plan_excel, plan))
        downloads.button("CSV", f"{stem}.csv", partial(plan_sheets.plan_csv, plan))
        downloads.button("Report", f"{stem}.html", partial(plan_report_html, plan))


def _lists(plan: Plan) -> None:
    titles = ["Exceptions", "Every item", "Back-test", "Assumptions"]
    tabs = st.tabs(titles, key="plan lists", on_change="rerun")
    for tab, draw in zip(tabs, (_exceptions, _every_item, _backtest, _assumptions), strict=True):
        if tab.open:
            with tab:
                draw(plan)


def _exceptions(plan: Plan) -> None:
    exceptions = plan.exceptions
    if exceptions.empty:
        st.markdown("No item stands out.")
        return
    kinds = exceptions["exception"].value_counts(sort=False)
    counts = " · ".join(f"{kind}: **{count:,}**" for kind, count in kinds.items())
    st.markdown(f"Worst first. {counts}")
    shown = ["item", "group", "exception"] if plan.assortment.groups else ["item", "exception"]
    config = {name: st.column_config.TextColumn(text.capital(name)) for name in shown}
    config["detail"] = st.column_config.TextColumn("Detail", width=_DETAIL_WIDTH)
    # Text wraps only in rows this high.
    _clickable(plan, "exceptions", exceptions[list(config)], column_config=config, row_height=84)


def _every_item(plan: Plan) -> None:
    table, headings = plan_sheets.worded_table(plan), {"item": "Item"} | plan_sheets.headings(plan)
    filled = [name for name in headings if (table[name].notna() & (table[name] != "")).any()]
    config = {name: st.column_config.Column(headings[name]) for name in filled}
    for name in table[filled].select_dtypes("number"):
        style = "percent" if name in _SHARES else "localized"
        if name not in ("s", "S", "limit", "order_now"):
            table[name] = table[name].round(3 if name in _SHARES else 1)
        config[name] = st.column_config.NumberColumn(headings[name], format=style)
    _clickable(plan, "items", table[filled], column_config=config)


def _clickable(plan: Plan, name: str, table: pd.DataFrame, **options: Any) -> None:
    st.caption("Click an item to open its study in Explore, with its walks.")
    refusals.show(_CLICKS)
    # A new key forgets the click, or coming back would open the study again.
    clicks = st.session_state.get(_CLICKS, 0)
    with st.container(key=f"plan_{name}"):
        event = st.dataframe(
            table,
            hide_index=True,
            key=f"{_CLICKS}:{name}:{clicks}",
            on_select="rerun",
            selection_mode="single-cell",
            **options,
        )
    for place, _ in event["selection"]["cells"]:
        st.session_state[_CLICKS] = clicks + 1
        with refusals.kept(_CLICKS), st.spinner("Opening its study"):
            session.open_study(plan.study(table["item"].iloc[place]))
            opening.explore()
        st.rerun()


def _backtest(plan: Plan) -> None:
    if (backtest := plan.known_backtest) is None:
        st.markdown(
            "It is shown here once every item has been planned again without its last sales."
        )
        return
    st.markdown(text.markdown(backtest.words))
    if backtest.curve:
        drawing.show(backtest_chart(backtest), "backtest")
    st.caption(text.markdown(" ".join(backtest.notes)))


def _assumptions(plan: Plan) -> None:
    for topic, words in plan_words.assumptions(plan):
        st.markdown(f"**{text.markdown(topic)}:** {text.markdown(words)}")
