"""Delimited text, workbooks and Parquet, each read into the same grid."""

import csv
import datetime
import io
import re
import zipfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rsfeas.errors import InputError, unknown_name
from rsfeas.models.files.header import find_header
from rsfeas.models.files.source import (
    MAX_UNPACKED_BYTES,
    Options,
    UnclearFile,
    require_shape,
    require_size,
)

SAMPLE_ROWS = 250
SAMPLE_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Grid:
    header: list[str]
    columns: list[pa.Array]
    """Text, or numbers where the format stores them as such."""
    first_row: int
    """The number that an editor shows beside the first row under the header."""
    points: bool = True
    """Whether the format implies that 1.234 has a decimal point."""
    short: dict[int, int] = field(default_factory=dict)
    """The number of cells in each row that has fewer than the header."""
    titled: bool = False


def read_grid(name: str, data: bytes | str, options: Options) -> Grid:
    if isinstance(data, str):
        return _read_text(name, data.removeprefix("\ufeff"), options)
    if data.startswith(b"PAR1") and (data.endswith(b"PAR1") or b"\0" in data[:100]):
        return _read_parquet(name, data)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return _read_workbook(name, data, options)
    try:
        text = data.decode(options.encoding)
    except (UnicodeError, LookupError) as error:
        raise UnclearFile(
            f"Cannot read {name} as text ({error}). Save it as 'CSV UTF-8', or name its "
            "encoding, such as encoding='cp1252' or encoding='utf-16'.",
            "encoding",
            ("cp1252", "utf-16"),
        ) from None
    return _read_text(name, text, options)


def _header_end(name: str, rows: list[list[str]], options: Options) -> int:
    """How many rows come before the body."""
    if not any(map(any, rows)):
        raise InputError(f"There is nothing in {name}: it is empty.")
    if options.header_row is None:
        index = find_header(rows)
        return 0 if index is None else index + 1
    if options.header_row > len(rows):
        raise InputError(f"header_row is {options.header_row}, but {name} has {len(rows)} rows.")
    return options.header_row


def _read_text(name: str, text: str, options: Options) -> Grid:
    sample = text[:SAMPLE_CHARACTERS]
    if "\0" in sample:
        raise InputError(f"Cannot read {name}: it is not UTF-8 text, a workbook or Parquet.")
    lines = list(islice(io.StringIO(sample, newline=""), 4 * SAMPLE_ROWS))
    try:
        separator = _separator(lines, options.decimal)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
        rows, ends = [], [0]
        for row in islice(reader, SAMPLE_ROWS):
            rows.append([cell.strip() for cell in row])
            ends.append(reader.line_num)
        above = _header_end(name, rows, options)
        header = rows[above - 1] if above else []
        widths = Counter(len(row) for row in rows[above:] if any(row))
        usual = max(widths, key=widths.__getitem__, default=1)
        width = max(len(header), usual)
        if header and any(any(row[len(header) :]) for row in rows[above:]):
            width = len(header)
        body = text[sum(map(len, lines[: ends[above]])) :]
        if f'{separator} "' in sample:
            body = body.replace(f'{separator} "', f'{separator}"')
        data = body.encode()
        require_shape(name, data.count(b"\n" if "\n" in sample else b"\r"), width)
        columns, short = _split(name, data or b"\n", separator, width, above + 1)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(
            f"Cannot read {name} as a table. Is a quote left open? ({error})"
        ) from None
    return Grid(header, columns, above + 1, separator == "," or width == 1, short, above > 1)


def _separator(lines: list[str], decimal: str | None) -> str:
    """The separator that splits most lines evenly. Commas come last, as numbers hold them too."""
    lines = [line for line in lines[:SAMPLE_ROWS] if line.strip()]
    if lines and (declared := re.fullmatch(r'"?sep=([;,|\t])"?\s*', lines[0])):
        return declared[1]
    for separator in "\t;|":
        widths = [len(row) for row in csv.reader(lines, delimiter=separator)]
        body = widths[len(widths) // 2 :]
        # The header must split too, or these are characters inside a column of names.
        first = next((index for index, width in enumerate(widths) if width > 1), 0)
        commas = {len(row) for row in csv.reader(lines[max(first - 1, 0) :])}
        inside = first > 0 and len(commas) == 1 and commas != {1}
        if 2 * sum(width > 1 for width in body) > len(body) and not inside:
            return separator
    lone = all(re.fullmatch(r"[-\d.]+(,\d+)?\s*", line) for line in lines[1:])
    if lines and lone and ("," not in lines[0] or decimal == ","):
        return ";"
    return ","


def _split(
    name: str, data: bytes, separator: str, width: int, first_row: int
) -> tuple[list[pa.Array], dict[int, int]]:
    from pyarrow import csv as arrow_csv

    names = [str(position) for position in range(width)]
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    def parse(threads: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names, use_threads=threads, block_size=1 << 22),
            arrow_csv.ParseOptions(
                delimiter=separator,
                ignore_empty_lines=False,
                newlines_in_values=b'"' in data,
                invalid_row_handler=None if threads else set_aside,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), check_utf8=False
            ),
        )

    try:
        table = parse(threads=True)
    except pa.ArrowInvalid:
        # Arrow numbers the rows of another width only when it reads on one thread.
        table = parse(threads=False)
    columns = [column.combine_chunks() for column in table.columns]
    if b'"' in data:
        _require_closed_quotes(name, columns, separator, first_row)
    if not uneven:
        return columns, {}
    rows = {at: next(csv.reader([text], delimiter=separator), []) for at, text in uneven.items()}
    for at, row in rows.items():
        if "".join(row[width:]).strip() or uneven[at].count('"') % 2:
            raise InputError(
                f"In {name}, row {first_row + at} has {len(row)} cells where {width} are "
                f"expected. Look for an open quote, or a {separator!r} in a name or number."
            )
    odd = np.zeros(len(table) + len(rows), dtype=bool)
    odd[list(rows)] = True
    order = np.argsort(np.argsort(odd, kind="stable"))
    for position, column in enumerate(columns):
        cells = [row[position] if position < len(row) else "" for row in rows.values()]
        columns[position] = pa.concat_arrays([column, pa.array(cells, pa.string())]).take(order)
    return columns, {first_row + at: len(row) for at, row in rows.items() if len(row) < width}


def _require_closed_quotes(name: str, columns: list[pa.Array], separator: str, first: int) -> None:
    """An open quote in the last column would swallow the rows below it without a parse error."""
    whole_row = rf"[\r\n]([^\r\n]*\{separator}){{{min(len(columns) - 1, 50)}}}.*\d"
    row = pc.index(pc.match_substring_regex(columns[-1], whole_row), True).as_py()
    if row >= 0:
        raise InputError(f"In {name}, a quote on row {first + row} is not closed.")


def _read_workbook(name: str, data: bytes, options: Options) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if data.startswith(b"PK"):
            unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            require_size(name, "bytes, once unpacked,", unpacked, MAX_UNPACKED_BYTES)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheet = book.get_sheet_by_name(_sheet_name(name, book, options.sheet))
        last_row, last_column = sheet.end or (0, 0)
        require_shape(name, last_row + 1, last_column + 1)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True) if sheet.end else []
    except (CalamineError, zipfile.BadZipFile, OSError) as error:
        raise InputError(f"Cannot open {name} as a workbook: {error}.") from None
    sample = [[_cell_text(cell).strip() for cell in row] for row in rows[:SAMPLE_ROWS]]
    above = _header_end(name, sample, options)
    columns = [
        pa.array(map(_cell_text, column), pa.string()) for column in zip_longest(*rows[above:])
    ]
    return Grid(sample[above - 1] if above else [], columns, above + 1, titled=above > 1)


def _sheet_name(name: str, book: Any, wanted: str | None) -> str:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    if wanted is not None:
        for sheet in book.sheet_names:
            if sheet.casefold() == str(wanted).casefold():
                return sheet
        raise unknown_name("sheet", wanted, book.sheet_names)
    shown = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
    ]
    if len(shown) > 1:
        shown = [sheet for sheet in shown if book.get_sheet_by_name(sheet).height > 1]
    if len(shown) > 1:
        raise UnclearFile(
            f"There are several sheets in {name}: {', '.join(map(repr, shown))}. "
            f"Choose one, as in sheet={shown[0]!r}.",
            "sheet",
            tuple(shown),
        )
    if not book.sheet_names:
        raise InputError(f"There are no sheets in {name}.")
    return (shown or book.sheet_names)[0]


def _cell_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        return str(cell)
    return str(getattr(cell, "value", cell))


def _read_parquet(name: str, data: bytes) -> Grid:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(pa.BufferReader(data))
        require_shape(name, about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(g).total_byte_size for g in range(about.num_row_groups))
        require_size(name, "bytes, once unpacked,", unpacked, MAX_UNPACKED_BYTES)
        schema = about.schema.to_arrow_schema()
        flat = [column.name for column in schema if not pa.types.is_nested(column.type)]
        # Repeated text is stored once, so its size in full is known only from the dictionary.
        file = parquet.ParquetFile(pa.BufferReader(data), read_dictionary=flat)
        table = file.read(flat)
        for column in table.columns:
            unpacked += sum(map(_text_size, column.chunks))
        require_size(name, "bytes, once unpacked,", unpacked, MAX_UNPACKED_BYTES)
        return Grid(table.column_names, [_plain(column) for column in table.columns], 1)
    except (pa.ArrowException, OSError, KeyError) as error:
        raise InputError(f"Cannot open {name} as Parquet: {error}") from None


def _text_size(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return 0
    return (
        pc.sum(pc.binary_length(chunk.dictionary.cast(pa.string())).take(chunk.indices)).as_py()
        or 0
    )


def _plain(column: pa.ChunkedArray) -> pa.Array:
    kind = column.type
    if getattr(kind, "extension_name", "") == "pandas.period":
        column = pa.chunked_array([pa.array(column.to_pandas().astype(str))])
    if pa.types.is_floating(kind):
        return column.cast(pa.float64()).combine_chunks()
    return (column if pa.types.is_integer(kind) else column.cast(pa.string())).combine_chunks()
