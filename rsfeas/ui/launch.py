"""Start the dashboard's server, and hand the command line's options to the pages."""

import html
import logging
import runpy
import socket
import threading
import tomllib
import webbrowser
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import click

from rsfeas.core.atomic import write_whole
from rsfeas.core.errors import InputError, plain_os_errors, require_count
from rsfeas.core.paths import DASHBOARD, data_folder, make_private
from rsfeas.ui import addresses, owner
from rsfeas.ui.addresses import EVERY_INTERFACE, is_loopback

_PRIVACY = ("server.address", "server.allowedHosts")


@dataclass(frozen=True)
class Options:
    """How the server was started."""

    model: str | None = None
    workers: int = 1
    scheduler: str | None = None
    seed: int | None = None
    time_limit: float | None = None
    public_url: str | None = None
    """Where a proxy serves the dashboard, as a browser writes it in its Origin header."""

    @property
    def execution(self) -> dict[str, Any]:
        """Where models run, as keywords of `Study`. A user's code never runs in the server."""
        where = {"workers": self.workers, "scheduler": self.scheduler}
        return where | {"time_limit": self.time_limit, "isolated": True}


options = Options()
"""Those of the running server; the defaults under plain `streamlit run app.py`."""


def is_shared() -> bool:
    """Whether other machines can reach the server."""
    import streamlit as st

    return bool(options.public_url) or not is_loopback(st.get_option("server.address"))


def serve(given: Options, *, port: int | None, host: str | None, open_browser: bool) -> None:
    """Run the dashboard until it is interrupted. With no port, take the first free from 8501."""
    global options
    config = settings(port=port, host=host, open_browser=open_browser, public_url=given.public_url)
    owner.token()  # So that a bad one is reported before the server starts.
    address, port = config["server.address"], port or 0
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    with plain_os_errors(f"Cannot listen on {address}" + (f", port {port}" if port else "")):
        socket.create_server((address, port), family=family).close()
    options = given
    try:
        run_with_known(runpy.run_path(str(DASHBOARD / "app.py"))["app"].run, config)
    finally:
        from rsfeas.ui import jobs

        jobs.stop_all()


def run_with_known(run: Callable[..., None], config: dict[str, Any]) -> None:
    """Leave out any option that this Streamlit refuses by name, unless privacy rests on it."""
    from streamlit import __version__
    from streamlit.errors import StreamlitAPIException

    config = dict(config)
    while True:
        try:
            return run(config=config)
        except StreamlitAPIException as error:
            if not (refused := [key for key in config if repr(key) in str(error)]):
                raise
        for key in refused:
            words = f"Streamlit {__version__} does not take the option {key}"
            if key in _PRIVACY:
                raise InputError(
                    f"{words}, which keeps the dashboard private. Install the Streamlit that this "
                    "version of rsfeas requires."
                )
            logging.getLogger("rsfeas").warning("%s, so it is left out.", words)
            del config[key]


def settings(
    *, port: int | None, host: str | None, open_browser: bool, public_url: str | None = None
) -> dict[str, Any]:
    """The dashboard's config file as overrides, which outrank every other config file."""
    file = DASHBOARD / ".streamlit" / "config.toml"
    config = dict(_dotted(tomllib.loads(file.read_text(encoding="utf-8"))))
    config["server.headless"] = not open_browser
    if port is not None:
        config["server.port"] = require_count("The port", port, most=65535)
    if host:
        config["server.address"] = host
        # Colleagues reach a shared server under names that cannot be known here.
        config["server.allowedHosts"].append(host if is_loopback(host) else "*")
    if public_url:
        # One for a proxy that keeps the Host header, and one for a proxy that rewrites it.
        config["server.allowedHosts"].append(urlsplit(public_url).hostname)
        config["server.corsAllowedOrigins"].append(public_url)
    if host in EVERY_INTERFACE:
        # Otherwise Streamlit asks an outside service for this machine's public address.
        config["browser.serverAddress"] = socket.gethostname()
    return config


def own_address() -> str:
    """Where a browser on this computer reaches the running server."""
    import streamlit as st

    host = st.get_option("server.address")
    return _listening_at("localhost" if host in (None, *EVERY_INTERFACE) else host)


def address_for_others() -> str:
    """Where other computers reach the running server, if they can."""
    import streamlit as st

    if st.get_option("server.address") in (None, *EVERY_INTERFACE) and not options.public_url:
        return _listening_at(addresses.network_name())
    return options.public_url or own_address()


def _listening_at(host: str) -> str:
    import streamlit as st

    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    return addresses.address(scheme, host, st.get_option("server.port"))


def announce() -> None:
    """Give the owner the link to their studies, once the server has its port."""
    import streamlit as st

    lines = ["Open your studies with this link, and keep it to yourself:", ""]
    lines += [f"  {owner.link(one)}" for one in (own_address(), options.public_url) if one]
    if is_shared():
        model = f", starting from {options.model}" if options.model else ""
        lines += ["", f"Anyone who reaches {address_for_others()} gets a list of their own{model}."]
    click.echo("\n" + "".join(f"  {line}\n" for line in lines))
    if not st.get_option("server.headless"):
        # A browser that runs in the terminal would hold up the server.
        threading.Thread(target=_open_browser, args=(own_address(),), daemon=True).start()


def _open_browser(address: str) -> None:
    """Through a private file, since other accounts can read a browser's command line."""
    file = data_folder() / "open.html"
    page = f'<meta http-equiv="refresh" content="0;url={html.escape(owner.link(address))}">'
    with suppress(InputError, OSError):  # The link has been printed.
        make_private(file.parent)
        write_whole(file, page.encode())
        webbrowser.open(file.resolve().as_uri())


def _dotted(table: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
