"""A currency is only a label on amounts: it converts nothing, and no result depends on it."""

import re
import reprlib
import unicodedata
from typing import Annotated, Any

from pydantic import BeforeValidator

from rsfeas.core.errors import InputError

LONGEST_CURRENCY = 6
_ONE_DECIMAL = re.compile(r"[\d,]+\.\d")


def checked_currency(given: Any) -> str:
    """A symbol or a code, such as €, R$, kr. or CHF. It is "" for none."""
    currency = given.strip() if isinstance(given, str) else given
    if currency is None or currency == "":
        return ""
    if not (isinstance(currency, str) and _is_symbol_or_code(currency)):
        raise InputError(
            f"A currency is a symbol or a code of at most {LONGEST_CURRENCY} characters, with no "
            f"digits or spaces, such as €, $ or CHF. {reprlib.repr(given)} is not one."
        )
    return currency


def _is_symbol_or_code(currency: str) -> bool:
    kinds = [unicodedata.category(one) for one in currency if one not in "./"]
    is_spelled = all(kind[0] in "LM" or kind == "Sc" for kind in kinds) and kinds.count("Sc") < 2
    return is_spelled and len(currency) <= LONGEST_CURRENCY and currency[0] not in "./"


Currency = Annotated[str, BeforeValidator(checked_currency)]


def with_currency(number: str, currency: str) -> str:
    """A written number as money: €1,400, -$2.50 or CHF 12. With no currency it stays as it is."""
    if not currency:
        return number
    digits = number.removeprefix("-")
    sign = "-" if digits != number and digits != "0" else ""
    gap = "" if unicodedata.category(currency[-1]) == "Sc" else " "
    return f"{sign}{currency}{gap}{digits}{'0' if _ONE_DECIMAL.fullmatch(digits) else ''}"


def without_currency(typed: str, currency: str) -> str:
    """The number in -€5, € -5 or 5 €. Any other currency stays, to be refused with the rest."""
    if not currency:
        return typed
    own = rf"\s*{re.escape(currency)}\s*"
    # A point after the code could be part of either, so kr.5 is not read as 0.5.
    before = rf"^\s*([-+−]?){own}(?![.,])"
    return re.sub(rf"{before}|{own}$", r"\1", typed, count=1, flags=re.IGNORECASE)


def heading(words: str, currency: str) -> str:
    """For a box, or a column whose cells stay numbers."""
    return f"{words} ({currency})" if currency else words
