"""The cells of a demand history, long or wide, as entries of item, period and quantity."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rsfeas.compiled import Floats, Ints
from rsfeas.errors import InputError
from rsfeas.models.files import dates
from rsfeas.models.files.cells import SUMMARY, Cells
from rsfeas.models.files.codes import is_first
from rsfeas.models.files.dates import Calendar, looks_like_date
from rsfeas.models.files.header import fold, is_unnamed, key, tidy
from rsfeas.models.files.source import UnclearFile, require_size

MAX_PERIODS = 100_000

_ITEM = (
    "(item|sku|part|product|article|artikel|material|series|stock|unique)"
    "(id|no|nr|number|nummer|code|name)?"
)
_QUANTITY = (
    "(demand|qty|quantity|units|usage|consumption|menge|absatz)(sold|ordered|shipped|units|qty)?"
    "|(order|sales|sold|ordered)(qty|quantity|units|volume)",
    "sales|sold|orders|volume|value|y",
)
_DATE = (
    "(.*date|datum|timestamp|ds|time|period|day|week(ending|starting)?|month|monat|quarter|year)"
    "(no|number)?"
)
_NOT_DEMAND = ".*(price|cost|revenue|amount|leadtime).*|index|id|row"


@dataclass(frozen=True)
class Entries:
    items: list[str]
    item: Ints
    step: Ints
    """The period, as in `Calendar.steps`."""
    quantity: Floats
    """NaN where the cell is blank."""
    calendar: Calendar
    notes: list[str]


def read_entries(
    cells: Cells, item: str | None, date: str | None, quantity: str | None, order: str | None
) -> Entries:
    """The three names are columns, each proposed from the file when it is None."""
    item, date, quantity = (name and cells.find(name) for name in (item, date, quantity))
    across = [c for c in cells.header if c != item and looks_like_date(c)]
    beside = [c for c in cells.header if c not in across]
    # Numbers along the top are periods, unless a column of dates shows them to be part numbers.
    dated = [c for c in cells.named(_DATE) if key(c) != "year" and _holds_dates(cells, c)]
    numbered = all(re.fullmatch(r"[a-zA-Z]?\d+", column) for column in across)
    if len(across) >= 2 and not (date or quantity or (dated and numbered)):
        return _periods_across(cells, across, item or _label_column(cells, beside), order)
    return _periods_down(cells, item, date, quantity, order)


def _label_column(cells: Cells, columns: list[str]) -> str | None:
    filled = [c for c in columns if not cells.is_blank(c) and not re.match(SUMMARY, c)]
    named = [c for c in cells.named(f"{_ITEM}|year") if c in filled]
    texts = [c for c in filled if not cells.is_numeric(c)]
    return next(iter(named or texts or [c for c in filled if not is_unnamed(c)] or filled), None)


def _periods_across(
    cells: Cells, across: list[str], item: str | None, order: str | None
) -> Entries:
    cells = _without_totals(cells, [item or cells.header[0]])
    repeated = next((c for c in cells.header if c.rpartition(" (column ")[0] in across), None)
    first, last = cells.header.index(across[0]), cells.header.index(across[-1])
    for column in cells.header[first:last] + ([repeated] if repeated else []):
        known = column in across or column == item or re.search("(?i)total|sum", column)
        if not known and cells.is_numeric(column):
            raise InputError(
                f"In {cells.name}, the heading {column!r} is not a date, or repeats one. "
                "Correct it or delete the column."
            )
    quantity = np.concatenate([cells.require_numbers(column).values for column in across])
    by_year = item is not None and key(item) == "year"
    texts, codes = across, np.repeat(np.arange(len(across)), len(cells))
    if by_year:
        years = [cells.text(str(item), row) for row in range(len(cells))]
        texts = [f"{year} {column}" for column in across for year in years]
        codes = np.arange(len(texts))
    calendar = _calendar(texts, lambda at: f"In {cells.name}, a heading is {texts[at]!r}", order)
    names, rows = _items(cells, None if by_year else item, "Demand")
    notes = [*cells.notes, *_unused(cells, [*across, item])]
    return Entries(
        names, np.tile(rows, len(across)), calendar.steps[codes], quantity, calendar, notes
    )


def _periods_down(
    cells: Cells, item: str | None, date: str | None, quantity: str | None, order: str | None
) -> Entries:
    free = [c for c in cells.header if c not in (item, date, quantity) and not cells.is_blank(c)]
    when = [date] if date else [] if date == "" else _date_columns(cells, free)
    free = [c for c in free if c not in when and c not in cells.named(_DATE)]
    if item is None:
        item = next((c for c in cells.named(_ITEM) if c in free and key(c) != "stock"), None)
    if item is None and when:
        item = _unnamed_item(cells, when, [c for c in free if c not in cells.named(_QUANTITY[0])])
    figures = [c for c in free if c != item and cells.is_numeric(c)]
    figures = [c for c in figures if not is_unnamed(c)] or figures
    named = next((n for p in _QUANTITY if (n := [c for c in cells.named(p) if c in free])), [])
    plain = [
        c for c in figures if not re.fullmatch(_NOT_DEMAND, key(c)) and not re.match(SUMMARY, c)
    ]
    quantities = [quantity] if quantity else named or plain or figures
    if not quantities:
        for column in [c for c in free if c != item][-1:]:
            cells.require_numbers(column)
        raise InputError(
            f"No column of {cells.name} holds quantities. Its columns: {cells.header}."
        )
    cells = _without_totals(cells, [*when, item or cells.header[0]])
    cells = _without_copies(cells, when, item, quantities[0])
    if item is None and (not when or len(cells.groups(when)[1]) < len(cells)):
        texts = [c for c in free if c not in figures and c not in quantities]
        item = next((c for c in texts if 2 * len(cells.coded(c)[1]) <= len(cells)), None)
    if item and len(quantities) > 1:
        raise UnclearFile(
            f"Several columns of {cells.name} could be the demand: {quantities}. Choose one, as "
            f"in quantity_column={quantities[0]!r}.",
            "quantity_column",
            tuple(quantities),
        )
    values = np.concatenate([cells.require_numbers(column).values for column in quantities])
    names, rows = _items(cells, item, quantities[0])
    notes = [*cells.notes, *_unused(cells, [*when, item, *quantities])]
    if when:
        calendar, steps = _column_calendar(cells, when, order)
        yearless = not any(cells.matches(column, r"\d").any() for column in when)
        if yearless and len(cells.groups([*when, *filter(None, [item])])[1]) < len(cells):
            raise InputError(f"The months in {cells.name} repeat, and have no years. Add them.")
    else:
        steps = pd.Series(rows).groupby(rows).cumcount().to_numpy() + 1
        calendar = Calendar(None, steps, steps)
        notes.append("No column holds dates, so each row is taken as one period.")
    if len(quantities) > 1:
        names, rows = quantities, np.repeat(np.arange(len(quantities)), len(cells))
    return Entries(names, rows, np.tile(steps, len(quantities)), values, calendar, notes)


def _unnamed_item(cells: Cells, when: list[str], columns: list[str]) -> str | None:
    """The column, such as a numeric code, that alone tells apart the rows of one date."""
    if 2 * len(cells.groups(when)[1]) > len(cells) + 1:
        return None
    for column in columns[:-1] if len(columns) == len(cells.header) - len(when) else columns:
        recurs = 2 * len(cells.coded(column)[1]) <= len(cells) + 1
        if recurs and len(cells.groups([*when, column])[1]) == len(cells):
            return column
    return None


def _without_copies(cells: Cells, when: list[str], item: str | None, quantity: str) -> Cells:
    """In a table of one row a period, an identical second row is a paste and not a second sale."""
    keys = [*when, *filter(None, [item])]
    if not when or (slots := len(cells.groups(keys)[1])) == len(cells):
        return cells
    rows, firsts = cells.groups(cells.header)
    items = len(cells.coded(item)[1]) if item else 1
    full = slots >= 0.9 * items * len(cells.groups(when)[1])
    varied = 2 * np.bincount(cells.coded(quantity)[0]).max() <= len(cells)
    if len(firsts) == slots and full and varied:
        return cells.without(~is_first(rows), "the same row again")
    return cells


def _holds_dates(cells: Cells, column: str) -> bool:
    sample = [str(cell) for cell in cells.columns[column].drop_null()[:20].to_pylist()]
    return 2 * sum(map(looks_like_date, sample)) > len(sample)


def _date_columns(cells: Cells, free: list[str]) -> list[str]:
    named = [column for column in cells.named(_DATE) if column in free]
    spelled = [
        c
        for c in named + free
        if _holds_dates(cells, c)
        and not cells.matches(c, r"^\pL*[ _]?\d{0,7}([.,]\d*)?$").mean() > 0.5
    ]
    if spelled:
        return spelled[:1]
    parts = {key(column): column for column in named}
    for wanted in ("year month day", "year month", "year week", "year quarter"):
        if all(part in parts for part in wanted.split()):
            return [parts[part] for part in wanted.split()]
    others = [c for c in free[:1] if not cells.is_numeric(c) and c not in cells.named(_ITEM)]
    return (named or [column for column in others if _holds_dates(cells, column)])[:1]


def _column_calendar(cells: Cells, when: list[str], order: str | None) -> tuple[Calendar, Ints]:
    groups, firsts = cells.groups(when)
    columns = [cells.columns[column].take(firsts).cast("string").fill_null("") for column in when]
    hint = next((period for period in dates.PERIODS if period in key(when[-1])), None)
    if len(when) > 1 and hint == "quarter":
        columns[1] = pc.replace_substring_regex(columns[1], r"^(\d)$", r"Q\1")
    joined = pc.replace_substring_regex(pc.binary_join_element_wise(*columns, " "), dates.TIME, "")
    coded = joined.dictionary_encode()
    require_size(cells.name, "different dates", len(coded.dictionary), MAX_PERIODS)
    codes = coded.indices.to_numpy()[groups]

    def cite(at: int) -> str:
        return cells.cite(when[-1], int(np.argmax(codes == at)))

    calendar = _calendar(coded.dictionary.to_pylist(), cite, order, hint)
    return calendar, calendar.steps[codes]


def _calendar(
    texts: Sequence[str], cite: Callable[[int], str], order: str | None, hint: str | None = None
) -> Calendar:
    """The one reading that fits every date, or the only one that leaves few gaps."""
    texts = dates.with_years(texts)
    readings: dict[str, Calendar] = {}
    fewest: list[int] = []
    for name in [order] if order else dates.ORDERS:
        parsed = [dates.parse_date(text, name, hint) for text in texts]
        kinds = [date and date[1] is None for date in parsed]
        usual = max(set(kinds), key=kinds.count)
        bad = [at for at, kind in enumerate(kinds) if kind is None or kind != usual]
        if not bad and (calendar := dates.to_calendar([date for date in parsed if date])):
            if not any(np.array_equal(calendar.days, other.days) for other in readings.values()):
                readings[name] = calendar
        elif bad and (not fewest or len(bad) < len(fewest)):
            fewest = bad
    if not readings and fewest:
        raise InputError(f"{cite(fewest[0])}, which is not a date like the others. Correct it.")
    if not readings:
        raise InputError(f"{cite(0)}, but other dates are of days, weeks or months unlike it.")
    best = max(calendar.fill for calendar in readings.values())
    likely = {name: c for name, c in readings.items() if c.fill > best / 2 or best < 0.5}
    if len(likely) > 1:
        first, second = list(likely.values())[:2]
        at = int(np.argmax(first.days != second.days))
        either = " or ".join(str(np.datetime64(int(c.days[at]), "D")) for c in (first, second))
        options = " or ".join(f"date_order={name!r}" for name in likely)
        message = f"{cite(at)}, which could be {either}. Say which, with {options}."
        raise UnclearFile(message, "date_order", tuple(likely))
    [calendar] = likely.values()
    if np.ptp(calendar.steps) >= MAX_PERIODS:
        raise InputError(
            f"{cite(int(calendar.steps.argmax()))}: the dates span over {MAX_PERIODS:,} periods."
        )
    return calendar


def _without_totals(cells: Cells, labels: list[str]) -> Cells:
    totals = []
    for column in labels:
        # An item may be called Max, but then it has more than one row.
        found = cells.matches(column, SUMMARY)
        totals.append(cells.is_only(column, found) | (found & cells.matches(column, "(?i)total")))
    return cells.without(np.logical_or.reduce(totals), "a total")


def _items(cells: Cells, column: str | None, only: str) -> tuple[list[str], Ints]:
    """The items, with one spelling for each whatever its letter case, and each row's item."""
    if not column:
        return [only], np.zeros(len(cells), dtype=np.int64)
    if (blank := cells.blank(column)).any():
        cell = cells.cite(column, int(blank.argmax()))
        raise InputError(f"{cell}. Every row needs its item: fill the cell or delete the row.")
    codes, texts = cells.coded(column)
    texts = pc.replace_substring_regex(texts, r"^(\d+)\.0$", r"\1")
    names = [tidy(text) for text in texts.to_pylist()]
    same = pd.factorize(np.array([fold(name) for name in names], dtype=object))[0]
    return [names[at] for at in np.unique(same, return_index=True)[1]], same[codes]


def _unused(cells: Cells, used: Sequence[str | None]) -> list[str]:
    others = [c for c in cells.header if c not in used and not cells.is_blank(c)]
    return [f"Columns not used: {', '.join(map(repr, others[:12]))}."] * bool(others)
