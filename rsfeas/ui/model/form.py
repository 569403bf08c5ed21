"""Widgets that edit a draft. The draft is plain data, and outlives errors, pages and reloads."""

import dataclasses
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from rsfeas.core.currency import checked_currency
from rsfeas.core.errors import InputError, RsfeasError, Unreadable
from rsfeas.core.typed_numbers import number_text, tidy
from rsfeas.ui import number_boxes, session

Value = TypeVar("Value")
Values = dict[str, Any]
_REPORTED = "widgets reported"


def kept(key: str, first: Callable[[], Value]) -> Value:
    """What this tab keeps under the key, through a reload too."""
    drafts = session.drafts()
    if key not in drafts:
        drafts[key] = first()
    value: Value = drafts[key]
    return value


def keep(key: str, value: object) -> None:
    """Replace what is kept under the key."""
    session.drafts()[key] = value


def remembered(slot: str, inputs: object, compute: Callable[[], Value]) -> Value:
    """The result, or the refusal, for these inputs. A slot holds only the latest."""
    memory: Values = kept("remembered", dict)
    known: Any = memory.get(slot)
    if known is None or known[0] != inputs:
        # A redraw that was cut short computes on. Should it end last, it must not replace the
        # result that the page is using, or the choices that were made about that would be reset.
        memory[slot] = claim = object(), None
        try:
            known = inputs, compute()
        except RsfeasError as error:
            known = inputs, error
        if memory[slot] is claim:
            memory[slot] = known
    result: Value = known[1]
    if isinstance(result, RsfeasError):
        raise result.with_traceback(None)
    return result


@dataclass(frozen=True)
class Form:
    key: str
    values: Values
    on_edit: Callable[[str], None] = lambda name: None
    labels: dict[str, str] = dataclasses.field(default_factory=dict)
    """Of the boxes that have been drawn."""

    def field(self, widget: Callable[..., Any], name: str, label: str, **options: Any) -> Any:
        """A widget whose first value is given as `value`."""
        return self._bound(widget, name, label, value=self.values[name], **options)

    def number(self, name: str, label: str, currency: str = "", **options: Any) -> Any:
        """A float, None for an empty box, or an `Unreadable`, which any check then explains.

        Any `currency` may be typed with it.
        """
        return self._typed(name, label, False, options, currency)

    def currency_box(self, **options: Any) -> None:
        meaning = "A symbol or a code, to show with every cost. Nothing is converted."
        self.text("currency", "Currency", placeholder="€, $, CHF…", help=meaning, **options)

    @property
    def currency(self) -> str:
        return currency_in(self.values)

    def count(self, name: str, label: str, **options: Any) -> Any:
        """As `number`, but a whole one."""
        return self._typed(name, label, True, options)

    def text(self, name: str, label: str, **options: Any) -> Any:
        return self.field(st.text_input, name, label, **options)

    def tick(self, name: str, label: str, **options: Any) -> Any:
        return self.field(st.checkbox, name, label, **options)

    def choice(
        self, name: str, label: str, words: Mapping[Any, str], ask: bool = False, **options: Any
    ) -> Any:
        """One of the keys of `words`. Unless the user is asked, the first stands in for none."""
        keys = list(words)
        if self.values.get(name) not in words:
            self.values[name] = None if ask else keys[0]
        index = None if self.values[name] is None else keys.index(self.values[name])
        options |= {"options": keys, "format_func": words.get, "index": index}
        return self._bound(st.selectbox, name, label, hash(tuple(words.values())), **options)

    def tabs(self, name: str, label: str, titles: list[str], **options: Any) -> Any:
        options |= {"options": titles, "default": self.values[name], "required": True}
        return self._bound(st.segmented_control, name, label, **options)

    def several(self, name: str, label: str, choices: list[str], **options: Any) -> Any:
        options |= {"options": choices, "default": self.values[name], "select_all": False}
        return self._bound(st.multiselect, name, label, hash(tuple(choices)), **options)

    def _typed(
        self, name: str, label: str, whole: bool, options: Values, currency: str = ""
    ) -> Any:
        def read(typed: str) -> Any:
            if typed == _shown(held := self.values[name]):
                return held
            return (
                number_boxes.read(label, typed, whole, currency=currency) if typed.strip() else None
            )

        value = self.values[name]
        if isinstance(value, Unreadable):
            options["icon"] = number_boxes.FAULT_ICON
        return self._bound(st.text_input, name, label, read=read, value=_shown(value), **options)

    def _bound(
        self,
        widget: Callable[..., Any],
        name: str,
        label: str,
        variant: int = 0,
        read: Callable[[Any], Any] = lambda shown: shown,
        **options: Any,
    ) -> Any:
        stem, versions = f"{self.key}:{name}", kept("widget versions", Counter[str])
        key = f"{stem}:{variant}:{versions[stem]}"
        reported = st.session_state.setdefault(_REPORTED, {})

        def differs(shown: Any) -> bool:
            value, held = read(shown), self.values[name]
            return value is not held and value != held  # An Unreadable does not equal itself.

        def store(shown: Any) -> None:
            self.values[name], reported[stem] = read(shown), (key, self.values, shown)
            self.on_edit(name)

        def catch_up(shown: Any) -> None:
            """Streamlit skips a callback when a second click or a job's end cuts a redraw short."""
            last_key, draft, last = reported.get(stem, (None, None, None))
            if last_key == key and draft is self.values and last != shown and differs(shown):
                store(shown)
                st.rerun()

        if key in st.session_state:
            catch_up(st.session_state[key])
            # A draft that changed by other means gets a new widget. Pushing values into the old
            # one would wipe out what is being typed, and is lost when a redraw is cut short.
            if differs(st.session_state[key]):
                versions[stem] += 1
                key = f"{stem}:{variant}:{versions[stem]}"
        shown = widget(label, key=key, on_change=lambda: store(st.session_state[key]), **options)
        catch_up(shown)
        self.labels[name], reported[stem] = label, (key, self.values, shown)
        return self.values[name]


def currency_in(values: Values) -> str:
    """What is in the box for it, or "" while that has a fault, which any check then explains."""
    try:
        return checked_currency(values.get("currency"))
    except InputError:
        return ""


def _shown(number: float | None) -> str:
    if isinstance(number, Unreadable):
        return number.typed
    return "" if number is None else number_text(tidy(number))


def row(**options: Any) -> Any:
    """Widgets side by side."""
    return st.container(horizontal=True, vertical_alignment="bottom", **options)
