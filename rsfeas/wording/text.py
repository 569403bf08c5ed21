"""Users' text on its way to the screen, where it must appear as it was typed."""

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


def distinct(headings: list[str]) -> list[str]:
    """Two headings may read alike, and a table's columns may not have one name."""
    return [name + WORD_JOINER * headings[:at].count(name) for at, name in enumerate(headings)]


def plotly(value: object) -> str:
    """For Plotly's titles, ticks, legends, annotations and hover templates."""
    return html.escape(str(value), quote=False).replace("%{", "&#37;{")


def capital(words: str) -> str:
    """Unlike str.capitalize, it leaves the other letters as they were typed."""
    return f"{words[:1].upper()}{words[1:]}"


def short(name: str, most: int = 22) -> str:
    """Cut from the middle, since long names tend to differ at their ends."""
    return name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}"
