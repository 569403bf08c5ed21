"""The token by which the server knows the person who started it. See docs/sharing.md."""

import hashlib
import os
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from rsfeas.core.atomic import write_whole
from rsfeas.core.errors import InputError
from rsfeas.core.paths import data_folder, make_private

URL_KEY = "token"
_VARIABLE = "RSFEAS_TOKEN"
_TOKEN = re.compile(r"[\w-]{20,200}", re.ASCII)


def token() -> str:
    """The same from one start to the next, so that the owner's browsers stay known."""
    if not (given := os.environ.get(_VARIABLE)):
        return _kept_token(data_folder() / "token")
    if not _TOKEN.fullmatch(given):
        raise InputError(f"{_VARIABLE} must be 20 to 200 letters, digits, hyphens or underscores.")
    return given


@cache
def _kept_token(file: Path) -> str:
    with suppress(OSError, ValueError):
        if _TOKEN.fullmatch(kept := file.read_text(encoding="ascii").strip()):
            return kept
    made = secrets.token_urlsafe(32)
    # If the folder cannot be written, it lasts until the server stops, and a failed save is shown.
    with suppress(OSError, InputError):
        make_private(file.parent)
        write_whole(file, made.encode())
    return made


def is_token(offered: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), token().encode())


def cookie_name(token: str) -> str:
    """Its own for each token, since servers on one host share their cookies."""
    return f"rsfeas_owner_{hashlib.sha256(token.encode()).hexdigest()[:8]}"


def is_among(cookies: Mapping[str, str]) -> bool:
    return is_token(cookies.get(cookie_name(token()), ""))


def link(address: str) -> str:
    return f"{address}/?{URL_KEY}={token()}"
