"""The demand model, replayed on real sales.

The last H periods of each set are held out, and then the H before them (12 months, 13 weeks, 4
quarters or 28 days). Everything is fitted afresh without them. With a lead time of one period, the
level *needed* is the largest demand over two periods in a row, and the level *set* is its quantile
over 2,000 futures. "Ran out" is the share of items that needed more. "Loss" is the pinball loss at
the 5% limit, over the item's past mean: it punishes too much stock as well as too little. Sales are
taken as demand. An item counts if it sold before the hold-out and has no gap in it. "Alone" fits
each item without the rest of its file. Resampling draws past periods at random, and AutoETS is
`simulate` in statsforecast, on the monthly sets. The model was tuned only on earlier periods.

Car parts, hospital and jewelry come from the R package expsmooth (Hyndman, Koehler, Ord and Snyder
2008), and VN2 from the VN2 Inventory Planning Challenge (Vandeput 2025).
"""

import importlib.util
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.tools import MissingInput, require, scaled, table
from rsfeas.core.compiled import Floats
from rsfeas.core.streams import stream_key
from rsfeas.demand import DemandFit
from rsfeas.demand.history import usable

FOLDER = "RSFEAS_DEMAND_SETS"
LIMITS = np.array([0.01, 0.05, 0.2])
FUTURES = 2000
ITEMS = 3000
ETS_ITEMS = 300
"""AutoETS takes a tenth of a second an item, so it is compared on a sample."""
CALENDARS = {1: (7, 28), 7: (52, 13), 30: (12, 12), 91: (4, 4)}
"""The season and the hold-out, by the days in a period."""

Draw = Callable[[int], Floats]
"""From an item's row to its futures."""
Method = Callable[[Floats, int, int], Draw]
"""From past sales, the season and the horizon."""


class DemandSet(NamedTuple):
    name: str
    sales: Floats
    season: int
    horizon: int


class Score(NamedTuple):
    cases: int
    ran_out: Floats
    loss: float

    @property
    def shares(self) -> str:
        return " / ".join(f"{share:.1%}" for share in self.ran_out)


def read_set(path: Path) -> DemandSet | None:
    """The set in this file, or None if its dated columns hold no quantities."""
    frame = pd.read_csv(path)
    dates = pd.to_datetime(frame.columns, format="ISO8601", errors="coerce")
    if dates.isna().all():
        dates = pd.to_datetime(frame.columns, format="%b-%y", errors="coerce")
    sales = frame.loc[:, dates.notna()].select_dtypes("number")
    if sales.shape[1] < 2:
        return None
    days = dates.dropna().diff().median().days
    season, horizon = CALENDARS[min(CALENDARS, key=lambda length: abs(length - days))]
    return DemandSet(path.stem, sales.to_numpy(float), season, horizon)


def together(past: Floats, season: int, horizon: int) -> Draw:
    fit = DemandFit(past, season=season)
    return lambda row: fit.posterior(row).futures(stream_key(int(row)), horizon, FUTURES)


def alone(past: Floats, season: int, horizon: int) -> Draw:
    def draw(row: int) -> Floats:
        posterior = DemandFit(past[row], season=season).posterior(0)
        return posterior.futures(stream_key(int(row)), horizon, FUTURES)

    return draw


def resampling(past: Floats, season: int, horizon: int) -> Draw:
    return lambda row: np.random.default_rng(row).choice(_recorded(past[row]), (FUTURES, horizon))


def auto_ets(past: Floats, season: int, horizon: int) -> Draw:
    from statsforecast.models import AutoETS

    def draw(row: int) -> Floats:
        model = AutoETS(season_length=season).fit(_recorded(past[row]))
        return np.maximum(model.simulate(h=horizon, n_paths=FUTURES, seed=int(row)), 0)

    return draw


def _recorded(sales: Floats) -> Floats:
    return sales[~np.isnan(sales)]


def needed(demand: Floats) -> Floats:
    return (demand[..., 1:] + demand[..., :-1]).max(axis=-1)


def levels(futures: Floats) -> Floats:
    return np.quantile(needed(futures), 1 - LIMITS, method="inverted_cdf")


def score(method: Method, data: DemandSet, items: int) -> Score:
    """Over both hold-outs, on at most this many items in each."""
    ran_out, losses = [], []
    for back in (1, 2):
        end = data.sales.shape[1] - back * data.horizon
        past, held_out = data.sales[:, :end], data.sales[:, end : end + data.horizon]
        counted = usable(past, np.zeros(past.shape, bool)) & ~np.isnan(held_out).any(axis=1)
        draw = method(past, data.season, data.horizon)
        for row in np.random.default_rng(back).permutation(np.flatnonzero(counted))[:items]:
            short = needed(held_out[row]) - levels(draw(row))
            ran_out.append(short > 0)
            losses.append(max(0.95 * short[1], -0.05 * short[1]) / np.nanmean(past[row]))
    return Score(len(losses), np.mean(ran_out, axis=0), float(np.mean(losses)))


def true_chances(method: Method, items: int) -> Floats:
    """The average true chance at each limit, from 24 months of steady negative binomial demand."""
    random = np.random.default_rng(1)
    means = np.exp(random.uniform(np.log(0.5), np.log(200), items))
    sizes = random.uniform(1.5, 30, items)

    def demand(row: int, shape: tuple[int, ...]) -> Floats:
        return random.poisson(random.gamma(sizes[row], means[row] / sizes[row], shape)).astype(
            float
        )

    past = np.array([demand(row, (24,)) for row in range(items)])
    draw = method(past, 12, 12)
    chances = [
        np.mean(needed(demand(row, (FUTURES, 12)))[:, None] > levels(draw(row)), axis=0)
        for row in np.flatnonzero(past.any(axis=1))
    ]
    return np.mean(chances, axis=0)


def fitting_seconds(data: DemandSet) -> float:
    """Processor time from the whole file to its first item's posterior."""
    row = int(np.argmax(usable(data.sales, np.zeros(data.sales.shape, bool))))
    started = time.process_time()
    DemandFit(data.sales, season=data.season).posterior(row)
    return time.process_time() - started


def require_few_ran_out(name: str, share: float) -> None:
    """At a 5% limit. The items of a set share one year, so their share can stray above it."""
    require(share <= 0.07, f"{name}: at most 7% ran out, not {share:.1%}")


def real_sets(sets: list[DemandSet], effort: float) -> str:
    rows, ratios = [], []
    for data in sets:
        ours, single, old = (
            score(method, data, scaled(ITEMS, effort)) for method in (together, alone, resampling)
        )
        ratios.append(ours.loss / old.loss)
        require_few_ran_out(data.name, ours.ran_out[1])
        seconds = f"{fitting_seconds(data):.2f}"
        for name, found in ("Model", ours), ("Alone", single), ("Resampling", old):
            figures = [found.shares, f"{found.loss:.3g}", f"{found.loss / old.loss:.2f}"]
            rows.append([data.name, f"{found.cases:,}", name, *figures, seconds])
            seconds = ""
    header = ["Set", "Cases", "Method", "Ran out at 1% / 5% / 20%", "Loss", "Of resampling's"]
    mean = statistics.geometric_mean(ratios)
    return (
        table([*header, "Seconds to fit the file"], rows)
        + f"\n\nThe model's loss is {mean:.2f} of resampling's, as a geometric mean over the sets."
    )


def against_ets(sets: list[DemandSet], effort: float) -> str:
    rows = []
    for data in (data for data in sets if data.season == 12):
        ours, peer = (
            score(method, data, scaled(ETS_ITEMS, effort)) for method in (together, auto_ets)
        )
        figures = [ours.shares, f"{ours.loss:.3g}", peer.shares, f"{peer.loss:.3g}"]
        rows.append([data.name, ours.cases, *figures])
    header = ["Set", "Cases", "Model: ran out", "Loss", "AutoETS: ran out", "Loss"]
    return table(header, rows)


def steady(effort: float) -> str:
    rows = []
    for name, method in ("Model", together), ("Alone", alone), ("Resampling", resampling):
        chances = true_chances(method, scaled(500, effort))
        if method is not resampling:
            require(chances[1] < 0.05, f"{name}: a true chance under 5% on steady demand")
        rows.append([name, " / ".join(f"{chance:.1%}" for chance in chances)])
    return table(["Steady demand, 24 months", "True chance at 1% / 5% / 20%"], rows)


def named_sets() -> dict[Path, DemandSet]:
    """Those in the folder that the environment names."""
    folder = os.environ.get(FOLDER)
    paths = sorted(Path(folder).glob("*.csv")) if folder else []
    sets = {path: data for path in paths if (data := read_set(path))}
    if not sets:
        raise MissingInput(
            f"{FOLDER} must name a folder of real sales: CSV files with a row an item and a "
            "column a date."
        )
    return sets


def measure(effort: float) -> str:
    sets = list(named_sets().values())
    if importlib.util.find_spec("statsforecast") is None:
        raise MissingInput("AutoETS needs statsforecast: pip install statsforecast")
    return "\n\n".join([real_sets(sets, effort), against_ets(sets, effort), steady(effort)])
