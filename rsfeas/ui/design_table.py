"""For systems of more than two settings: cost against risk in the map's place, and their table."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from rsfeas.charts import theme
from rsfeas.charts.cost_risk import cost_risk_chart, needs_cost_risk
from rsfeas.charts.verdict_map import marked, verdict_map
from rsfeas.core.currency import heading
from rsfeas.core.round_numbers import to_grain
from rsfeas.criteria.judge import VERDICT_NAMES
from rsfeas.models.system_settings import system_settings, varied_settings
from rsfeas.searching.finalists import Finalists
from rsfeas.study.results import Screening
from rsfeas.ui import drawing
from rsfeas.ui.model.form import Form, kept
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_MOST_ROWS = 1000
_MARKS = {"Pick": "★ Pick", "Current": "Current", "Chosen": "Clicked"}


def overview(workspace: Workspace, answer: Screening, rings: dict[str, Any]) -> None:
    """Every system's verdict, on whichever chart can place them."""
    study, constraints = workspace.study, workspace.study.settings.constraints
    if not needs_cost_risk(study):
        drawing.show(verdict_map(study.model, answer, **rings), "map", workspace.choose)
        return
    place, name = st.container(), next(iter(constraints))
    if len(constraints) > 1:
        words = {name: workspace.spelled_out(name) for name in constraints}
        name = Form("cost risk", kept("cost risk", dict)).choice("name", "Across the chart", words)
    with place:
        drawing.show(cost_risk_chart(study, answer, name, **rings), "map", workspace.choose)


def show(workspace: Workspace, answer: Screening | None, rings: dict[str, Any]) -> None:
    """Nothing is shown where the map already gives each system's settings."""
    study = workspace.study
    model, objective = study.model, study.settings.objective
    settings = system_settings(model) if Finalists.of(study) else varied_settings(model)
    if len(settings) <= 2 and not Finalists.of(study):
        return
    ranked = study.ranking() if objective else np.zeros(0, dtype=np.int64)
    order = np.concatenate([ranked, np.setdiff1d(np.arange(len(model.names)), ranked)])
    ringed = marked(model, **rings)
    shown = order[(np.arange(len(order)) < _MOST_ROWS) | np.isin(order, list(ringed.values()))]

    marks = [", ".join(_MARKS[one] for one in ringed if ringed[one] == at) for at in shown]
    columns: list[tuple[str, Any]] = [("Note", marks)]
    if answer:
        columns.append(("Verdict", [_verdict(code) for code in answer.overall[shown]]))
    for name, values in settings.items():
        columns.append((name, _sortable([values[system] for system in shown])))
    hints = {}
    if objective:
        costs = [
            to_grain(cost, min(objective.tolerance, 1)) for cost in study.objective_means()[shown]
        ]
        columns.append((heading(text.capital(objective.output_words), objective.currency), costs))
        hints[len(columns) - 1] = objective.words
    for name, constraint in study.settings.constraints.items():
        scale, unit = (100, ", %") if constraint.in_percent else (1, "")
        seen = [
            float(f"{scale * one:.{constraint.digits}g}") for one in study.estimates(name)[shown]
        ]
        columns.append((heading(f"{text.capital(name)}{unit}", constraint.limit_currency), seen))
        hints[len(columns) - 1] = constraint.words
    columns.append(("Runs", study.counts[shown]))

    st.markdown(f"##### The settings of each {text.markdown(model.noun[0])}")
    # Columns go by number, since a setting may share its name with one of the others.
    table = pd.DataFrame({str(at): values for at, (_, values) in enumerate(columns)})
    config = {
        str(at): st.column_config.Column(
            label, help=text.markdown(f"An estimate of the {hints[at]}") if at in hints else None
        )
        for at, (label, _) in enumerate(columns)
    }
    config["0"] = st.column_config.Column("Note", width=66)
    height: Any = "content" if len(table) <= 15 else 400
    st.dataframe(table, hide_index=True, column_config=config, height=height, placeholder="")
    more = f" The first {len(shown):,} are listed." if len(shown) < len(order) else ""
    st.caption(f"The figures after the settings are estimates, and rough after few runs.{more}")


def _verdict(code: int) -> str:
    glyph = theme.VERDICTS[VERDICT_NAMES[code]].glyph
    return f"{glyph} {sentences.VERDICT_WORDS[code].capitalize()}"


def _sortable(values: list[str]) -> Any:
    """Numbers as numbers, unless that would change how one is written, as with a code 007."""
    numbers = pd.to_numeric(pd.Series(values), errors="coerce")
    is_same = [repr(one).removesuffix(".0") for one in numbers.tolist()] == values
    return numbers if is_same else values
