"""What is being simulated? Load or build my own."""

import streamlit as st

from rsfeas.ui import progress, session
from rsfeas.ui.model import current, demand, files, inventory, opening, table
from rsfeas.ui.model.form import Form, kept
from rsfeas.wording import text

workspace = session.workspace()
ways = {
    current.TITLE: lambda: current.show(workspace),
    files.TITLE: files.show,
    inventory.TITLE: inventory.show,
    demand.TITLE: demand.show,
    table.TITLE: lambda: table.show(workspace),
    files.PYTHON_TITLE: files.show_python,
}

opening.leave_if_asked()
with st.container():
    st.subheader(text.markdown(current.headline(workspace.study.model)), anchor=False)
    kept(opening.WAY, lambda: current.TITLE)
    way = Form("model", session.drafts()).tabs(
        opening.WAY, "See this model, or bring your own", list(ways), label_visibility="collapsed"
    )
    with st.container():
        progress.show(workspace)
    ways[way]()
