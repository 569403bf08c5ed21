"""The two errors that users see, and the checks that raise them at the boundary."""

import difflib
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, Self

_LARGEST = 10**300


class RsfeasError(Exception):
    """An error whose message is written for the user."""


class InputError(RsfeasError, ValueError):
    """A setting, name or file that cannot be used."""


class ModelError(RsfeasError, RuntimeError):
    """A model that raised, or returned something other than finite numbers."""


class Unreadable(float):
    """Stands where a typed number could not be read, so that it is never taken for an empty box.

    As NaN it passes no check, and the checks here give its `fault` as the reason.
    """

    typed: str
    fault: str

    def __new__(cls, typed: str, fault: str) -> Self:
        number = super().__new__(cls, math.nan)
        number.typed, number.fault = typed, fault
        return number

    def __reduce__(self) -> tuple[type, tuple[str, str]]:
        return type(self), (self.typed, self.fault)


@contextmanager
def plain_os_errors(opening: str) -> Iterator[None]:
    """Turn an OSError into an InputError that gives its cause after these words."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{opening}: {error.strerror or error}.") from error


def unknown_name(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest as a hint."""
    names = [str(item) for item in known]
    listed = ", ".join(map(repr, names[:12])) + (", …" if len(names) > 12 else "")
    nearest = difflib.get_close_matches(str(name), names[:2000], n=1)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {listed or 'none'}.")


def require_choice(kind: str, name: object, known: Iterable[object]) -> None:
    choices = list(known)
    if name not in choices:
        raise unknown_name(kind, name, choices)


def require_number(
    what: str, value: Any, *, above: float = -math.inf, below: float = math.inf
) -> float:
    """Return a finite number that lies strictly between the bounds."""
    require_readable(value)
    _require_float_size(what, value)
    if isinstance(value, bool) or not isinstance(value, Real) or not math.isfinite(value):
        raise InputError(f"{what} must be a finite number, not {value!r}.")
    number = float(value)
    if not above < number < below:
        ends = {"above": above, "below": below}
        bounds = " and ".join(f"{side} {end:g}" for side, end in ends.items() if math.isfinite(end))
        raise InputError(f"{what} must be {bounds}, not {number:g}.")
    return number


def _require_float_size(what: str, value: Any) -> None:
    """A whole number can be too long to convert, or even to print."""
    if isinstance(value, Integral) and abs(int(value)) > _LARGEST:
        raise InputError(f"{what} is far too large: it has over 300 digits.")


def require_readable(*values: Any) -> None:
    for value in values:
        if isinstance(value, Unreadable):
            raise InputError(value.fault)


def is_whole(value: Any) -> bool:
    """Whether this is a whole number of any numeric type: 2, 2.0 and np.int64(2), but not True."""
    if isinstance(value, bool) or not isinstance(value, Real):
        return False
    return isinstance(value, Integral) or float(value).is_integer()


def require_count(what: str, value: Any, *, least: int = 0, most: float = math.inf) -> int:
    """Return a whole number within the bounds; 1e6 counts as whole."""
    if type(value) is int and least <= value <= min(most, _LARGEST):
        return value  # The checks below are slow for a caller in a loop.
    require_readable(value)
    _require_float_size(what, value)
    if not is_whole(value):
        raise InputError(f"{what} must be a whole number, not {value!r}.")
    count = int(value)
    if count < least:
        raise InputError(f"{what} must be at least {least:,}, not {count:,}.")
    if count > most:
        raise InputError(f"{what} must be at most {most:,.0f}, not {count:,}.")
    return count


class SavedConfidence(float):
    """The confidence of a study that exists. A saved one may be lower than a new one can be."""


def require_confidence(value: Any) -> float:
    """Return a confidence above 50%. Anything else is a slip, which the message names."""
    what = "The confidence (0.95 means 95%)"
    confidence = require_number(what, value)
    if 0.5 < confidence < 1 or isinstance(value, SavedConfidence):
        return confidence
    slip = ""
    if 0 < confidence < 0.5:
        slip = f" That looks like the allowed error. Did you mean {1 - confidence:.12g}?"
    elif 50 < confidence < 100:
        slip = f" That looks like a percentage. Did you mean {confidence / 100:.12g}?"
    raise InputError(f"{what} must be above 0.5 and below 1, not {confidence:.12g}.{slip}")
