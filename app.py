"""The dashboard's entry point: `streamlit run app.py`, or the `rsfeas` command."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from rsfeas import text
from rsfeas.errors import RsfeasError
from rsfeas.launch import SameOrigin
from rsfeas.ui import session, studies
from rsfeas.ui.visitors import VisitorCookie

PAGES = ["explore", "walks", "select", "model", "review", "learn"]
FOLDER = Path(__file__).resolve().parent / "pages"


def main() -> None:
    # An emoji is drawn locally; a Material icon here would be fetched from a font server.
    st.set_page_config(page_title="rsfeas", page_icon="⚖️", layout="wide")
    files = [FOLDER / f"{name}.py" for name in PAGES]
    pages = [st.Page(file, title=file.stem.title()) for file in files if file.exists()]
    page = st.navigation(pages, position="top")
    try:
        studies.control()
        page.run()
    except RsfeasError as error:
        show_error(error)


def show_error(error: Exception) -> bool:
    """Show an error that was written for the user, and say whether this was one."""
    if isinstance(error, RsfeasError):
        st.error(text.markdown(error))
    return isinstance(error, RsfeasError)


@asynccontextmanager
async def save_on_exit(_: object) -> AsyncIterator[None]:
    try:
        yield
    finally:
        session.open_studies.flush()


# With a callable, a deep link to a fresh server still passes through `main`. Widgets' callbacks
# run before `main`, so their errors arrive through `on_script_error`.
app = st.App(
    main,
    lifespan=save_on_exit,
    middleware=[Middleware(SameOrigin), Middleware(VisitorCookie)],
    on_script_error=show_error,
)
