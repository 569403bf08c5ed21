"""Dates in any common spelling. Day and month order is decided from all of them together."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsfeas.compiled import Ints

PERIODS = ("day", "week", "month", "quarter", "year")
ORDERS = ("dmy", "mdy", "ymd")
TIME = r"(?i)[T ]+\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(Z|UTC|GMT|[-+]\d\d:?\d\d)?$"

_EPOCH = datetime.date(1970, 1, 1)
_MONTHS = (
    "jan(uary?|vier|v)?|ene(ro)?",
    "feb(ruary?|rero)?|févr(ier)?",
    "mar(ch|s|zo)?|mär(z)?|mrz",
    "apr(il)?|avr(il)?|abr(il)?",
    "may(o)?|mai",
    "jun(e|i|io)?|juin",
    "jul(y|i|io)?|juil(let)?",
    "aug(ust)?|août|ago(sto)?",
    "sep(t|tember|tembre|tiembre)?",
    "o[ck]t(ober|obre|ubre)?",
    "nov(ember|embre|iembre)?",
    "d[eé][cz](ember|embre)?|dic(iembre)?",
)
_FILLER = re.compile(
    r"st|nd|rd|th|of|de|m|[年月日]|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
)
_NUMBERED = re.compile(
    r"(?i)(?:period|month|week|wk|day|year|quarter|[pmwdtq])?[ _]?([0-9]{1,5})(?:\.0)?"
)

Date = tuple[int, str | None]
"""Days since 1970 and the period that the spelling implies, or a period's number and None."""


@dataclass(frozen=True)
class Calendar:
    """A reading of some dates as consecutive whole numbers, one for each period."""

    period: str | None
    """None when the periods are numbered rather than dated."""
    days: Ints
    steps: Ints

    @property
    def fill(self) -> float:
        """The share of the periods from first to last that are present."""
        return len(np.unique(self.steps)) / (np.ptp(self.steps) + 1)


def parse_date(text: str, order: str, hint: str | None = None) -> Date | None:
    """`hint` is the period that the column's name gives, which tells week 202411 from a month."""
    text = re.sub(TIME, "", text).casefold()
    numbered = _NUMBERED.fullmatch(text)
    if numbered and int(numbered[1]) < 20_000:
        return int(numbered[1]), None
    if numbered:
        return int(numbered[1]) - 25_569, "day"  # a spreadsheet's count of days from 1900
    if re.fullmatch(r"(19|20)\d{4}(\d\d)?", text):
        text = f"{text[:4]} {text[4:6]} {text[6:]}"
    tokens = [
        token for token in re.findall(r"[0-9]+|[^\W\d_]+", text) if not _FILLER.fullmatch(token)
    ]
    digits = [token for token in tokens if token.isascii() and token.isdigit()]
    words = [token for token in tokens if token not in digits]
    if len(words) > 1 or len(digits) > 3 or any(len(token) > 4 for token in digits):
        return None
    try:
        date, period = _assemble(digits, words[0] if words else "", tokens, order, hint)
    except ValueError:
        return None
    return ((date - _EPOCH).days, period) if 1800 <= date.year <= 2200 else None


def with_years(texts: Sequence[str]) -> Sequence[str]:
    """Bare month names in order, such as Nov, Dec, Jan, get years from 2001."""
    if any(re.search(r"\d", text) for text in texts):
        return texts
    days = [date[0] for text in texts if (date := parse_date(text, "ymd"))]
    turns = np.cumsum(np.diff(days, prepend=0) < 0)
    if len(days) < len(texts) or turns[-1] > 1:
        return texts
    return [f"{text} {2001 + turn}" for text, turn in zip(texts, turns, strict=True)]


def looks_like_date(text: str) -> bool:
    return any(parse_date(text, order) for order in ORDERS)


def _assemble(
    digits: list[str], word: str, tokens: list[str], order: str, hint: str | None
) -> tuple[datetime.date, str]:
    """The first day and the kind of period; ValueError if the parts make no date."""
    long = [len(token) == 4 for token in digits]
    weekly = word in ("w", "wk", "week", "kw", "cw") or (not word and hint == "week")
    if len(digits) == 2 and (weekly or word == "q"):
        year_first = long[0] or (not long[1] and tokens[0] != word)
        year, part = digits if year_first else digits[::-1]
        if weekly:
            return datetime.date.fromisocalendar(_year(year), int(part), 1), "week"
        return datetime.date(_year(year), 3 * int(part) - 2, 1), "quarter"
    if word:
        month = 1 + [bool(re.fullmatch(name, word)) for name in _MONTHS].index(True)
        if len(digits) < 2:
            if digits and not long[0] and order == "dmy":
                return datetime.date(2000, month, int(digits[0])), "day"
            return datetime.date(_year(digits[0] if digits else "1"), month, 1), "month"
        year, day = digits if long[0] else digits[::-1]
        return datetime.date(_year(year), month, int(day)), "day"
    if len(digits) == 2:
        if not any(long) and order == "dmy":
            return datetime.date(2000, int(digits[1]), int(digits[0])), "day"
        year_first = long[0] or (not long[1] and order == "ymd")
        year, part = digits if year_first else digits[::-1]
        return datetime.date(_year(year), int(part), 1), "month"
    parts = dict(zip("ymd" if any(long[:1]) else order, digits, strict=True))
    return datetime.date(_year(parts["y"]), int(parts["m"]), int(parts["d"])), "day"


def _year(text: str) -> int:
    year = int(text)
    return year if len(text) > 2 else year + (2000 if year < 69 else 1900)


def to_calendar(dates: Sequence[Date]) -> Calendar | None:
    """The longest period that the dates step by; None if they are of different kinds."""
    kinds = {kind for _, kind in dates}
    if len(kinds) > 1 and not kinds <= {"day", "month"}:
        return None
    days = np.array([day for day, _ in dates], dtype=np.int64)
    period = "day" if "day" in kinds else kinds.pop()
    distinct = np.unique(days)
    if period in ("day", "month") and len(distinct) > 1:
        months, gaps = steps_of(distinct, "month"), np.diff(distinct)
        into = distinct - months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
        ends = steps_of(distinct + 4, "month") > months
        if np.all(np.diff(months) > 0) and (np.ptp(into) <= 3 or ends.all()):
            every = np.gcd.reduce(np.diff(months))
            period = "year" if every % 12 == 0 else "quarter" if every % 3 == 0 else "month"
        elif "month" in kinds:
            return None
        if np.all(gaps % 7 == 0) and gaps.min() == 7:
            period = "week"
    return Calendar(period, days, steps_of(days, period))


def steps_of(days: Ints, period: str | None) -> Ints:
    """The period that holds each day, counted from 1970. Weeks start on Monday."""
    if period in (None, "day"):
        return days
    if period == "week":
        return (days + 3) // 7
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return months // {"month": 1, "quarter": 3, "year": 12}[str(period)]
