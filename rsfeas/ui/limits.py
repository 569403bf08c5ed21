"""A slider and an exact box for each constraint, and the thresholds checked besides them."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Protocol

import streamlit as st

from rsfeas.criteria import Constraint
from rsfeas.study import StudyView
from rsfeas.ui import number_boxes, refusals, widgets
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_BOX_WIDTH, _LETTER_WIDTH, _BOX_PADDING = 72, 8, 28


class Sliders(Protocol):
    """A study and where its limits stand: a `Workspace`, or a guest's seat."""

    @property
    def study(self) -> StudyView: ...

    @property
    def limits(self) -> dict[str, float]: ...

    def set_limits(self, limits: Mapping[str, float]) -> None: ...


def sidebar(workspace: Workspace, if_none: str, *, with_thresholds: bool = False) -> None:
    """With no limits, the page ends here, and says that the model has `if_none`."""
    study = workspace.study
    if not study.settings.constraints:
        st.subheader(f"{text.markdown(study.model.title)} has {if_none}.", anchor=False)
        st.page_link("pages/model.py", label=":primary[Say what must not go wrong →]")
        st.stop()
    with st.sidebar:
        controls(workspace, partial(_thresholds, workspace) if with_thresholds else None)


def controls(sliders: Sliders, under_each: Callable[[str], None] | None = None) -> None:
    for name in sliders.limits:
        with st.container(gap="xsmall"):
            _limit(sliders, name)
            if under_each:
                under_each(name)


def _limit(sliders: Sliders, name: str) -> None:
    constraint, limit = sliders.study.settings.constraints[name], sliders.limits[name]
    words = text.capital(constraint.words)
    st.markdown(f"**{text.markdown(words)}**, {constraint.side}")
    row = st.container(horizontal=True, vertical_alignment="center", wrap=False)

    def move(moved: float) -> None:
        sliders.set_limits({name: moved})

    row.select_slider(
        text.markdown(f"{name} limit"),
        _steps(sliders.study, name, limit),
        limit,
        format_func=lambda value: constraint.format(value, 12),
        label_visibility="collapsed",
        **widgets.bound(f"slider:{name}", limit, move),
    )
    number_boxes.setting(
        text.markdown(f"Exact {name} limit"),
        _typed(constraint, limit),
        lambda typed: move(_read(name, constraint, typed)),
        key=f"box:{name}",
        inside=row.container(width=_box_width(_typed(constraint, limit))),
        label_visibility="collapsed",
    )


def _box_width(shown: str) -> int:
    """A number that is cut short reads as another."""
    return max(_BOX_WIDTH, _BOX_PADDING + _LETTER_WIDTH * len(shown))


def _steps(study: StudyView, name: str, limit: float) -> list[float]:
    """They follow the estimates, but not while the user slides or a background pass runs.

    A key press that is on its way would be lost if its step were gone by the time it arrived.
    """
    asked = [(past.number, past.ending) for past in study.passes if not past.unasked]
    moment, key = (study.identity, asked[-1:]), f"steps:{name}"
    made_at, steps = st.session_state.get(key, (None, []))
    if made_at != moment or limit not in steps[1:-1]:
        centre = study.model.question.limits.get(name, limit)
        usual = study.settings.constraints[name].slider_steps(centre, study.estimates(name))
        steps = sorted({limit, *usual})
        st.session_state[key] = moment, steps
    return steps


def _thresholds(workspace: Workspace, name: str) -> None:
    constraint, pinned = workspace.study.settings.constraints[name], workspace.pinned[name]
    place, declared = f"pinned:{name}", workspace.study.model.question.thresholds.get(name, ())
    usual, shown = constraint.usual_limits, [_typed(constraint, value) for value in pinned]

    @refusals.kept(place)
    def pin(chosen: list[str]) -> None:
        typed = [one.removeprefix(text.WORD_JOINER) for one in chosen]
        workspace.set_pinned(name, [_read(name, constraint, one) for one in typed])

    st.multiselect(
        text.markdown(f"More {name} thresholds"),
        [_typed(constraint, value) for value in sorted({*usual, *declared, *pinned})],
        shown,
        # Enter takes the first offer that starts with what was typed, so 12 would become 120.
        format_func=lambda offer: text.WORD_JOINER + offer,
        accept_new_options=True,
        filter_mode="prefix",
        select_all=False,
        placeholder="Add thresholds to compare",
        label_visibility="collapsed",
        **widgets.bound(place, shown, pin),
    )
    refusals.show(place)


def _typed(constraint: Constraint, value: float) -> str:
    return constraint.format(value, 12).replace(",", "")


def _read(name: str, constraint: Constraint, typed: str) -> float:
    return sentences.read_threshold(name, constraint, typed, in_percent=True)
