"""How is this verdict being reached?"""

from dataclasses import replace

import streamlit as st

from rsfeas.charts.walks import walks_film
from rsfeas.ui import actions, answer, limits, progress, session, terms
from rsfeas.ui.drawing import play
from rsfeas.walks import narration, preview
from rsfeas.walks.scene import Scene
from rsfeas.wording import glossary, policies, sentences, text

# Redrawing the overview pauses a running pass, for too long when there are more systems.
MOST_WATCHED_LIVE = 500

workspace = session.workspace()
study, state = workspace.study, st.session_state
model = study.model

limits.sidebar(workspace, "no limits, so no walks yet", with_thresholds=True)

kind, thresholds = actions.question(workspace)
asked = {past.number: past.thresholds for past in study.passes if past.thresholds}
if not asked or asked[max(asked)] != thresholds:
    asked[len(study.passes) + 1] = thresholds


def pass_words(number: int) -> str:
    if number > len(study.passes):
        return "Your limits now"
    added = sentences.thresholds_words(study.settings, study.passes[number - 1].added)
    return f"Pass {number}" + (f": {added}" if added else "")


def run_pass() -> None:
    if study.replications:
        workspace.choose(workspace.chosen)  # Stay with the system that is being watched.
    actions.run_pass(workspace)


with st.container(gap="xsmall"):
    headline, lead = st.empty(), st.empty()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        answer.system_box(workspace, workspace.chosen, "walks:system", width=170)
        constraint_box = st.container()
        st.button(
            "Run pass",
            type="primary" if study.forecast(thresholds, kind).any() else "secondary",
            on_click=run_pass,
            disabled=workspace.is_taken or workspace.out_of_runs,
            help=glossary.OF_A_STUDY["Pass"],
        )
    status = st.container(gap="xsmall")
# With no key, the box returns to the latest entry whenever the list changes.
number = st.sidebar.selectbox("Pass to watch", sorted(asked, reverse=True), format_func=pass_words)

watched = study
if preview.can_preview(study):
    if state.get("walks:preview", (None,))[0] is not study:
        state["walks:preview"] = study, preview.preview_of(study)
    watched = state["walks:preview"][1]


def scene_of(name: str) -> Scene:
    return Scene.of(watched, workspace.chosen, name, number, asked[number], workspace.limits)


if (wanted := state.get("walks:wanted")) not in asked[number]:
    wanted = scene_of(next(iter(asked[number]))).deciding_constraint()
state["walks:constraint"] = wanted
name = constraint_box.selectbox(
    "Limit",
    list(asked[number]),
    format_func=workspace.spelled_out,
    key="walks:constraint",
    on_change=lambda: state.update({"walks:wanted": state["walks:constraint"]}),
)

scene = scene_of(name)
more = scene.steps_wanted()


def walk_on() -> None:
    state["walks:tried"] = scene.identity
    workspace.start("Walking on", scene.walk_on, more)


# Once the study's own runs have been seen, an edit to its question costs the guarantee.
first_look = preview.is_unseen(study) and watched is study
# Only a built-in model is run unasked, and only once, so that Stop means stop.
unasked = model.cheap and not first_look
if more and unasked and not workspace.busy and state.get("walks:tried") != scene.identity:
    walk_on()
    more = replace(scene).steps_wanted()

with status:
    progress.show(workspace)
    if not scene.guarantee.covered:
        st.warning(text.markdown(scene.guarantee.words))
    if first_look and not model.runnable:
        st.markdown("Press Run pass to see these walks.")
    elif more and not workspace.busy:
        needed = f"The walks need about {sentences.roughly(more)} more replications to end."
        effect = "The study's verdicts will not change."
        if first_look:
            effect = "They are the study's own, so settle its question and method first."
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"{needed} {effect}", width="stretch")
            st.button("Simulate them", on_click=walk_on, disabled=not workspace.can_run)

live = workspace.busy and len(model.names) <= MOST_WATCHED_LIVE


@progress.polled(live)
def picture() -> None:
    if workspace.chosen != scene.system and study.notes.get("chosen"):
        st.rerun()  # A click on the overview reruns only this fragment.
    latest = replace(scene)
    film, remarks = walks_film(latest, growing=workspace.busy), narration.remarks(latest)
    headline.subheader(text.markdown(narration.headline(latest)), anchor=False)
    meaning = policies.meaning(model, model.names[latest.system])
    lead.markdown(text.markdown(f"{meaning} {narration.added_thresholds(latest)}"))
    if watched is not study:
        remarks.append("A pass has other random numbers, so its walks will differ.")
    play(film, on_choose=workspace.choose)
    st.markdown(text.markdown(" ".join([*remarks, narration.key(latest)])))


picture()
terms.show(narration.terms(scene))
