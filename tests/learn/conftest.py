from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def _no_browser(monkeypatch):
    """What AppTest lacks. With no cookie, each app is a new visitor."""
    monkeypatch.setattr("streamlit.context", SimpleNamespace(cookies={}, headers={}, url=""))
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)
    monkeypatch.setattr("rsfeas.ui.drawing._mount", lambda *_: None)
