"""Changing the open study's settings, which may make it another study."""

from typing import Any

from rsfeas.ui import session


def revise(**changes: Any) -> None:
    """Change the open study's settings.

    If that makes a new question, it becomes a study of its own and the earlier one is left whole.
    """
    current = session.workspace()
    current.require_idle()
    study = current.study
    # Another method deserves a fair start, which costs nothing when the model is cheap.
    if "method" in changes and study.replications and study.model.cheap and study.model.runnable:
        session.open_study(study.restarted(**changes))
    elif len((revised := study.revised(**changes)).passes) == len(study.passes):
        current.replace_study(revised)
    else:
        session.open_study(revised)
