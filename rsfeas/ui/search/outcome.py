"""What Explore adds for a study of finalists: the edges, the nearest, and searching again."""

from functools import partial
from typing import Any

import streamlit as st

from rsfeas.models.range_model import RangeModel
from rsfeas.review import costs
from rsfeas.searching.finalists import FINALISTS, SCOPE, Finalists
from rsfeas.selection.pick import Pick
from rsfeas.study.results import Screening
from rsfeas.ui import actions, budgets, design_table, progress, refusals
from rsfeas.ui.search import by_hand, ranges, running, watching
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

_AGAIN, _EDITED = "search again", "search edited"


def lead(workspace: Workspace, pick: Pick, answer: Screening) -> None:
    """A search is run for its pick, so that comes before the count of verdicts."""
    study = workspace.study
    model, objective = study.model, study.settings.objective
    assert objective is not None
    headline = sentences.pick_headline(pick, objective, model.noun, close_calls=False)
    st.subheader(f"★ {text.markdown(headline)}", anchor=False, help=text.markdown(pick.promise))
    best = model.index(pick.best)
    cost = costs.cost_words(objective, study.objective_means()[best])
    lines = [f"Its {objective.words} is {cost}."]
    if model.current == model.names[best]:
        lines.append("It is the current design.")
    elif model.current and (gap := costs.gap(study, best, model.index(model.current))):
        lines.append(f"Against the current design, that is {costs.gap_words(objective, gap)}.")
    lines.append(sentences.headline(answer, model.noun))
    if answer.undecided:
        lines.append("The pick is certified all the same.")
    st.markdown(text.markdown(" ".join(lines)))


def without_limits(workspace: Workspace, found: Finalists) -> None:
    """The whole page, since there is then only a pick to show."""
    pick = workspace.study.known_best()
    headline = sentences.pick_headline(pick, workspace.study.settings.objective, FINALISTS)
    st.subheader(text.markdown(headline), anchor=False)
    if pick.status == "undecided":
        actions.button("Certify the pick", actions.find_best, workspace, primary=True)
    resume = partial(actions.find_best, workspace)
    progress.show(workspace, resume)
    if workspace.study.spent and not workspace.busy:
        budgets.warn(workspace, workspace.study.spent, go_on=resume)
    qualify(workspace, found)
    st.caption(text.markdown(f"{pick.promise} {SCOPE} {sentences.ABOUT_THE_MODEL}"))
    design_table.show(workspace, None, {"chosen": None, "pick": pick.best})
    further(workspace, found)


def qualify(workspace: Workspace, found: Finalists) -> None:
    """Under the pick: whatever a search's answer must not be read without."""
    pick, limits = workspace.pick, workspace.limits
    if workspace.busy or pick is None:
        return
    if pick.status == "none":
        st.warning(text.markdown(" ".join(found.nearest_words(limits))))
    if edges := found.edge_words(pick, limits):
        st.info(text.markdown(" ".join([*edges, "You can widen the ranges below."])))
    is_empty_handed = pick.status == "none" and limits != found.limits
    if limits and (is_empty_handed or found.left_behind(limits)):
        aimed = sentences.limits_words(workspace.study.settings, _still_asked(workspace, found))
        why = f"The finalists were chosen for {aimed or 'other limits'}."
        with st.container(horizontal=True, vertical_alignment="center"):
            _button(workspace, "Search again at these limits", found.ranges, _AGAIN, primary=True)
            st.caption(
                text.markdown(f"{why} Others may suit these limits better."), width="stretch"
            )
        refusals.show(_AGAIN)


def further(workspace: Workspace, found: Finalists) -> None:
    model = workspace.study.model
    st.markdown("##### The search")
    st.caption(text.markdown(found.effort_words))
    if not isinstance(model, RangeModel):
        st.markdown(text.markdown(f"It covered {found.ranges_words}."))
        return
    with st.expander("Change the ranges, and search again"):
        with refusals.shown():
            typed = ranges.edit(model.space, found.ranges)
            with st.container(horizontal=True, vertical_alignment="center"):
                _button(workspace, "Search these ranges", typed, _EDITED)
                st.caption(
                    "At the limits on the left, as a new study. This one stays in your list."
                )
        refusals.show(_EDITED)
    with st.expander("Add a design by hand, such as the one in use today"):
        by_hand.show(workspace, found.designs[workspace.chosen])
    if (search := running.search_of(workspace)) and search.snapshot().rounds:
        panel = st.expander("How it closed in", key="search:course", on_change="rerun")
        if panel.open:
            with panel:
                watching.pictures(search)


def _still_asked(workspace: Workspace, found: Finalists) -> dict[str, float]:
    return {name: limit for name, limit in found.limits.items() if name in workspace.limits}


def _button(
    workspace: Workspace,
    label: str,
    typed: dict[str, Any] | None,
    place: str,
    primary: bool = False,
) -> None:
    st.button(
        label,
        type="primary" if primary else "secondary",
        on_click=refusals.kept(place)(running.start),
        args=(typed,),
        disabled=typed is None or not workspace.can_run,
    )
