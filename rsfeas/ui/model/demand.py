"""Reading one item's past demand from a file."""

import pandas as pd
import streamlit as st

from rsfeas.core.errors import InputError
from rsfeas.criteria import amount
from rsfeas.models.files.cells import Cells
from rsfeas.models.files.demand import CHOICES, DemandFile, read_demand_file
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.ui.model import fitted_demand, resampled_demand, supply, uploads
from rsfeas.ui.model.form import Form, Values, remembered, row
from rsfeas.ui.model.uploads import Upload
from rsfeas.wording import sentences, text

TITLE = "Demand history"
_SLOT = "demand_upload"
_SEVERAL = {"item_column": "Items", "date_column": "Dates"}
_OPTIONS = (*_SEVERAL, "quantity_column", "stock_column", *CHOICES)
_ABSENT = {"": "As the file suggests", "zero": "No demand", "missing": "Missing"}
_NEGATIVE = {
    "": "As the file suggests",
    "demand": "Demand",
    "returns": "Netted",
    "ignore": "Left out",
}
_BEFORE_LAUNCH = {"": "Left out: not yet on sale", "keep": "Kept"}
_KINDS = {
    "fitted": "Fitted: allows for drift, trend, seasons and a short history",
    "history": "Resampled: the past is taken as the whole truth",
}


def show() -> None:
    left, right = st.columns([5, 4], gap="medium")
    with left:
        label = "Past demand or sales, as CSV or Excel: one item or many, by day, week or month"
        upload = uploads.uploader(_SLOT, label)
        if upload is None:
            st.caption("Either a row for each date, or a row for each item with the dates across.")
            return
        cells, item, unit, demand = None, None, "period", None
        with st.container():  # so that the expanders keep their places, and stay open
            uploads.questions(_SLOT, upload)
            try:
                cells = uploads.cells(_SLOT, upload)
                file = read_file(_SLOT, upload, cells)
                item, period = _item_and_period(upload, file)
                unit = period or "period"
                supply.draft().plan_by(unit)
                demand = (_fitted if _is_fitted(upload) else _resampled)(upload, file, item, period)
            except InputError as error:
                uploads.refuse(upload, error)
        with st.expander("Your own forecast, an in-stock file and other options"):
            if _is_fitted(upload):
                if item is not None:
                    forecast = _forecast(upload, item, unit)
                    fitted_demand.forecast_box(forecast, supply.draft().horizon, unit)
                fitted_demand.in_stock_box()
            Form(_SLOT, upload.draft).choice("kind", "Model of demand", _KINDS)
        with st.expander("How the file is read"):
            reading(_SLOT, upload, cells)
    if item is not None:
        with right:
            supply.show(item, demand)


def _is_fitted(upload: Upload) -> bool:
    return upload.draft.get("kind") != "history"


def read_file(slot: str, upload: Upload, cells: Cells) -> DemandFile:
    given = {
        name: value for name, value in upload.given.items() if name in _OPTIONS and value != []
    }
    if _is_fitted(upload):
        # The fit finds launches itself. The reader's would let a back-test learn from later sales.
        given.setdefault("before_launch", "keep")
    slot += " to fit" if _is_fitted(upload) else " to resample"
    return remembered(slot, (cells, given), lambda: read_demand_file(cells, **given))


def _fitted(upload: Upload, file: DemandFile, item: str, period: str | None) -> Fitted | None:
    if (outlook := fitted_demand.outlook(upload, file, period)) is None:
        return None
    unit = period or "period"
    if (sales := outlook.sales.loc[item]).count():
        st.markdown(_what_was_read(file, sales, unit))
    forecast = _forecast(upload, item, unit)
    return fitted_demand.show(outlook, file, item, supply.draft().horizon, forecast)


def _resampled(upload: Upload, file: DemandFile, item: str, period: str | None) -> Values:
    history = remembered("demand history", (file, item, period), lambda: file.series(item, period))
    unit = period or "period"
    st.markdown(_what_was_read(file, history, unit))
    if uploads.held(fitted_demand.IN_STOCK) or _forecast(upload, item, unit)["pasted"].strip():
        st.warning("Resampling uses neither an in-stock file nor a forecast. Fitted demand does.")
    return resampled_demand.show(upload, history)


def _forecast(upload: Upload, item: str, unit: str) -> Values:
    """Each item and period has its own."""
    forecast: Values = upload.draft.setdefault(f"forecast by {unit} of {item}", {"pasted": ""})
    return forecast


def _what_was_read(file: DemandFile, history: pd.Series, unit: str) -> str:
    def named(names: list[str]) -> str:
        return " and ".join(f"*{text.markdown(name)}*" for name in names)

    item = str(history.name)
    if file.quantity_columns:
        source = named(file.quantity_columns if file.item_columns else [item])
    else:
        source = f"the row of {named([item])}" if file.item_columns else "the table's figures"
    words = (
        f"Demand is {source}, by {unit}, for {sentences.count(len(history), (unit, f'{unit}s'))}"
    )
    if history.hasnans:
        words += f", leaving out {history.isna().sum():,}"
    words += f". It averages {amount(history.mean(), 4)} a {unit}."
    if file.item_columns and len(file.names) > 1:
        words += f" Items are named by {named(file.item_columns)}."
    return words


def _item_and_period(upload: Upload, file: DemandFile) -> tuple[str, str | None]:
    form, period = Form(_SLOT, upload.draft), None
    with row():
        words = remembered("demand items", file, lambda: _items(file))
        several = f"Item, of {len(words):,} (type to search)" if len(words) > 1 else "Item"
        item = form.choice("item", several, words, width=340)
        if file.periods:
            periods = {name: name.capitalize() for name in file.periods}
            period = form.choice("period", "Plan by the", periods, width=150)
    return item, period


def _items(file: DemandFile) -> dict[str, str]:
    """Those with the most data come first, and among them the busiest."""
    items = file.items.assign(sells=file.items["mean"] > 0)
    items = items.sort_values(["sells", "periods", "mean"], ascending=False, kind="stable")
    unit = file.period or "period"
    return {
        str(name): f"{name} · {sentences.count(periods, (unit, f'{unit}s'))}"
        + (f", averaging {amount(mean, 3)}" if periods else "")
        for name, periods, mean in zip(items.index, items["periods"], items["mean"], strict=True)
    }


def reading(slot: str, upload: Upload, cells: Cells | None) -> None:
    form = Form(f"{slot}:reading", upload.options)
    if cells is not None:
        with row():
            for option, label in _SEVERAL.items():
                if option not in upload.asked:
                    chosen = upload.options.get(option) or []
                    upload.options[option] = [name for name in chosen if name in cells.header]
                    form.several(option, label, cells.header, placeholder="As proposed")
        with row():
            columns = {"": "As proposed"} | {name: name for name in cells.header}
            if "quantity_column" not in upload.asked:
                form.choice("quantity_column", "Quantities", columns)
            form.choice("stock_column", "Stock", {**columns, (): "None"})
    with row():
        if not _is_fitted(upload):
            form.choice("before_launch", "A long wait for the first sale is", _BEFORE_LAUNCH)
        if "negative" not in upload.asked:
            form.choice("negative", "Negative quantities are", _NEGATIVE)
    with row():
        form.choice("absent", "A period with no row is", _ABSENT)
        uploads.header_row(form)
    if cells is not None:
        st.dataframe(cells.preview(5))
