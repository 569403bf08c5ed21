"""Settle several questions in turn, each on what the earlier ones left undecided."""

from collections.abc import Sequence

from rsfeas.results import PassEnding
from rsfeas.sampling.sampler import Interrupt, never
from rsfeas.study import Limits, Study


def settle_questions(
    study: Study, questions: Sequence[Limits], *, picks_only: bool, interrupt: Interrupt = never
) -> PassEnding:
    """Settle the pick at each set of limits and, unless `picks_only`, every system's verdict.

    A pick alone is far cheaper, since a system that is plainly dearer needs no verdict.
    """
    objective, runnable = study.settings.objective, study.sampler.store.runnable
    while True:
        before = study.replications
        for limits in questions:
            if not (picks_only and objective) and study.known_at(limits).undecided:
                study.screen(limits, interrupt=interrupt)
            elif objective and study.known_best(limits).status == "undecided":
                study.best(limits, interrupt=interrupt)
            else:
                continue
            # A table's first pass reads every row, so a second could add nothing.
            if (ending := study.passes[-1].ending) != "finished" or not runnable:
                return ending
        # New replications move the estimates, which can reopen an earlier pick.
        if study.replications == before:
            return "finished"
