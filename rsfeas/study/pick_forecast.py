"""How many more replications a pick is likely to take, before its pass has begun."""

import numpy as np

from rsfeas.criteria.mean_series import FIRST_LOOK
from rsfeas.study.picking import StudySelection
from rsfeas.study.remaining import PassForecast
from rsfeas.study.settings import Limits
from rsfeas.study.view import StudyView


def pick_forecast(study: StudyView, limits: Limits) -> int | None:
    """For `best` on `study` at `limits`. None until every system has a replication."""
    evidence = study.evidence
    selection = StudySelection(evidence, limits, "paired", study.passes)
    with evidence.store.lock:
        if not study.counts.all():
            return None
        selection.selector.conclude()
        left = PassForecast(study, "best", selection.limits, selection, joint=True)()
        if left.more is not None:
            return left.more
        # Some were ruled out on too few runs for a comparison, and are first brought up to that.
        comparing = evidence.best_feasible(selection.limits).forecast()
        needs = [FIRST_LOOK - study.counts, study.forecast(limits), comparing]
        return int(np.max(needs, axis=0).sum())
