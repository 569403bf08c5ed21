"""Numbers as people write them: decimal commas, thousands separators, money, per cent, units."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rsfeas.core.compiled import Flags, Floats

MISSING = ("na", "n/a", "#n/a", "nan", "<na>", "null", "none")
UNCALCULATED = "#UNCALCULATED"
"""Stands for a formula whose result the workbook does not hold."""
_TRUTH = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "wahr": 1.0, "falsch": 0.0}
_WITH_UNIT = r"[-+]?[\d.]+(?:[eE][-+]?\d+)? ?\[([^\[\]]+)\]"
_DURATION = r"(?:(\d+) days?,? )?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)"
# Made once, as converting them costs more than working on a short column.
_FALSE, _BLANK, _NULL = pa.scalar(False), pa.scalar(""), pa.scalar(None)


class Numbers(NamedTuple):
    values: Floats
    """NaN where the cell is missing or bad."""
    bad: Flags
    """Cells that hold something other than a finite number or a mark for a missing one."""


def flags(array: pa.Array) -> Flags:
    return array.fill_null(_FALSE).to_numpy(zero_copy_only=False)


def blank_as_null(texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(texts, _BLANK), _NULL, texts)


def to_numbers(column: pa.Array, decimal: str) -> Numbers:
    if pa.types.is_string(column.type):
        try:
            plain = column = blank_as_null(column)
            if decimal == ",":
                plain = pc.replace_substring(pc.replace_substring(column, ".", "?"), ",", ".")
            # A cast that fails on every cell is slow, so a few go first.
            plain[:50].cast(pa.float64())
            column = plain.cast(pa.float64())
        except pa.ArrowInvalid:
            return _spelled_out(column, decimal)
    values = column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    bad = np.isinf(values)
    return Numbers(np.where(bad, np.nan, values) if bad.any() else values, bad)


def unit_of(text: str) -> str | None:
    """The unit of a cell like 0.61[h]. Durations, like 0:36:00, are read in minutes."""
    if found := re.fullmatch(_WITH_UNIT, text):
        return found[1]
    return "min" if re.fullmatch(_DURATION, text) else None


def in_unit(texts: pa.Array, unit: str) -> Numbers:
    """The cells in that unit. One in any other unit is bad."""
    plain = pc.utf8_trim_whitespace(pc.replace_substring(texts, f"[{unit}]", ""))
    found = to_numbers(plain, ".")
    values, bad = found.values.copy(), found.bad.copy()
    for at, text in enumerate(texts.to_pylist()):
        if unit == "min" and (parts := re.fullmatch(_DURATION, text)):
            days, hours, minutes, seconds = map(float, parts.groups("0"))
            values[at], bad[at] = 60 * (24 * days + hours) + minutes + seconds / 60, False
        elif not text.endswith("]") and abs(values[at]) > 0:
            bad[at] = True
    return Numbers(values, bad)


def shown_mark(texts: pa.Array) -> tuple[str | None, Flags]:
    """The decimal mark that cells like 1.5 prove, and the cells like 1.234 that fit either."""
    marked = flags(pc.match_substring_regex(texts, "[.,]"))
    if not marked.any():
        return None, marked
    bare = _bare(texts)
    point, comma = (flags(pc.match_substring_regex(bare, _pattern(mark))) for mark in ".,")
    points, commas = np.sum(point & ~comma), np.sum(comma & ~point)
    shown = "." if points >= commas else ","
    return shown if points + commas else None, point & comma & marked


def _pattern(decimal: str) -> str:
    group = "[, ]" if decimal == "." else "[. ]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+|[1-9]\d?({group}\d\d)+{group}\d{{3}})"
    return rf"^[-+]?({whole}([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$"


def _bare(column: pa.Array) -> pa.Array:
    """The cells without currency and per cent signs, and with one kind of space and minus."""
    # Compiling the patterns below for each of thousands of plain columns would take seconds.
    if not flags(pc.match_substring_regex(column, r"[^-+.,0-9eE]|-$")).any():
        return column
    column = pc.replace_substring_regex(column, r"[¹²³½¼¾]", "?")
    column = pc.utf8_normalize(column, "NFKC")
    for pattern, replacement in [
        (r"[\p{Zs}'’]", " "),
        (r"^\((.*)\)$", r"-\1"),
        ("^[−–]", "-"),
        (r"^(.*\d) ?[-−–]$", r"-\1"),  # SAP writes the minus sign last
        (r"^ ?(-?)\p{Sc}? ?(.*?) ?[%\p{Sc}]?$", r"\1\2"),
    ]:
        column = pc.replace_substring_regex(column, pattern, replacement)
    return column


def _spelled_out(column: pa.Array, decimal: str) -> Numbers:
    bare = _bare(column)
    plain = pc.replace_substring_regex(bare, "[, ]" if decimal == "." else "[. ]", "")
    plain = pc.replace_substring(plain, ",", ".")
    plain = pc.if_else(pc.match_substring_regex(bare, _pattern(decimal)), plain, None)
    values = plain.cast(pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    values[flags(pc.ends_with(column, "%"))] /= 100
    values[np.isinf(values)] = np.nan
    lower = pc.utf8_lower(column)
    for word, value in _TRUTH.items():
        values[flags(pc.equal(lower, word))] = value
    return Numbers(values, np.isnan(values) & ~flags(pc.is_in(lower, pa.array([*MISSING, None]))))
