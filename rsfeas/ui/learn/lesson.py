"""What a lesson is, and how one is laid out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from rsfeas.charts import theme
from rsfeas.charts.film import Film
from rsfeas.ui import progress
from rsfeas.ui.drawing import play
from rsfeas.ui.jobs import Job
from rsfeas.ui.learn import controls, terms
from rsfeas.wording import text

BRF_PAPER = (
    "Kim, Andradóttir, Kim and Zhou, *Feasibility Determination for Subjective Probability "
    "Constraints*, arXiv:2605.27237."
)
ENDS_PAPER = (
    "Wang and You, *Ranking-and-Selection with Multiple Correct Answers and Non-Answerable "
    "Estimates*, arXiv:2606.21889. ENDS is reconstructed here from a summary of the paper."
)
PICTURE_HEIGHT = 300

Rows = Sequence[Sequence[str]]
"""A header, and then the rows of a table."""


@dataclass(frozen=True)
class Illustration:
    sentence: str
    """What this very picture shows."""
    picture: Film | go.Figure
    table: Rows = ()


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    """It starts the name of each control in the address."""
    title: str
    idea: str
    controls: Mapping[str, controls.Number | controls.Choice]
    build: Callable[..., Illustration]
    """Takes each control by name, and a seed if the lesson is random."""
    theory: str
    exercise: str
    source: str
    random: bool = True
    is_technical: bool = True
    """It uses the field's terms, so their meanings are listed under its picture."""

    @property
    def passages(self) -> list[str]:
        """What it says, whatever its controls are set to."""
        labels = [one.label for one in self.controls.values()]
        return [self.title, self.idea, *labels, self.theory, self.exercise]


def show(lesson: Lesson) -> None:
    with st.sidebar:
        values = {name: one.draw(f"{lesson.name}.{name}") for name, one in lesson.controls.items()}
        seed = {"seed": controls.seed()} if lesson.random else {}
    shown = _built(lesson, **values, **seed)
    with st.container(gap="xsmall"):
        st.subheader(lesson.title, anchor=False)
        st.markdown(lesson.idea)
        show_finding(shown.sentence)
    if isinstance(shown.picture, Film):
        play(shown.picture._replace(id=repr((lesson.name, values, seed)), height=PICTURE_HEIGHT))
    else:
        st.plotly_chart(shown.picture, config=theme.PLOTLY_CONFIG)
    if lesson.is_technical:
        terms.show(*lesson.passages, shown.sentence)
    show_table(shown.table)
    st.markdown(f"**Why.** {lesson.theory}\n\n**Try this.** {lesson.exercise}")
    st.caption(lesson.source)
    named = {f"{lesson.name}.{name}": value for name, value in values.items()}
    controls.show_link({"lesson": lesson.title} | named | seed)


def show_finding(headline: str, *rest: str) -> None:
    words = f"**{text.markdown(headline)}** {text.markdown(' '.join(rest))}"
    st.container(key="finding").markdown(words)


def show_table(table: Rows) -> None:
    rows = [dict(zip(table[0], map(text.markdown, row), strict=True)) for row in table[1:]]
    if rows:
        st.table(rows, hide_index=True)


def show_experiment(job: Job, running: bool, draw_results: Callable[[], None]) -> None:
    """`running` is as the page's buttons saw it, so that none stays disabled after the job."""
    if running:
        progress.watch(job, draw_results)
        return
    share, words = job.progress()
    if job.error:
        st.error(text.markdown(job.error))
    elif share < 1:
        st.caption(f"Stopped early: {words}.")
    draw_results()


@lru_cache(maxsize=16)
def _built(lesson: Lesson, **values: Any) -> Illustration:
    return lesson.build(**values)
