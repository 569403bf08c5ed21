"""Escape users' text, so that names and messages appear exactly as they were typed."""

import html
import re

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit looks for emoji codes, icons, addresses and arrows after it has removed backslashes,
# so those are broken up with an invisible word joiner.
_FOUND_LATER = re.compile(
    r":(?=[\w+-]+[:/]|//)|@(?=\w)|www(?=\.)|<(?=[-=])|-(?=[->])|[>~](?==)", re.IGNORECASE
)
WORD_JOINER = "\u2060"


def markdown(value: object) -> str:
    """One line for anything in Streamlit that reads Markdown: text, labels, alerts, tabs."""
    line = " ".join(str(value).split())
    return _PUNCTUATION.sub(r"\\\g<0>", _FOUND_LATER.sub(rf"\g<0>{WORD_JOINER}", line))


def plotly(value: object) -> str:
    """For Plotly's titles, ticks, legends, annotations and hover templates."""
    return html.escape(str(value), quote=False).replace("%{", "&#37;{")
