"""Fixtures for browser tests, and a data folder that keeps every test out of the user's own."""

import sys
from contextlib import ExitStack

import pytest

from tests.browser import harness

_MAIN = sys.modules["__main__"]


@pytest.fixture(autouse=True, scope="session")
def _private_data_folder_for_shared_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RSFEAS_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def _private_data_folder(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("RSFEAS_DATA_DIR", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(autouse=True)
def _own_main_module(monkeypatch):
    """Streamlit's AppTest leaves its script as `__main__`, which a spawned process would run."""
    monkeypatch.setitem(sys.modules, "__main__", _MAIN)


# Not for the whole session: Playwright holds the thread's event loop while it is open.
@pytest.fixture(scope="module")
def browser():
    with harness.chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def server():
    """The dashboard, shared by the tests of one process."""
    with harness.serve() as server:
        yield server


@pytest.fixture
def start_server():
    """`start_server(command=None, cwd=, env=, data=)` runs a server for this test alone."""
    with ExitStack() as stack:
        yield lambda *args, **kwargs: stack.enter_context(harness.serve(*args, **kwargs))


@pytest.fixture
def visit(browser, start_server):  # in this order, pages close before their servers do
    """`visit(url, theme=, size=, scale=)` opens a watched page in a fresh context."""
    with ExitStack() as stack:
        yield lambda url, **kwargs: stack.enter_context(harness.visit(browser, url, **kwargs))


@pytest.fixture
def page(server, visit):
    """The shared dashboard's home page, in a new session."""
    logged = len(server.output())
    yield visit(server.url)
    print(server.output()[logged:])  # pytest shows it if the test fails
