"""A link can open any lesson, so each defines the terms that it uses."""

import re

import streamlit as st

from rsfeas.wording.glossary import TERMS


def used_in(*passages: str) -> list[str]:
    """The terms that these use, alone or in the plural. Abbreviations must match in case."""
    words = " ".join(passages)
    for command, letter in {"theta": "θ", "alpha": "α", "beta": "β", "xi": "ξ"}.items():
        words = words.replace(f"\\{command}", f" {letter} ")
    return [
        term
        for term in TERMS
        if re.search(rf"\b{term}(s|es)?\b", words, re.IGNORECASE if term.islower() else 0)
    ]


def show(*passages: str) -> None:
    """Define the terms that these passages use."""
    meanings = [f"**{term}**: {TERMS[term]}." for term in used_in(*passages)]
    st.container(key="terms").caption(" ".join(meanings))
