"""The passes that buttons start. Each runs in the background on the sliders as they stand."""

from collections.abc import Callable

import streamlit as st

from rsfeas.core.errors import InputError, RsfeasError
from rsfeas.planning import backtest
from rsfeas.planning.recommendation import has_fitted_demand, steady_estimates
from rsfeas.sampling.sampler import Interrupt
from rsfeas.study import Study
from rsfeas.study.results import Pass, PassKind
from rsfeas.ui import revising, session
from rsfeas.ui.jobs import QUICK_SECONDS, Work
from rsfeas.ui.workspace import FOLLOW_BEST as FOLLOW_BEST
from rsfeas.ui.workspace import Workspace


def button(
    label: str,
    action: Callable[[Workspace], None],
    workspace: Workspace,
    *,
    primary: bool = False,
    done: bool = False,
    key: str | None = None,
) -> None:
    st.button(
        label,
        key,
        type="primary" if primary else "secondary",
        on_click=lambda: action(workspace),
        disabled=done or not (workspace.can_run or workspace.busy_unasked),
    )


def question(workspace: Workspace) -> tuple[PassKind, dict[str, list[float]]]:
    """What "Run pass" settles: the sliders' one question, or every added threshold too."""
    return "check" if any(workspace.pinned.values()) else "screen", workspace.thresholds


def unfinished(workspace: Workspace) -> Pass | None:
    """The last pass, if it was cut short and the sliders still ask its question."""
    study, (kind, thresholds) = workspace.study, question(workspace)
    last = study.passes[-1] if study.passes and not study.is_in_pass else None
    if last is None or last.ending not in ("stopped", "budget", "failed"):
        return None
    at_limits = {name: [limit] for name, limit in workspace.limits.items()}
    ours = [(kind, thresholds, ""), ("relax", at_limits, ""), ("best", at_limits, "paired")]
    return last if last.question in ours else None


def resume(workspace: Workspace) -> None:
    """Go on with the unfinished pass, whichever kind it is, or else run one."""
    study, limits, last = workspace.study, workspace.limits, unfinished(workspace)
    if last and last.kind == "relax":
        find_relaxation(workspace)
    elif last and last.kind == "best" and last.narrow and study.settings.width != "narrow":
        workspace.start("Looking closer", lambda stop: study.look_closer(limits, interrupt=stop))
    elif last and last.kind == "best":
        find_best(workspace)
    else:
        run_pass(workspace)


def run_pass(workspace: Workspace) -> None:
    study, (kind, thresholds) = workspace.study, question(workspace)
    workspace.require_idle()
    expected = int(study.forecast(thresholds, kind).sum()) if study.replications else 0
    workspace.start("Running the pass", pass_work(workspace), expected)


def has_nothing_to_add(workspace: Workspace) -> bool:
    """Whether a pass at the sliders would make no replication, and finish no earlier pass."""
    study, (kind, thresholds) = workspace.study, question(workspace)
    if not study.passes or ((last := unfinished(workspace)) and last.kind == kind):
        return False
    if not study.model.runnable:
        return workspace.out_of_runs
    return not study.forecast(thresholds, kind).any()


def pass_work(workspace: Workspace, *, unasked: bool = False) -> Work:
    """Settle the question at the sliders, and then the pick or how far to relax."""
    study, limits, follow = workspace.study, workspace.limits, workspace.follows_best
    (kind, thresholds), is_settled = question(workspace), has_nothing_to_add(workspace)
    # Not with added thresholds, since MPB covers only those of the first pass.
    picks_first = follow and kind == "screen" and has_fitted_demand(study) and not study.passes

    def settle(interrupt: Interrupt) -> bool:
        if kind == "check":
            return study.check(thresholds, interrupt=interrupt).ending == "finished"
        return study.screen(limits, interrupt=interrupt).ending == "finished"

    def work(interrupt: Interrupt) -> None:
        if picks_first and study.best(limits, interrupt=interrupt).ending != "finished":
            return
        if not (is_settled or settle(interrupt)):
            return
        if is_worth_relaxing(study, limits):
            study.relax(limits, interrupt=interrupt)
        elif follow and not study.known_at(limits).all_ruled_out:
            is_used_up = is_settled and workspace.out_of_runs
            if study.known_best(limits).status == "undecided" and not is_used_up:
                study.best(limits, interrupt=interrupt)
            _follow_up(workspace, limits, interrupt, with_backtest=not unasked)

    return work


def is_worth_relaxing(study: Study, limits: dict[str, float]) -> bool:
    """Whether nothing is cleared, and how far to relax is unknown but cheap to find."""
    if not (study.model.cheap and limits and study.known_at(limits).all_ruled_out):
        return False
    return not all(one.cleared for one in study.known_relaxations(limits))


def find_best(workspace: Workspace) -> None:
    study, limits = workspace.study, workspace.limits
    workspace.note(FOLLOW_BEST, True)
    workspace.note("chosen", None)

    def work(interrupt: Interrupt) -> None:
        is_finished = study.best(limits, interrupt=interrupt).ending == "finished"
        if is_finished and is_worth_relaxing(study, limits):
            study.relax(limits, interrupt=interrupt)
        _follow_up(workspace, limits, interrupt)

    workspace.start("Choosing", work)


def _follow_up(
    workspace: Workspace, limits: dict[str, float], interrupt: Interrupt, with_backtest: bool = True
) -> None:
    if not interrupt():
        steady_estimates(workspace.study, limits, interrupt)
        workspace.closer_due = limits
        if with_backtest:
            workspace.backtest_due = limits


def refine_estimates(workspace: Workspace) -> None:
    study, limits = workspace.study, workspace.limits
    workspace.start("Estimating", lambda interrupt: steady_estimates(study, limits, interrupt))


def run_backtest(workspace: Workspace, wait: float = QUICK_SECONDS) -> None:
    study, limits = workspace.study, workspace.limits

    def work(interrupt: Interrupt) -> None:
        steady_estimates(study, limits, interrupt)
        try:
            found = backtest.backtest(study, limits, interrupt)
        except RsfeasError as error:
            raise InputError(f"{backtest.COULD_NOT_RUN} {error}") from None
        if found:
            workspace.note(backtest.NOTE, found.model_dump(mode="json"))

    workspace.start("Back-testing", work, wait=wait)


def find_relaxation(workspace: Workspace) -> None:
    study, limits = workspace.study, workspace.limits
    workspace.start("Relaxing", lambda interrupt: study.relax(limits, interrupt=interrupt))


def confirm(workspace: Workspace) -> None:
    """Ask the same question on fresh random numbers, as a study of its own."""
    workspace.require_idle()
    revising.branch(workspace.study.restarted(), "on fresh random numbers")
    run_pass(session.workspace())
