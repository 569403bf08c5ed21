"""Lessons, a first class, and two experiments: does the guarantee hold, and which method wins?"""

from functools import partial

import streamlit as st

from rsfeas.ui.learn import check, compare, first_class, lesson
from rsfeas.ui.learn.controls import IN_ADDRESS
from rsfeas.ui.learn.lessons import LESSONS

TOPICS = {title: partial(lesson.show, one) for title, one in LESSONS.items()}
OTHERS = {module.TITLE: module.show for module in (check, compare, first_class)}
titles = [*TOPICS, *OTHERS]


def turn_to(title: str) -> None:
    st.session_state["lesson"] = title


with st.sidebar:
    topic = st.selectbox("Lesson", titles, key="lesson", **IN_ADDRESS)
    at = titles.index(topic)
    with st.container(horizontal=True, gap="xsmall"):
        for label, to in (("Previous", at - 1), ("Next", at + 1)):
            is_off = not 0 <= to < len(titles)
            st.button(label, on_click=turn_to, args=(titles[to % len(titles)],), disabled=is_off)
        st.button("Class plan", type="tertiary", on_click=turn_to, args=(first_class.TITLE,))
(TOPICS | OTHERS)[topic]()
