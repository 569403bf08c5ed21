"""What is being simulated? Load or build my own."""

import streamlit as st

from rsfeas.ui import progress, session
from rsfeas.ui.model import current, demand, files, inventory, opening, table
from rsfeas.ui.model.form import Form, kept
from rsfeas.wording import text

workspace = session.workspace()
ways = {
    current.TITLE: (current.headline(workspace.study.model), lambda: current.show(workspace)),
    files.TITLE: ("Start from a sample or a model file.", files.show),
    inventory.TITLE: ("Describe an item, and the policies to compare.", inventory.show),
    demand.TITLE: ("From your past sales to a reorder policy.", demand.show),
    table.TITLE: ("From your simulator's runs to verdicts.", lambda: table.show(workspace)),
    files.PYTHON_TITLE: ("Run a simulation written in Python.", files.show_python),
}

opening.leave_if_asked()
with st.container():
    heading = st.container()
    kept(opening.WAY, lambda: current.TITLE)
    way = Form("model", session.drafts()).tabs(
        opening.WAY, "See this model, or bring your own", list(ways), label_visibility="collapsed"
    )
    headline, show = ways[way]
    heading.subheader(text.markdown(headline), anchor=False)
    with st.container():
        progress.show(workspace)
    show()
