"""CSV and its kin: the separator, the header, and rows of uneven length."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rsfeas.errors import InputError
from rsfeas.models.files.grid import SAMPLE_ROWS, Grid, header_end
from rsfeas.models.files.source import (
    Options,
    require_shape,
)

SAMPLE_CHARACTERS = 1_000_000


def read_text(name: str, text: str, options: Options) -> Grid:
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
        above = header_end(name, rows, options)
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
