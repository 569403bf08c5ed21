"""Open a sample or a model file, or learn how to start with a Python model."""

import streamlit as st

from rsfeas.core.errors import InputError
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.loading import inventory_samples, range_sample
from rsfeas.models.model_file import MAX_BYTES, read_model_file
from rsfeas.models.python import Model
from rsfeas.ui import session
from rsfeas.ui.model import inventory, opening, uploads
from rsfeas.ui.model.form import remembered, row
from rsfeas.wording import text
from rsfeas.wording.assumptions import assumptions

TITLE = "Sample or model file"
PYTHON_TITLE = "Python model"
_IN_BRIEF = ("Horizon", "Demand", "Lead time", "Unmet demand")

EXAMPLE = """\
import rsfeas


def simulate(tills, rng):
    \"\"\"One replication. All randomness comes from rng.\"\"\"
    waits = rng.exponential(12 / tills, size=50)
    cost = 100 * tills + waits.sum()
    return {"longest_wait": waits.max(), "cost": cost}


model = rsfeas.Model(simulate, systems=[2, 3, 4, 5])
"""


def show() -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown("##### Start from a sample")
        for name, sample in remembered("samples", None, inventory_samples).items():
            _offer(name, sample)
        _offer_ranges()
    with right:
        st.markdown("##### Open a model file")
        label = "A .toml file, as downloaded from this page. It holds data only."
        if upload := uploads.uploader("model_upload", label, MAX_BYTES):
            try:
                model = remembered(
                    "model file",
                    upload,
                    lambda: InventoryModel(read_model_file(upload.data, upload.name)),
                )
            except InputError as error:
                st.error(text.markdown(error))
            else:
                _offer("file", model, is_own=True)


def show_python() -> None:
    with st.container(width=760):
        st.markdown(
            "Any simulation that Python can call will do, SimPy included. Write a function that "
            "runs one replication, save it as `my_model.py`, and name it when you start rsfeas:"
        )
        st.code(EXAMPLE, language="python")
        st.code("rsfeas my_model.py", language=None)
        st.markdown("Then compose its question on this page. For a SimPy sample, start:")
        st.code("rsfeas clinic", language=None)
        st.markdown(
            "To search ranges in place of a list, declare "
            '`rsfeas.RangeModel(simulate, ranges={"tills": (2, 20)})`.'
        )
        st.caption(
            "Add `--workers 4` to run four replications at a time. This page never uploads or runs "
            "code: only whoever starts rsfeas decides what runs."
        )
        launched = session.launch_model()
        if isinstance(launched, Model) and st.button(text.markdown(f"Use {launched.title}")):
            opening.use(launched, fresh=True)
            opening.explore()


def _offer_ranges() -> None:
    model = range_sample()
    with st.container(border=True, gap="xsmall", key="offer_warehouse"):
        st.markdown(f"**{text.markdown(model.title)}**")
        st.caption(
            "The stores share the warehouse's stock. It lists no policies: rsfeas searches ranges "
            "of five stock levels and a mode of supply, and then certifies its pick."
        )
        used = st.button("Use this model", "use:warehouse", type="primary")
    if used:
        opening.use(model)
        opening.explore()


def _offer(key: str, model: InventoryModel, is_own: bool = False) -> None:
    with st.container(border=True, gap="xsmall", key=f"offer_{key}"):
        st.markdown(f"**{text.markdown(model.title)}**")
        words = assumptions(model.spec)
        st.caption(text.markdown(" ".join(words[topic] for topic in _IN_BRIEF)))
        with row():
            used = st.button("Use this model", f"use:{key}", type="primary")
            st.button(
                "Edit in the form", f"edit:{key}", on_click=inventory.edit, args=(model.spec,)
            )
    if used:
        opening.use(model, fresh=is_own)
        opening.explore()
