"""The addresses at which browsers reach the server."""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from rsfeas.core.errors import InputError

EVERY_INTERFACE = ("0.0.0.0", "::")
_USUAL_PORTS = {"http": 80, "https": 443}
_NOWHERE = ("192.0.2.1", 9)  # reserved for examples, by RFC 5737


def is_loopback(host: str | None) -> bool:
    try:
        return ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def address(scheme: str, host: str, port: int | None) -> str:
    """As a browser writes it in its Origin header."""
    name = f"[{host}]" if ":" in host else host
    is_usual = port in (None, _USUAL_PORTS[scheme])
    return f"{scheme}://{name}" if is_usual else f"{scheme}://{name}:{port}"


def origin_of(url: str) -> str:
    """The address of the server that a URL is on."""
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in _USUAL_PORTS and parts.hostname:
            return address(parts.scheme, parts.hostname.encode("idna").decode(), parts.port)
    except ValueError:
        pass
    raise InputError(f"{url!r} is not an address such as https://plans.example.com.")


def read_public(url: str) -> str:
    origin, parts = origin_of(url), urlsplit(url.strip())
    if parts.path.strip("/") or parts.query or parts.fragment or parts.username:
        raise InputError(
            f"The public address must be a host name alone, such as {origin}. Under a path, "
            "other sites on that host would be sent the dashboard's cookies."
        )
    return origin


def network_name() -> str:
    """This computer's number on its network, since a phone may not know it by name."""
    # Connecting a datagram socket chooses a route, and sends nothing.
    with suppress(OSError), socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect(_NOWHERE)
        return str(probe.getsockname()[0])
    return socket.gethostname()
