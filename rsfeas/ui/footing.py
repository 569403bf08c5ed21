"""The question that a short table raises: can its averages be taken at face value?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from rsfeas.criteria import Average
from rsfeas.criteria.mean_series import patience
from rsfeas.study import Study
from rsfeas.ui import actions, revising, session
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import text

_ANSWERS = {
    True: "No: runs vary in a roughly normal, bell-shaped way",
    False: "It could, or I am not sure",
}
_HELP = (
    "Something that happens in 3 of 100 runs is missing from 30 runs 40% of the time, and if it is "
    "large the average is far off. Answer from what you know of the model, not from these runs. "
    "Simio and Arena assume that the answer is no. Otherwise more runs are needed."
)
_UNSURE = "rare_runs_possible"


def ask(workspace: Workspace) -> None:
    """Nothing is shown unless a table is too short to wait for rare outcomes."""
    study = workspace.study
    averages = [one for one in study.settings.averages if _is_open(one)]
    if not averages or not _is_short(study):
        return
    answer: bool | None = all(one.normal for one in averages)
    if not answer and not study.notes.get(_UNSURE):
        answer = None
    outputs = text.markdown(" or ".join(dict.fromkeys(one.output_words for one in averages)))
    st.session_state["footing"] = answer
    st.radio(
        f"**Could a rare run have a very different {outputs} from all the runs in this table?**",
        list(_ANSWERS),
        index=None,
        format_func=_ANSWERS.__getitem__,
        key="footing",
        on_change=_answer,
        help=_HELP,
        horizontal=True,
        disabled=workspace.busy,
    )


def _is_open(criterion: Any) -> bool:
    return isinstance(criterion, Average) and not (criterion.between or criterion.rarest)


def _is_short(study: Study) -> bool:
    settings, available, systems = study.settings, study.model.available, len(study.model.names)
    error = settings.constraint_beta(systems) if settings.constraints else settings.alpha / systems
    return available is not None and available.min() < patience(error)


def _answer() -> None:
    normal, workspace = st.session_state["footing"], session.workspace()
    settings = workspace.study.settings

    def answered(criterion: Any) -> Any:
        return replace(criterion, normal=normal) if _is_open(criterion) else criterion

    workspace.note(_UNSURE, not normal)
    constraints = {name: answered(one) for name, one in settings.constraints.items()}
    revising.revise(constraints=constraints, objective=answered(settings.objective))
    if normal and constraints:
        actions.run_pass(session.workspace())
    elif normal:
        actions.find_best(session.workspace())
