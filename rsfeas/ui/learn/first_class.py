"""A first class: its plan, and the worksheet and answers to print."""

import streamlit as st

from rsfeas.ui import downloads
from rsfeas.ui.learn import worksheet
from rsfeas.ui.learn.lesson import show_table
from rsfeas.wording import text

TITLE = "A 90-minute class"


def show() -> None:
    sheet = worksheet.read()
    st.subheader(TITLE, anchor=False)
    st.markdown(text.markdown(sheet.aim))
    with st.container(horizontal=True, vertical_alignment="center"):
        downloads.button("Worksheet", "worksheet.html", lambda: sheet.html(with_answers=False))
        downloads.button("Plan and answers", "answers.html", lambda: sheet.html(with_answers=True))
        st.caption("Each opens in a browser, ready to print.")
    st.markdown(f"**Beforehand.** {text.markdown(sheet.preparation)}")
    show_table(sheet.timetable)
