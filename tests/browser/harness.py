"""A dashboard server and a watched Chromium page, for tests and benchmarks.

with chromium() as browser, serve() as server, visit(browser, server.url) as page:
    page.get_by_role("button", name="Run pass").click()
    idle(page)
    screenshot(page, "explore.png")
"""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

from rsfeas.ui.owner import cookie_name

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = 60  # seconds; a first pass includes compilation
# The headless shell draws the same pages with about a quarter less processor time.
BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")
TOKEN = secrets.token_urlsafe(32)
"""The owner's, on every server that this process starts."""

expect.set_options(timeout=PATIENCE * 1000 / 2)


@dataclass(frozen=True)
class Server:
    url: str
    port: int
    data: Path
    log: Path
    process: subprocess.Popen

    def output(self):
        return self.log.read_text(encoding="utf-8", errors="replace")


def streamlit_command(script=ROOT / "app.py"):
    """`streamlit run` on any script, kept private even if it has no config file beside it."""
    flags = "--server.port={port} --server.address=127.0.0.1 --server.headless=true"
    flags += " --browser.gatherUsageStats=false --server.fileWatcherType=none"
    return [sys.executable, "-m", "streamlit", "run", str(script), *flags.split()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve(command=None, *, cwd=ROOT, env=None, data=None):
    """Run a server on a free loopback port, which replaces "{port}" in the command.

    Its data folder is temporary unless `data` names one. In `env`, None removes a variable.
    """
    port = free_port()
    words = [str(word).replace("{port}", str(port)) for word in command or streamlit_command()]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        log, data = Path(folder, "server.log"), Path(data or Path(folder, "data"))
        variables = {**os.environ, "RSFEAS_DATA_DIR": data, "PYTHONPATH": ROOT}
        variables |= {"RSFEAS_TOKEN": TOKEN, **(env or {})}
        variables = {name: str(value) for name, value in variables.items() if value is not None}
        with log.open("wb") as sink:
            process = subprocess.Popen(words, cwd=cwd, env=variables, stdout=sink, stderr=sink)
        try:
            server = Server(f"http://127.0.0.1:{port}", port, data, log, process)
            wait_until_listening(server)
            yield server
        finally:
            if "Traceback" in (output := log.read_text(encoding="utf-8", errors="replace")):
                print(output, file=sys.stderr)  # the page itself never shows one
            process.terminate()
            try:
                process.wait(5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()


def wait_until_listening(server):
    deadline = time.monotonic() + PATIENCE
    while server.process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", server.port)) == 0:
                return
        time.sleep(0.02)
    raise RuntimeError(f"The server did not start:\n{server.output()}")


@contextmanager
def chromium():
    """The Chromium on PATH, or else the one that `playwright install chromium` fetched."""
    with sync_playwright() as playwright:
        found = next(filter(None, map(shutil.which, BROWSERS)), playwright.chromium.executable_path)
        if not Path(found).exists():
            raise RuntimeError(
                "Browser tests need Chromium. Put it on PATH (apt install chromium), "
                "or run: python -m playwright install chromium"
            )
        browser = playwright.chromium.launch(
            executable_path=found, args=["--disable-gpu", "--disable-quic"]
        )
        try:
            yield browser
        finally:
            browser.close()


def as_owner(context):
    """As if the launcher's link had been opened in this context."""
    context.add_cookies([{"name": cookie_name(TOKEN), "value": TOKEN, "url": "http://127.0.0.1"}])
    return context


@contextmanager
def visit(browser, url, *, theme="light", size=(1280, 720), scale=1, owner=True):
    """Open a page in a fresh context, the owner's unless told otherwise, and wait until it is idle.

    On leaving, fail if it ever showed an exception, threw in JavaScript or asked for anything
    beyond loopback. Such a request is also blocked, by a proxy that is the server itself.
    """
    origin = "{0.scheme}://{0.netloc}".format(urlsplit(url))
    context = browser.new_context(
        viewport={"width": size[0], "height": size[1]},
        color_scheme=theme,
        device_scale_factor=scale,
        proxy={"server": origin, "bypass": "127.0.0.1,localhost,*.localhost"},
    )
    faults = []

    def check_address(request):
        address = urlsplit(request.url)
        # Chromium itself takes any name under localhost for loopback.
        local = address.hostname == "127.0.0.1" or f".{address.hostname}".endswith(".localhost")
        if address.scheme in ("http", "https", "ws", "wss") and not local:
            faults.append(f"Outside request: {request.url}")

    try:
        if owner:
            as_owner(context)
        context.set_default_timeout(PATIENCE * 1000)
        context.on("request", check_address)
        context.on("weberror", lambda event: faults.append(f"JavaScript error: {event.error}"))
        context.expose_function("reportException", lambda text: faults.append(f"Shown: {text}"))
        context.add_init_script(_WATCH)
        page = context.new_page()
        page.on("websocket", check_address)
        page.goto(url)
        idle(page)
        yield page
    finally:
        context.close()
        assert not faults, "\n".join(faults)


_WATCH = """
const reported = new WeakSet();
new MutationObserver(() => {
  const shown = document.querySelector('[data-testid="stException"]');
  if (shown && !reported.has(shown)) { reported.add(shown); reportException(shown.textContent); }
}).observe(document, {childList: true, subtree: true});
"""

_IDLE = """
([quiet, patience]) => new Promise((resolve, reject) => {
  const started = performance.now();
  let busy = started;
  const timer = setInterval(() => {
    const now = performance.now();
    const ready = document.querySelector(
      '[data-test-script-state="notRunning"][data-test-connection-state="CONNECTED"]');
    const loading = document.querySelector(
      '[data-stale="true"], [data-testid="stSkeleton"], [data-testid="stAppSkeleton"]');
    if (!ready || loading) busy = now;
    if (now - busy >= quiet) { clearInterval(timer); resolve(); }
    else if (now - started > patience) { clearInterval(timer); reject('Streamlit stayed busy'); }
  }, 10);
})
"""


def idle(page, quiet=0.3):
    """Wait until no script has run and nothing has been loading for `quiet` seconds.

    A background job is not a script: wait for its result with `expect`.
    """
    page.evaluate(_IDLE, [quiet * 1000, PATIENCE * 1000])


def go_to(page, title):
    """Switch page through the top bar, which keeps the session."""
    page.get_by_test_id("stTopNavLink").filter(has_text=title).first.click()
    idle(page)


def screenshot(page, path, *, size=None):
    """Save what the window shows. The theme is chosen in `visit`."""
    if size:
        page.set_viewport_size({"width": size[0], "height": size[1]})
    idle(page)
    page.screenshot(path=path)
