"""The cells of a replication table, wide or long, as one row of numbers for each run."""

import re
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rsfeas.core.compiled import Flags, Floats, Ints
from rsfeas.core.errors import InputError
from rsfeas.models.base import MAX_SYSTEMS
from rsfeas.models.files.cells import ERROR, Cells, grouped, occurrence, rows_text, usual_spellings
from rsfeas.models.files.header import is_unnamed, tidy
from rsfeas.models.files.layout import COUNTER, Layout, summary_rows
from rsfeas.models.files.numbers import MISSING, UNCALCULATED, flags, unit_of
from rsfeas.models.files.source import MAX_CELLS, require_size
from rsfeas.models.files.steps import last_steps

NO_ID = -1
ONLY_SYSTEM = "All runs"
_DECIMAL = re.compile(r"(-?\d+)[.,](\d+)")
_DIGITS = re.compile(r"((?:(?<![^=])-)?[0-9]+(?:\.[0-9]+)?)")


@dataclass(frozen=True, eq=False)
class Runs:
    system: Ints
    id: Ints
    """The replication id, or NO_ID."""
    seed: Ints
    """The seed that fixes the run's results, or NO_ID."""
    row: Ints
    """Where the run is in its file."""
    batch: Ints
    """Which file it came from, counted from 0."""
    values: Floats
    """A row for each output and a column for each run."""

    def __len__(self) -> int:
        return len(self.system)

    def take(self, which: Ints | Flags) -> "Runs":
        index = np.flatnonzero(which) if which.dtype == bool else which
        return Runs(*(array.take(index, axis=-1) for array in vars(self).values()))

    def only(self, outputs: list[int] | Flags) -> "Runs":
        return replace(self, values=self.values[outputs])

    def join(self, other: "Runs") -> "Runs":
        parts = zip(vars(self).values(), vars(other).values(), strict=True)
        return Runs(*(np.concatenate(pair, axis=-1) for pair in parts))

    @property
    def numbered(self) -> bool:
        return bool(np.all(self.id != NO_ID))


@dataclass(frozen=True, eq=False)
class FileRuns:
    """One file's runs, in the file's order, with any repeats still in."""

    name: str
    systems: list[str]
    outputs: list[str]
    runs: Runs
    unusable: dict[str, str]
    """Why each column that looks like an output cannot serve as one."""
    notes: list[str]
    factors: dict[str, Floats]
    """Each system's value in the numeric columns that name it."""

    def only(self, outputs: Flags) -> "FileRuns":
        names = list(compress(self.outputs, outputs))
        return replace(self, outputs=names, runs=self.runs.only(outputs))

    def without(self, dropped: Flags, reason: str) -> "FileRuns":
        if not dropped.any():
            return self
        note = f"Set aside {rows_text(np.sort(self.runs.row[dropped]))} of {self.name}: {reason}."
        return replace(self, runs=self.runs.take(~dropped), notes=[*self.notes, note])


def read_runs(cells: Cells, layout: Layout) -> FileRuns:
    cells = _without_summaries(cells, layout)
    _require_whole_rows(cells, layout)
    if layout.step:
        cells = last_steps(cells, layout.step, layout.keys, bool(layout.replication))
    ids = _ids(cells, layout.replication) if layout.replication else np.full(len(cells), NO_ID)
    system, names, factors = _systems(cells, layout, ids)
    batch, no_values = np.zeros(len(cells), dtype=np.int64), np.empty((0, len(cells)))
    runs = Runs(system, ids, _seeds(cells, layout.seed), cells.rows, batch, no_values)
    file = FileRuns(cells.name, names, [], runs, {}, list(cells.notes), factors)
    file = _long(cells, layout, file) if layout.value else _wide(cells, layout, file)
    outputs, unusable, notes = file.outputs, file.unusable, file.notes
    if not outputs:
        cause = next(iter(unusable.values()), "Every column names a system or counts runs.")
        raise InputError(f"{cause} No column of {cells.name} can be used as an output.")
    notes += [f"{why} So {name!r} is not an output." for name, why in list(unusable.items())[:20]]
    if len(unusable) > 20:
        notes.append(f"{len(unusable) - 20:,} more outputs have gaps and cannot be used.")
    if not layout.system:
        notes.append("No column names the system, so all rows are taken as runs of one system.")
        if len(outputs) > 1 and not layout.value:
            notes.append(
                f"If columns such as {outputs[0]!r} and {outputs[1]!r} are scenarios and not "
                "outputs, put them one under another, beside a column Scenario that names each."
            )
    return file


def _without_summaries(cells: Cells, layout: Layout) -> Cells:
    cells = cells.without(summary_rows(cells, layout.system, layout.replication), "a summary")
    if layout.replication and (blank := cells.matches(layout.replication, "^$")).any():
        # Simulators write one summary under each system; more must be runs that lack their ids.
        groups, _ = cells.groups([*layout.system, *layout.output])
        if occurrence(groups[blank]).any():
            cause = f"column {layout.replication!r} is blank in {rows_text(cells.rows[blank])}"
            raise InputError(f"In {cells.name}, {cause}. Number the runs, and delete summaries.")
        cells = cells.without(blank, "no replication id, so taken as a summary")
    return cells


def _require_whole_rows(cells: Cells, layout: Layout) -> None:
    cells.require_filled(filter(None, [*layout.system, layout.step]))
    cells.require_filled([*layout.keys, *layout.seed], ERROR)
    needed = cells.header.index(cells.filled[-1]) + 1
    short = [row for row, width in cells.short.items() if width < needed]
    if short := cells.rows[np.isin(cells.rows, short)].tolist():
        cause = f"row {short[0]} has {cells.short[short[0]]} cells where {needed} are expected"
        raise InputError(f"In {cells.name}, {cause}. Was the file cut short?")


def _ids(cells: Cells, column: str) -> Ints:
    """Run numbers as they are, and any other kind of id as a hash."""
    codes, texts = cells.coded(column)
    pattern = r"(?i)^(?:r|rep|replication|run|seed|trial)?[ _#]*(\d{1,18})(?:[.,]0+)?$"
    whole = pc.match_substring_regex(texts, pattern)
    digits = pc.if_else(whole, pc.replace_substring_regex(texts, pattern, r"\1"), "0")
    ids = digits.cast(pa.int64()).to_numpy(zero_copy_only=False, writable=True)
    if (other := ~flags(whole)).any():
        words = pc.utf8_lower(texts).to_numpy(zero_copy_only=False)[other]
        ids[other] = pd.util.hash_array(words) >> np.uint64(1)
    return ids[codes]


def _seeds(cells: Cells, columns: tuple[str, ...]) -> Ints:
    """One number for each row's seeds, or NO_ID where it has none."""
    if not columns:
        return np.full(len(cells), NO_ID)
    seeds, known = np.zeros(len(cells), dtype=np.int64), np.zeros(len(cells), dtype=bool)
    for column in columns:
        seeds = seeds * 6_364_136_223_846_793_005 + _ids(cells, column)
        known |= ~cells.matches(column, f"(?i)^(|{'|'.join(MISSING)})$")
    return np.where(known, seeds & (2**63 - 1), NO_ID)


def _systems(cells: Cells, layout: Layout, ids: Ints) -> tuple[Ints, list[str], dict[str, Floats]]:
    """Each row's system, the systems' names in natural order, and their numeric settings."""
    groups, firsts = cells.groups(layout.system)
    require_size(cells.name, "systems", len(firsts), MAX_SYSTEMS)
    parts = {
        column: [_label(text) for text in cells.columns[column].take(firsts).to_pylist()]
        for column in layout.system
    }
    if len(parts) == 1:
        [labels] = parts.values()
    else:
        settings = ([f"{column}={text}" for text in texts] for column, texts in parts.items())
        labels = [", ".join(row) for row in zip(*settings, strict=True)] or [ONLY_SYSTEM]
    labels = _one_spelling(labels, groups, ids)
    names = sorted(dict.fromkeys(labels), key=_natural)
    position = pd.Index(names).get_indexer(pd.Index(labels))
    factors = {}
    for column, texts in parts.items():
        if all(re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+)?", text) for text in texts):
            factors[column] = np.empty(len(names))
            factors[column][position] = np.array(texts, dtype=float)
    return position[groups], names, factors


def _label(cell: object) -> str:
    """The cell as a name: 12.0 is 12, and 0,5 is 0.5, but 001 keeps its zeros."""
    text = tidy(str(cell))
    if not (number := _DECIMAL.fullmatch(text)):
        return text
    return number[1] if number[2] in ("0", "00") else f"{number[1]}.{number[2]}"


def _one_spelling(labels: list[str], groups: Ints, ids: Ints) -> list[str]:
    """'Base' and 'base' are one system, unless each has its own run with the same id."""
    usual = usual_spellings(labels, groups)
    if usual == labels or (ids[0] == NO_ID and min(map(len, labels)) == 1):
        return labels
    merged = pd.factorize(pd.Index(usual))[0][groups]
    clash = ids[0] != NO_ID and len(grouped(merged, ids)[1]) < len(grouped(groups, ids)[1])
    return labels if clash else usual


def _natural(name: str) -> tuple[tuple[str | float, ...], str]:
    """A sort key that puts 'Design 2' before 'Design 10'."""
    parts: list[Any] = _DIGITS.split(name.casefold())
    parts[1::2] = map(float, parts[1::2])
    return tuple(parts), name


def _wide(cells: Cells, layout: Layout, file: FileRuns) -> FileRuns:
    free = [c for c in cells.header if c not in (*layout.keys, *layout.ignore, *layout.seed)]
    filled = [name for name in free if not cells.is_blank(name)]
    counters = [c for c in filled if cells.named(COUNTER, [c]) or _is_index(cells, c)]
    if counters:
        listed = ", ".join(map(repr, counters))
        file.notes.append(f"Not outputs, as they only number the rows: {listed}.")
    columns = {}
    for name in (name for name in filled if name not in counters):
        unit = unit_of(cells.text(name, 0))
        values, bad = cells.numbers(name, unit)
        if unit and bad.any():
            file.unusable[name] = f"{cells.cite(name, bad)}, but its first cell is in [{unit}]."
        elif not (unit or cells.is_numeric(name)) or cells.text(name, bad.argmax()) == UNCALCULATED:
            file.unusable[name] = f"{cells.cite(name, bad)}, which is not a number."
        elif bad.any():
            cells.require_numbers(name, f"Correct the cell, or pass ignore=[{name!r}].")
        elif (gaps := np.isnan(values)).any():
            file.unusable[name] = _gap_text(cells.cite(name, gaps), gaps)
        else:
            columns[f"{name} [{unit}]" if unit else name] = values
    for name in free:
        if cells.is_blank(name) and not is_unnamed(name):
            file.unusable[name] = f"In {cells.name}, column {name!r} is blank in every run."
    runs = replace(file.runs, values=np.array(list(columns.values())))
    return replace(file, outputs=list(columns), runs=runs)


def _is_index(cells: Cells, name: str) -> bool:
    if not is_unnamed(name):
        return False
    at_edge = name in (cells.header[0], cells.header[-1]) and not all(map(is_unnamed, cells.header))
    return at_edge and bool(cells.matches(name, r"^\d+([.,]0)?$").all())


def _gap_text(first: str, gaps: Flags) -> str:
    if gaps.all():
        return f"{first}, and no run has a number there."
    return (
        f"{first}; {gaps.sum():,} of {len(gaps):,} runs have no number there. Leaving those runs "
        "out could bias the answer: fill them in (with 0, if that is what they mean)."
    )


def _long(cells: Cells, layout: Layout, file: FileRuns) -> FileRuns:
    values = cells.require_numbers(str(layout.value))
    output, firsts = cells.groups(layout.output)
    require_size(cells.name, "outputs", len(firsts), 20_000)
    parts = ([cells.text(column, row) for column in layout.output] for row in firsts)
    labels = [tidy(" / ".join(filter(None, texts))) for texts in parts]
    codes, names = pd.factorize(pd.Index(usual_spellings(labels, output)), sort=True)
    output = codes[output]
    run, first = grouped(file.runs.system, file.runs.id)
    slot = run * len(names) + output
    if not file.runs.numbered:
        run, first = grouped(run, occurrence(slot))
    require_size(cells.name, "pairs of run and output", len(first) * len(names), MAX_CELLS)
    grid = np.full((len(names), len(first)), np.nan)
    grid[output, run] = values
    clash = ~np.isclose(grid[output, run], values, rtol=1e-6, atol=0, equal_nan=True)
    if clash.any():
        at = int(clash.argmax())
        raise InputError(
            f"In {cells.name}, {rows_text(cells.rows[slot == slot[at]])} give different values of "
            f"{names[output[at]]!r} for the same run. If another column tells them apart, add it "
            "to system= or output=; if they are separate runs, give each its own replication id."
        )
    gaps = np.isnan(grid)
    for at in np.flatnonzero(gaps.any(axis=1)).tolist():
        row = cells.rows[first[gaps[at].argmax()]]
        where = f"In {cells.name}, the run that starts on row {row} has no {names[at]!r}"
        file.unusable[names[at]] = _gap_text(where, gaps[at])
    whole = ~gaps.any(axis=1)
    if again := np.count_nonzero(~np.isnan(values)) - np.count_nonzero(~gaps):
        file.notes.append(f"Rows of {cells.name} that repeat another, and count once: {again:,}.")
    runs = replace(file.runs.take(first), values=grid[whole])
    return replace(file, outputs=list(names[whole]), runs=runs)
