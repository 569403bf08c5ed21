import asyncio
import socket

import pytest
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from rsfeas import InputError
from rsfeas.ui import launch, tabs, visitors


def settings(host=None, port=None):
    return launch.settings(port=port, host=host, open_browser=False)


def test_the_default_is_private():
    config = settings()
    assert launch.is_loopback(config["server.address"])
    assert config["browser.gatherUsageStats"] is False
    assert config["client.showErrorDetails"] == "none"
    assert "server.port" not in config  # so that a busy port is skipped


@pytest.mark.parametrize(
    ("host", "header", "admitted"),
    [
        (None, "localhost:8501", True),
        (None, "127.0.0.1:8501", True),
        (None, "rebound.example:8501", False),
        ("::1", "[::1]:8501", True),
        ("localhost", "rebound.example", False),
        ("0.0.0.0", "office-pc:8501", True),
    ],
)
def test_host_names_that_streamlit_admits(monkeypatch, host, header, admitted):
    monkeypatch.setattr("streamlit.config.get_option", settings(host).get)
    assert is_host_allowed(header) is admitted


def test_sharing_names_the_machine_so_that_streamlit_does_not_look_it_up():
    assert settings("0.0.0.0")["browser.serverAddress"] == socket.gethostname()


@pytest.mark.parametrize(
    ("address", "shared"),
    [("127.0.0.1", False), ("localhost", False), ("::1", False), ("0.0.0.0", True), (None, True)],
)
def test_the_address_says_whether_the_server_is_shared(monkeypatch, address, shared):
    monkeypatch.setattr("streamlit.get_option", {"server.address": address}.get)
    assert launch.is_shared() is shared


def test_a_bad_or_busy_port_is_named():
    with pytest.raises(InputError, match="port must be at most 65,535"):
        settings(port=70000)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(InputError, match=f"port {port}"):
            launch.serve(launch.Options(), port=port, host=None, open_browser=False)


@pytest.mark.parametrize(
    ("origin", "outcome"),
    [
        (b"http://localhost:8501", "passed on"),
        (b"http://localhost:9000", "websocket.close"),
        (b"https://other.example", "websocket.close"),
        (b"null", "websocket.close"),
    ],
)
def test_only_the_dashboards_own_pages_may_connect(origin, outcome):
    seen = []

    async def app(scope, receive, send):
        seen.append("passed on")

    async def send(message):
        seen.append(message["type"])

    scope = {"type": "websocket", "headers": [(b"host", b"localhost:8501"), (b"origin", origin)]}
    asyncio.run(visitors.SameOrigin(app)(scope, None, send))
    assert seen == [outcome]


def serve_without(monkeypatch, option):
    """The overrides with which Streamlit starts, were a release to drop this option."""
    from streamlit import config
    from streamlit.web import bootstrap

    def started(overrides):
        raise StopIteration(overrides)

    monkeypatch.delitem(config._config_options_template, option)
    monkeypatch.setattr(config, "_main_script_path", None)
    monkeypatch.setattr(bootstrap, "load_config_options", started)
    monkeypatch.setattr(launch, "options", launch.options)
    with pytest.raises(StopIteration) as ended:
        launch.serve(launch.Options(), port=None, host=None, open_browser=False)
    return ended.value.value


@pytest.mark.parametrize("option", ["runner.postScriptGC", "client.allowedOrigins"])
def test_an_option_that_streamlit_drops_is_left_out(monkeypatch, option):
    assert serve_without(monkeypatch, option).keys() == settings().keys() - {option}


def test_but_not_one_that_keeps_the_dashboard_private(monkeypatch):
    with pytest.raises(InputError, match=r"does not take the option server\.address"):
        serve_without(monkeypatch, "server.address")


def test_tabs_are_told_apart_without_streamlits_internals(monkeypatch):
    monkeypatch.delattr("streamlit.runtime.scriptrunner.get_script_run_ctx")
    states = [{}, {}]
    ids = []
    for state in states:
        monkeypatch.setattr("streamlit.session_state", state)
        ids.append(tabs.this_tab())
    states[0].clear()
    assert [tabs.is_connected(id) for id in ids] == [False, True]
