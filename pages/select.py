"""Which one should I pick, and what could still make that wrong?"""

import streamlit as st

from rsfeas.charts.verdict_map import verdict_map
from rsfeas.lab.selection_samples import SAMPLES
from rsfeas.ui import drawing, progress, session, terms
from rsfeas.ui.select import results
from rsfeas.ui.select.declared import DeclaredQuestion
from rsfeas.ui.select.own import OwnQuestion
from rsfeas.ui.select.samples import SampleQuestion
from rsfeas.ui.select.view import show_standings
from rsfeas.ui.select_only import OWN, PROBLEM
from rsfeas.wording import glossary, sentences, text

UPLOAD = "upload"

workspace = session.workspace()
model, selection = workspace.study.model, session.selection_of(workspace)
titles = {OWN: "The open study", UPLOAD: results.TITLE}
titles |= {name: sample.title for name, sample in SAMPLES.items()}
problem = st.sidebar.radio(
    "Problem", list(titles), format_func=titles.get, key=PROBLEM, persist_state="session"
)

if problem == UPLOAD:
    results.ask_for_file()
    st.stop()
if problem == OWN and selection and selection.table:
    results.show(workspace, selection)
    st.stop()
if problem == OWN and not selection and workspace.study.settings.objective is None:
    st.subheader(f"{text.markdown(model.title)} has no objective to choose by yet.", anchor=False)
    st.page_link("pages/model.py", label=":primary[Say what makes one the best →]")
    st.stop()

question: OwnQuestion | DeclaredQuestion | SampleQuestion
if problem != OWN:
    question = SampleQuestion(problem)
else:
    question = DeclaredQuestion(workspace, selection) if selection else OwnQuestion(workspace)
with st.sidebar:
    question.controls()

# Asked on both sides of the view: a job may end while it is made, or be started by it.
was_live = question.live
first = [drawn := question.view()]
live = was_live or question.live

answer = st.container(gap="xsmall")
headline, lead = answer.empty(), answer.empty()
with st.container(horizontal=True, vertical_alignment="center"):
    question.buttons(drawn.pick)
    if drawn.truth:
        right, how = drawn.truth
        verdict = "✓ Matches the known truth" if right else "✕ Does not match the known truth"
        st.markdown(f"**{verdict}:** {text.markdown(how)}", width="stretch")
close_calls = answer.container(gap="xsmall")


@progress.polled(live)
def picture() -> None:
    if live and not first and not question.live:
        st.rerun()
    view = first.pop() if first else question.view()
    headline.subheader(text.markdown(view.headline), anchor=False)
    lead.markdown(text.markdown(f"{view.lead} {view.meaning}"))
    pick = view.pick
    if pick.cost and pick.steps:
        drawing.play(view.film)
    elif isinstance(question, OwnQuestion) and question.limits:
        drawing.show(verdict_map(model, workspace.study.known_at(question.limits)), "select:map")
    if pick.promise and pick.basis != "none":
        st.markdown("##### What is promised")
        st.markdown(text.markdown(f"{pick.promise} {sentences.ABOUT_THE_MODEL}"))
    show_standings(view.leaderboard)
    for note in view.notes:
        st.caption(text.markdown(note))


picture()
if drawn.pick.cost and drawn.pick.steps:
    terms.show(glossary.of_a_selection(drawn.film.clock))
if isinstance(question, OwnQuestion):
    with close_calls:
        question.close_calls(drawn.pick, live)
