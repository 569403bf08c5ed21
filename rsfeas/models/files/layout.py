"""Which columns of a replication table name the system, the run and the output."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rsfeas.compiled import Flags, Ints
from rsfeas.errors import InputError
from rsfeas.models.files.cells import SUMMARY, Cells, match_name
from rsfeas.models.files.header import is_unnamed

_NUMBER = "(number|num|no|nr|id|index|idx)?"
_SYSTEM = (
    "(s[cz]enario|system|policy|design|alternative|config|configuration|experiment|option"
    f"|variant|strategy|treatment)(name|label)?{_NUMBER}"
)
_RUNS = [
    f"(repli[ck]ation|replicate|repetition|rep|repl){_NUMBER}",
    f"(run|simrun|trial|iteration|iter){_NUMBER}",
    "(random|rng)?seed",
]
COUNTER = "|".join([*_RUNS, "index|idx|id|row|rownumber"])
_MEASURES = [
    *["objecttype", "objectname", "datasource", "category", "dataitem"],
    "(output|metric|measure|response|variable|kpi|indicator)(name)?|name",
    "stat(istic)?(type|name)?",
]
NETLOGO_RUN = "[run number]"

Names = str | Sequence[str]


@dataclass(frozen=True)
class Layout:
    system: tuple[str, ...]
    """Columns that together name a system; none when all rows are of one system."""
    replication: str | None
    output: tuple[str, ...] = ()
    """In a long table, the columns that together name an output."""
    value: str | None = None
    """In a long table, the column of numbers."""
    ignore: tuple[str, ...] = ()

    @property
    def keys(self) -> list[str]:
        return [*self.system, *self.output, *filter(None, [self.replication])]


def propose_layout(
    cells: Cells,
    system: Names | None = None,
    replication: str | None = None,
    output: Names | None = None,
    value: str | None = None,
    ignore: Names = (),
) -> Layout:
    """Fill in the roles that are None. An empty name or list says that no column has the role."""
    ignored, systems, outputs = (_find(cells, names) for names in (ignore, system, output))
    given = [*ignored, *systems, *outputs, *_find(cells, replication), *_find(cells, value)]
    if len(set(given)) < len(given):
        raise InputError(f"Column {max(given, key=given.count)!r} was given two roles.")
    free = [c for c in cells.header if c not in given and not cells.is_blank(c)]

    def take(columns: Sequence[str], most: int | None = None) -> tuple[str, ...]:
        taken = tuple(column for column in columns if column in free)[:most]
        free[:] = [column for column in free if column not in taken]
        return taken

    runs = _find(cells, replication)
    if replication is None:
        named = [column for pattern in _RUNS for column in cells.named(pattern)]
        runs = take(
            named or [c for c in free[:3] if not is_unnamed(c) and _counts_runs(cells, c)], 1
        )
    values = _find(cells, value)
    labels = [c for p in _MEASURES for c in cells.named(p) if c in free and not cells.is_numeric(c)]
    if value is None and (output is None or outputs):
        values = take(cells.named("value|wert|result"), 1) if labels or outputs else ()
    if values and output is None:
        outputs = take(labels)
    if bool(values) != bool(outputs):
        raise InputError("A long table needs both output= (its names) and value= (its numbers).")
    if system is None:
        free = [c for c in free if c not in cells.named(COUNTER)]
        systems = _system_columns(cells, free, runs, outputs)
    return Layout(
        systems, runs[0] if runs else None, outputs, values[0] if values else None, ignored
    )


def layout_like(
    before: Layout,
    cells: Cells,
    system: Names | None,
    replication: str | None,
    output: Names | None,
    value: str | None,
) -> Layout:
    """An earlier file's layout, as far as this file has the same columns."""

    def same(*names: str | None) -> list[str] | None:
        found = [match_name(name, cells.header) for name in names if name]
        return [name for name in found if name] if found and all(found) else None

    if system is None:
        system = same(*before.system) if before.system else []
    if replication is None and (found := same(before.replication)):
        [replication] = found
    if value is None and output is None and (found := same(*before.output, before.value)):
        output, value = found[:-1], found[-1]
    ignore = [name for old in before.ignore for name in same(old) or []]
    return propose_layout(cells, system, replication, output, value, ignore)


def summary_rows(cells: Cells, system: Sequence[str], replication: str | None) -> Flags:
    """Rows labelled 'Total', 'Mean' and so on. A system called 'Max' has several rows."""
    found = np.zeros(len(cells), dtype=bool)
    first = cells.header[0]
    if replication:
        found |= cells.matches(replication, SUMMARY)
    elif system:
        found |= cells.is_only(system[0], cells.matches(system[0], SUMMARY))
    if cells.is_numeric(first):
        found |= cells.matches(first, SUMMARY)
    elif first in system:
        found |= cells.is_only(first, cells.matches(first, "(?i)^(grand )?total$"))
    return found


def _find(cells: Cells, names: Names | None) -> tuple[str, ...]:
    listed = [names] if isinstance(names, str) else names or []
    return tuple(cells.find(name) for name in listed if name)


def _counts_runs(cells: Cells, column: str) -> bool:
    """Whether it goes 1, 2, 3 and starts again, under whatever name."""
    first = [cells.text(column, row) for row in range(min(len(cells), 3))]
    if len(cells) < 6 or first not in (["0", "1", "2"], ["1", "2", "3"]):
        return False
    values = cells.numbers(column).values
    return bool(np.all((np.diff(values) == 1) | (values[1:] == values[0])))


def _system_columns(
    cells: Cells, free: list[str], runs: tuple[str, ...], outputs: tuple[str, ...]
) -> tuple[str, ...]:
    if NETLOGO_RUN in runs and (steps := cells.named("step")):
        # BehaviorSpace writes the experiment's variables between these two columns.
        first, last = sorted(map(cells.header.index, [NETLOGO_RUN, steps[0]]))
        variables = [c for c in cells.header[first + 1 : last] if c in free]
        return tuple([c for c in variables if len(cells.coded(c)[1]) > 1] or variables[:1])
    named = [column for column in cells.named(_SYSTEM) if column in free]
    chosen = named[:1]
    for column in named[1:]:
        if _count(cells, [*chosen, column]) > _count(cells, chosen):
            chosen.append(column)
    others = [c for c in free if c not in named and (not is_unnamed(c) or not cells.is_numeric(c))]
    texts = [column for column in others if not cells.is_numeric(column)]
    if not texts and chosen:
        return tuple(chosen)
    cells = cells.without(summary_rows(cells, chosen or texts[:1], runs[0] if runs else None))
    # A wide table ends in an output, however regular that column looks.
    figures = [column for column in others if column not in texts][: None if outputs else -1]
    factors = [c for c in others if c in texts or (c in figures and not chosen)]
    factors = [c for c in factors if 2 * len(cells.coded(c)[1]) <= len(cells)]
    if runs and _count(cells, runs) < len(cells):
        return tuple(chosen + _separating(cells, factors, [*chosen, *runs, *outputs]))
    for column in sorted(factors, key=figures.__contains__):
        groups, firsts = cells.groups([*chosen, column])
        refines = len(firsts) > (_count(cells, chosen) if chosen else 0)
        leading = not chosen and column in texts and len(firsts) > 1
        if refines and len(firsts) > 1 and (leading or _is_design(groups)):
            chosen.append(column)
        elif refines and column in figures and len(firsts) > 1:
            break
    return tuple(chosen or [column for column in factors if column in texts][:1])


def _separating(cells: Cells, factors: list[str], keys: list[str]) -> list[str]:
    """The leftmost columns that tell apart the rows which share a replication id."""
    count = _count(cells, keys)
    if count > 0.9 * len(cells):
        return []
    distinct = _count(cells, cells.header)
    added: list[str] = []
    for column in factors:
        if count < 0.9 * distinct and (more := _count(cells, [*keys, *added, column])) > count:
            count = more
            added.append(column)
    # An output that happens to differ between two runs with one id is not a setting.
    planned = not any(map(cells.is_numeric, added)) or _is_design(cells.groups(added)[0])
    return added if planned else []


def _count(cells: Cells, columns: Sequence[str]) -> int:
    return len(cells.groups(columns)[1])


def _is_design(groups: Ints) -> bool:
    """Whether the groups look planned: in unbroken blocks, or of one size."""
    sizes = np.bincount(groups)
    blocks = np.count_nonzero(np.diff(groups)) + 1 == len(sizes)
    in_turn = np.array_equal(groups, np.arange(len(groups)) % len(sizes))
    even = sizes.min() == sizes.max() and (len(sizes) > 2 or in_turn)
    return bool(sizes.min() >= 2 and (blocks or even))
