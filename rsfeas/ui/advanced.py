"""The method, the band and the other settings that most people never touch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from rsfeas.core.choices import BANDS, METHODS
from rsfeas.core.errors import InputError, require_number, require_readable
from rsfeas.core.typed_numbers import number_text
from rsfeas.ui import number_boxes, refusals, revising, widgets
from rsfeas.ui.workspace import TIME_BUDGET, Workspace
from rsfeas.wording import text

_METHOD_HELP = (
    "Intervals needs the fewest replications, and covers any threshold. BRF is the published "
    "random walk. MPB's later passes have no guarantee, and RF's is approximate."
)
_BAND_WORDS = {"safe": "Safe: cleared means within the limit", "centred": "Centred on the limit"}
_DIFFERENCES: dict[str, dict[Any, str]] = {
    "method": METHODS,
    "band": {band: f"{band} band" for band in BANDS},
    "crn": {True: "common random numbers", False: "independent random numbers"},
}


def settings(workspace: Workspace) -> None:
    """The boxes, under the way back from a new study that one of them has started."""
    revising.way_back(workspace)
    boxes(workspace)


def boxes(workspace: Workspace) -> None:
    study, now = workspace.study, workspace.study.settings
    disabled = workspace.is_taken

    def choice(widget: Callable[..., Any], label: str, name: str, **options: Any) -> None:
        value = getattr(now, name)
        if "options" in options:
            options["index"] = options["options"].index(value)
        else:
            options["value"] = value
        widget(
            label,
            disabled=disabled,
            **widgets.bound(f"setting:{label}", value, partial(_revise, name)),
            **options,
        )

    def number(
        label: str,
        value: float,
        change: Callable[[Any], None],
        whole: bool = False,
        currency: str = "",
    ) -> None:
        def read(typed: str) -> None:
            what = label.partition(" for ")[0]
            require_readable(given := number_boxes.read(what, typed, whole, currency=currency))
            change(given)

        key = f"setting:{label}"
        number_boxes.setting(label, number_text(value), read, key=key, disabled=disabled)

    def edit(name: str, part: str, value: Any) -> None:
        edited = replace(now.constraints[name], **{part: value})
        difference = f"{part.replace('_', ' ')} {number_text(value)} for {name}"
        revising.propose(difference, constraints=now.constraints | {name: edited})

    methods = {"options": list(METHODS), "format_func": METHODS.get, "help": _METHOD_HELP}
    choice(st.selectbox, "Method", "method", **methods)
    choice(st.radio, "Tolerance band", "band", options=BANDS, format_func=_BAND_WORDS.get)
    number("Confidence, %", round(100 * now.confidence, 10), _set_confidence)
    if now.width == "narrow":
        st.caption("Narrowed: answers hold to θ^¼, and to a quarter of each tolerance.")
    for name, constraint in now.constraints.items():
        currency = constraint.limit_currency
        unit = currency or constraint.output_words
        words = {"name": text.markdown(name), "unit": text.markdown(unit)}
        for part, label in constraint.precision.items():
            change = partial(edit, name, part)
            number(label.format(**words), getattr(constraint, part), change, currency=currency)
    number("Budget, in replications", study.budget, partial(setattr, study, "budget"), whole=True)
    if study.model.runnable:
        minutes = number_text(round(workspace.time_budget / 60, 9)) if workspace.time_budget else ""
        number_boxes.setting(
            "Time budget, in minutes",
            minutes,
            partial(_set_time_budget, workspace),
            key="setting:time budget",
            placeholder="None",
            help="A run stops after this long, with nothing lost, and can be resumed.",
            disabled=disabled,
        )
        number(
            "Seed", now.seed, lambda seed: revising.propose(f"seed {seed}", seed=seed), whole=True
        )
        choice(st.checkbox, "Common random numbers", "crn")
    refusals.show("setting")
    revising.ask(workspace)


def _set_time_budget(workspace: Workspace, typed: str) -> None:
    seconds = None
    if typed.strip():
        minutes = number_boxes.read("Time budget", typed)
        seconds = 60 * require_number("The time budget", minutes, above=0, below=1e9)
    workspace.note(TIME_BUDGET, seconds)


def _set_confidence(percent: float) -> None:
    if not 50 < percent < 100:
        slip = ""
        if 0.5 < percent < 1:
            slip = f" This box is in percent. Did you mean {100 * percent:.12g}?"
        elif 0 < percent < 50:
            error = 100 * percent if percent < 0.5 else percent
            slip = f" That looks like the allowed error. Did you mean {100 - error:.12g}?"
        raise InputError(
            f"The confidence must be above 50% and below 100%, not {percent:g}%.{slip}"
        )
    revising.propose(f"{percent:.12g}% confidence", confidence=round(percent / 100, 12))


@refusals.kept("setting")
def _revise(name: str, value: Any) -> None:
    revising.propose(_DIFFERENCES[name][value], **{name: value})
