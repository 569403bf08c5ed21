"""Widgets that edit a draft. The draft is plain data, so it outlives errors and page switches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from rsfeas.errors import RsfeasError

Value = TypeVar("Value")
Values = dict[str, Any]


def kept(key: str, first: Callable[[], Value]) -> Value:
    """What this tab keeps under the key."""
    if key not in st.session_state:
        st.session_state[key] = first()
    value: Value = st.session_state[key]
    return value


def remembered(slot: str, inputs: object, compute: Callable[[], Value]) -> Value:
    """The result, or the refusal, for these inputs. A slot holds only the latest."""
    memory: Values = kept("remembered", dict)
    if slot not in memory or memory[slot][0] != inputs:
        memory.pop(slot, None)
        try:
            memory[slot] = inputs, compute()
        except RsfeasError as error:
            memory[slot] = inputs, error
    result: Value = memory[slot][1]
    if isinstance(result, RsfeasError):
        raise result.with_traceback(None)
    return result


@dataclass(frozen=True)
class Form:
    key: str
    values: Values
    on_edit: Callable[[str, Any], None] = lambda name, before: None

    def field(self, widget: Callable[..., Any], name: str, label: str, **options: Any) -> Any:
        key = f"{self.key}:{name}"
        # Setting it on every redraw would wipe out whatever is being typed just then.
        if key not in st.session_state or st.session_state[key] != self.values[name]:
            st.session_state[key] = self.values[name]

        def store() -> None:
            before, self.values[name] = self.values[name], st.session_state[key]
            self.on_edit(name, before)

        widget(label, key=key, on_change=store, **options)
        return self.values[name]

    def number(self, name: str, label: str, **options: Any) -> Any:
        return self.field(
            st.number_input, name, label, value=None, step=1.0, format="%g", **options
        )

    def count(self, name: str, label: str, **options: Any) -> Any:
        return self.field(st.number_input, name, label, value=None, step=1, **options)

    def text(self, name: str, label: str, **options: Any) -> Any:
        return self.field(st.text_input, name, label, **options)

    def tick(self, name: str, label: str, **options: Any) -> Any:
        return self.field(st.checkbox, name, label, **options)

    def choice(self, name: str, label: str, words: Mapping[Any, str], **options: Any) -> Any:
        """One of the keys of `words`; the first, if the draft holds none of them."""
        if self.values.get(name) not in words:
            self.values[name] = next(iter(words))
        return self.field(
            st.selectbox, name, label, options=list(words), format_func=words.get, **options
        )


NARROW = 112
"""Pixels for a number. Under 120, Streamlit leaves out the step buttons."""


def row(**options: Any) -> Any:
    """Widgets side by side."""
    return st.container(horizontal=True, vertical_alignment="bottom", **options)
