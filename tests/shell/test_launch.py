import asyncio
import os
import queue
import socket

import pytest
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

from rsfeas import InputError
from rsfeas.core.paths import data_folder
from rsfeas.ui import addresses, launch, owner, tabs, visitors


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
        (b"https://plans.example", "passed on"),
        (b"http://plans.example", "websocket.close"),
        (b"http://localhost:9000", "websocket.close"),
        (b"https://other.example", "websocket.close"),
        (b"null", "websocket.close"),
    ],
)
def test_only_the_dashboards_own_pages_may_connect(monkeypatch, origin, outcome):
    monkeypatch.setattr(launch, "options", launch.Options(public_url="https://plans.example"))
    seen = []

    async def app(scope, receive, send):
        seen.append("passed on")

    async def send(message):
        seen.append(message["type"])

    scope = {"type": "websocket", "headers": [(b"host", b"localhost:8501"), (b"origin", origin)]}
    asyncio.run(visitors.SameOrigin(app)(scope, None, send))
    assert seen == [outcome]


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        ("https://Plans.Example/", "https://plans.example"),
        (" https://plans.example:443 ", "https://plans.example"),
        ("http://[::1]:8080", "http://[::1]:8080"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
    ],
)
def test_a_public_address_is_read_as_a_browser_sends_it(typed, origin):
    assert addresses.read_public(typed) == origin


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("plans.example", "not an address"),
        ("https://plans.example:x", "not an address"),
        ("", "not an address"),
        ("https://plans.example/rsfeas", "host name alone"),
    ],
)
def test_a_public_address_that_cannot_work_is_refused(typed, cause):
    with pytest.raises(InputError, match=cause):
        addresses.read_public(typed)


@pytest.mark.parametrize(
    ("listens", "public", "expected"),
    [
        ("127.0.0.1", None, "http://127.0.0.1:8501"),
        ("0.0.0.0", None, "http://192.0.2.7:8501"),
        ("office-pc", None, "http://office-pc:8501"),
        ("0.0.0.0", "https://plans.example", "https://plans.example"),
    ],
)
def test_the_address_in_an_invitation(monkeypatch, listens, public, expected):
    monkeypatch.setattr(
        "streamlit.get_option", {"server.address": listens, "server.port": 8501}.get
    )
    monkeypatch.setattr(launch, "options", launch.Options(public_url=public))
    monkeypatch.setattr(addresses, "network_name", lambda: "192.0.2.7")
    assert launch.address_for_others() == expected


def test_the_token_stays_out_of_the_browsers_command_line(monkeypatch):
    opened = queue.Queue()
    monkeypatch.setattr("webbrowser.open", opened.put)
    monkeypatch.setattr("streamlit.get_option", {"server.port": 8501}.get)
    launch.announce()
    file = data_folder() / "open.html"
    assert opened.get(timeout=60) == file.as_uri()
    assert f"http://localhost:8501/?token={owner.token()}" in file.read_text(encoding="utf-8")
    for private in (file, data_folder() / "token"):
        assert os.name == "nt" or not private.stat().st_mode & 0o077


def test_a_guessable_token_is_refused(monkeypatch):
    monkeypatch.setenv("RSFEAS_TOKEN", "secret")
    with pytest.raises(InputError, match="RSFEAS_TOKEN must be 20"):
        owner.token()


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
