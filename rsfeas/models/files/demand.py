"""Demand history: one value a period for an item, from a file of one item or many."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rsfeas.compiled import Floats, Ints
from rsfeas.errors import InputError, require_choice, unknown_name
from rsfeas.models.files.cells import Source, read_cells
from rsfeas.models.files.dates import ORDERS, PERIODS, steps_of
from rsfeas.models.files.demand_layout import Entries, read_entries
from rsfeas.models.files.header import fold
from rsfeas.models.files.patterns import pattern_notes

_FREQUENCIES = dict(zip(PERIODS, "DWMQY", strict=True))


class DemandFile:
    """A file that has been read once, from which any item can be picked at any period."""

    def __init__(self, name: str, entries: Entries, absent: str | None) -> None:
        self.name, self._entries = name, entries
        self.names = entries.items
        self.period = entries.calendar.period
        """The file's own period, or None if its periods are only numbered."""
        self.notes = entries.notes
        self._first = int(entries.step.min())
        self._span = int(entries.step.max()) - self._first + 1
        slots, slot = np.unique(
            entries.item * self._span + entries.step - self._first, return_inverse=True
        )
        self._item, self._step = np.divmod(slots, self._span)
        self._quantity = np.bincount(slot, entries.quantity)
        self._rows = np.bincount(slot)
        self._closed = self._closed_days()
        self.absent = absent or ("zero" if self._is_sales_log() else "missing")
        """What a period with no row counts as."""

    @property
    def periods(self) -> tuple[str, ...]:
        """The periods that the file's own can be summed to."""
        if self.period is None or self.period == "week":
            return ("week",) if self.period else ()
        return PERIODS[PERIODS.index(self.period) :]

    @cached_property
    def items(self) -> pd.DataFrame:
        """For each item, how many of the file's own periods have a value, and their mean."""
        size, known = len(self.names), ~np.isnan(self._quantity)
        total = np.bincount(self._item[known], self._quantity[known].clip(min=0), size)
        if self.absent == "zero":
            periods = self._span - np.bincount(self._item[~known], minlength=size)
        else:
            periods = np.bincount(self._item[known], minlength=size) + self._closed.sum()
        mean = total / np.where(periods > 0, periods, np.nan)
        return pd.DataFrame({"periods": periods, "mean": mean}, pd.Index(self.names, name="item"))

    def series(self, item: object = None, period: str | None = None) -> pd.Series:
        """One item's demand, with NaN for a missing period. See `.attrs` for notes and period."""
        index, notes = self._index(item), list(self.notes)
        period = self._period(period)
        own = slice(*np.searchsorted(self._item, [index, index + 1]))
        values = np.where(self._closed | (self.absent == "zero"), 0.0, np.nan)
        values[self._step[own]] = self._quantity[own]
        notes += self._row_notes(own)
        steps = self._first + np.arange(self._span)
        if period != self.period and self.period:
            steps, values = self._summed(steps, values, str(period), notes)
        if np.isnan(values).all():
            raise InputError(
                f"{self.name} has no whole {period or 'period'} of demand for "
                f"{self.names[index]!r}. {' '.join(notes[len(self.notes) :])}".strip()
            )
        if returns := int(np.sum(values < 0)):
            notes.append(f"Periods in which returns exceed sales count as 0: {returns:,}.")
        if missing := int(np.isnan(values).sum()):
            notes.append(
                f"{missing:,} of {len(values):,} periods are missing, and are not counted as 0."
            )
        history = pd.Series(values.clip(min=0), self._labels(steps, period), name=self.names[index])
        patterns = pattern_notes(history)
        history.attrs = {"period": period, "notes": patterns + notes, "patterns": patterns}
        return history

    def _index(self, item: object) -> int:
        if item is None:
            if len(self.names) > 1:
                listed = ", ".join(map(repr, self.names[:5]))
                raise InputError(
                    f"There are {len(self.names):,} items in {self.name}, such as {listed}. "
                    f"Choose one, as in item={self.names[0]!r}."
                )
            return 0
        wanted = str(item).strip()
        if wanted in self.names:
            return self.names.index(wanted)
        near = [at for at, name in enumerate(self.names) if fold(name) == fold(wanted)]
        if len(near) != 1:
            raise unknown_name("item", item, self.names)
        return near[0]

    def _period(self, period: str | None) -> str | None:
        if period is None:
            return self.period
        spellings = {f"{name}ly".replace("yl", "il"): name for name in PERIODS}
        spellings |= {letter.lower(): name for name, letter in _FREQUENCIES.items()}
        period = spellings.get(str(period).lower(), str(period).lower())
        require_choice("period", period, PERIODS)
        if self.period is None:
            raise InputError(f"{self.name} has no dates, so it cannot be summed by {period}.")
        if period not in self.periods:
            raise InputError(
                f"{self.name} has one value a {self.period}, which cannot be summed to {period}s. "
                f"Choose from: {', '.join(self.periods)}."
            )
        return period

    def _closed_days(self) -> np.ndarray:
        """Days of the week that never appear in two weeks or more: nothing is sold on them."""
        if self.period != "day" or self._span < 12:
            return np.zeros(self._span, dtype=bool)
        return ~np.isin(np.arange(self._span) % 7, self._step % 7)

    def _is_sales_log(self) -> bool:
        """Whether the file lists only what was sold: it has no zeros, and many periods no row."""
        if np.any(self._entries.quantity == 0):
            return False
        if self.period == "day" and np.mean(self._rows > 1) > 0.05:
            return True
        # Gaps are counted within each item's own dates, as items come and go.
        starts = np.flatnonzero(np.diff(self._item, prepend=-1))
        open_days = np.cumsum(~self._closed)[self._step]
        spans = np.maximum.reduceat(open_days, starts) - open_days[starts] + 1
        gaps = np.sum((np.diff(open_days) > 1) & (np.diff(self._item) == 0))
        return bool(gaps >= 3 and len(self._step) < 0.9 * spans.sum())

    def _row_notes(self, own: slice) -> list[str]:
        notes, unit = [], self.period or "period"
        if several := int(np.sum(self._rows[own] > 1)):
            notes.append(f"Rows of the same {unit} were added together, for {several:,} {unit}s.")
        if self._closed.any():
            notes.append("Days of the week that never appear in the file count as 0.")
        if absent := self._span - int(self._closed.sum()) - len(self._step[own]):
            other = "missing" if self.absent == "zero" else "zero"
            notes.append(
                f"No row for {absent:,} of {self._span:,} {unit}s: these count as {self.absent}. "
                f"Pass absent={other!r} if they should be {other}."
            )
        return notes

    def _summed(
        self, steps: Ints, values: Floats, period: str, notes: list[str]
    ) -> tuple[Ints, Floats]:
        """Sums over whole periods. One that holds a missing value is missing."""

        def holding(steps: Ints) -> Ints:
            if self.period == "day":
                return steps_of(steps, period)
            return (
                steps * (3 if self.period == "quarter" else 1) // (3 if period == "quarter" else 12)
            )

        groups = holding(steps)
        sums, labels = np.bincount(groups - groups[0], values), np.unique(groups)
        outside = np.concatenate([steps[0] - np.arange(1, 8), steps[-1] + np.arange(1, 8)])
        if self._closed.any():
            outside = outside[~self._closed[(outside - steps[0]) % 7]]
        whole = ~np.isin(labels, holding(outside))
        if not whole.all():
            partial = " and ".join(map(str, self._labels(labels[~whole], period)))
            notes.append(f"Left out {partial}: the file covers only part of that {period}.")
        return labels[whole], sums[whole].astype(float)

    def _labels(self, steps: Ints, period: str | None) -> pd.Index:
        if period is None:
            return pd.Index(steps, name="period")
        # pandas counts weeks from one, and every other period from zero.
        ordinals = steps + (period == "week")
        return pd.PeriodIndex.from_ordinals(ordinals, freq=_FREQUENCIES[period], name=period)


def read_demand_file(
    source: Source,
    *,
    item_column: str | None = None,
    date_column: str | None = None,
    quantity_column: str | None = None,
    date_order: str | None = None,
    absent: str | None = None,
    **options: Any,
) -> DemandFile:
    """Read every item of a demand history. What is None is worked out from the file."""
    if date_order is not None:
        require_choice("date order", date_order, ORDERS)
    if absent is not None:
        require_choice("meaning for absent periods", absent, ["zero", "missing"])
    cells = read_cells(source, **options)
    entries = read_entries(cells, item_column, date_column, quantity_column, date_order)
    return DemandFile(cells.name, entries, absent)


def read_demand(
    source: Source, item: object = None, period: str | None = None, **options: Any
) -> pd.Series:
    """One item's demand from CSV, Excel or Parquet, one value a period; see docs/data.md.

    A missing period is NaN. `.attrs["notes"]` says what was assumed, and warns of trend and
    seasons. The options are those of `read_demand_file`.
    """
    return read_demand_file(source, **options).series(item, period)
