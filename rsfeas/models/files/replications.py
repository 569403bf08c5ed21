"""A table of distinct runs: from a first file, and with the further runs of a later one."""

import re
import zlib
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from rsfeas.compiled import Floats, Ints
from rsfeas.errors import InputError, unknown_name
from rsfeas.models.files.cells import Cells, match_name, rows_text
from rsfeas.models.files.header import fold
from rsfeas.models.files.layout import NETLOGO_RUN, Layout
from rsfeas.models.files.likeness import is_sorted
from rsfeas.models.files.repeats import repeats_across, repeats_within
from rsfeas.models.files.runs import NO_ID, Runs, Upload, read_runs


@dataclass(frozen=True)
class Added:
    """What the latest file brought."""

    new: int
    repeated: int

    def __str__(self) -> str:
        return f"New replications: {self.new:,}. Already there, so not counted: {self.repeated:,}."


@dataclass(frozen=True)
class About:
    """Everything about a table but its rows."""

    kind: Literal["table"]
    title: str
    layout: Layout
    outputs: tuple[str, ...]
    unusable: dict[str, str]
    notes: tuple[str, ...]
    axes: tuple[str, ...]
    added: Added


@dataclass(frozen=True, eq=False)
class Table:
    about: About
    systems: list[str]
    runs: Runs
    """System after system."""
    batch: Ints
    """The number of the upload that gave each run."""
    places: Floats
    """A row for each axis of the map, and a column for each system."""


def first_table(cells: Cells, layout: Layout) -> Table:
    upload, repeated = _distinct(read_runs(cells, layout))
    runs = _ordered(upload)
    axes = _axes(upload, runs)
    about = About(
        kind="table",
        title=cells.name,
        layout=layout,
        outputs=tuple(upload.outputs),
        unusable=upload.unusable,
        notes=tuple(upload.notes),
        axes=tuple(axes),
        added=Added(len(runs), repeated),
    )
    places = np.array(list(axes.values())).reshape(len(axes), len(upload.systems))
    return Table(about, upload.systems, runs, np.zeros(len(runs), dtype=np.int64), places)


def extended_table(table: Table, cells: Cells, layout: Layout, rows: str | None) -> Table:
    """The table and, after each system's runs, those of the file that it lacks."""
    upload, repeated = _distinct(_aligned(read_runs(cells, layout), table))
    runs = _ordered(upload)
    # NetLogo numbers runs across the whole experiment, so its ids mean nothing in the next.
    if rows == "new" or layout.replication == NETLOGO_RUN:
        runs = replace(runs, id=np.full(len(runs), NO_ID))
    known = repeats_across(table.runs, table.batch, replace(upload, runs=runs), rows)
    fresh = runs.take(~known)
    if not runs.numbered:
        upload.notes.append(f"Repeated runs in {upload.name} were sought by value, not by id.")
    joined = table.runs.join(fresh)
    batch = np.append(table.batch, np.full(len(fresh), table.batch.max() + 1))
    order = np.argsort(joined.system, kind="stable")
    about = replace(
        table.about,
        added=Added(len(fresh), repeated + int(known.sum())),
        notes=tuple(dict.fromkeys([*table.about.notes, *upload.notes])),
    )
    return replace(table, about=about, runs=joined.take(order), batch=batch[order])


def _aligned(upload: Upload, table: Table) -> Upload:
    """The upload in terms of the table's systems and outputs."""
    order = []
    for output in table.about.outputs:
        name = match_name(output, [*upload.outputs, *upload.unusable])
        if name is None or name in upload.unusable:
            cause = upload.unusable.get(name or "", "Export the same columns as before.")
            raise InputError(f"The output {output!r} is missing from {upload.name}. {cause}")
        order.append(upload.outputs.index(name))
    spellings: dict[str, list[int]] = {}
    for position, name in enumerate(table.systems):
        spellings.setdefault(_loose(name), []).append(position)
    exact = {name: position for position, name in enumerate(table.systems)}
    positions = []
    for at, name in enumerate(upload.systems):
        near = [exact[name]] if name in exact else spellings.get(_loose(name))
        if near is None or len(near) > 1:
            row = upload.runs.row[np.argmax(upload.runs.system == at)]
            raise InputError(
                f"In {upload.name}, row {row}: {unknown_name('scenario', name, table.systems)} "
                "The guarantee is shared among the first file's scenarios, so correct the "
                "name, or start a new study from a file with all of them."
            )
        positions.append(near[0])
    system = np.array(positions)[upload.runs.system]
    runs = replace(upload.runs, system=system, values=upload.runs.values[order])
    return replace(upload, systems=table.systems, outputs=list(table.about.outputs), runs=runs)


def _distinct(upload: Upload) -> tuple[Upload, int]:
    repeated = repeats_within(upload)
    if not repeated.any():
        return upload, 0
    note = f"Set aside {rows_text(upload.runs.row[repeated])} of {upload.name}: the same run again."
    distinct = replace(upload, runs=upload.runs.take(~repeated), notes=[*upload.notes, note])
    return distinct, int(repeated.sum())


def _ordered(upload: Upload) -> Runs:
    """The runs system after system, in an order that owes nothing to their values."""
    runs = upload.runs
    if runs.is_regular:
        return runs
    if runs.numbered:
        # Ids that most systems share come first, so that a gap does not shift the pairing.
        codes, _ = pd.factorize(runs.id, sort=True, size_hint=4096)
        rank = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
    elif is_sorted(runs):
        # Procedures read the first runs first, and the best runs first would mislead them.
        rank = np.random.default_rng(zlib.crc32(runs.values.tobytes())).permutation(len(runs))
        upload.notes.append(f"The rows of {upload.name} were sorted by an output, so are shuffled.")
    else:
        rank = np.arange(len(runs))
    place = runs.system * len(runs) + rank
    return runs if np.all(place[1:] > place[:-1]) else runs.take(np.argsort(place))


def _parameters(outputs: list[str], runs: Runs) -> dict[str, Floats]:
    """The outputs that are fixed within each system and differ between systems."""
    first = runs.system.searchsorted(np.arange(runs.system[-1] + 1))
    return {
        name: values[first]
        for name, values in zip(outputs, runs.values, strict=True)
        if len(first) < len(runs)
        and np.ptp(values[first]) > 0
        and np.array_equal(np.minimum.reduceat(values, first), np.maximum.reduceat(values, first))
    }


def _axes(upload: Upload, runs: Runs) -> dict[str, Floats]:
    """Two settings that give each system its own place on a map, if there are just two."""
    for settings in (upload.factors, _parameters(upload.outputs, runs)):
        varying = {name: values for name, values in settings.items() if np.ptp(values) > 0}
        places = set(zip(*varying.values(), strict=True)) if len(varying) == 2 else set()
        if len(places) == len(upload.systems):
            return varying
    return {}


def _loose(name: str) -> str:
    """A name as a spreadsheet or another hand may leave it: '001' is '1', 'Base' is 'base'."""
    return re.sub(r"(\.\d+?)0+$", r"\1", fold(name).replace(" ", "").lstrip("0"))
