"""The outlook for every item of a sales file."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from rsfeas.core.compiled import Flags, Floats
from rsfeas.core.errors import InputError, require_count, unknown_name
from rsfeas.core.streams import simulation_keys
from rsfeas.core.validation import validated
from rsfeas.demand import DemandFit, Posterior, describe
from rsfeas.models.files.demand import DemandFile, read_demand_file
from rsfeas.models.inventory.fitted import Fitted
from rsfeas.models.inventory.quantities import DECIMALS, MAX_QUANTITY

SEASONS = {"day": 7, "week": 52, "month": 12, "quarter": 4}
FEW_PERIODS = 12
LEAST_FOR_BACKTEST = 6
"""Periods on sale before those that are held out."""
CHANGE_SCORE, LEAST_CHANGE = 3.5, 0.3
"""A recent change must be this many standard errors, and this share of the level before."""


class Outlook:
    """What is known of each item's coming demand. Made by `fit_demand`.

    items: Their names.
    period: "day", "week", "month", "quarter" or "year", or None if periods are only numbered.
    sales, ran_out: A row an item and a column a period.
    """

    def __init__(
        self, sales: pd.DataFrame, ran_out: pd.DataFrame, period: str | None, source: str
    ) -> None:
        self.sales, self.ran_out, self.period, self.source = sales, ran_out, period, source
        self.items: list[str] = sales.index.tolist()
        season = SEASONS.get(period or "", 1)
        phase = _place_in_season(sales.columns[0], period) if sales.shape[1] else None
        self._sold, self._short = sales.to_numpy(dtype=float), ran_out.to_numpy(dtype=bool)
        self._fit = DemandFit(self._sold, self._short, season, phase)
        self._fitted_together = len(self.items)
        self._earlier: dict[int, Outlook] = {}

    def posterior(self, item: object = None) -> Posterior:
        """The fit of an item. Raises InputError if its history cannot be fitted."""
        row = self._row(item)
        try:
            return self._fit.posterior(row)
        except InputError as error:
            raise InputError(f"{self.items[row]!r} cannot be planned. {error}") from None

    def describe(self, item: object = None) -> str:
        """One sentence on the level, trend and seasons of an item."""
        return describe(self.posterior(item))

    def paths(self, item: object = None, horizon: int = 12, n: int = 1000, seed: int = 1) -> Floats:
        """The futures that a study of the item meets: an array with a row for each.

        item: Its name, or a tuple if several columns name it. A file of one needs none.
        horizon: The periods in each, starting with the one after the history.
        n: How many.
        seed: The study's.
        """
        key = simulation_keys(require_count("The seed", seed), [""], crn=True)[0]
        return self.posterior(item).futures(int(key), horizon, n)

    def without_last(self, periods: int) -> "Outlook":
        """Everything fitted again, the file's prior and seasons too, without the last `periods`."""
        most = self.sales.shape[1] - 1
        periods = require_count("The number of periods left out", periods, least=1, most=most)
        if periods not in self._earlier:
            sales, ran_out = (frame.iloc[:, :-periods] for frame in (self.sales, self.ran_out))
            self._earlier[periods] = Outlook(sales, ran_out, self.period, self.source)
        return self._earlier[periods]

    def only(self, items: Sequence[str]) -> "Outlook":
        """These items alone, fitted exactly as here. It is small enough to send to a worker."""
        rows, part = np.array([self._row(item) for item in items], dtype=np.int64), copy(self)
        part.items, part._fit = list(items), self._fit.only(rows)
        part.sales, part.ran_out = self.sales.iloc[rows], self.ran_out.iloc[rows]
        part._sold, part._short = self._sold[rows], self._short[rows]
        part._earlier = {periods: one.only(items) for periods, one in self._earlier.items()}
        return part

    def held_out(self, item: object, periods: int) -> tuple[Floats, Floats]:
        """An item's sales since its launch, before the last `periods` and in them.

        Raises InputError if there are too few for a back-test.
        """
        sold = self._sold[self._row(item)]
        sold = sold[np.argmax(sold > 0) :]
        before, after = sold[:-periods], sold[-periods:]
        if np.isfinite(before).sum() < LEAST_FOR_BACKTEST or not (before > 0).any():
            raise InputError("The history is too short to plan without its last periods.")
        if np.isnan(after).all():
            raise InputError("The last periods have no record of this item.")
        return before, after

    def recent_change(self, item: object, posterior: Posterior) -> float:
        """By what share the last few periods differ from the year before, seasons apart.

        It is 0 unless the change is large and stands out from the noise. Sold-out periods are left
        out.
        """
        row, season = self._row(item), len(posterior.seasons[0])
        factors = np.mean([posterior.seasons[one.seasons] for one in posterior.scenarios], axis=0)
        sold = np.where(self._short[row], np.nan, self._sold[row])
        sold = sold[np.argmax(sold > 0) :]
        sold = sold / factors[np.arange(-len(sold), 0) % season].clip(min=0.2)
        few = max(3, season // 8) if season != 7 else 14
        recent, before = (part[np.isfinite(part)] for part in (sold[-few:], sold[-9 * few : -few]))
        if len(recent) < 2 or len(before) < 2 * few or not before.any():
            return 0.0
        # However steady the past was, sales vary at least as counts do.
        level = before.mean()
        variance = max(before.var(ddof=1), max(level, recent.mean()) * posterior.unit)
        error, change = (
            np.sqrt(variance * (1 / len(recent) + 1 / len(before))),
            recent.mean() - level,
        )
        is_clear = abs(change) > max(CHANGE_SCORE * error, LEAST_CHANGE * level)
        return float(change / level) if is_clear else 0.0

    def demand(
        self,
        item: object = None,
        horizon: int = 12,
        forecast: Sequence[float] | None = None,
        notes: Iterable[str] = (),
        backtest: bool = True,
    ) -> Fitted:
        """The `demand` of an inventory model, with the item's history and warnings.

        item: As for `paths`.
        horizon: The model's. A back-test plans without this many of the last periods.
        forecast: The planner's own expected demand in each of them. The uncertainty stays ours.
        notes: More warnings to carry with it.
        backtest: Whether to fit it without those periods too, which a back-test needs.
        """
        horizon = require_count("The horizon", horizon, least=1)
        row, posterior = self._row(item), self.posterior(item)
        sold = self._sold[row]
        if (most := np.nanmax(sold)) > MAX_QUANTITY:
            raise InputError(
                f"{self.items[row]!r} sold {most:,.0f} in one period, and the limit is "
                f"{MAX_QUANTITY:,.0f}. Count it in a larger unit, such as thousands."
            )
        first = int(np.argmax(sold > 0))
        sold, ran_out = sold[first:], self._short[row, first:]
        earlier = None
        if backtest:
            with suppress(InputError):  # Such as when every earlier period sold out.
                self.held_out(item, horizon)
                earlier = self.without_last(horizon).posterior(self.items[row])
        past = {
            "sales": np.nan_to_num(sold).round(DECIMALS).tolist(),
            "missing": np.flatnonzero(np.isnan(sold)).tolist(),
            "ran_out": np.flatnonzero(ran_out).tolist(),
            "first": str(self.sales.columns[first]),
            "last": str(self.sales.columns[-1]),
            "source": self.source[:300],
            "items": self._fitted_together,
            "warnings": [*self._warnings(posterior, sold, ran_out), *notes],
        }
        if forecast is not None:
            posterior = posterior.with_forecast(forecast, horizon)
        held_out = horizon if earlier else 0
        data = {"posterior": posterior, "past": past, "earlier": earlier, "held_out": held_out}
        return validated(Fitted, data, f"The demand for {self.items[row]!r}")

    def _warnings(self, posterior: Posterior, sold: Floats, ran_out: Flags) -> Iterable[str]:
        unit, seen = self.period or "period", posterior.seen
        if seen < FEW_PERIODS:
            yield f"Only {seen} {unit}s show the demand, so the plan allows for a wide range."
        elif self.period in ("week", "month") and len(sold) < SEASONS[self.period]:
            yield "The history is shorter than a year, so it may not show the item's own seasons."
        # The posterior's own counts take an empty shelf that sold nothing for a missing record.
        recorded = ~np.isnan(sold)
        if short := int(ran_out[recorded].sum()):
            yield (
                f"Stock ran out in {short:,} of {recorded.sum():,} {unit}s. Demand in those is "
                "taken to be at least what was sold."
            )
        if gap := int(recorded[::-1].argmax()):
            yield f"The last {gap:,} {unit}s of the file have no record of this item."
        if missing := int((~recorded).sum()) - gap:
            yield f"{missing:,} earlier {unit}s have no record, and are not counted as 0."

    def _row(self, item: object) -> int:
        if item is None and len(self.items) > 1:
            raise InputError(
                f"There are {len(self.items):,} items. Choose one, as in item={self.items[0]!r}."
            )
        name = " / ".join(map(str, item)) if isinstance(item, tuple) else str(item)
        if item is not None and name not in self.sales.index:
            raise unknown_name("item", item, self.items)
        return 0 if item is None else int(self.sales.index.get_loc(name))


def fit_demand(
    source: Any, in_stock: Any = None, period: str | None = None, **options: Any
) -> Outlook:
    """Fit the coming demand of every item in a sales history; see docs/demand-model.md.

    source: Whatever `read_demand` takes, or a DataFrame with a row an item and a column a date.
    in_stock: The same, but false or 0 where the shelf was empty, so that demand may have been
        above sales. A stock column in the sales file serves as well.
    period: What to sum to, such as "week". By default the file's own.
    options: As for `read_demand`, for the sales.
    """
    file = read_sales(source, options)
    sales, ran_out = file.sales(period)
    if in_stock is not None:
        ran_out |= _empty_shelves(read_sales(in_stock, {"absent": "missing"}), file, sales)
    name = getattr(sales.columns, "name", None)
    return Outlook(sales, ran_out, name if file.period else None, file.name)


def read_sales(source: Any, options: dict[str, Any]) -> DemandFile:
    if isinstance(source, DemandFile):
        return source
    # The fit finds launches itself, so a back-test learns nothing of them from later sales.
    options = {"before_launch": "keep"} | options
    if isinstance(source, pd.Series):
        source = source.to_frame(source.name or "demand").T
    if isinstance(source, pd.DataFrame):
        is_wide = all(map(pd.api.types.is_numeric_dtype, source.dtypes))
        if is_wide:
            source = source.rename(columns=_week_by_its_start)
            keys = [name or f"item {at + 1}" for at, name in enumerate(source.index.names)]
            source, options = source.rename_axis(keys), {"item_column": keys} | options
        source, options = source.to_csv(index=is_wide).encode(), {"name": "the table"} | options
    return read_demand_file(source, **options)


def _week_by_its_start(label: Any) -> Any:
    """Pandas writes a week as a span of two dates, which no file has."""
    is_week = isinstance(label, pd.Period) and label.freqstr.startswith("W")
    return label.start_time.date() if is_week else label


def _empty_shelves(stock: DemandFile, file: DemandFile, sales: pd.DataFrame) -> pd.DataFrame:
    empty = stock.sales()[0] == 0
    if stock.period != file.period:
        raise InputError(
            f"{stock.name} has a value for each {stock.period or 'numbered period'}, but "
            f"{file.name} for each {file.period or 'numbered period'}. They must agree."
        )
    if len(empty) == len(sales) == 1:
        empty.index = sales.index
    if file.period:
        empty = empty.T.groupby(empty.columns.asfreq(sales.columns.freq)).any().T
    for what, own, theirs in zip(("item", "period"), sales.axes, empty.axes, strict=True):
        if not own.isin(theirs).any():
            raise InputError(
                f"{stock.name} has no {what} in common with {file.name}: it starts with "
                f"{str(theirs[0])!r}, and the sales with {str(own[0])!r}."
            )
    return empty.reindex(index=sales.index, columns=sales.columns, fill_value=False)


def _place_in_season(first: Any, period: str | None) -> int | None:
    field = {"day": "day_of_week", "week": "week", "month": "month", "quarter": "quarter"}
    if period not in field:
        return None
    return int(getattr(first, field[period])) - (period != "day")
