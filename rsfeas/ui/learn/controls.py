"""Controls whose values live in the address, so that a link reproduces the picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import streamlit as st

IN_ADDRESS: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}
"""Streamlit drops a value from the address if the widget would not accept it."""


@dataclass(frozen=True)
class Number:
    """A slider over `stops`, and a box for any value between the first and the last."""

    label: str
    usual: float
    stops: Sequence[float]

    @property
    def extremes(self) -> Sequence[float]:
        return self.stops[0], self.stops[-1]

    def draw(self, key: str) -> float:
        state, slider = st.session_state, f"learn:slider:{key}"
        whole = all(isinstance(stop, int) for stop in self.stops)
        least, most, usual = map(int if whole else float, (*self.extremes, self.usual))
        left, right = st.columns([2.3, 1], vertical_alignment="center", gap="xsmall")
        value = right.number_input(
            self.label,
            least,
            most,
            usual,
            step=1 if whole else 0.01,
            format="%d" if whole else "%g",
            key=key,
            label_visibility="collapsed",
            **IN_ADDRESS,
        )
        value = value if least <= value <= most else usual  # NaN passes Streamlit's own check.
        state[slider] = value
        left.select_slider(
            self.label,
            sorted({*self.stops, value}),
            format_func="{:g}".format,
            key=slider,
            on_change=lambda: state.update({key: type(usual)(state[slider])}),
        )
        return value


@dataclass(frozen=True)
class Choice:
    label: str
    options: Sequence[str]

    @property
    def usual(self) -> str:
        return self.options[0]

    @property
    def extremes(self) -> Sequence[str]:
        return self.options

    def draw(self, key: str) -> str:
        return st.selectbox(self.label, self.options, key=key, **IN_ADDRESS)


def seed() -> int:
    return st.number_input("Seed", 0, 10**9, 1, key="seed", **IN_ADDRESS)


def show_link(values: Mapping[str, object]) -> None:
    """Built from the controls alone: the address bar also names the visitor's own study."""
    st.caption("This link reproduces what you see:")
    st.code(f"{st.context.url}?{urlencode(values)}", language=None, wrap_lines=True)
