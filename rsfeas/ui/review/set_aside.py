"""Says which sliders do not count, after a position that left a limit empty was applied."""

import streamlit as st

from rsfeas.ui.workspace import Workspace
from rsfeas.wording import text


def beside_sliders(workspace: Workspace) -> None:
    limits, constraints = workspace.limits, workspace.study.settings.constraints
    for name in workspace.set_aside:
        st.info(
            text.markdown(f"{workspace.spelled_out(name)}: no limit until you move its slider.")
        )
        st.button(
            text.markdown(f"Limit it to {constraints[name].format(limits[name], 12)} again"),
            f"in_force:{name}",
            on_click=workspace.set_limits,
            args=({name: limits[name]},),
        )


def under_answer(workspace: Workspace) -> None:
    constraints = workspace.study.settings.constraints
    if free := [constraints[name].words.removeprefix("the ") for name in workspace.set_aside]:
        words = "As in the position that you applied, this page puts no limit on the "
        st.caption(text.markdown(f"{words}{', or on the '.join(free)}."))
