"""When a replication table runs out: which scenarios need more runs, and taking those runs in."""

import pandas as pd
import streamlit as st

from rsfeas.core.currency import heading
from rsfeas.core.errors import InputError
from rsfeas.core.typed_numbers import tidy
from rsfeas.models.table import TableModel
from rsfeas.report.sheets import csv_bytes, frame_rows
from rsfeas.study import Study, promises
from rsfeas.ui import actions, downloads, footing
from rsfeas.ui.model import uploads
from rsfeas.ui.model.form import keep, remembered, row
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_SLOT = "more_runs_upload"
_MOST_SHOWN = 500
_TITLES = {"system": "Scenario", "replications": "Runs so far", "more": "More runs"}


def show(workspace: Workspace) -> None:
    """Nothing is shown unless the study is of a table."""
    if not isinstance(workspace.study.model, TableModel):
        return
    earlier = uploads.held(_SLOT)
    if earlier and earlier.draft.setdefault("workspace", workspace) is not workspace:
        keep(_SLOT, None)
    with st.container(border=True, gap="xsmall", key="more_runs"):
        footing.ask(workspace)
        left, right = st.columns([4, 3])
        with left, st.container(gap="xsmall"):
            _plan(workspace)
        with right:
            rule = "Make them with new seeds, and upload them all, whatever their results."
            upload = uploads.uploader(_SLOT, "Upload more runs", help=rule, disabled=workspace.busy)
        if upload:
            _add(workspace, upload)


def _plan(workspace: Workspace) -> None:
    study = workspace.study
    if not (study.replications and (workspace.limits or study.settings.objective)):
        st.markdown("After a pass, this says which scenarios need more runs.")
        return
    kind, thresholds = actions.question(workspace)
    wanted = study.run_plan(thresholds, kind)
    plan = _best_first(study, _beyond_the_table(study, wanted))
    if wanted.empty:
        at_limits = "Every scenario has its verdict at these limits."
        st.markdown(at_limits if workspace.limits else "No scenario needs more runs.")
        return
    if plan.empty:
        st.markdown("The table has runs that are not used yet, and they may be enough.")
        return
    st.markdown(text.markdown(plan_words(plan)))
    if (objective := study.settings.objective) and len(plan) > 1:
        best = promises.best_word(objective)
        scope = "serves the pick too, and " if kind == "screen" else ""
        st.caption(f"The plan {scope}lists the {best} so far first. Any part of it helps.")
    with row():
        plan = plan.rename(columns=_TITLES)
        downloads.button("Download run plan", "run-plan.csv", lambda: csv_bytes(frame_rows(plan)))
        if (panel := st.popover("See the estimates", key="plan", on_change="rerun")).open:
            panel.dataframe(_with_estimates(workspace, plan), hide_index=True, width=720)
            if len(plan) > _MOST_SHOWN:
                panel.caption(f"These are the first {_MOST_SHOWN}. The download has them all.")


def _beyond_the_table(study: Study, plan: pd.DataFrame) -> pd.DataFrame:
    """The study counts the runs that it has used, but nobody need make again those that wait."""
    assert study.model.available is not None
    held = study.model.available[[study.model.index(one) for one in plan["system"]]]
    plan = plan.assign(replications=held, more=plan["replications"] + plan["more"] - held)
    return plan[plan["more"] > 0].copy()


def _best_first(study: Study, plan: pd.DataFrame) -> pd.DataFrame:
    if not (objective := study.settings.objective):
        return plan
    means = study.objective_means()[[study.model.index(one) for one in plan["system"]]]
    title = heading(f"Estimated {objective.words}", objective.currency)
    plan[title] = [tidy(mean) for mean in means.tolist()]
    return plan.iloc[(objective.sign * means).argsort(kind="stable")]


def plan_words(plan: pd.DataFrame) -> str:
    fewest, most = (sentences.roughly(end) for end in (plan["more"].min(), plan["more"].max()))
    names = sentences.some(plan["system"].tolist(), 3)
    if len(plan) == 1:
        return f"Scenario {names} needs about {most} more runs, with new seeds."
    each = most if fewest == most else f"{fewest} to {most}"
    return (
        f"{len(plan):,} scenarios ({names}) need about {each} more runs each, "
        f"or {sentences.roughly(plan['more'].sum())} in all, with new seeds."
    )


def _with_estimates(workspace: Workspace, plan: pd.DataFrame) -> pd.DataFrame:
    study, shown = workspace.study, plan.head(_MOST_SHOWN)
    answer = study.known_at(workspace.limits)
    systems = [study.model.index(name) for name in shown["Scenario"]]
    for name, constraint in study.settings.constraints.items():
        shown[constraint.words] = [sentences.estimate_words(answer, name, one) for one in systems]
    return shown


def _add(workspace: Workspace, upload: uploads.Upload) -> None:
    """Say what the file would add, and add it on request, since that cannot be undone."""
    study, model, state = workspace.study, workspace.study.model, upload.draft
    if "added" in state:
        added = sentences.count(state["added"], ("run", "runs"))
        st.success(text.markdown(f"Added {added} from {upload.name}."))
        return
    assert isinstance(model, TableModel)
    uploads.questions(_SLOT, upload)
    try:
        cells = uploads.cells(_SLOT, upload)
        inputs = (cells, upload.given, model)
        longer = remembered("more runs", inputs, lambda: model.extended(cells, **upload.given))
        st.markdown(text.markdown(f"Read from {upload.name}. {longer.added}"))
        uploads.notes([note for note in longer.notes if note not in model.notes])
        if longer.added.new and st.button(
            "Add these runs", type="primary", disabled=workspace.busy
        ):
            study.add_replications(cells, **upload.given)
            state["added"], upload.data = longer.added.new, b""
            if workspace.limits:
                actions.run_pass(workspace)
            elif study.settings.objective:
                actions.find_best(workspace)
            st.rerun()
    except InputError as error:
        uploads.refuse(upload, error, "Nothing was added.")
