"""The study that this browser tab has open."""

from functools import cache
from typing import Any

import streamlit as st

from rsfeas import launch
from rsfeas.models.base import Simulator
from rsfeas.models.loading import load_model
from rsfeas.study import Study
from rsfeas.ui.workspace import Workspace

FIRST_SAMPLE = "inventory77"
_KEY = "workspace"


@cache
def launch_model() -> Simulator:
    """The model named on the command line, or else the sample."""
    return load_model(launch.options().model or FIRST_SAMPLE)


def new_study(model: Simulator, **settings: Any) -> Study:
    """A study of the model's own question, run as the command line asked. Keywords override."""
    options = launch.options()
    given = {"workers": options.workers, "scheduler": options.scheduler}
    seed = {} if options.seed is None else {"seed": options.seed}
    return Study.from_model(model, **given | seed | settings)


def workspace() -> Workspace:
    if _KEY not in st.session_state:
        open_study(new_study(launch_model()))
    current: Workspace = st.session_state[_KEY]
    return current


def open_study(study: Study) -> None:
    """Make this the tab's study, in place of the one it had open."""
    st.session_state[_KEY] = Workspace(study)
