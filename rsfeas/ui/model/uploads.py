"""A file that the user uploaded, and the questions that its reader asks about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from rsfeas.core.errors import RsfeasError
from rsfeas.models.files.cells import Cells
from rsfeas.models.files.formats import read_cells
from rsfeas.models.files.item_columns import DAYS, NONE
from rsfeas.models.files.source import MAX_BYTES, UnclearFile
from rsfeas.ui.model.form import Form, Values, keep, kept, remembered
from rsfeas.wording import text

_QUESTIONS = {
    "step": "Which column counts the time steps? Each run's last step is read.",
    "copies": "Are these copies?",
    "sheet": "Which sheet should be read?",
    "decimal": "Which is the decimal mark?",
    "encoding": "How was the text saved?",
    "date_order": "In which order are the dates written?",
    "quantity_column": "Which column is the demand, in units?",
    "item_column": "An item has several rows a period. Which columns name an item?",
    "date_column": "A year has several rows. Which columns give the period?",
    "negative": "What are the negative quantities?",
    "repeats": "The periods start again. What does that mean?",
    "rows": "What does this file hold?",
    "lead_time_unit": "What is the lead time counted in?",
    "review_period_unit": "What is the time between reviews counted in?",
    "holding_per": "What is the holding cost?",
    "service_level": "What does the service level measure?",
    "percentages": "What does a bare 0.05 mean?",
}
_SPANS = {span: f"{span.capitalize()}s" for span in DAYS}
_ANSWERS = {
    "lead_time_unit": _SPANS,
    "review_period_unit": _SPANS,
    "holding_per": {span: f"The cost of holding a unit for a {span}" for span in DAYS}
    | {"rate": "A share of the unit cost, for a year"},
    "service_level": {
        "fill": "The share of units met from stock",
        "periods": "The share of periods with no stockout",
        "stockout": "The chance of no stockout in the whole horizon",
    },
    "percentages": {"fractions": "5%", "percent": "0.05%"},
    "negative": {
        "demand": "The demand: issues from stock",
        "returns": "Returns, to be netted against sales",
        "ignore": "Corrections, to be left out",
    },
    "repeats": {"later": "A new year begins", "add": "The same periods: add their rows"},
    "decimal": {".": "A point, as in 1.5", ",": "A comma, as in 1,5"},
    "encoding": {"cp1252": "Western Windows (Excel's plain CSV)", "utf-16": "Unicode (UTF-16)"},
    "date_order": {"dmy": "Day, month, year", "mdy": "Month, day, year", "ymd": "Year, month, day"},
    "copies": {
        "drop": "Copies: count them once",
        "keep": "Separate runs, with their own random numbers",
    },
    "rows": {
        "new": "Only further runs, made with new seeds",
        "cumulative": "All the earlier runs, as well as new ones",
    },
}
_FOR_CELLS = {"sheet", "decimal", "encoding", "header_row"}
_KEYWORDS = "|".join(
    [*_QUESTIONS, "before_launch", "absent", "header_row", "ignore", "replication", "system"]
)
_FOR_PROGRAMMERS = re.compile(rf"\b({_KEYWORDS}|output|value|item|\w+_column)=(['\[ .]|\d+\.?$)")


@dataclass(eq=False)
class Upload:
    """Compared by identity, so whatever is remembered about one is worked out once."""

    name: str
    data: bytes
    options: Values = field(default_factory=dict)
    """For the reader. An empty one leaves an option to be worked out from the file."""
    asked: dict[str, tuple[str, ...]] = field(default_factory=dict)
    causes: dict[str, str] = field(default_factory=dict)
    """Why each question was asked whose likely answer is filled in."""
    draft: Values = field(default_factory=dict)
    """Everything else that the user has chosen for this file."""

    @property
    def given(self) -> Values:
        return {name: value for name, value in self.options.items() if value not in (None, "")}

    @property
    def beyond_cells(self) -> Values:
        """The given options that `cells` has not already used."""
        return {name: value for name, value in self.given.items() if name not in _FOR_CELLS}

    @property
    def nbytes(self) -> int:
        return len(self.data)


def held(slot: str) -> Upload | None:
    upload: Upload | None = kept(slot, lambda: None)
    return upload


def uploader(slot: str, label: str, most_bytes: int = MAX_BYTES, **options: Any) -> Upload | None:
    """The file is kept through page switches and reloads, which empty Streamlit's own widget."""
    widget, taken = f"{slot}:file", f"{slot}:taken"

    def take() -> None:
        file = st.session_state[widget]
        st.session_state[taken] = file.file_id if file else None
        keep(slot, Upload(file.name, file.getvalue()) if file else None)

    megabytes = most_bytes // 10**6
    file = st.file_uploader(label, key=widget, on_change=take, max_upload_size=megabytes, **options)
    if file and file.file_id != st.session_state.get(taken):
        take()  # Its callback was skipped, by a redraw that was cut short.
        st.rerun()
    upload = held(slot)
    if upload and upload.data and st.session_state[widget] is None:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(text.markdown(f"Using {upload.name}, from earlier."), width="content")
            st.button(
                "Remove file", f"{slot}:remove", on_click=keep, args=(slot, None), type="tertiary"
            )
    return upload


def cells(slot: str, upload: Upload) -> Cells:
    """The file's cells, read once however its columns are then assigned."""
    given = {name: upload.given[name] for name in upload.given.keys() & _FOR_CELLS}
    return remembered(
        f"{slot} cells", (upload, given), lambda: read_cells(upload.data, name=upload.name, **given)
    )


def header_row(form: Form) -> None:
    rows = {"": "As found", 0: "There is none"} | {row: f"Row {row}" for row in range(1, 201)}
    form.choice("header_row", "Row of column names", rows)


def questions(slot: str, upload: Upload, own: Mapping[str, str] | None = None) -> None:
    """What the reader has asked so far, so that an answer can be corrected.

    `own` has the questions that are put differently for this kind of file.
    """
    form, asking = Form(f"{slot}:asked", upload.options), _QUESTIONS | dict(own or {})
    for option, choices in upload.asked.items():
        answers = _ANSWERS.get(option, {NONE: "None of these"})
        words = {one: answers.get(one, one) for one in choices}
        if option in upload.causes:
            st.warning(text.markdown(upload.causes[option]))
        form.choice(option, asking.get(option, option), words, ask=True)


def refuse(upload: Upload, error: RsfeasError, advice: str = "") -> None:
    """Say why the file cannot be used as it stands. If a choice would settle it, ask for that."""
    if not isinstance(error, UnclearFile):
        st.error(text.markdown(f"{plain(error)} {advice}"))
    elif upload.asked.get(error.option) != error.choices:
        upload.asked[error.option], upload.options[error.option] = error.choices, error.likely
        if error.likely is not None:
            upload.causes[error.option] = plain(error)
        st.rerun()
    else:
        st.warning(text.markdown(plain(error)))


def plain(message: object) -> str:
    """A reader's message without its advice on keyword arguments, for which the page has boxes."""
    first, *rest = re.split(r"(?<=\.) (?=[A-Z])", str(message))
    return " ".join([first, *(part for part in rest if not _FOR_PROGRAMMERS.search(part))])


def notes(messages: list[str], most: int = 8) -> None:
    if len(messages) > most:
        messages = [*messages[:most], f"There are {len(messages) - most:,} more notes."]
    if lines := [text.markdown(plain(message)) for message in messages]:
        st.caption("  \n".join(lines))
