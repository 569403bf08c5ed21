"""The boxes in which a what-if's amounts are changed."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from rsfeas.core.typed_numbers import number_text, read_numbers
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.inventory.changes import ASSUMPTIONS
from rsfeas.review import what_if_notes
from rsfeas.review.what_if import checked_scenarios, usual_amounts
from rsfeas.ui import number_boxes, refusals
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import text

_COLUMNS = 4


def boxes(workspace: Workspace) -> None:
    study = workspace.study
    assert isinstance(study.model, InventoryModel)
    periods = text.markdown(f"{study.model.spec.period.removesuffix('s')}s")
    amounts, together = _noted(workspace)
    with st.expander("Change the amounts"):
        st.caption("Type one or several in a box, such as 10 20 -15. Empty it to leave it out.")
        for place, (name, sizes) in enumerate(amounts.items()):
            if place % _COLUMNS == 0:
                columns = st.columns(_COLUMNS, vertical_alignment="bottom")
            assumption = ASSUMPTIONS[name]
            unit = periods if assumption.in_periods else "%"
            number_boxes.setting(
                f"{text.capital(assumption.words)} ({unit})",
                " ".join(number_text(round(size * _scale(name), 4)) for size in sizes),
                partial(_type, workspace, name),
                key=f"what_if_{name}",
                inside=columns[place % _COLUMNS],
                help=assumption.meaning,
            )
        offered = [name for name, sizes in amounts.items() if sizes]
        key = f"what_if_together:{study.identity}:{offered}:{together}"

        @refusals.kept("what_if")
        def combine() -> None:
            _note(workspace, amounts, st.session_state[key])

        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.multiselect(
                "Also try these together, each at its first amount",
                offered,
                [name for name in together if name in offered],
                format_func=lambda name: text.capital(ASSUMPTIONS[name].words),
                key=key,
                on_change=combine,
                placeholder="Choose two or more",
            )
            st.button(
                "Usual amounts", on_click=workspace.note, args=(what_if_notes.SCENARIOS, None)
            )
        refusals.show("what_if")


def _scale(name: str) -> int:
    return 1 if ASSUMPTIONS[name].in_periods else 100


def _noted(workspace: Workspace) -> tuple[dict[str, list[float]], list[str]]:
    """Each assumption's amounts, and the assumptions that are also tried together."""
    amounts: dict[str, list[float]] = {name: [] for name in usual_amounts(workspace.study)}
    together: list[str] = []
    for changes in what_if_notes.scenarios(workspace.study):
        if len(changes) > 1:
            together = list(changes)
        else:
            [(name, size)] = changes.items()
            amounts.setdefault(name, []).append(size)
    return amounts, together


def _type(workspace: Workspace, name: str, typed: str) -> None:
    amounts, together = _noted(workspace)
    digits = typed if ASSUMPTIONS[name].in_periods else typed.replace("%", "")
    sizes = read_numbers(f"A change in {ASSUMPTIONS[name].words}", digits)
    _note(workspace, amounts | {name: [size / _scale(name) for size in sizes if size]}, together)


def _note(workspace: Workspace, amounts: dict[str, list[float]], together: Iterable[str]) -> None:
    scenarios = [{name: size} for name, sizes in amounts.items() for size in sizes]
    if len(both := {name: amounts[name][0] for name in together if amounts.get(name)}) > 1:
        scenarios.append(both)
    workspace.note(what_if_notes.SCENARIOS, checked_scenarios(workspace.study, scenarios))
