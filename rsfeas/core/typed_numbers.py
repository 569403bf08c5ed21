"""Numbers as people type them, in a box or on the command line. What reads two ways is refused."""

import math
import re
from decimal import Decimal, InvalidOperation

from rsfeas.core.errors import InputError

_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[,. '’])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
_EITHER_COMMA = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# The pages write decimals with a point, as in 1.125, but never with a zero at the end.
_EITHER_POINT = re.compile(r"[+-]?[1-9]\d{0,2}\.\d\d0")
_INNER_COMMA = re.compile(r"[+-]?[1-9]\d*(\.\d+)?,\S")


def read_number(what: str, typed: str, *, point_is_decimal: bool = False) -> float:
    """The number that was typed: 0,35 is 0.35, and 1,250.5 and 1.250,5 are both 1250.5.

    `what` names the number at the start of a sentence. 1,250 is refused with both readings, and so
    is 1.250 unless `point_is_decimal`.
    """
    return float(_exact(what, typed, point_is_decimal))


def read_whole_number(what: str, typed: str) -> int:
    """As `read_number`, but a fraction is refused. 2.0 and 1e6 are whole."""
    number = _exact(what, typed, point_is_decimal=False)
    if number != number.to_integral_value():
        raise InputError(f"{what} must be a whole number, not {typed.strip()[:40]}.")
    return int(number)


def read_share(what: str, typed: str) -> float:
    """As `read_number`, where 5% is 0.05."""
    number = read_number(what, typed.strip().removesuffix("%"), point_is_decimal=True)
    return round(number / 100, 12) if typed.strip().endswith("%") else number


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return str(number) if isinstance(number, int) else repr(float(number)).removesuffix(".0")


def tidy(number: float) -> float:
    """The `number` without the rounding error of arithmetic: 307.75999999999993 is 307.76."""
    if not isinstance(number, float):
        return number
    short = float(f"{number:.12g}")
    return short if math.isclose(short, number, rel_tol=1e-13) else number


def entries(typed: str) -> list[str]:
    """The entries of a typed list, apart by spaces, semicolons, or commas before a space."""
    words = [word for word in re.split(r",?(?:[\s;]+|$)", typed) if word]
    commas_may_part = len(words) == 1 or re.search(r",\s+\S", typed)
    for word in words:
        several_marks = word.count(",") + word.count(".") > 1
        if _INNER_COMMA.match(word) and (commas_may_part or several_marks):
            raise InputError(
                f"{word[:40]!r} could be one number or more. Put spaces between numbers, and write "
                "each as 1200.5."
            )
        if re.match(r"0\d\d", word):
            raise InputError(
                f"{word[:40]!r} looks like the end of a longer number. In a list, a space starts a "
                "new number, so write 1 000 as 1000."
            )
    return words


def read_numbers(what: str, typed: str) -> list[float]:
    """A typed list. `what` names one entry, at the start of a sentence."""
    words = entries(typed)
    # One entry such as 0.8 shows what the point means in all of them.
    shown = any("." in word and not _GROUPED.fullmatch(word) for word in words)
    return [read_number(what, word, point_is_decimal=shown) for word in words]


def _exact(what: str, typed: str, point_is_decimal: bool) -> Decimal:
    word = " ".join(typed.split()).replace("−", "-")
    if _EITHER_COMMA.fullmatch(word) or (_EITHER_POINT.fullmatch(word) and not point_is_decimal):
        large, small = re.sub("[.,]", "", word), number_text(float(word.replace(",", ".")))
        raise InputError(
            f"{what} is typed as {word}. Is that {large} or {small}? Type the one that you mean."
        )
    digits = word
    if not _PLAIN.fullmatch(word):
        if not (grouped := _GROUPED.fullmatch(word)):
            raise InputError(f"{what} must be a number, not {word[:40]!r}.")
        digits = word.replace(grouped["mark"], "")
    try:
        number = Decimal(digits.replace(",", "."))
    except InvalidOperation:
        number = Decimal("Infinity")
    if math.isinf(number) or (number and not float(number)):
        raise InputError(f"{what} is too large or too small to compute with: {word[:40]}.")
    return number
