"""The studies control on every page: the open study's name, and behind it the saved ones."""

import re
import time
from collections.abc import Callable

import streamlit as st

from rsfeas.core.choices import METHODS
from rsfeas.models.loading import SELECTION_KINDS
from rsfeas.study.library import Entry
from rsfeas.ui import downloads, launch, refusals, session, visitors, widgets
from rsfeas.ui.open_studies import Opened
from rsfeas.ui.search import running
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

LONGEST_NAME = 120
WATCH_SECONDS = 3.0
_LISTED_AT_FIRST = 20
_ABOUT_SYSTEMS = ("Walks", "Select", "Review")
_PANEL, _NAME, _DELETING = "studies", "studies:name", "studies:deleting"
_DOWNLOAD, _ALL = "studies:download", "studies:all"
_ANNOUNCED = "studies:announced"


def control(page: str) -> Opened:
    """Drawn before the page, which may stop the script. Closed, it reads nothing from disk."""
    running.hand_over(session.opened())
    opened = session.follow_address()
    session.name_apart(opened)
    label = text.markdown(f"Study: {opened.workspace.name[:LONGEST_NAME]}")
    # With no gap, the unseen watch on saving can come and go without moving anything.
    with st.sidebar.container(gap=None):
        panel = st.popover(label, width="stretch", wrap=False, key=_PANEL, on_change="rerun")
        if opened.saver.failure or opened.workspace.busy or opened.saver.pending:
            _watch(opened, opened.saver.failure)
        _if_not_owner()
    if panel.open:
        with panel, st.container(width=430, gap="small"):
            _open_study(opened)
            _saved_studies(opened)
    # Always one container, so that the page below keeps its place.
    with st.container(key="study_notices"):
        _notices(opened)
        if page in _ABOUT_SYSTEMS and running.is_unsearched(opened.workspace):
            st.info("The ranges have no finalists yet, so this page has only the listed designs.")
            st.page_link("pages/explore.py", label=":primary[Search the ranges on Explore →]")
    return opened


def _if_not_owner() -> None:
    """On a private server, this is most likely the owner in another browser."""
    if not session.tab().is_owner and not launch.is_shared():
        kept = ", or the model on its command line" if launch.options.model else ""
        st.caption(f"This browser does not see the owner's studies{kept}. {_way_back()}")


def _way_back() -> str:
    address = launch.options.public_url or launch.own_address()
    return (
        "If you started rsfeas, open the link that it printed, which "
        f"`rsfeas link {address}` prints again."
    )


def _notices(opened: Opened) -> None:
    workspace, failure = opened.workspace, opened.saver.failure
    if failure:
        advice = "Work goes on, but is lost if the server stops. Download the study to keep it."
        st.error(text.markdown(f"{failure} {advice}"))
        if st.session_state.get(_ANNOUNCED) != (opened.saver.id, failure):
            # The top of the page may be out of sight.
            st.toast(f"**The study is not being saved.** {advice}", duration="infinite")
    st.session_state[_ANNOUNCED] = opened.saver.id, failure
    if workspace.study.read_only:
        _read_only(workspace)
    if workspace.notice:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(text.markdown(workspace.notice))
            st.button("OK", "studies:ok", on_click=setattr, args=(workspace, "notice", ""))


def _read_only(workspace: Workspace) -> None:
    study, model = workspace.study, session.successor(workspace.study)
    if model is None:
        reason = (
            f"It ran on the Python model “{study.model.title}”, and a study file holds no code. "
            "To go on, start rsfeas with that model's .py file."
        )
    elif workspace.is_checked:
        reason = study.read_only
    else:
        reason = (
            "It can go on once the model has been seen to give the same replications as before."
        )
    lead = "**For reading only: these results are about the model as it was.**"
    st.warning(f"{lead} {text.markdown(reason)}")
    if model is not None and not workspace.busy:
        with st.container(horizontal=True):
            st.button(
                "Start again on the same question",
                type="primary",
                help="A new study of the model as it is now. This one stays in your list.",
                on_click=session.start_again,
                args=(model,),
            )
            if not workspace.is_checked:
                st.button("Check the model", on_click=workspace.check_model, args=(model,))


@st.fragment(run_every=WATCH_SECONDS)
def _watch(opened: Opened, shown: str) -> None:
    """Saves happen between redraws, so their failure has to be looked for."""
    if opened.saver.failure != shown:
        st.rerun()


def _open_study(opened: Opened) -> None:
    workspace = opened.workspace
    st.session_state[_NAME] = workspace.name[:LONGEST_NAME]
    st.text_input("Name", key=_NAME, max_chars=LONGEST_NAME, on_change=_rename, args=(opened,))
    with st.container(horizontal=True):
        st.button("New study", on_click=_guarded(session.open_new))
        stem = re.sub(r"[\W_]+", "-", workspace.name[:LONGEST_NAME]).strip("-") or "study"
        downloads.button(
            "Download study",
            f"{stem}.rsfeas",
            lambda: downloads.saved(workspace.study.save),
            _DOWNLOAD,
        )
    upload = widgets.emptied_uploader("studies:upload", _guarded(session.open_file))
    st.file_uploader("Open a study file", **upload)
    refusals.show(_PANEL)


def _saved_studies(opened: Opened) -> None:
    opened.saver.flush(notes_only=opened.workspace.busy)
    entries = session.entries()
    if session.tab().is_owner:
        st.caption("Studies are saved as you work, on the computer that runs rsfeas.")
    elif visitors.token_among(st.context.cookies):
        st.caption(
            f"Studies are saved as you work, in a list for this browser alone. {_way_back()}"
        )
    else:
        st.warning("This browser refuses cookies, so download a study before you leave it.")
    shown = entries if st.session_state.get(_ALL) else entries[:_LISTED_AT_FIRST]
    for entry in shown:
        with st.container(key=f"saved_study_{entry.id}", gap=None):
            _row(entry, is_open=entry.id == opened.saver.id)
    if len(shown) < len(entries):
        st.button(f"Show all {len(entries):,}", on_click=_set, args=(_ALL, True))


def _row(entry: Entry, is_open: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        st.markdown(f"**{text.markdown(entry.name[:LONGEST_NAME])}**", width="stretch")
        if st.session_state.get(_DELETING) == entry.id:
            delete = _guarded(session.delete, entry.id, then_close=False)
            st.button("Delete for good", "studies:confirm", type="primary", on_click=delete)
            st.button("Keep", "studies:keep", on_click=_set, args=(_DELETING, None))
        else:
            st.button(
                "Open now" if is_open else "Open",
                f"studies:open:{entry.id}",
                on_click=_guarded(session.open_saved, entry.id),
                disabled=is_open or entry.header is None,
            )
            st.button(
                "Delete", f"studies:delete:{entry.id}", on_click=_set, args=(_DELETING, entry.id)
            )
    st.caption(text.markdown(_summary(entry)))


def _summary(entry: Entry) -> str:
    if (header := entry.header) is None:
        return entry.problem
    saved_at = time.strftime("%d %b %Y, %H:%M", time.localtime(entry.saved_at))
    if (kind := str(header.model.get("kind"))) in SELECTION_KINDS:
        runs = [sentences.count(header.replications, ("run", "runs"))] if header.needs_model else []
        return " · ".join([saved_at, *runs, text.capital(kind)])
    parts = [
        saved_at,
        sentences.count(len(header.passes), ("pass", "passes")),
        sentences.count(header.replications, sentences.REPLICATIONS),
        METHODS[header.settings.method],
    ]
    return " · ".join(parts)


def _guarded(
    action: Callable[..., None], *args: str, then_close: bool = True
) -> Callable[..., None]:
    """A refusal is explained in the panel, and the open study stays as it was."""

    @refusals.kept(_PANEL)
    def callback(*more: object) -> None:
        st.session_state[_DELETING] = None
        action(*args, *more)
        st.session_state[_PANEL] = not then_close

    return callback


def _set(key: str, value: object) -> None:
    st.session_state[key] = value


def _rename(opened: Opened) -> None:
    opened.workspace.note("name", " ".join(st.session_state[_NAME].split()))
    opened.saver.flush(notes_only=opened.workspace.busy)
    opened.is_named = False
    st.session_state[_PANEL] = True  # With another label, the panel would start closed.
