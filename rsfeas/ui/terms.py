"""A page's own words, with their meanings."""

from collections.abc import Mapping

import streamlit as st

from rsfeas.wording import text


def show(terms: Mapping[str, str]) -> None:
    st.markdown("##### How to read this")
    lines = (f"- **{text.markdown(term)}.** {text.markdown(terms[term])}" for term in terms)
    st.markdown("\n".join(lines))
