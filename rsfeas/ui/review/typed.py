"""Boxes whose unsaved text stays with its study through a change of page and a reload.

They stand in no `st.form`, which would keep the text in the browser until it was submitted,
and in no fragment, which swallows a click elsewhere that comes together with leaving a box.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import streamlit as st

from rsfeas.ui.workspace import Workspace

POSITION = "position"
_MOST_STUDIES = 256
_SERIALS = itertools.count()


@dataclass(eq=False)
class Draft:
    typed: dict[str, Any] = field(default_factory=dict)
    serial: int = field(default_factory=lambda: next(_SERIALS))
    """In its widgets' keys, so that they never show another draft's text."""

    _keys: dict[str, str] = field(default_factory=dict)

    def box(
        self, widget: Callable[..., Any], label: str, name: str, start: str, **more: Any
    ) -> None:
        """A text box that shows `start` until something is typed in it."""
        widget(label, self.typed.get(name, start), **self.bound(name, start), **more)

    def bound(self, name: str, start: object) -> dict[str, Any]:
        """A widget's `key`, which changes with what it starts from, and its `on_change`."""
        key = self._keys[name] = f"draft:{self.serial}:{name}:{start}"
        return {"key": key, "on_change": lambda: self.typed.update({name: st.session_state[key]})}

    def shown(self, name: str) -> Any:
        """For a button's callback: what was on screen, however the study has changed since."""
        return st.session_state[self._keys[name]]


@dataclass(eq=False)
class Unsaved:
    """What is under way on one study's Review page."""

    position: str | None = None
    """The name of the position that is being edited, or "" for a new one."""
    decision: str | None = None
    """Which of the decision's forms is open."""
    removed: list[tuple[int, dict[str, Any]]] = field(default_factory=list)
    """Positions as they were noted, with their places; the latest last."""
    drafts: dict[tuple[str, ...], Draft] = field(default_factory=dict)

    def draft(self, *form: str) -> Draft:
        return self.drafts.setdefault(form, Draft())

    def finish(self, draft: Draft, save: Callable[[], None] = lambda: None) -> None:
        """Save it and close its form; but only once, as for a double click."""
        for form in [form for form, kept in self.drafts.items() if kept is draft]:
            save()
            del self.drafts[form]
            if form[0] == POSITION:
                self.position = None
            else:
                self.decision = None


def unsaved(workspace: Workspace) -> Unsaved:
    return _unsaved(workspace.id)


@lru_cache(maxsize=_MOST_STUDIES)
def _unsaved(study: str) -> Unsaved:
    """In memory only, so that no unfinished thought travels in a study's file or its copies."""
    return Unsaved()
