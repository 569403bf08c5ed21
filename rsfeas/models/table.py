"""Replications that another simulator made, stored as a table."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from rsfeas.compiled import Ints
from rsfeas.errors import InputError, require_choice
from rsfeas.models.base import Simulator
from rsfeas.models.batch import Batch, Outputs, span_indices
from rsfeas.models.files.cells import Source, read_cells
from rsfeas.models.files.codes import pair_codes
from rsfeas.models.files.layout import Names, layout_like, propose_layout
from rsfeas.models.files.overlap import ROWS
from rsfeas.models.files.replications import About, Table, extended_table, first_table
from rsfeas.models.files.runs import NO_ID, Runs


class TableModel(Simulator):
    """Made by `read_replications`. It never changes: `extended` gives a new one."""

    noun = ("scenario", "scenarios")
    cheap = True
    available: Ints

    def __init__(self, table: Table) -> None:
        super().__init__(table.systems)
        self._table, about = table, table.about
        self.title, self.layout, self.added = about.title, about.layout, about.added
        self.outputs, self.unusable, self.notes = about.outputs, about.unusable, list(about.notes)
        self.axes = dict(zip(about.axes, table.places, strict=True))
        self.available = np.bincount(table.runs.system, minlength=len(self.names))
        self.counts: dict[str, int] = dict(zip(self.names, self.available.tolist(), strict=True))
        self._start = np.cumsum(self.available) - self.available

    def run(self, batch: Batch) -> Outputs:
        if np.any(batch.stop > self.available[batch.system]):
            raise InputError("The table has fewer replications than were asked for.")
        index = span_indices(self._start[batch.system] + batch.start, batch.sizes)
        return dict(zip(self.outputs, self._table.runs.values.take(index, axis=1), strict=True))

    def require_output(self, output: str) -> None:
        if output in self.unusable:
            raise InputError(f"{output!r} cannot be used as an output. {self.unusable[output]}")
        super().require_output(output)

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
        their ids, and "cumulative" if it also holds all the earlier ones.
        """
        if rows is not None:
            require_choice("kind of rows", rows, ROWS)
        cells = read_cells(source, **options)
        layout = layout_like(self.layout, cells, system, replication, output, value)
        return TableModel(extended_table(self._table, cells, layout, rows))

    def describe(self) -> dict[str, Any]:
        return _listed(asdict(self._table.about))

    def arrays(self) -> dict[str, np.ndarray]:
        return vars(self._table.runs) | {
            "names": np.array(self.names, dtype=str),
            "batch": self._table.batch,
            "places": self._table.places,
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
        return cls(
            Table(about, found["names"].tolist(), runs, batch, found["places"].astype(float))
        )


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
    return TableModel(first_table(cells, layout))


def _listed(data: Any) -> Any:
    if isinstance(data, dict):
        return {name: _listed(item) for name, item in data.items()}
    return list(data) if isinstance(data, tuple) else data
