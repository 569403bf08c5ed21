"""Build an inventory model in a form, which reads and writes the model file."""

import math
import re

import streamlit as st

from rsfeas.core.errors import InputError
from rsfeas.core.validation import validated
from rsfeas.models.inventory import (
    InventoryModel,
    InventorySpec,
    suggest_policies,
    suggest_question,
)
from rsfeas.models.inventory.frontier import efficient_policies
from rsfeas.models.inventory.policies import Policy
from rsfeas.models.inventory.service import span_words
from rsfeas.models.model_file import model_file_text
from rsfeas.ui import downloads, refusals
from rsfeas.ui.model import faults, opening, pictures, question
from rsfeas.ui.model import inventory_fields as fields
from rsfeas.ui.model.form import Form, Values, keep, kept, remembered, row
from rsfeas.ui.model.inventory_draft import EFFICIENT, InventoryDraft, period_word
from rsfeas.ui.model.question_draft import QuestionDraft
from rsfeas.wording import sentences, text

TITLE = "Build an inventory model"
_DRAFT = "inventory_draft"
_UNTITLED = {"title": "Untitled", "currency": ""}
"""Suggestions take pilot runs, which a new name or currency should not repeat."""


def edit(spec: InventorySpec) -> None:
    """A callback that opens the form on this model."""
    _open(InventoryDraft.of(spec))


def start_from(spec: InventorySpec, service: str) -> None:
    """Open the form with policies and a question that follow it, for this measure of service."""
    draft = InventoryDraft.of(spec, edited=False)
    draft.values |= {"grid": EFFICIENT, "service": service}
    _open(draft)


def _open(draft: InventoryDraft) -> None:
    keep(_DRAFT, draft)
    keep(opening.WAY, TITLE)


def download(spec: InventorySpec) -> None:
    name = re.sub(r"\W+", "-", spec.title).strip("-").lower()[:60]
    downloads.button("Download model file", f"{name or 'model'}.toml", model_file_text(spec))


def show() -> None:
    draft = kept(_DRAFT, InventoryDraft.example)
    model, fault = None, None
    try:
        model = _model(draft)
    except InputError as error:
        fault = error

    # Halfway down, a fault is in sight from either end of the form.
    left, right = st.columns([3, 2], gap="medium", vertical_alignment="center" if fault else "top")
    with left:
        form = _boxes(draft)
    buttons, spec = right.container(horizontal=True), None
    if fault:
        right.error(text.markdown(faults.words(fault, form)))
    if model:
        compared = f"{sentences.count(len(model.names), model.noun)} to compare"
        if draft.values["grid"] != "none" and not draft.grid_edited:
            compared += ", suggested from your demand and costs"
        with right:
            st.caption(text.markdown(f"{compared}."))
            trial = pictures.inventory("form", model)
            pictures.fitted_demand("form", model.spec)
        if not draft.question.edited:
            service = draft.values["service"] if draft.values["grid"] == EFFICIENT else None
            inputs = draft.data() | _UNTITLED, service
            usual = remembered(
                "form question", inputs, lambda: suggest_question(model.spec, service)
            )
            draft.question = QuestionDraft.of(usual)
        draft.question.follow_model(model.cost_outputs, model.currency)
        if asked := question.compose("form:question", draft.question, trial):
            with refusals.shown():
                spec = model.spec.asking(asked)

    with buttons:
        used = st.button("Use this model", type="primary", disabled=spec is None)
        # A download takes the file as last drawn. Opening this first lets a typed value land.
        saving = st.popover("Save as a file", key="save", on_change="rerun", disabled=spec is None)
        if spec and saving.open:
            with saving:
                download(spec)
        if model and not spec:
            st.error("The question below needs correcting.")
    if model:
        with row():
            used |= st.button("Go to Explore", type="primary", disabled=spec is None)
            st.button(
                "Suggest a question",
                on_click=setattr,
                args=(draft.question, "edited", False),
                disabled=not draft.question.edited,
                help="Replace it with one that follows the model as you change it.",
            )
    if used and spec:
        opening.use(InventoryModel(spec), fresh=True)
        opening.explore()


def _model(draft: InventoryDraft) -> InventoryModel:
    if draft.period_in_doubt:
        raise InputError("The period has changed. Check the numbers that depend on it.")
    kind = draft.values["grid"]
    if kind not in ("none", EFFICIENT) and not draft.grid_edited:
        rest = draft.data(with_grid=False) | _UNTITLED
        draft.set_grid(remembered("grid", (rest, kind), lambda: suggest_policies(rest, kind).grid))
    data = draft.data()
    if kind == EFFICIENT:
        rest, service = data | _UNTITLED, draft.values["service"]
        found = remembered("efficient", (rest, service), lambda: _efficient(rest, service))
        data["policies"] = data["policies"] | {"listed": [*found, *data["policies"]["listed"]]}
    return remembered("form model", data, lambda: InventoryModel(data))


def _efficient(data: Values, service: str) -> list[Policy]:
    policies = data["policies"] | {"grid": {"base_stock": [0]}}  # A specification must have some.
    return efficient_policies(validated(InventorySpec, data | {"policies": policies}), service)


def _ask_about_period(draft: InventoryDraft, form: Form) -> None:
    """A period is only a word, and 14 days is no whole number of months, so nothing converts."""
    old, new = draft.given_by, period_word(draft.values["period"])

    def go_back() -> None:
        form.values["period"] = old
        form.on_edit("period")

    doubt = (
        f"Your numbers were given by the {old}, and none has been converted. Are the demand, "
        f"horizon, lead time, holding and shortage costs right by the {new}? Check any "
        "seasons, reviews and warm-up too."
    )
    st.warning(text.markdown(doubt))
    with row():
        st.button(text.markdown(f"They are right by the {new}"), on_click=draft.confirm_period)
        st.button(text.markdown(f"Go back to {old}s"), on_click=go_back)


def _boxes(draft: InventoryDraft) -> Form:
    values = draft.values

    def edited(name: str) -> None:
        draft.note_edit(name)
        if name.startswith("grid"):
            draft.grid_edited = name != "grid"
        if name in ("start", "starting_stock"):
            draft.follow_start()
        if name == "demand" and values["sd"] is None and (values["mean"] or 0) > 0:
            # A start that suits a negative binomial, which must vary more than Poisson.
            values["sd"] = float(f"{1.5 * math.sqrt(values['mean']):.2g}")
        if name in ("horizon", "period") and (values["horizon"] or 0) > 0 and values["period"]:
            draft.respan(span_words(values["horizon"], values["period"]))

    form = Form("form", values, edited)
    form.text("title", "Name")
    fields.demand(form, has_fit=draft.fitted is not None)
    fields.time(form)
    if draft.period_in_doubt:
        _ask_about_period(draft, form)
    with row():
        fields.order_cost(form, placeholder="0")
        fields.cost(form, "unit", "per unit", placeholder="0", width=fields.cost_width(form))
    with row():
        fields.stock_costs(form, placeholder="0")
    with row():
        fields.start(form)
    with row():
        fields.grid(form)
        if draft.grid_edited and values["grid"] != "none":
            st.button(
                "Suggest values",
                on_click=setattr,
                args=(draft, "grid_edited", False),
                type="tertiary",
                help="Replace them with values that follow the demand, lead time and costs.",
            )
    if values["grid"] == "none":
        fields.listed(form)
    with row():
        fields.current(form)
    with st.expander("Seasons, reviews, case packs and other options"):
        fields.rare(form)
        if values["grid"] != "none":
            fields.listed(form)
    return form
