"""Which systems meet my limits? What if I tighten them?"""

from functools import partial
from typing import Any

import streamlit as st

from rsfeas.charts.intervals import interval_chart
from rsfeas.review.results import verdicts_table
from rsfeas.searching.finalists import Finalists
from rsfeas.study import promises
from rsfeas.ui import (
    actions,
    advanced,
    budgets,
    closer,
    design_table,
    drawing,
    limits,
    progress,
    results,
    revising,
    session,
    settling,
    welcome,
)
from rsfeas.ui import answer as parts
from rsfeas.ui import recommendation as advice
from rsfeas.ui.model import more_runs
from rsfeas.ui.search import outcome, running, unsearched
from rsfeas.wording import policies, sentences, text

workspace = session.workspace()
study = workspace.study
model, objective = study.model, study.settings.objective
found, is_unsearched = Finalists.of(study), running.is_unsearched(workspace)

if study.settings.constraints or not (is_unsearched or (found and objective)):
    limits.sidebar(workspace, "no limits to check yet", with_thresholds=not is_unsearched)
    with st.sidebar.container():
        settling.switch(workspace)
if (panel := st.sidebar.expander("Advanced", key="advanced", on_change="rerun")).open:
    with panel:
        advanced.boxes(workspace)
is_first_screen = welcome.is_due(workspace)
with st.container(gap="xsmall"):
    revising.way_back(workspace)
    if is_first_screen:
        welcome.show(workspace)
if is_unsearched:
    unsearched.show(workspace)
    st.stop()
if found and not study.settings.constraints:
    outcome.without_limits(workspace, found)
    st.stop()

kind, thresholds = actions.question(workspace)
answer = study.known_at(workspace.limits)
table = study.known(thresholds) if kind == "check" else answer
pick = workspace.pick
recommended = advice.of(workspace, answer, pick)
detailed = parts.detailed(workspace, answer)
more = study.forecast(thresholds, kind)
unfinished, resume = actions.unfinished(workspace), partial(actions.resume, workspace)

headline = text.markdown(sentences.headline(answer, model.noun))
is_picked = bool(found and pick and pick.certified)
with st.container(gap="xsmall"):
    if recommended:
        advice.lead(workspace, recommended)
    elif pick and is_picked:
        outcome.lead(workspace, pick, answer)
    else:
        st.subheader(headline, anchor=False)
    advice.warnings(workspace)
    if recommended:
        st.markdown(f"##### {headline}")
with st.container(horizontal=True, vertical_alignment="center"):
    label = "Resume pass" if unfinished and unfinished.kind == kind else "Run pass"
    is_next = bool(more.any()) and not (workspace.out_of_runs or is_picked or is_first_screen)
    is_known = answer.all_ruled_out or (pick is not None and pick.status != "undecided")
    was_picking = bool(unfinished and unfinished.kind == "best") and not is_known
    is_next = is_next and not was_picking
    actions.button(label, actions.run_pass, workspace, primary=is_next, key="run_pass")
    if objective:
        sought = f"the {promises.best_word(objective)} {model.noun[0]}"
        label = f"Find {sought} that meets these limits"
        label = f"Resume finding {sought}" if was_picking else label
        actions.button(label, actions.find_best, workspace, primary=was_picking, done=is_known)
    st.page_link("pages/walks.py", label="Watch the walks", icon="▶️")

# One container, so that the charts keep their place however much is said above them.
with (status := st.container(gap="xsmall")):
    progress.show(workspace, resume)
    if pick and not is_picked:
        parts.pick(workspace, pick)
    parts.cleared(workspace, answer, detailed)
    if found and workspace.busy:
        st.caption(
            "The finalists are being simulated afresh, on numbers that the search never saw."
        )
    elif not (study.passes or study.replications or workspace.busy):
        st.caption("Set your limits on the left, then press Run pass to simulate.")
    elif study.replications and more.any() and workspace.can_run and model.runnable:
        scope = "" if kind == "screen" else "Each threshold is checked on its own. "
        st.caption(text.markdown(scope + sentences.forecast_words(more, model.noun)))
    elif answer.feasible and not (more.any() or pick or workspace.busy):
        st.caption("Every verdict at these limits is known. Move a limit to ask another question.")
    if study.spent and not workspace.busy:
        budgets.warn(workspace, study.spent, int(more.sum()), resume)
    elif more.any() and workspace.can_run and (words := study.hopeless(thresholds, kind)):
        budgets.warn(workspace, words, int(more.sum()))
    if study.replications and not table.guarantee.covered:
        parts.guarantee(workspace, table, answer)
    if pick:
        closer.show(workspace, pick)
    if found:
        outcome.qualify(workspace, found)
    if answer.all_ruled_out:
        parts.relaxations(workspace, answer)
    more_runs.show(workspace)

rings: dict[str, Any] = {
    "chosen": detailed if study.replications else None,
    "pick": pick.best if pick and pick.certified else None,
}
left, right = st.columns(2)
with left:
    design_table.overview(workspace, answer, rings)
if study.replications:
    with right:
        chart = interval_chart(model, answer, pinned=workspace.pinned, **rings)
        drawing.show(chart, "intervals", workspace.choose, secondary=True)
    if table.guarantee.covered:
        parts.guarantee(workspace, table, answer)
    parts.details(workspace, answer, detailed, recommended)
else:
    right.markdown(text.markdown(sentences.first_words(workspace.name, study.settings, model.noun)))
    right.markdown(text.markdown(policies.meaning(model, None)))

if recommended:
    advice.under_the_map(workspace, recommended)
design_table.show(workspace, answer, rings)
if found:
    outcome.further(workspace, found)
if kind == "check":
    st.markdown("##### Each threshold on its own")
    parts.threshold_counts(table)
if study.replications:
    results.show(workspace)
if study.passes:
    st.markdown("##### Passes")
    parts.history(workspace)
    if (panel := st.expander("Every verdict", key="verdicts", on_change="rerun")).open:
        panel.dataframe(verdicts_table(table).astype({"system": str}), hide_index=True)
with status:
    advice.start_due_backtest(workspace, recommended)
    closer.start_if_due(workspace, pick)
settling.start_soon(workspace)
