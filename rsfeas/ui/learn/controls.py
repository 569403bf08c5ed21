"""Controls whose values live in the address, so that a link reproduces the picture."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from rsfeas.core.typed_numbers import number_text
from rsfeas.ui import number_boxes

IN_ADDRESS: dict[str, Any] = {"bind": "query-params", "persist_state": "session"}
"""Streamlit drops a choice from the address if the widget does not offer it."""


@dataclass(frozen=True)
class Number:
    """A slider over `options`, and a box for any value between the first and the last."""

    label: str
    usual: float
    options: Sequence[float]

    def draw(self, key: str) -> float:
        state, slider = st.session_state, f"learn:slider:{key}"
        kind = int if all(isinstance(one, int) for one in self.options) else float
        usual, least, most = map(kind, (self.usual, self.options[0], self.options[-1]))
        left, right = st.columns([2.3, 1], vertical_alignment="center", gap="xsmall")
        with right:
            typed = box(self.label, usual, least, most, key, label_visibility="collapsed")
        value: float = number_boxes.usable(typed, usual, key)
        state[slider] = value
        left.select_slider(
            self.label,
            sorted({*self.options, value}),
            format_func="{:g}".format,
            key=slider,
            on_change=lambda: state.update({key: number_text(state[slider])}),
        )
        return value


@dataclass(frozen=True)
class Choice:
    label: str
    options: Sequence[str]

    def draw(self, key: str) -> str:
        return st.selectbox(self.label, self.options, key=key, **IN_ADDRESS)


def box(label: str, usual: float, least: float, most: float, key: str, **options: Any) -> Any:
    """As `number_boxes.ask`. The number must be whole if the usual one is an int."""
    options |= IN_ADDRESS | {"whole": isinstance(usual, int)}
    return number_boxes.ask(label, usual, least, most, key=key, **options)


def count(label: str, usual: int, least: int, most: int, key: str, **options: Any) -> int:
    return number_boxes.usable(box(label, usual, least, most, key, **options), usual, key)


def seed() -> int:
    value = count("Seed", 1, 0, 10**9, "seed")
    st.caption("Another seed gives other random numbers.")
    return value


def show_link(values: Mapping[str, object]) -> None:
    """Built from the controls alone: the address bar also names the visitor's own study."""
    st.caption("This link reproduces what you see:")
    st.code(f"{st.context.url}?{urlencode(values)}", language=None, wrap_lines=True)
