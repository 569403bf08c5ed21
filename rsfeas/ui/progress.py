"""The running job's progress and stop button, or its error. Any page may show it."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from urllib.parse import urlsplit

import streamlit as st
from streamlit.errors import StreamlitInvalidLayoutContextError

from rsfeas.study.progress import unused_words
from rsfeas.study.resuming import MENDED
from rsfeas.ui import launch
from rsfeas.ui.jobs import Job, JobHolder
from rsfeas.ui.workspace import TIME_BUDGET, Workspace
from rsfeas.wording import text

POLL_SECONDS = 0.5
REDRAW_SECONDS = 2.0
SHARE_OF_RUN = 0.1
"""Explore is redrawn during a run, but so that this takes at most this share of the time."""
_DRAWN, _BEGUN = "page_drawn", "page_begun"


@contextmanager
def redrawn_if_it_ends(job: Job | None) -> Iterator[None]:
    """A job that ends halfway down the page leaves the top half busy, with nothing to poll it."""
    was_running = job is not None and job.running
    started = time.thread_time()
    st.session_state.pop(_DRAWN, None)
    st.session_state[_BEGUN] = object()
    yield
    pause = max(REDRAW_SECONDS, (time.thread_time() - started) / SHARE_OF_RUN)
    st.session_state[_DRAWN] = time.monotonic() + pause
    if job and was_running and not job.running:
        st.rerun()


def polled(is_live: bool) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """For a fragment that also writes outside itself, and is redrawn while it `is_live`.

    A redraw may be under way when the user leaves the page, which takes those places with it.
    """

    def decorate(draw: Callable[[], None]) -> Callable[[], None]:
        page = st.session_state.get(_BEGUN)

        @st.fragment(run_every=POLL_SECONDS if is_live else None)
        @wraps(draw)
        def unless_left() -> None:
            try:
                draw()
            except StreamlitInvalidLayoutContextError:
                if st.session_state.get(_BEGUN) is page:
                    raise

        return unless_left

    return decorate


def show(holder: JobHolder, go_on: Callable[[], None] | None = None) -> None:
    """`go_on` resumes a workspace's run, should its time budget be lifted."""
    job = holder.job
    if isinstance(holder, Workspace):
        _tell(holder, go_on)
    if job and job.running:
        watch(job, _follower(holder) if isinstance(holder, Workspace) else lambda: None)
    elif job and job.error:
        st.error(text.markdown(f"{job.error} Replications already made are kept."))


def _tell(workspace: Workspace, go_on: Callable[[], None] | None) -> None:
    study, options = workspace.study, launch.options
    if mended := study.notes.get(MENDED):
        st.caption(text.markdown(mended))
    has_workers = (options.workers > 1 or options.scheduler) and not study.model.cheap
    if has_workers and workspace.job and not workspace.busy and (made := int(study.made.sum())):
        st.caption(unused_words(made, study.replications))
    is_spent = workspace.meter and workspace.meter.out_of_time and workspace.time_budget
    if is_spent and not workspace.busy:

        def lift() -> None:
            workspace.note(TIME_BUDGET, None)
            if go_on:
                go_on()

        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.warning("The time budget was spent. Nothing is lost, and the run can be resumed.")
            st.button("Go on with no time budget" if go_on else "Lift it", on_click=lift)


def _follower(workspace: Workspace) -> Callable[[], None]:
    """Shows a hopeless pass as such, and keeps Explore's map and history up to date."""
    drawn = workspace.study.replications
    # Other pages hold films and forms, which a redraw would disturb.
    is_explore = urlsplit(st.context.url or "").path.strip("/") in ("", "explore")

    def follow() -> None:
        if workspace.meter is None:
            return
        if (now := workspace.meter.read()).warning:
            st.warning(text.markdown(now.warning))
        is_due = time.monotonic() > st.session_state.get(_DRAWN, math.inf)
        if is_explore and is_due and workspace.study.replications != drawn and not now.compiling:
            st.rerun()

    return follow


@st.fragment(run_every=POLL_SECONDS)
def watch(job: Job, draw_results: Callable[[], None] = lambda: None, stop: str = "Stop") -> None:
    """Poll a running job, and redraw the whole page when it ends."""
    if not job.running:
        st.rerun()
    share, words = job.progress()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(share, text.markdown(words))
        stop_button(job, stop)
    draw_results()


def stop_button(job: Job, stop: str = "Stop") -> None:
    label = "Stopping…" if job.stopping else stop
    # One job may end, and the next start, while a page is being drawn.
    st.button(label, f"stop_job_{id(job)}", on_click=job.stop, disabled=job.stopping)
