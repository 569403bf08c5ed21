"""An item's past demand, to be drawn from as it stands."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from rsfeas.charts.previews import demand_chart
from rsfeas.core.errors import InputError
from rsfeas.models.files.patterns import deseasonalised, pattern_notes, seasonal_factors
from rsfeas.models.inventory.quantities import DECIMALS
from rsfeas.planning.outlook import FEW_PERIODS
from rsfeas.ui import drawing
from rsfeas.ui.model import uploads
from rsfeas.ui.model.form import Form, Values, remembered
from rsfeas.ui.model.uploads import Upload
from rsfeas.wording import text


def show(upload: Upload, history: pd.Series) -> Values:
    """Show the history and what resampling it would miss, and return the model's demand."""
    choices, unit = upload.draft, history.attrs["period"] or "period"
    if choices.get("history") is not history:
        choices |= {"history": history, "latest": len(history), "seasonal": True}
    form, patterns = Form("resampled", choices), history.attrs["patterns"]
    used = history.iloc[-choices["latest"] :]
    chart = demand_chart(history, len(used), unit)
    drawing.show(chart, "demand_chart")
    is_seasonal = any("seasonal" in note for note in patterns)
    warnings = st.container()
    if len(history) > 2:
        label = f"{unit.capitalize()}s to use, counting back from the latest"
        form.field(st.slider, "latest", label, min_value=2, max_value=len(history))
    factors = None
    if is_seasonal and form.tick("seasonal", "Apply seasonal factors"):
        try:
            factors = from_next_period(seasonal_factors(history), history.index)
            used = deseasonalised(history).iloc[-len(used) :]
        except InputError as error:
            st.warning(text.markdown(uploads.plain(error)))
        else:
            st.caption(
                f"Demand is seasonal, so it is scaled by factors from {min(factors):.2g} to "
                f"{max(factors):.2g}. The plan starts in the {unit} after the history ends."
            )
    inputs = (upload, history.name, unit, upload.given, len(used), bool(factors))
    for note in remembered("demand patterns", inputs, lambda: pattern_notes(used)):
        warnings.warning(text.markdown(note))
    values = used.dropna().round(DECIMALS).tolist()
    if len(values) < FEW_PERIODS:
        warnings.warning(f"Only {len(values)} {unit}s have a value, so rare peaks may be missed.")
    uploads.notes([note for note in history.attrs["notes"] if note not in patterns])
    if not any(values):
        raise InputError(f"There is no demand in these {unit}s, so there is nothing to plan for.")
    return {"kind": "history", "values": values, "seasonal_factors": factors or [1.0]}


def from_next_period(factors: pd.Series, periods: Any) -> list[float]:
    coming = periods[-1] + 1
    passed = {7: coming.day_of_week, 52: coming.week - 1, 12: coming.month - 1}
    return np.roll(factors, -passed.get(len(factors), coming.quarter - 1)).round(DECIMALS).tolist()
