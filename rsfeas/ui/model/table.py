"""Replications from another simulator: check how they were read, ask a question, and go."""

import zlib

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from rsfeas.core.errors import InputError
from rsfeas.models.files.cells import Cells
from rsfeas.models.files.layout import Layout, propose_layout
from rsfeas.models.files.source import UnclearFile
from rsfeas.models.table import TableModel, read_replications
from rsfeas.ui import actions
from rsfeas.ui.model import current, opening, pictures, question, uploads
from rsfeas.ui.model.form import Form, Values, remembered, row
from rsfeas.ui.model.question_draft import QuestionDraft
from rsfeas.ui.model.uploads import Upload
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import text

TITLE = "Replication table"
_SLOT = "table_upload"
_ORIGIN = "upload"
"""The note by which a study is known to have come from the same file, read the same way."""
_NONE = ""
_BOX_WIDTH = 270
_ADVICE = "Correct the file or the choices above, where a column can also be left out."


def show(workspace: Workspace) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        label = "Runs from another simulator, as CSV, TSV, Excel or Parquet"
        upload = uploads.uploader(_SLOT, label)
    if upload is None:
        st.caption(
            "A row for each run, with columns for its scenario, its replication number and each "
            "output. Exports from Simio, JaamSim and NetLogo can be used as they are."
        )
        return
    with right:
        uploads.questions(_SLOT, upload)
    model = _read(upload, right)
    if model is None:
        return
    is_open = workspace.study.notes.get(_ORIGIN) == (origin := _origin(upload, model.layout))
    # The open study's table has any runs that were added since.
    shown = workspace.study.model if is_open else model
    holds = f"{upload.name} holds"
    if shown.available is not None and not np.array_equal(shown.available, model.available):
        holds = f"With the runs added since, the table from {upload.name} holds"
    st.markdown(f"**{text.markdown(f'{holds} {current.runs_words(shown)}.')}**")
    st.markdown(text.markdown(_reading(model.layout)))
    uploads.notes(getattr(shown, "notes", []))
    trial = pictures.table("table", shown)
    if is_open:
        st.caption("This table is the one that is open, and this is its question.")
        current.edit_question(workspace, trial)
        return
    draft = remembered(
        "table question", (upload, model.outputs), lambda: QuestionDraft.first(trial)
    )
    asked = question.compose("table:question", draft, trial)
    st.caption(
        "The numbers above are only a start. Take outputs and cut-offs from what matters to you, "
        "and not from where these runs fall: the guarantee is for a question fixed beforehand. "
        "The limits themselves can be moved freely afterwards."
    )
    if st.button("Check these scenarios", type="primary", disabled=asked is None) and asked:
        opened = opening.use(model, asked)
        opened.note(_ORIGIN, origin)
        if asked.constraints:
            actions.run_pass(opened)
        opening.explore()


def _origin(upload: Upload, layout: Layout) -> str:
    checksum = remembered("table checksum", upload, lambda: zlib.crc32(upload.data))
    origin = f"{checksum} {upload.given.get('sheet')} {layout}"
    if layout.seed or layout.step or "copies" in upload.given:
        origin += f" {layout.seed} {layout.step} {upload.given.get('copies')}"
    return origin


def _read(upload: Upload, place: DeltaGenerator) -> TableModel | None:
    cells, model = None, None
    main, rest = place.container(), place.expander("More on how the file is read")
    try:
        cells = uploads.cells(_SLOT, upload)
        roles, doubt = remembered("table roles", cells, lambda: _proposed(cells))
        if doubt and roles["step"]:
            main.warning(text.markdown(f"{doubt} If that column is something else, say so below."))
        _columns(Form(_SLOT, roles), cells, main, rest)
        chosen = {name: value[:] for name, value in roles.items()}
        chosen["copies"] = upload.given.get("copies")
        model = remembered("table", (cells, chosen), lambda: read_replications(cells, **chosen))
    except InputError as error:
        uploads.refuse(upload, error, "" if cells is None else _ADVICE)
    with rest:
        uploads.header_row(Form(f"{_SLOT}:reading", upload.options))
        if cells is not None:
            st.dataframe(cells.preview(5))
    return model


def _proposed(cells: Cells) -> tuple[Values, str]:
    """Each role's columns, and the reader's doubt about the time steps, if it has one."""
    try:
        layout, doubt = propose_layout(cells), ""
    except UnclearFile as error:
        if error.option != "step":
            raise
        layout, doubt = propose_layout(cells, step=error.likely), uploads.plain(error)
    roles = vars(layout).items()
    return {role: list(c) if isinstance(c, tuple) else c or _NONE for role, c in roles}, doubt


def _reading(layout: Layout) -> str:
    def named(*columns: str) -> str:
        return " and ".join(f"“{column}”" for column in columns)

    parts = [
        f"Scenarios are named by {named(*layout.system)}."
        if layout.system
        else "All rows are of one scenario.",
        f"Runs are numbered by {named(layout.replication)}."
        if layout.replication
        else "Runs have no numbers.",
    ]
    if layout.seed:
        parts.append(f"Seeds are in {named(*layout.seed)}.")
    if layout.step:
        parts.append(f"A run's results are those of its last {named(layout.step)}.")
    if layout.value:
        parts.append(f"Outputs are named by {named(*layout.output)}.")
    return " ".join(parts)


def _columns(form: Form, cells: Cells, main: DeltaGenerator, rest: DeltaGenerator) -> None:
    def several(role: str, label: str, empty: str) -> None:
        form.several(role, label, cells.header, placeholder=empty, width=_BOX_WIDTH)

    def one(role: str, label: str, empty: str) -> None:
        form.choice(
            role, label, {_NONE: empty} | {name: name for name in cells.header}, width=_BOX_WIDTH
        )

    with main, row():
        several("system", "Scenario columns", "None: all one scenario")
        one("replication", "Replication column", "None")
    with main if form.values["seed"] or form.values["step"] else rest, row():
        several("seed", "Seed columns", "None")
        one("step", "Time-step column", "None: a row is a run")
    is_long = form.values["output"] or form.values["value"]
    with main if is_long else rest, row():
        several("output", "Columns that name the output", "None: a column for each output")
        one("value", "Column of their values", "None")
    with rest:
        several("ignore", "Columns to leave out", "None")
