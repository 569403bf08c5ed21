"""Constraints and the objective, composed as sentences beside a histogram of each output."""

import streamlit as st

from rsfeas.charts.previews import histogram
from rsfeas.core.currency import heading
from rsfeas.core.errors import InputError
from rsfeas.criteria import KINDS, Average, Constraint, Ratio, limit_words
from rsfeas.criteria.constraint import LIMIT, Box
from rsfeas.models.base import Question
from rsfeas.models.inventory import OUTPUTS
from rsfeas.ui import drawing
from rsfeas.ui.model.form import Form, Values, row
from rsfeas.ui.model.question_draft import QuestionDraft, constraint_of, threshold_of
from rsfeas.ui.model.trial import TrialRuns
from rsfeas.wording import text

_GOALS = {"minimize": "Lowest average", "maximize": "Highest average", "none": "Do not choose one"}
_FOOTINGS = {
    "usual": "Nothing special",
    "between": "It always lies in a known range",
    "normal": "It is roughly normal from run to run",
    "rarest": "A very rare outcome can matter",
}
_FOOTING_HELP = (
    "No run can vouch for an outcome that has not happened yet. With a known range the answer is "
    "proven. Otherwise it waits until an outcome that hits 1 run in 50, or a rarer one that you "
    "name, would have been met. If runs are roughly normal there is no wait."
)
_WAIT_HELP = (
    "No run can vouch for an outcome that has not happened yet. So the answer waits until an "
    "outcome that hits 1 run in 50, or a rarer one that you name, would have been met."
)
_RARE_EVENTS = "If a rare event is the worry, limit its chance, or say how rare it is under More."
_UNLABELLED: Values = {"label_visibility": "collapsed"}


def compose(
    key: str, draft: QuestionDraft, trial: TrialRuns, band: str = "safe"
) -> Question | None:
    """The question, or None while it has a fault, which is shown."""
    is_inventory = trial.outputs.keys() >= OUTPUTS.keys()
    outputs = {name: name.replace("_", " ") if is_inventory else name for name in trial.outputs}
    st.markdown("##### What must not go wrong?")
    sound = [
        _limit(f"{key}:{at}", draft, at, outputs, trial, band) for at in range(len(draft.rows))
    ]
    st.button("Add a limit", f"{key}:add", on_click=_add, args=(draft, trial))
    st.markdown("##### Of those within the limits, which is best?")
    _goal(f"{key}:goal", draft, outputs, trial)
    try:
        return draft.question(trial.shares) if all(sound) else None
    except InputError as error:
        st.error(text.markdown(error))
        return None


def _limit(
    key: str, draft: QuestionDraft, at: int, outputs: dict[str, str], trial: TrialRuns, band: str
) -> bool:
    values, number = draft.rows[at], f"Limit {at + 1}"

    def edited(name: str) -> None:
        draft.edited = True
        draft.rescale(values, name, trial)

    form = Form(key, values, edited)
    with st.container(border=True, gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            titles = {name: kind.title for name, kind in KINDS.items()}
            kind = KINDS[form.choice("kind", f"{number} kind", titles, width=150, **_UNLABELLED)]
            for part in kind.sentence:
                if isinstance(part, str):
                    st.markdown(part, width="content")
                else:
                    _box(form, part, f"{number} {part.name}", outputs)
        left, right = st.columns([4, 3])
        told = left.container(gap="xsmall")
        with left, row():
            with st.popover("More", type="tertiary"):
                _details(form, kind, draft.asks_currency)
            st.button(
                "Remove", f"{key}:remove", type="tertiary", on_click=_remove, args=(draft, at)
            )
    try:
        constraint = constraint_of(values).given(trial.shares)
        limit = threshold_of(values, constraint, values["limit"])
    except InputError as error:
        told.error(text.markdown(error))
        return False
    words, runs = limit_words(constraint, limit), trial.runs(constraint.outputs)
    seen = ""
    if runs:
        seen = f"In {trial.source}, {constraint.seen_in(runs)}."
        chart = histogram(constraint.sample(constraint.to_boxes(), runs)[0], constraint, limit)
        with right:
            drawing.show(chart, f"{key}:histogram")
    waits = isinstance(constraint, Average) and values["footing"] == "usual"
    advice = f" {_RARE_EVENTS}" if waits else ""
    sentence = text.markdown(f"{text.capital(words)}.")
    told.markdown(f"**{sentence}**", help=text.markdown(constraint.band_words(limit, band)))
    if seen or advice:
        told.caption(text.markdown(seen + advice))
    return True


def _box(form: Form, box: Box, label: str, outputs: dict[str, str]) -> None:
    if box.is_output:
        form.choice(box.key, label, outputs, **_UNLABELLED)
    elif box.choices:
        form.choice(box.key, label, box.choices, width=115, **_UNLABELLED)
    elif box == LIMIT:
        if not KINDS[form.values["kind"]].is_probability:
            _unit(form)
        form.text(box.key, label, width=80, **_UNLABELLED)
    elif box.is_amount:
        _amount(form, box.key, label)
    else:
        form.number(box.key, label, width=105, **_UNLABELLED)


def _amount(form: Form, name: str, label: str) -> None:
    _unit(form)
    form.number(name, label, form.currency, width=105, **_UNLABELLED)


def _unit(form: Form) -> None:
    if form.currency:
        st.markdown(text.markdown(form.currency), width="content")


def _details(form: Form, kind: type[Constraint], asks_currency: bool) -> None:
    form.text("label", "Your own wording", placeholder="chance of a late delivery")
    if asks_currency:
        form.currency_box()
    form.text("name", "Short name", help="What model files and the command line call this limit.")
    form.text("thresholds", "Other limits worth comparing", placeholder="With spaces between them")
    for box in kind.details:
        if box.choices:
            form.choice(box.key, text.capital(box.name), box.choices, help=box.help)
        else:
            form.number(box.key, text.capital(box.name), help=box.help)
    if issubclass(kind, Average):
        _footing(form)
    elif issubclass(kind, Ratio):
        _footing(form, {name: _FOOTINGS[name] for name in ("usual", "rarest")}, _WAIT_HELP)


def _footing(form: Form, footings: dict[str, str] = _FOOTINGS, why: str = _FOOTING_HELP) -> None:
    footing = form.choice("footing", "What is known of this output", footings, help=why)
    if footing == "between":
        with row():
            for end in ("least", "most"):
                label = heading(f"{text.capital(end)} it can be", text.markdown(form.currency))
                form.number(end, label, form.currency)
    elif footing == "rarest":
        form.number("one_in", "As rare as one run in")


def _goal(key: str, draft: QuestionDraft, outputs: dict[str, str], trial: TrialRuns) -> None:
    goal = draft.goal
    if goal["output"] is None and outputs:
        goal["output"] = next(iter(trial.varying() or outputs))

    def edited(name: str) -> None:
        draft.edited = True
        draft.rescale_goal(name, trial)

    form = Form(key, goal, edited)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if form.choice("kind", "Objective", _GOALS, width=170, **_UNLABELLED) != "none":
            form.choice("output", "Objective output", outputs, **_UNLABELLED)
            st.markdown("with a gap under", width="content")
            _amount(form, "tolerance", "Objective tolerance")
            st.markdown("as a tie", width="content")
            with st.popover("More", type="tertiary"):
                form.text("label", "Your own wording", placeholder="average yearly cost")
                if draft.asks_currency:
                    form.currency_box()
                _footing(form)


def _add(draft: QuestionDraft, trial: TrialRuns) -> None:
    taken = [part["output"] for part in (*draft.rows, draft.goal) if part["kind"] != "none"]
    outputs = trial.varying() or list(trial.outputs)
    draft.edited = True
    draft.add(next((name for name in outputs if name not in taken), outputs[0]), trial)


def _remove(draft: QuestionDraft, at: int) -> None:
    draft.edited = True
    del draft.rows[at : at + 1]
