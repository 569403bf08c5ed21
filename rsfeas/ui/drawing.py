"""Shows a drawing from `charts.svg`, and reports clicks on its systems."""

from collections.abc import Callable
from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

_STYLE = """
[data-system] {
  cursor: var(--pointer);
}
"""
_SCRIPT = """
export default function ({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector('[data-testid="drawing"]');
  const draw = () => {
    if (root.drawn !== data.markup) root.innerHTML = root.drawn = data.markup;
  };
  clearTimeout(root.timer);
  if (data.secondary && root.drawn) root.timer = setTimeout(draw, 60);
  else draw();
  root.style.setProperty("--pointer", data.clickable ? "pointer" : "default");
  root.onclick = ({ target }) => {
    const system = target.closest("[data-system]")?.dataset.system;
    if (system && data.clickable) setTriggerValue("chosen", Number(system));
  };
}
"""


def show(
    markup: str,
    key: str,
    on_choose: Callable[[int], None] | None = None,
    *,
    secondary: bool = False,
) -> None:
    """A secondary drawing is redrawn a few frames later, so that it cannot hold up the main one."""
    data = {"markup": markup, "clickable": on_choose is not None, "secondary": secondary}
    _component()(key=key, data=data, on_chosen_change=choosing(key, on_choose))


def choosing(key: str, on_choose: Callable[[int], None] | None) -> Callable[[], None]:
    """The callback of a component whose "chosen" trigger holds the index that was clicked."""

    def chosen() -> None:
        index = st.session_state[key].get("chosen")
        if on_choose and index is not None:
            on_choose(index)

    return chosen


@cache
def _component() -> ComponentRenderer:
    return st.components.v2.component(
        "drawing",
        html='<div data-testid="drawing"></div>',
        css=_STYLE,
        js=_SCRIPT,
    )
