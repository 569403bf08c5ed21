"""Saying what currency the open study's costs are in."""

import streamlit as st

from rsfeas.review.results import output_words
from rsfeas.study.currencies import money_outputs
from rsfeas.ui import refusals
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import text

_PLACE = "currency"


def chooser(workspace: Workspace) -> None:
    study = workspace.study
    model, settings = study.model, study.settings
    used = list(dict.fromkeys(settings.currencies.values()))
    typed, chosen = (f"{_PLACE}:{study.identity}:{box}" for box in ("typed", "outputs"))

    @refusals.kept(_PLACE)
    def use() -> None:
        workspace.set_currency(st.session_state[typed], st.session_state.get(chosen))

    label = f"Currency: {', '.join(used)}" if used else "Give costs a currency"
    panel = st.popover(text.markdown(label), type="tertiary", key=f"{_PLACE}:{study.identity}")
    with panel, st.form(f"{_PLACE}:form", border=False, width=280):
        st.text_input("Currency", used[0] if used else "", key=typed, placeholder="€, $, CHF…")
        if not model.cost_outputs:
            usual = money_outputs(settings, model)
            outputs = list(dict.fromkeys([*usual, *settings.outputs, *study.outputs]))
            question = "Outputs that are money"
            st.multiselect(question, outputs, usual, output_words, chosen, select_all=False)
        st.caption("It is only a label. No amount is converted, and every result stays.")
        st.form_submit_button("Use this currency", on_click=use)
    refusals.show(_PLACE)
