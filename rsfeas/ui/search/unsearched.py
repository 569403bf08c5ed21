"""Explore, for a model whose ranges have no finalists yet."""

from typing import Any

import streamlit as st

from rsfeas.core.errors import InputError
from rsfeas.criteria import percent
from rsfeas.searching.search import Search
from rsfeas.study import promises
from rsfeas.ui import budgets, progress, refusals
from rsfeas.ui.search import by_hand, ranges, running, watching
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_PLACE = "search"


def show(workspace: Workspace) -> None:
    study, model = workspace.study, running.model_of(workspace)
    if (objective := study.settings.objective) is None:
        st.subheader(f"{text.markdown(model.title)} has ranges to search.", anchor=False)
        st.markdown("A search needs to know what makes one design better than another.")
        st.page_link("pages/model.py", label=":primary[Say what to aim for →]")
        return
    search, fault = None, ""
    try:
        search = running.search_of(workspace)
    except InputError as error:
        fault = f"The search that was begun here cannot go on. {error}"

    aim = f"the {promises.best_word(objective)} design"
    if limits := study.settings.constraints:
        aim += f" that meets {'these limits' if len(limits) > 1 else 'this limit'}"
    if search is None:
        headline = f"Search for {aim}."
    else:
        is_running = running.is_running(workspace)
        headline = f"Searching for {aim}." if is_running else "The search has stopped."
    st.subheader(headline, anchor=False)
    buttons, status = st.container(), st.container(gap="xsmall")
    with status:
        if fault:
            st.warning(text.markdown(fault))
        if search:
            _course(workspace, search)
        else:
            progress.show(workspace)
            st.markdown(text.markdown(_first_words(workspace)))

    st.markdown("##### The ranges to search")
    typed = ranges.edit(model.space, search.space.ranges if search else {}, workspace.busy)
    with st.expander("Add a design by hand, such as the one in use today"):
        by_hand.show(workspace, model.current_design or model.systems[0])
    if not (search and workspace.busy):
        with buttons:
            _buttons(workspace, search, typed)


def _first_words(workspace: Workspace) -> str:
    confidence = percent(workspace.study.settings.confidence)
    return (
        f"{workspace.name}. Set your limits on the left, and check the ranges below. First the "
        "search tries many designs briefly, and closes in on a few finalists. Then those are "
        f"simulated afresh, until one can be picked with {confidence} confidence."
    )


def _buttons(workspace: Workspace, search: Search | None, typed: dict[str, Any] | None) -> None:
    is_same = bool(search and typed and running.asks_the_same(workspace, search, typed))
    with st.container(horizontal=True, vertical_alignment="center"):
        if search:
            st.button(
                "Resume search",
                type="primary" if is_same else "secondary",
                on_click=refusals.kept(_PLACE)(running.resume),
            )
        if not is_same:
            st.button(
                "Start a new search" if search else "Search these ranges",
                type="primary",
                on_click=refusals.kept(_PLACE)(running.start),
                args=(typed,),
                disabled=typed is None or workspace.busy,
            )
        if typed is None:
            st.caption("One of the ranges below cannot be used.")
        elif search and not is_same:
            st.caption("Only a new search takes up your changes. This one then stays in your list.")
    refusals.show(_PLACE)


def _course(workspace: Workspace, search: Search) -> None:
    def draw() -> None:
        if running.finalists_waiting(workspace):
            st.rerun()
        if search.limits != workspace.limits:
            aimed = sentences.limits_words(search.settings, search.limits) or "no limit"
            st.caption(text.markdown(f"This search keeps to what it began with: {aimed}."))
        watching.best_so_far(search)
        watching.pictures(search)

    if (job := workspace.job) and job.running:
        progress.watch(job, draw)
        return
    resume = refusals.kept(_PLACE)(running.resume)
    progress.show(workspace, resume)
    if job and job.error:
        st.markdown(
            "Narrow the ranges to leave that design out, and start a new search. Or mend the "
            "model's file, start rsfeas again, and resume this one."
        )
    st.caption(f"Its {search.replications:,} replications are kept.")
    if workspace.study.budget <= search.replications:
        budgets.warn(workspace, "The budget is spent.", go_on=resume)
    draw()
