"""A picture of each kind of model, which also yields the runs that its question is scaled to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import streamlit as st

from rsfeas.charts.fan import fan_chart
from rsfeas.charts.previews import runs_chart, stock_chart
from rsfeas.charts.verdict_map import verdict_map
from rsfeas.core.typed_numbers import tidy
from rsfeas.demand import describe
from rsfeas.models.base import Simulator
from rsfeas.models.inventory import InventoryModel, InventorySpec
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.service import span_words
from rsfeas.models.python import Model
from rsfeas.ui import drawing, refusals
from rsfeas.ui.model import trial as trials
from rsfeas.ui.model import uploads
from rsfeas.ui.model.form import Form, Values, kept, remembered, row
from rsfeas.ui.model.trial import TrialRuns
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import policies, text

_MOST_OUTPUTS = 40


def inventory(key: str, model: InventoryModel) -> TrialRuns:
    with row():
        system = _system(key, model)
        choices = _choices(key)
        choices["run"] = choices.get("run", 0) + st.button("Another run", f"{key}:another")
    st.caption(text.markdown(policies.meaning(model, model.names[system])))
    path = remembered(
        f"{key} path",
        (model, system, choices["run"]),
        lambda: model.trajectory(model.names[system], choices["run"], trials.SEED),
    )
    points = model.levels(model.names[system])["s"]
    chart = stock_chart(path, model.policies[system], points, model.spec.period)
    drawing.show(chart, f"{key}:stock")
    return remembered(f"{key} trial", (model, system), lambda: trials.simulated(model, system))


def fan(key: str, demand: Fitted, horizon: int, period: str, quiet: Sequence[str] = ()) -> None:
    """The fit's sentence, its fan and its warnings. Those that are `quiet` are in small print."""
    st.markdown(f"**{text.markdown(describe(demand.posterior))}**")
    inputs = (demand, horizon, period)
    chart = remembered(f"{key} fan", inputs, lambda: fan_chart(*inputs))
    drawing.show(chart, f"{key}:fan")
    warnings = [one for one in (demand.past.warnings if demand.past else ()) if one not in quiet]
    if 0 < (given := len(demand.posterior.forecast)) < horizon:
        warnings.append(
            f"Your forecast covers only {span_words(given, period)}. After that, demand follows "
            "the fit, scaled to your forecast's average."
        )
    if warnings:
        st.warning("  \n".join(map(text.markdown, warnings)))
    uploads.notes(list(quiet))


def fitted_demand(key: str, spec: InventorySpec) -> None:
    """Nothing is shown for any other kind of demand."""
    if isinstance(spec.demand, Fitted):
        fan(key, spec.demand, spec.horizon, spec.period)


def table(key: str, model: Simulator) -> TrialRuns:
    trial, varying = remembered(
        f"{key} trial", model, lambda: ((runs := trials.tabled(model)), runs.varying())
    )
    outputs = list(dict.fromkeys([*varying, *model.outputs]))
    left, right = st.columns(2, gap="medium")
    with left:
        words = dict(zip(outputs, outputs, strict=True))
        output = Form(key, _choices(key)).choice("output", "Each run, and the average, of", words)
        chart = runs_chart(model.names, trial.system, trial.values(output))
        drawing.show(chart, f"{key}:runs")
    shown = list(dict.fromkeys([output, *outputs[:_MOST_OUTPUTS]]))
    estimates = trial.averages(model.names, shown).map(tidy).add_prefix("Average ")
    estimates.insert(0, "Runs", pd.Series(model.available, estimates.index))
    right.dataframe(
        estimates.rename_axis("Scenario"), height=300 if len(estimates) > 7 else "content"
    )
    return trial


def python(key: str, workspace: Workspace) -> TrialRuns:
    """A Python model may be slow, so it is run only on request."""
    study, choices = workspace.study, _choices(key)
    model = study.model
    with row():
        system = _system(key, model)
        wanted = not model.cheap and st.button(
            "Run a short trial",
            disabled=workspace.busy,
            help=f"About {trials.SECONDS} seconds of runs, on random numbers that no study uses.",
        )
    if wanted and isinstance(model, Model):
        with refusals.shown(), st.spinner("Running the model"):
            choices["timed"] = (model, system), trials.timed(model, system)
    tried, trial = choices.get("timed", (None, None))
    if model.cheap:
        trial = remembered(f"{key} trial", (model, system), lambda: trials.simulated(model, system))
    elif tried != (model, system):
        trial = trials.stored(study.snapshot(), system)
        trial = (
            trial
            if trial.outputs
            else TrialRuns(dict.fromkeys(study.settings.outputs, np.empty(0)))
        )
    if workspace.limits:
        chart = verdict_map(model, study.known_at(workspace.limits), height=230)
        drawing.show(chart, f"{key}:map")
    if not len(trial.system):
        st.caption("Run a short trial to see every output, and how its values spread.")
    return trial


def _choices(key: str) -> Values:
    return kept(f"{key} picture", dict)


def _system(key: str, model: Simulator) -> int:
    """The system previewed: until one is chosen, the current one or else the middle one."""
    choices = _choices(key)
    usual = model.current or model.names[len(model.names) // 2]
    if choices.get("usual") != usual:
        choices |= {"usual": usual, "system": usual}
    words = {name: f"{name} (current)" if name == model.current else name for name in model.names}
    return model.index(Form(key, choices).choice("system", f"Preview a {model.noun[0]}", words))
