"""Lists, ranges and policies as they are typed in a box. The model's own checks come afterwards."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from rsfeas.errors import InputError

_RANGE = re.compile(r"(\S+)\s+to\s+(\S+)(?:\s+(?:step|by)\s+(\S+))?", re.IGNORECASE)
_PARAMETER = re.compile(r"([A-Za-z][A-Za-z _]*?)\s*=\s*([^\s,;]+)[\s,;]*")


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


def optional_text(number: float | None) -> str:
    return "" if number is None else number_text(number)


def read_optional(name: str, typed: str) -> float | None:
    return _read_number(f"the {name.replace('_', ' ')}", typed.strip()) if typed.strip() else None


def list_text(numbers: Iterable[float]) -> str:
    return " ".join(map(number_text, numbers))


def words(typed: str) -> list[str]:
    """A comma parts entries only before a space, since 1,200 and 1,5 may each be one number."""
    return [word for word in re.split(r",?(?:[\s;]+|$)", typed) if word]


def read_list(what: str, typed: str) -> list[float]:
    return [_read_number(what, word) for word in words(typed)]


def axis_text(axis: Mapping[str, float] | Iterable[float]) -> str:
    if not isinstance(axis, Mapping):
        return list_text(axis)
    return "{} to {} step {}".format(*(number_text(axis[end]) for end in ("first", "last", "step")))


def read_axis(what: str, typed: str) -> dict[str, float] | list[float]:
    if found := _RANGE.fullmatch(typed.strip()):
        ends = zip(("first", "last", "step"), found.groups(), strict=True)
        return {end: _read_number(what, word) for end, word in ends if word}
    return read_list(what, typed)


def policy_text(policy: Mapping[str, float]) -> str:
    return ", ".join(f"{name.replace('_', ' ')}={number_text(n)}" for name, n in policy.items())


def read_policy(typed: str) -> dict[str, Any]:
    pairs = _PARAMETER.findall(typed)
    if _PARAMETER.sub("", typed).strip() or len(dict(pairs)) < len(pairs):
        raise InputError(
            f"Cannot read the policy {typed[:80]!r}. Write one a line, such as s=30, S=70 or "
            "r=30, Q=40 or base stock=50."
        )
    return {name.replace(" ", "_"): _read_number(name, word) for name, word in pairs}


def _read_number(what: str, word: str) -> float:
    try:
        number = float(word)
    except ValueError:
        raise InputError(
            f"In {what}, {word[:40]!r} is not a number. Put spaces between numbers, and write "
            "them as 1200.5."
        ) from None
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
