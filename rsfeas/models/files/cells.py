"""Any data file as a header and cells, with the row numbers that its owner sees."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rsfeas.core.compiled import Flags, Floats, Ints
from rsfeas.core.errors import InputError, unknown_name
from rsfeas.models.files import numbers
from rsfeas.models.files.header import Row, column_names, fold, key, match_name
from rsfeas.models.files.numbers import MISSING, UNCALCULATED, Numbers, flags
from rsfeas.models.files.source import ask_mark

Names = str | Sequence[str]
JOINER = " / "
"""Between the parts of a name that has several columns."""
ERROR = rf"^(#N/A|#NV|#[A-Z/0]+[!?]|{UNCALCULATED})$"
"""What a spreadsheet leaves where a formula failed."""
SUMMARY = (
    r"(?i)^((grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|min(imum)?|max(imum)?"
    r"|sd|std\.? ?(dev)?\.?|standard deviation|variance|half[ -]?width|count|summary|overall):?$"
)
_SAMPLE = 2_000
_ABSENT = pa.array([*MISSING, UNCALCULATED.lower()])


@dataclass(frozen=True, eq=False)
class Cells:
    name: str
    columns: dict[str, pa.Array]
    """Numbers, or trimmed text as a dictionary of its distinct cells; a blank cell is null."""
    rows: Ints
    """Each row's number in an editor or spreadsheet."""
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    """The decimal mark of every cell, if that is settled."""
    points: bool = True
    """Whether the format implies that 1.234 has a decimal point."""
    mark: str | None = None
    """The decimal mark of the columns that were converted while reading."""
    short: dict[int, int] = field(default_factory=dict)
    """The number of cells in each row that has fewer than the header."""
    _coded: dict[str, tuple[Ints, pa.Array]] = field(default_factory=dict, init=False, repr=False)
    _counts: dict[frozenset[str], int] = field(default_factory=dict, init=False, repr=False)
    _numeric: dict[str, bool] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def header(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def filled(self) -> list[str]:
        """The columns that are not blank throughout."""
        return [name for name in self.columns if not self.is_blank(name)]

    def is_blank(self, column: str) -> bool:
        return self.columns[column].null_count == len(self)

    def preview(self, rows: int = 10) -> pd.DataFrame:
        shown = [[self.text(c, row) for c in self.columns] for row in range(len(self))[:rows]]
        return pd.DataFrame(shown, pd.Index(self.rows[:rows], name="row"), self.header)

    def find(self, names: Names | None) -> list[str]:
        """The columns of these names, in any letter case or spacing. "" names none."""
        if isinstance(names, str):
            names = [names] if match_name(names, self.columns) else names.split(JOINER)
        found = []
        for name in filter(None, names or ()):
            if (column := match_name(name, self.columns)) is None:
                raise unknown_name(f"column in {self.name}:", name, self.columns)
            found.append(column)
        return found

    def named(self, pattern: str, among: Iterable[str] | None = None) -> list[str]:
        """The columns whose names match, without their letter case, spaces and punctuation."""
        columns = self.filled if among is None else among
        return [column for column in columns if re.fullmatch(pattern, key(column))]

    def text(self, column: str, row: int | np.integer) -> str:
        cell = self.columns[column][row].as_py()
        return "" if cell is None else str(cell)

    def cite(self, column: str, rows: int | Flags) -> str:
        """The start of a message about one cell, or the first of several."""
        row = int(rows.argmax()) if isinstance(rows, np.ndarray) else rows
        text = self.text(column, row)
        holds = f"holds {text[:80]!r}" if text else "is blank"
        if text == UNCALCULATED:
            holds = "holds a formula with no result (open the workbook in Excel and save it)"
        return f"In {self.name}, row {self.rows[row]}, column {column!r} {holds}"

    def is_text(self, column: str) -> bool:
        return pa.types.is_dictionary(self.columns[column].type)

    def is_numeric(self, column: str) -> bool:
        """Whether most of its first entries are numbers, leaving aside those that lack one."""
        if column not in self._numeric:
            self._numeric[column] = self._is_mostly_numbers(column)
        return self._numeric[column]

    def _is_mostly_numbers(self, column: str) -> bool:
        cells = self.columns[column]
        if not self.is_text(column) or self.is_blank(column):
            return not self.is_blank(column)
        for texts in (cells.drop_null()[:200].dictionary_decode(), cells.dictionary[:200]):
            sample = texts.filter(pc.invert(pc.is_in(pc.utf8_lower(texts), _ABSENT))).drop_null()
            if len(sample):
                return any(numbers.to_numbers(sample, mark).bad.mean() <= 0.5 for mark in ".,")
        return True

    def coded(self, column: str) -> tuple[Ints, pa.Array]:
        """Each row's index among the distinct texts, and those texts. A blank is ''."""
        if column not in self._coded:
            coded = self.columns[column].dictionary_encode()
            texts = pa.concat_arrays([coded.dictionary.cast(pa.string()), pa.array([""])])
            codes = coded.indices.fill_null(len(texts) - 1).to_numpy().astype(np.int64)
            used = np.bincount(codes, minlength=len(texts)) > 0
            if not used[:-1].all():
                codes = (np.cumsum(used) - 1)[codes]
            self._coded[column] = codes, texts.filter(used)
        return self._coded[column]

    def matches(self, column: str, pattern: str) -> Flags:
        codes, texts = self.coded(column)
        found = flags(pc.match_substring_regex(texts, pattern))
        return found[codes] if found.any() else np.zeros(len(self), dtype=bool)

    def totals(self, column: str, pattern: str = SUMMARY) -> Flags:
        """Rows labelled Total, Mean and so on. A system or item called Max has several rows."""
        found, (codes, _) = self.matches(column, pattern), self.coded(column)
        return found & (np.bincount(codes)[codes] == 1) if found.any() else found

    def groups(self, columns: Iterable[str]) -> tuple[Ints, Ints]:
        """Each row's group by these columns, and each group's first row."""
        return grouped(self._combined(columns))

    def count(self, *columns: str) -> int:
        """How many different rows there are in these columns."""
        if len(columns) == 1:
            return len(self.coded(*columns)[1])
        if (known := frozenset(columns)) not in self._counts:
            self._counts[known] = count_distinct(self._combined(columns))
        return self._counts[known]

    def splitting(self, keys: Sequence[str], columns: Iterable[str]) -> list[str]:
        """The keys, and each of the columns that divides the rows further."""
        keys = list(keys)
        for column in columns:
            if self.count(*keys, column) > self.count(*keys):
                keys.append(column)
        return keys

    def numbers(self, column: str, unit: str | None = None) -> Numbers:
        if not self.is_text(column):
            return numbers.to_numbers(self.columns[column], ".")
        codes, texts = self.coded(column)
        if unit:
            values, bad = numbers.in_unit(texts, unit)
        else:
            values, bad = numbers.to_numbers(texts, self.decimal or self._mark(column))
        return Numbers(values[codes], bad[codes])

    def require_numbers(self, column: str, fix: str = "Correct the cell.") -> Floats:
        values, bad = self.numbers(column)
        if bad.any():
            more = f" (nor are {bad.sum() - 1:,} more in that column)" if bad.sum() > 1 else ""
            raise InputError(f"{self.cite(column, bad)}, which is not a number{more}. {fix}")
        return values

    def require_filled(self, columns: Iterable[str], lacking: str = f"^$|{ERROR}") -> None:
        """Refuse a row that has nothing to say in one of these columns."""
        for column in columns:
            if (rows := self.matches(column, lacking)).any():
                fix = "Every row needs a proper entry there: fill the cell or delete the row."
                raise InputError(f"{self.cite(column, rows)}. {fix}")

    def without(self, dropped: Flags, reason: str | None = None) -> "Cells":
        """The other rows, and a note that lists the dropped ones if there is a reason to give."""
        if not dropped.any():
            return self
        note = [f"Set aside {rows_text(self.rows[dropped])}: {reason}."] if reason else []
        kept = pa.array(~dropped)
        columns = {name: column.filter(kept) for name, column in self.columns.items()}
        cells = replace(self, columns=columns, rows=self.rows[~dropped], notes=(*self.notes, *note))
        if not len(cells):
            raise InputError(f"There are no rows of data in {self.name}. {' '.join(note)}".strip())
        return cells

    def _combined(self, columns: Iterable[str]) -> Ints:
        combined, size = np.zeros(len(self), dtype=np.int64), 1
        for codes, texts in map(self.coded, columns):
            if size * len(texts) > 2**62:
                combined, size = grouped(combined)[0], len(self)
            combined = combined * len(texts) + codes if size > 1 else codes
            size *= len(texts)
        return combined

    def _mark(self, column: str) -> str:
        """The decimal mark, from this column if it shows one, and otherwise from the others."""
        codes, texts = self.coded(column)
        if mark := numbers.shown_mark(texts[:_SAMPLE])[0]:
            return mark
        mark, unclear = numbers.shown_mark(texts)
        if mark or not unclear.any():
            return mark or "."
        row = int(unclear[codes].argmax())
        if self.points and "." in self.text(column, row):
            return "."
        if len(self._marks) == 1:
            return next(iter(self._marks))
        # Beside a bare 987, a column of 1,234 and 2,500 is in thousands.
        if self.points and self.matches(column, r"^[1-9]\d\d$").any():
            return "."
        raise ask_mark(self.cite(column, row))

    @cached_property
    def _marks(self) -> set[str]:
        samples = (self.coded(column)[1][:_SAMPLE] for column in filter(self.is_text, self.columns))
        shown = [self.mark, *(numbers.shown_mark(texts)[0] for texts in samples)]
        return {mark for mark in shown if mark}


def to_cells(name: str, header: Row, columns: list[pa.Array], above: int, **how: Any) -> Cells:
    """The cells of a body that has so many rows `above` it. `how` has other fields of `Cells`."""
    if not columns or not len(columns[0]):
        raise InputError(f"There are no rows of data in {name}.")
    named = dict(zip(column_names(header, len(columns)), map(_trimmed, columns), strict=True))
    notes = (f"The header is row {above}; the rows above it were skipped.",) if above > 1 else ()
    return Cells(name, named, above + 1 + np.arange(len(columns[0])), notes, **how)


def grouped(keys: Ints, *more: Ints) -> tuple[Ints, Ints]:
    """Each entry's group by these keys, in order of appearance, and each group's first entry."""
    groups, distinct = pd.factorize(keys, size_hint=4096)
    for other in more:
        codes, values = pd.factorize(other, size_hint=4096)
        groups, distinct = pd.factorize(groups * len(values) + codes, size_hint=4096)
    return groups, np.maximum.accumulate(groups).searchsorted(np.arange(len(distinct)))


def count_distinct(values: Ints | Floats) -> int:
    """Sorting is much quicker than hashing when most values differ."""
    ordered = np.sort(values)
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def occurrence(labels: Ints) -> Ints:
    """How many earlier entries have the same label."""
    return pd.Series(labels).groupby(labels, sort=False).cumcount().to_numpy()


def usual_spellings(names: list[str], rows: Ints) -> list[str]:
    """Each name as most rows write it. `rows` has each row's index among the names."""
    folded, uses = [fold(name) for name in names], np.bincount(rows)
    usual = {folded[at]: names[at] for at in np.argsort(-uses, kind="stable")[::-1].tolist()}
    return [usual[name] for name in folded]


def rows_text(rows: Sequence[int] | Ints) -> str:
    listed = ", ".join(map(str, rows[:5]))
    if len(rows) > 5:
        listed += f" and {len(rows) - 5:,} more"
    return f"rows {listed}" if len(rows) > 1 else f"row {listed}"


def _trimmed(column: pa.Array) -> pa.Array:
    if pa.types.is_integer(column.type):
        return column
    if pa.types.is_floating(column.type):
        missing = pc.is_nan(column)
        return pc.if_else(missing, None, column) if missing.true_count else column
    column = column.dictionary_encode()
    texts = numbers.blank_as_null(pc.utf8_trim_whitespace(column.dictionary))
    if texts.equals(column.dictionary):
        return column
    return texts.dictionary_encode().take(column.indices)
