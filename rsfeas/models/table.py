"""Replications that another simulator made, stored as a table."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from rsfeas.compiled import Floats, Ints
from rsfeas.errors import InputError, require_choice, unknown_name
from rsfeas.models.base import Simulator
from rsfeas.models.batch import Batch, Outputs
from rsfeas.models.files.cells import Cells, Source, match_name, read_cells, rows_text
from rsfeas.models.files.codes import pair_codes
from rsfeas.models.files.header import fold
from rsfeas.models.files.layout import NETLOGO_RUN, Layout, Names, propose_layout
from rsfeas.models.files.overlap import ROWS, is_sorted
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


class TableModel(Simulator):
    """Made by `read_replications`. It never changes: `extended` gives a new one."""

    noun = ("scenario", "scenarios")
    cheap = True
    available: Ints

    def __init__(
        self, about: About, systems: list[str], runs: Runs, batch: Ints, places: Floats
    ) -> None:
        """`runs` are system after system, `batch` numbers their uploads, `places` are the axes."""
        super().__init__(systems)
        self._about, self._runs, self._batch, self._places = about, runs, batch, places
        self.title, self.layout, self.added = about.title, about.layout, about.added
        self.outputs, self.unusable, self.notes = about.outputs, about.unusable, list(about.notes)
        self.axes = dict(zip(about.axes, places, strict=True))
        self.available = np.bincount(runs.system, minlength=len(systems))
        self.counts: dict[str, int] = dict(zip(systems, self.available.tolist(), strict=True))
        self._start = np.cumsum(self.available) - self.available

    def run(self, batch: Batch) -> Outputs:
        if np.any(batch.stop > self.available[batch.system]):
            raise InputError("The table has fewer replications than were asked for.")
        first = self._start[batch.system] + batch.start - (np.cumsum(batch.sizes) - batch.sizes)
        index = np.repeat(first, batch.sizes) + np.arange(batch.size)
        return dict(zip(self.outputs, self._runs.values.take(index, axis=1), strict=True))

    def require_output(self, output: str) -> None:
        if output in self.unusable:
            raise InputError(f"{output!r} cannot be used as an output. {self.unusable[output]}")
        super().require_output(output)

    @property
    def parameters(self) -> dict[str, Floats]:
        """The outputs that are fixed within each system and differ between systems."""
        return _parameters(self.outputs, self._runs)

    def extended(
        self,
        source: Source,
        system: Names | None = None,
        replication: str | None = None,
        *,
        rows: str | None = None,
        output: Names | None = None,
        value: str | None = None,
        **options: Any,
    ) -> "TableModel":
        """This table and, after its runs, those of the file that it lacks. See `.added`.

        `rows` settles a file that is unclear: "new" if its runs are all further ones, whatever
        their ids, and "cumulative" if it also holds the earlier ones.
        """
        if rows is not None:
            require_choice("kind of rows", rows, ROWS)
        cells = read_cells(source, **options)
        layout = self._layout_for(cells, system, replication, output, value)
        upload, repeated = _distinct(self._aligned(read_runs(cells, layout)))
        # NetLogo numbers runs across the whole experiment, so its ids mean nothing in the next.
        restarts = rows == "new" or layout.replication == NETLOGO_RUN
        runs = _ordered(upload)
        if restarts:
            runs = replace(runs, id=np.full(len(runs), NO_ID))
        in_file_order = np.argsort(runs.row, kind="stable")
        upload = replace(upload, runs=runs.take(in_file_order))
        known = np.empty(len(runs), dtype=bool)
        known[in_file_order] = repeats_across(self._runs, self._batch, upload, rows)
        fresh = runs.take(~known)
        if not runs.numbered:
            upload.notes.append(f"Repeated runs in {upload.name} were sought by value, not by id.")
        added = Added(len(fresh), repeated + int(known.sum()))
        joined = self._runs.join(fresh)
        batch = np.append(self._batch, np.full(len(fresh), self._batch.max() + 1))
        order = np.argsort(joined.system, kind="stable")
        notes = tuple(dict.fromkeys([*self.notes, *upload.notes]))
        about = replace(self._about, added=added, notes=notes)
        return TableModel(about, self.systems, joined.take(order), batch[order], self._places)

    def _layout_for(
        self,
        cells: Cells,
        system: Names | None,
        replication: str | None,
        output: Names | None,
        value: str | None,
    ) -> Layout:
        """The first file's layout, as far as this file has the same columns."""

        def same(*names: str | None) -> list[str] | None:
            found = [match_name(name, cells.header) for name in names if name]
            return [name for name in found if name] if found and all(found) else None

        before = self.layout
        if system is None:
            system = same(*before.system) if before.system else []
        if replication is None and (found := same(before.replication)):
            [replication] = found
        if value is None and output is None and (found := same(*before.output, before.value)):
            output, value = found[:-1], found[-1]
        ignore = [name for old in before.ignore for name in same(old) or []]
        return propose_layout(cells, system, replication, output, value, ignore)

    def _aligned(self, upload: Upload) -> Upload:
        """The upload in terms of this table's systems and outputs."""
        order = []
        for output in self.outputs:
            name = match_name(output, [*upload.outputs, *upload.unusable])
            if name is None or name in upload.unusable:
                cause = upload.unusable.get(name or "", "Export the same columns as before.")
                raise InputError(f"The output {output!r} is missing from {upload.name}. {cause}")
            order.append(upload.outputs.index(name))
        spellings: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            spellings.setdefault(_loose(name), []).append(position)
        positions = []
        for at, name in enumerate(upload.systems):
            near = (
                [self._positions[name]] if name in self._positions else spellings.get(_loose(name))
            )
            if near is None or len(near) > 1:
                row = upload.runs.row[np.argmax(upload.runs.system == at)]
                raise InputError(
                    f"In {upload.name}, row {row}: {unknown_name('scenario', name, self.names)} "
                    "The guarantee is shared among the first file's scenarios, so correct the "
                    "name, or start a new study from a file with all of them."
                )
            positions.append(near[0])
        system = np.array(positions)[upload.runs.system]
        runs = replace(upload.runs, system=system, values=upload.runs.values[order])
        return replace(upload, systems=self.names, outputs=list(self.outputs), runs=runs)

    def describe(self) -> dict[str, Any]:
        return _listed(asdict(self._about))

    def arrays(self) -> dict[str, np.ndarray]:
        return vars(self._runs) | {
            "names": np.array(self.names, dtype=str),
            "batch": self._batch,
            "places": self._places,
        }

    @classmethod
    def restore(cls, description: Any, arrays: Mapping[str, np.ndarray]) -> "TableModel":
        """Rebuild a table from `describe()` and `arrays()`, which may have been tampered with."""
        from pydantic import TypeAdapter, ValidationError

        def require(holds: object, what: str) -> None:
            if not holds:
                raise InputError(f"The saved table is damaged: {what}.")

        try:
            about = TypeAdapter(About).validate_python(description)
        except ValidationError as error:
            where = ".".join(map(str, error.errors()[0]["loc"])) or "description"
            raise InputError(f"The saved table is damaged: its {where} is not valid.") from None
        found = {name: np.asarray(array) for name, array in arrays.items()}
        size, count = (found.get(name, np.empty(0)).size for name in ("system", "names"))
        shapes: dict[str, tuple[str, tuple[int, ...]]] = {
            **dict.fromkeys(["system", "id", "row", "batch"], ("i", (size,))),
            "names": ("U", (count,)),
            "values": ("f", (len(about.outputs), size)),
            "places": ("f", (len(about.axes), count)),
        }
        for name, (kind, shape) in shapes.items():
            require(name in found, f"{name!r} is missing")
            require(
                (found[name].dtype.kind, found[name].shape) == (kind, shape),
                f"{name!r} does not fit",
            )
            require(kind != "f" or np.isfinite(found[name]).all(), f"{name!r} is not finite")
        system, ids, row, batch = (found[name].astype(np.int64) for name in list(shapes)[:4])
        require(0 < len(set(about.outputs)) == len(about.outputs), "its outputs are not distinct")
        require(len(set(about.axes)) == len(about.axes) <= 2, "its axes are not valid")
        in_order = size and np.isin(np.diff(system), (0, 1)).all()
        require(in_order and (system[0], system[-1]) == (0, count - 1), "its rows are out of order")
        run = pair_codes(system[ids != NO_ID], ids[ids != NO_ID])
        require(run.max(initial=-1) + 1 == len(run), "a replication is there twice")
        runs = Runs(system, ids, row, found["values"].astype(float))
        return cls(about, found["names"].tolist(), runs, batch, found["places"].astype(float))


def read_replications(
    source: Source,
    system: Names | None = None,
    replication: str | None = None,
    *,
    output: Names | None = None,
    value: str | None = None,
    ignore: Names = (),
    **options: Any,
) -> TableModel:
    """Read a table of replications from CSV, TSV, Excel or Parquet; see docs/data.md.

    Columns that are not named are proposed from the file; "" says that there is no such column.
    The options are `name`, `sheet`, `header_row`, `decimal` and `encoding`.
    """
    cells = read_cells(source, **options)
    layout = propose_layout(cells, system, replication, output, value, ignore)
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
    return TableModel(about, upload.systems, runs, np.zeros(len(runs), dtype=np.int64), places)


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


def _parameters(outputs: list[str] | tuple[str, ...], runs: Runs) -> dict[str, Floats]:
    first = np.flatnonzero(np.diff(runs.system, prepend=-1))
    return {
        name: values[first]
        for name, values in zip(outputs, runs.values, strict=True)
        if len(first) < len(runs)
        and np.ptp(values[first]) > 0
        and np.array_equal(values, values[first][runs.system])
    }


def _axes(upload: Upload, runs: Runs) -> dict[str, Floats]:
    """Two settings that give each system its own place on a map, if there are just two."""
    for settings in (upload.factors, _parameters(upload.outputs, runs)):
        varying = {name: values for name, values in settings.items() if np.ptp(values) > 0}
        if len(varying) == 2 and len(set(zip(*varying.values(), strict=True))) == len(
            upload.systems
        ):
            return varying
    return {}


def _loose(name: str) -> str:
    """A name as a spreadsheet or another hand may leave it: '001' is '1', 'Base' is 'base'."""
    return re.sub(r"(\.\d+?)0+$", r"\1", fold(name).replace(" ", "").lstrip("0"))


def _listed(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _listed(item) for name, item in data.items()}
    return list(data) if isinstance(data, tuple) else data
