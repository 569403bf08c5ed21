"""The Review page's two pictures: the map over limits, and the price of caution."""

from collections.abc import Sequence
from functools import partial

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from rsfeas.charts.limit_map import Region, limit_map_chart
from rsfeas.charts.price import price_chart
from rsfeas.core.compiled import Ints
from rsfeas.review import notes, steps
from rsfeas.review.agenda import Agenda
from rsfeas.review.limit_map import LimitMap, limit_map
from rsfeas.review.price import (
    Price,
    has_chosen_pair,
    noted_price,
    with_pair,
    with_pair_held,
    with_priced,
)
from rsfeas.review.settling import settle_area, settle_questions
from rsfeas.sampling.sampler import Interrupt
from rsfeas.study import StudyView, promises
from rsfeas.ui import drawing, widgets
from rsfeas.ui.jobs import Work
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_HEIGHT = 350
_REGION, _ENDS, _PRICED = "review_region", "review_ends", "review_priced"


def limits_map(workspace: Workspace) -> tuple[LimitMap, Agenda]:
    study, limits = workspace.study, workspace.limits_in_force
    objective, names = study.settings.objective, list(limits)
    with _toolbar():
        view = "How many"
        if objective:
            views = [view, f"Which is {promises.best_word(objective)}"]
            chosen = st.segmented_control(
                "Show", views, default=view, required=True, label_visibility="collapsed"
            )
            view = chosen or view
    picture, below = st.container(), st.container(gap="xsmall")
    if len(names) > 2:
        left, right = st.columns(2)
        across = left.selectbox("Across", names, format_func=workspace.spelled_out)
        others = [name for name in names if name != across]
        names = [across, right.selectbox("Up", others, format_func=workspace.spelled_out)]
        st.caption("The other limits are held at their sliders.")
    axes = {name: steps.meeting_steps(study, name, limits[name]) for name in names}
    found = limit_map(study, axes, limits)
    region = _region(study, found, limits)
    agenda = Agenda(limits, tuple(axes), region if study.replications else None, view != "How many")
    chart = limit_map_chart(
        study.model,
        found,
        limits,
        by_cheapest=agenda.picks,
        positions=notes.positions(study),
        region=region,
        height=_HEIGHT,
    )
    with picture:
        drawing.show_cells(chart, "review_map", partial(_select, workspace, found))
    grid = found.held | {name: steps.between(axes[name], *region[name]) for name in axes}
    more = study.forecast(grid, "region")
    inside = {name: grid[name] for name in axes}
    picks_open = agenda.picks and bool(limit_map(study, inside, limits).pick_open.any())
    is_open = bool(more.any()) or picks_open
    with below:
        settle_button(
            workspace,
            "Settle this region",
            lambda stop: settle_area(study, inside, limits, picks=picks_open, interrupt=stop),
            is_open=is_open,
            more=more,
            primary=True,
        )
        more_still = "Certifying the picks can take more. " if picks_open and more.any() else ""
        state = more_still if is_open else "The dashed region is settled. "
        st.caption(text.markdown(state + _key_words(study, agenda)))
    return found, agenda


def _key_words(study: StudyView, agenda: Agenda) -> str:
    one, several = study.model.noun
    where = "pair of limits" if len(agenda.axes) > 1 else "limit"
    shown = f"the {one} to choose at" if agenda.picks else f"how many {several} are shown to meet"
    hint = "Click it to set your limits, or drag for another region."
    return f"The map gives {shown} each {where}. {hint}"


def _toolbar() -> DeltaGenerator:
    """Of one height whatever it holds, so that the two charts line up."""
    return st.container(horizontal=True, vertical_alignment="center", height=40, border=False)


def _region(study: StudyView, found: LimitMap, limits: dict[str, float]) -> Region:
    """The box that was drawn, until a slider moves; otherwise the sliders' surroundings."""
    drawn_at, drawn = st.session_state.get(_REGION, (None, {}))
    if drawn_at == _place(study, limits) and drawn.keys() == found.axes.keys():
        inside = {name: steps.between(values, *drawn[name]) for name, values in found.axes.items()}
        if all(map(len, inside.values())):
            return {name: (values[0], values[-1]) for name, values in inside.items()}
    region = {name: steps.around(values, limits[name]) for name, values in found.axes.items()}
    # Kept, because a mean's steps move with the estimates and a settled region should not.
    st.session_state[_REGION] = _place(study, limits), region
    return region


def _place(study: StudyView, limits: dict[str, float]) -> object:
    """What a region belongs to. Before any replication, a mean's steps are only a guess."""
    return study.identity, bool(study.replications), limits


def _select(workspace: Workspace, found: LimitMap, first: int, last: int) -> None:
    """A click sets the limits, and a drag the region."""
    if max(first, last) >= found.cleared.size:  # The map has just been drawn with fewer steps.
        return
    places = (divmod(cell, found.cleared.shape[1]) for cell in (first, last))
    one, other = (found.limits_at(column, row) for row, column in places)
    if first == last:
        workspace.set_limits(one)
    else:
        region = {name: (one[name], other[name]) for name in found.axes}
        st.session_state[_REGION] = _place(workspace.study, workspace.limits_in_force), region


def price(workspace: Workspace) -> Price:
    study, limits = workspace.study, workspace.limits_in_force
    found = noted_price(study, limits)
    with _toolbar():
        st.markdown("**Price of caution**", width="content")
        if len(limits) > 1:
            _priced_box(workspace, found.name)
    drawing.show(price_chart(study.model, found, _HEIGHT), "review_price")
    constraint = study.settings.constraints[found.name]
    loose, tight = constraint.format(found.loose), constraint.format(found.tight)

    def settle(stop: Interrupt) -> None:
        ends = [found.loose, found.tight]
        workspace.change_note(notes.PRICE, lambda: with_pair_held(study, limits, ends))
        settle_questions(study, found.open_questions, picks_only=True, interrupt=stop)

    with st.container(gap="xsmall"):
        settle_button(
            workspace,
            text.markdown(f"Settle the price from {loose} to {tight}"),
            settle,
            is_open=bool(found.open_questions),
            primary=bool(study.replications) and not found.is_answered,
        )
    _pair_slider(workspace, found)
    return found


def _priced_box(workspace: Workspace, name: str) -> None:
    names = list(workspace.limits_in_force)

    def choose(chosen: str) -> None:
        workspace.change_note(notes.PRICE, lambda: with_priced(workspace.study, chosen))

    st.selectbox(
        "Limit to price",
        names,
        names.index(name),
        format_func=workspace.spelled_out,
        label_visibility="collapsed",
        **widgets.bound(_PRICED, name, choose),
    )


def _pair_slider(workspace: Workspace, found: Price) -> None:
    study, name = workspace.study, found.name
    values, ends = found.line.axes[name], tuple(sorted((found.loose, found.tight)))

    def compare(pair: Sequence[float] | None) -> None:
        workspace.change_note(notes.PRICE, lambda: with_pair(study, name, pair))

    st.select_slider(
        "Compare these two limits",
        values.tolist(),
        ends,
        format_func=lambda value: study.settings.constraints[name].format(value, 12),
        **widgets.bound(f"{_ENDS}:{name}:{hash(values.tobytes())}", ends, compare),
    )
    if has_chosen_pair(study, name):
        st.button("Let this pair follow my limit", type="tertiary", on_click=compare, args=(None,))


def settle_button(
    workspace: Workspace,
    label: str,
    work: Work,
    *,
    is_open: bool,
    more: Ints | None = None,
    primary: bool = False,
) -> None:
    """A button that runs the work, beside its forecast or the reason that it cannot run."""
    study, spent = workspace.study, workspace.out_of_runs
    # Before any replication a forecast would be a guess.
    expected = int(more.sum()) if more is not None and study.replications else 0
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            label,
            type="primary" if primary and is_open else "secondary",
            on_click=workspace.start,
            args=("Settling", work, expected),
            disabled=workspace.is_taken or spent or not is_open,
        )
        if is_open and spent:
            size = f"about {sentences.roughly(expected)} " if expected else ""
            st.caption(f"That needs {size}more runs than the table has.", width="stretch")
        elif expected and more is not None and not workspace.busy:
            words = sentences.forecast_words(more, study.model.noun)
            st.caption(text.markdown(words), width="stretch")
