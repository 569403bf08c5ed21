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


def revise(**changes: Any) -> None:
    """Change the open study's settings.

    If that makes a new question, it becomes a study of its own and the earlier one is left whole.
    """
    current = workspace()
    current.require_idle()
    study = current.study
    # Another method deserves a fair start, which costs nothing when the model is cheap.
    if "method" in changes and study.replications and _is_cheap_to_restart(study):
        open_study(study.restarted(**changes))
    elif len((revised := study.revised(**changes)).passes) == len(study.passes):
        current.replace_study(revised)
    else:
        open_study(revised)


def _is_cheap_to_restart(study: Study) -> bool:
    return study.model.cheap and study.sampler.store.runnable


def open_study(study: Study) -> None:
    """Make this the tab's study, in place of the one it had open."""
    st.session_state[_KEY] = Workspace(study)
