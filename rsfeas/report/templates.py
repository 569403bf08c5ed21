"""Filling a report's template. Jinja escapes every text, and `head.html` forbids any request."""

import base64
import hashlib
from pathlib import Path
from typing import Any


def rendered(template: str, **content: Any) -> bytes:
    import jinja2  # Here, so that pages open without it.

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["script_hash"] = _script_hash
    return environment.get_template(template).render(content).encode("utf-8", "replace")


def _script_hash(script: str) -> str:
    """A browser runs only the scripts that the report's policy names in this way."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
