"""The dashboard's entry point: `streamlit run app.py`, or the `rsfeas` command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from rsfeas.core.errors import RsfeasError
from rsfeas.ui import launch, visitors, warm_up
from rsfeas.wording import text

PAGES = ["explore", "walks", "select", "model", "plan", "review", "learn"]
FOLDER = Path(__file__).resolve().parent / "pages"


def main() -> None:
    # An emoji is drawn locally; a Material icon here would be fetched from a font server.
    st.set_page_config(page_title="rsfeas", page_icon="⚖️", layout="wide")
    warm_up.importing().join()
    from rsfeas.ui.meeting import guest

    try:
        token = st.query_params.get(guest.URL_KEY)
        if token is None or guest.take_copy(token):
            dashboard()
        else:
            # A guest's session has no other page, whatever its address asks for.
            st.navigation([st.Page(guest.page, title="Meeting")], position="hidden").run()
    except RsfeasError as error:
        show_error(error)
    finally:  # A page may stop the script.
        warm_up.compiling()


def dashboard() -> None:
    from rsfeas.ui import kept_jobs, progress, select_only, studies
    from rsfeas.ui.meeting import chair

    pages = [st.Page(FOLDER / f"{name}.py", title=name.title()) for name in PAGES]
    page = st.navigation(pages, position="top")
    opened = studies.control(page.title)
    kept_jobs.claim()
    chair.control(opened, page.title)
    select_only.guard(opened.workspace)
    with progress.redrawn_if_it_ends(opened.workspace.job):
        page.run()


def show_error(error: Exception) -> bool:
    """Show an error that was written for the user, and say whether this was one."""
    if isinstance(error, RsfeasError):
        st.error(text.markdown(error))
        st.button("Back")  # Any click draws the page again.
    return isinstance(error, RsfeasError)


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    launch.announce()
    warm_up.importing()
    try:
        yield
    finally:
        warm_up.importing().join()
        from rsfeas.ui import session
        from rsfeas.ui.plan import open_plans

        session.open_studies.flush()
        open_plans.stop_all()


# With a callable, a deep link to a fresh server still passes through `main`. Widgets' callbacks
# run before `main`, so their errors arrive through `on_script_error`.
app = st.App(
    main,
    lifespan=lifespan,
    middleware=[Middleware(visitors.SameOrigin), Middleware(visitors.Cookies)],
    on_script_error=show_error,
)
