"""Does the guarantee hold? How do the methods compare?"""

import streamlit as st

from rsfeas.ui.learn import check, compare, lesson
from rsfeas.ui.learn.controls import IN_ADDRESS
from rsfeas.ui.learn.lessons import LESSONS

EXPERIMENTS = {check.TITLE: check.show, compare.TITLE: compare.show}

topic = st.sidebar.radio(
    "Lesson", [*LESSONS, *EXPERIMENTS], key="lesson", label_visibility="collapsed", **IN_ADDRESS
)
if topic in LESSONS:
    lesson.show(LESSONS[topic])
else:
    EXPERIMENTS[topic]()
