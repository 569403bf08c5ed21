"""What does caution cost? What do I take to the meeting?"""

import streamlit as st

from rsfeas.review import comparison
from rsfeas.review.notes import Position
from rsfeas.ui import answer as parts
from rsfeas.ui import budgets, closer, limits, progress, session
from rsfeas.ui import recommendation as advice
from rsfeas.ui.review import (
    background,
    currency,
    decision,
    positions,
    record,
    set_aside,
    tradeoff,
    what_if,
)
from rsfeas.wording import sentences, text

workspace = session.workspace()
study = workspace.study
model = study.model

limits.sidebar(workspace, "no limits to review yet")
with st.sidebar:
    set_aside.beside_sliders(workspace)
    currency.chooser(workspace)

here = comparison.outcome(study, Position("", workspace.limits_in_force))
recommended = advice.of(workspace, here.answer, here.pick)
was_busy, was_unasked = workspace.busy, workspace.busy_unasked
heading = st.empty()
# One container, so that the charts keep their place however much is said above them.
status = st.container(gap="xsmall")
left, right = st.columns(2, gap="medium")
with left:
    found, agenda = tradeoff.limits_map(workspace)
with right:
    price = tradeoff.price(workspace)

headline = sentences.headline(here.answer, model.noun)
choice = recommended.summary if recommended else comparison.choice_words(study, here)
first, second = (choice, headline) if here.certified else (headline, choice)
heading.subheader(text.markdown(first), anchor=False)
with status:
    if not study.replications:
        next_step = "" if workspace.is_taken else " **Settle this region** fills in the map."
        st.markdown(f"Nothing is settled yet.{next_step}")
    elif here.answer.all_ruled_out:
        st.markdown(text.markdown(price.words))
    else:
        told = price.words if price.is_answered else "It is still undecided."
        st.markdown(f"{text.markdown(second)} **The price of caution:** {text.markdown(told)}")
    set_aside.under_answer(workspace)
    background.tell_of_change(workspace, here)
    advice.warnings(workspace)
    if not was_unasked:
        progress.show(workspace)
    if study.spent and not workspace.busy:
        budgets.warn(workspace, study.spent)
    if not found.table.guarantee.covered:
        parts.guarantee(workspace, found.table, here.answer)
# Below the map, which would otherwise jump under the pointer.
with st.container(gap="xsmall"):
    with (unasked := st.container()):
        if was_unasked and workspace.job:
            progress.watch(workspace.job)
    background.switch(workspace)
    closer.show(workspace, here.pick, here.position.limits)
    if here.answer.all_ruled_out:
        parts.relaxations(workspace, here.answer)
    if study.replications and found.table.guarantee.covered:
        parts.guarantee(workspace, found.table, here.answer)

# Each part has a container, so that one which comes or goes moves no box that is being typed in.
with st.container(gap="xsmall"):
    if recommended:
        st.markdown("##### The recommendation")
        st.markdown(text.markdown(f"{recommended.headline}. {recommended.notes}"))
        if not workspace.set_aside:
            advice.columns(workspace, recommended, with_chart=False)
        elif recommended.is_steady:  # Otherwise it has buttons, which run at every slider.
            advice.figures(workspace, recommended)

st.markdown("##### Positions")
positions.section(workspace)
with st.container():
    if study.replications:
        st.markdown(f"##### Why one {text.markdown(model.noun[0])} is in or out")
        record.explain(workspace, here)
with st.container():
    what_if.section(workspace, here)
st.markdown("##### The decision")
with st.container():
    decision.section(workspace, here)
st.markdown("##### Hand-outs")
record.handouts(workspace)

# A job that was running has the one progress bar, and the page is redrawn when it ends.
if not was_busy:
    with status:
        advice.start_due_backtest(workspace, recommended)
    with unasked:
        if not workspace.set_aside:
            closer.start_if_due(workspace, here.pick)
        background.start_if_due(workspace, agenda, price)
