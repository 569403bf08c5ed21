"""Boxes for typed numbers. What cannot be used stays as it was typed, and is explained.

They are text boxes, because `st.number_input` drops a typed comma and cuts off fractions.
"""

import math
from collections.abc import Callable
from typing import Any

import streamlit as st

from rsfeas.core.currency import without_currency
from rsfeas.core.errors import InputError, Unreadable
from rsfeas.core.typed_numbers import number_text, read_number, read_whole_number
from rsfeas.ui import widgets
from rsfeas.wording import text

FAULT_ICON = ":material/error:"


def read(
    label: str,
    typed: str,
    whole: bool = False,
    least: float = -math.inf,
    most: float = math.inf,
    currency: str = "",
) -> Any:
    """The number in the box with this label, or else an `Unreadable` that says why not."""
    what, digits = f"“{label}”", typed.strip().removesuffix("%") if "%" in label else typed
    digits = without_currency(digits, currency)
    try:
        number = read_whole_number(what, digits) if whole else read_number(what, digits)
    except InputError as error:
        return Unreadable(typed, str(error))
    if not least <= number <= most:
        bounds = f"from {number_text(least)} to {number_text(most)}"
        return Unreadable(typed, f"{what} must be {bounds}, not {typed.strip()[:40]}.")
    return number


def ask(
    label: str, usual: float, least: float, most: float, *, whole: bool, key: str, **options: Any
) -> Any:
    """A box that holds its own value, which is returned as by `read`."""
    typed = st.text_input(label, number_text(usual), key=key, **options) or ""
    return read(label, typed, whole, least, most)


def usable(number: float, usual: float, key: str) -> Any:
    """For a page that must draw something: after a fault, the box's last good number, said so."""
    last = f"last good:{key}"
    if not isinstance(number, Unreadable):
        st.session_state[last] = number
        return number
    kept = st.session_state.get(last, usual)
    _explain(number.fault, number_text(kept))
    return kept


def setting(
    label: str,
    current: str,
    change: Callable[[str], None],
    *,
    key: str,
    inside: Any = st,
    **options: Any,
) -> None:
    """A box on a value that is kept elsewhere, and reads `current`.

    `change` is given what is typed, and may refuse it with an InputError. The box is drawn `inside`
    a container, and any refusal where this is called.
    """
    state, refusal = st.session_state, f"refused:{key}"

    def apply(typed: str) -> None:
        state.pop(refusal, None)
        try:
            change(typed)
        except InputError as error:
            state[refusal] = current, Unreadable(typed, str(error))

    if refusal in state and state[refusal][0] != current:
        del state[refusal]  # The value has since been changed by other means.
    refused = state[refusal][1] if refusal in state else None
    shown = current if refused is None else refused.typed
    inside.text_input(label, shown, **widgets.bound(key, shown, apply), **options)
    if refused is not None:
        _explain(refused.fault, current)


def _explain(fault: str, in_use: str) -> None:
    st.error(text.markdown(f"{fault} For now, {in_use} is used."))
