"""Who is asking: cookies tell the owner from others, and those from each other."""

import hashlib
import logging
import re
import secrets
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rsfeas.ui import launch, owner

COOKIE = "rsfeas_visitor"
_TOKEN = re.compile(r"[0-9a-f]{64}")
_LIFETIME_SECONDS = 400 * 24 * 3600  # the most that browsers allow; each visit renews it


def new_token() -> str:
    return secrets.token_hex(32)


def token_among(cookies: Mapping[str, str]) -> str | None:
    token = cookies.get(COOKIE, "")
    return token if _TOKEN.fullmatch(token) else None


def digest(token: str) -> str:
    """Names a visitor on disk, so that reading the folder does not give away the cookie."""
    return hashlib.sha256(token.encode()).hexdigest()[:32]


class Cookies:
    """Set the cookies with each page, which arrives before the page's WebSocket opens."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" else None
        # Not with scripts and images: a proxy may cache those, cookie and all.
        if request is None or "text/html" not in request.headers.get("accept", ""):
            await self.app(scope, receive, send)
            return
        cookies = {COOKIE: token_among(request.cookies) or new_token()}
        offered = request.query_params.get(owner.URL_KEY)
        if owner.is_among(request.cookies) or owner.is_token(offered or ""):
            cookies[owner.cookie_name(owner.token())] = owner.token()
        terms = f"Max-Age={_LIFETIME_SECONDS}; Path=/; HttpOnly; SameSite=Lax"
        if _is_secure(request):
            terms += "; Secure"

        async def send_with_cookies(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in cookies.items():
                    headers.append("set-cookie", f"{name}={value}; {terms}")
                headers["cache-control"] = "private, no-cache"
            await send(message)

        respond = self.app if offered is None else _without_token(request)
        await respond(scope, receive, send_with_cookies)


def _is_secure(request: HTTPConnection) -> bool:
    is_public = launch.options.public_url == f"https://{request.headers.get('host')}"
    return is_public or request.headers.get("x-forwarded-proto", request.url.scheme) == "https"


def _without_token(request: HTTPConnection) -> RedirectResponse:
    """So that it is not on a projector, or in an address that is passed on."""
    rest = request.url.remove_query_params(owner.URL_KEY).query
    # Relative, since behind a proxy the request's own host may not be the browser's.
    page = "./" + request.url.path.rpartition("/")[2]
    return RedirectResponse(f"{page}?{rest}" if rest else page, status_code=303)


class SameOrigin:
    """Refuse a WebSocket opened by another site's page.

    Streamlit admits pages on any local port, and before refusing the others it asks an outside
    service for this machine's public address.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            headers = HTTPConnection(scope).headers
            origin = headers.get("origin")
            is_own = urlsplit(origin or "").netloc == headers.get("host")
            if not is_own and origin not in (None, launch.options.public_url):
                _explain_refusal(origin)
                await send({"type": "websocket.close", "code": 1008})
                return
        await self.app(scope, receive, send)


@lru_cache
def _explain_refusal(origin: str) -> None:
    """Once for each site, since a page keeps trying."""
    logging.getLogger("rsfeas").warning(
        "A page at %r was refused. If that is your proxy, give it as --public-url.", origin[:200]
    )
