"""The plans control: the open plan's name and file, and the saved ones."""

import re
import time
from collections.abc import Callable

import streamlit as st

from rsfeas.criteria import percent
from rsfeas.planning.plan_file import MAX_UNPACKED_BYTES, SUFFIX
from rsfeas.planning.whole_plan import Plan
from rsfeas.ui import downloads, refusals, widgets
from rsfeas.ui.plan import open_plans
from rsfeas.ui.plan.open_plans import OpenPlan, Saved
from rsfeas.ui.studies import LONGEST_NAME
from rsfeas.wording import text

_PANEL, _NAME, _DELETING = "plans", "plans:name", "plans:deleting"


def control(opened: OpenPlan | None) -> None:
    """Closed, it reads nothing from disk."""
    with st.container(horizontal=True, wrap=False):
        panel = st.popover("Saved plans", width="stretch", key=_PANEL, on_change="rerun")
        if opened:
            st.button("New plan", on_click=open_plans.put_away, help="This one stays in the list.")
    if not panel.open:
        return
    with panel, st.container(width=430, gap="small"):
        if opened:
            st.session_state[_NAME] = opened.plan.name[:LONGEST_NAME]
            st.text_input(
                "Name", key=_NAME, max_chars=LONGEST_NAME, on_change=_rename, args=(opened,)
            )
            name = f"{file_stem(opened.plan)}{SUFFIX}"
            downloads.button("Download plan file", name, lambda: downloads.saved(opened.plan.save))
        st.file_uploader(
            "Open a plan file",
            max_upload_size=MAX_UNPACKED_BYTES // 10**7,
            **widgets.emptied_uploader("plans:upload", _guarded(open_plans.open_file)),
        )
        refusals.show(_PANEL)
        st.caption("Plans are saved as they run, where your studies are.")
        for one in open_plans.saved():
            with st.container(key=f"saved_plan_{one.id}", gap=None):
                _row(one, is_open=opened is not None and opened.id == one.id)


def file_stem(plan: Plan) -> str:
    return re.sub(r"[\W_]+", "-", plan.name[:LONGEST_NAME]).strip("-") or "plan"


def _row(one: Saved, is_open: bool) -> None:
    name = one.header.name[:LONGEST_NAME] if one.header else f"{one.id}{SUFFIX}"
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        st.markdown(f"**{text.markdown(name)}**", width="stretch")
        if st.session_state.get(_DELETING) == one.id:
            delete = _guarded(open_plans.delete, one.id, then_close=False)
            st.button("Delete for good", "plans:confirm", type="primary", on_click=delete)
            st.button("Keep", "plans:keep", on_click=_deleting, args=(None,))
        else:
            st.button(
                "Open now" if is_open else "Open",
                f"plans:open:{one.id}",
                on_click=_guarded(open_plans.open_saved, one.id),
                disabled=is_open or one.header is None,
            )
            st.button("Delete", f"plans:delete:{one.id}", on_click=_deleting, args=(one.id,))
    words = one.problem
    if header := one.header:
        when = time.strftime("%d %b %Y, %H:%M", time.localtime(one.saved_at))
        words = (
            f"{when} · at {percent(header.limit)} · {header.planned:,} of {header.items:,} items"
        )
    st.caption(text.markdown(words))


def _guarded(
    action: Callable[..., None], *args: str, then_close: bool = True
) -> Callable[..., None]:
    @refusals.kept(_PANEL)
    def callback(*more: object) -> None:
        _deleting(None)
        action(*args, *more)
        st.session_state[_PANEL] = not then_close

    return callback


def _deleting(id: str | None) -> None:
    st.session_state[_DELETING] = id


def _rename(opened: OpenPlan) -> None:
    opened.plan.name = " ".join(st.session_state[_NAME].split()) or opened.plan.name
    opened.save()
