"""The method, the band and the other settings that most people never touch."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from rsfeas import text
from rsfeas.choices import BANDS, METHODS
from rsfeas.criteria import Chance
from rsfeas.errors import InputError
from rsfeas.ui import session
from rsfeas.ui.workspace import Workspace

_METHOD_HELP = (
    "Intervals needs the fewest replications, and covers any threshold. BRF is the published "
    "random walk. MPB's later passes have no guarantee, and RF's is approximate."
)
_BAND_WORDS = {"safe": "Safe: cleared means within the limit", "centred": "Centred on the limit"}
_REFUSED = "refused_setting"


def settings(workspace: Workspace) -> None:
    study, now = workspace.study, workspace.study.settings

    def field(widget: Callable[..., Any], label: str, value: Any, change: Any, **rest: Any) -> None:
        key = f"setting:{label}"
        st.session_state[key] = value
        widget(
            label, key=key, on_change=_apply, args=(change, key), disabled=workspace.busy, **rest
        )

    def revising(name: str, scale: float | None = None) -> Callable[[Any], None]:
        return lambda value: session.revise(**{name: round(value / scale, 12) if scale else value})

    def editing(name: str, part: str) -> Callable[[float], None]:
        def edit(value: Any) -> None:
            edited = replace(now.constraints[name], **{part: value})
            session.revise(constraints=now.constraints | {name: edited})

        return edit

    methods = {"options": list(METHODS), "format_func": METHODS.get, "help": _METHOD_HELP}
    field(st.selectbox, "Method", now.method, revising("method"), **methods)
    bands = {"options": BANDS, "format_func": _BAND_WORDS.get}
    field(st.radio, "Tolerance band", now.band, revising("band"), **bands)
    confidence = round(100 * now.confidence, 10)
    field(
        st.number_input,
        "Confidence, %",
        confidence,
        revising("confidence", 100),
        format="%g",
        step=1.0,
    )
    for name, constraint in now.constraints.items():
        part = "odds_ratio" if isinstance(constraint, Chance) else "tolerance"
        label = f"{'Odds ratio θ' if part == 'odds_ratio' else 'Tolerance ε'} for {name}"
        value = getattr(constraint, part)
        field(
            st.number_input,
            text.markdown(label),
            value,
            editing(name, part),
            format="%g",
            step=value / 12,
        )
    field(
        st.number_input,
        "Budget, in replications",
        study.budget,
        lambda n: setattr(study, "budget", n),
        step=100_000,
    )
    if study.sampler.store.runnable:
        field(st.number_input, "Seed", now.seed, revising("seed"), step=1)
        field(st.checkbox, "Common random numbers", now.crn, revising("crn"))
    if message := st.session_state.pop(_REFUSED, None):
        st.error(text.markdown(message))


def _apply(change: Callable[[Any], None], key: str) -> None:
    try:
        change(st.session_state[key])
    except InputError as error:
        st.session_state[_REFUSED] = str(error)
