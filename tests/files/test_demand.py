import io

import numpy as np
import pandas as pd
import pytest

from rsfeas import InputError, read_demand
from rsfeas.models.files.demand import read_demand_file
from rsfeas.models.files.patterns import deseasonalised, pattern_notes, seasonal_factors
from rsfeas.models.files.source import UnclearFile

DAYS = pd.date_range("2024-01-03", "2024-04-20")
MONTHS = pd.period_range("2021-01", periods=36, freq="M")


def saved(**columns):
    return pd.DataFrame(columns).to_csv(index=False).encode()


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y %H:%M", "%Y%m%d", "%d-%b-%y", "%A, %B %d, %Y"],
)
@pytest.mark.parametrize(("period", "frequency"), [("week", "W"), ("month", "M")])
def test_days_sum_to_whole_periods_as_pandas_sums_them(spelling, period, frequency):
    daily = pd.Series(np.arange(len(DAYS)) % 11.0, DAYS)
    history = read_demand(saved(Date=DAYS.strftime(spelling), Qty=daily), period=period)
    expected = daily.groupby(DAYS.to_period(frequency)).sum()[1:-1]
    assert history.to_dict() == expected.to_dict()
    assert any("only part" in note for note in history.attrs["notes"])


@pytest.mark.parametrize(
    "spelling", ["%Y-%m", "%b-%y", "%B %Y", "%m/%Y", "%Y%m", "01/%m/%Y", "%m.%Y"]
)
def test_every_layout_gives_the_same_months(spelling):
    labels, a, b = list(MONTHS.strftime(spelling)), np.arange(36) % 5, np.arange(36) % 7
    long = saved(SKU=["007"] * 36 + ["B"] * 36, Month=labels * 2, Price=2.5, Units=[*a, *b])
    down = saved(Month=labels, **{"007": a, "B": b})
    across = pd.DataFrame([a, b], pd.Index(["007", "B"], name="Part"), labels)
    book = io.BytesIO()
    across.to_excel(book)
    for data in (long, down, across.assign(Total=across.sum(axis=1)).to_csv().encode(), book):
        file = read_demand_file(data)
        assert (file.period, file.names) == ("month", ["007", "B"])
        assert file.series("b").to_dict() == dict(zip(MONTHS, b, strict=True))
        assert file.series("007", "quarter").tolist() == a.reshape(-1, 3).sum(axis=1).tolist()


@pytest.mark.parametrize(
    ("data", "period"),
    [
        (b"Demand\n4\n0\n7\n", None),
        (b"4\n0\n7\n", None),
        (b"Week,Demand\n1,4\n2,0\n3,7\n", None),
        (b"Part,1,2,3\nA,4,0,7\n", None),
        (b"Year,Month,Sales\n2023,11,4\n2023,12,0\n2024,1,7\n", "month"),
        (b"Year,Week,Sales\n2023,52,4\n2024,1,0\n2024,2,7\n", "week"),
        (b"When,Sales\n2024-W03,7\n2024-W01,4\n2024-W02,0\n", "week"),
        (b"Date,Sales\n2024-01-06,4\n2024-01-13,0\n2024-01-20,7\n", "week"),
        (b"Date,Sales\n2024-01-31,4\n2024-02-29,0\n2024-03-31,7\nTotal,11\n", "month"),
        (b"Quarter,Sales\nQ4 2023,4\nQ1 2024,0\nQ2 2024,7\n", "quarter"),
        (b"Date,Sales\n45292,4\n45293,0\n45294,7\n", "day"),
        (b"Month,Sales\nNov,4\nDec,0\nJan,7\n", "month"),
        (b"Date,Sales\n2024-01-01,4\n2024-01-02,0\n2024-01-02,0\n2024-01-03,7\n", "day"),
        (b"Year,Jan,Feb,Mar\n2024,4,0,7\n", "month"),
    ],
)
def test_other_ways_to_write_periods(data, period):
    history = read_demand(data)
    assert (history.tolist(), history.attrs["period"]) == ([4, 0, 7], period)


def test_items_under_any_heading():
    days = ["2024-01-01", "2024-01-02"]
    for data, item in [
        (saved(Date=days * 2, Code=[11, 11, 12, 12], Sales=[1, 2, 3, 5]), 12),
        (saved(Date=days * 2, Name=["B", "B", "Max", "Max"], Sales=[1, 2, 3, 5]), "Max"),
        (saved(Date=days, P1=[1, 2], P2=[3, 5]), "P2"),
    ]:
        assert read_demand(data, item).tolist() == [3, 5]


def test_blanks_are_missing_not_zero():
    file = read_demand_file(b"Part,Jan-98,Feb-98,Mar-98\n211,0,4,\n212,1,n/a,2\n213,,,\n")
    assert file.items.periods.tolist() == [2, 2, 0]
    assert file.items["mean"].tolist()[:2] == [2, 1.5]
    assert file.series(211).isna().tolist() == [False, False, True]
    for item, cause in [(None, "3 items"), ("214", "Unknown item"), ("213", "no whole month")]:
        with pytest.raises(InputError, match=cause):
            file.series(item)
    with pytest.raises(InputError, match="cannot be summed to weeks"):
        file.series(211, "week")


def test_absent_days():
    days = pd.date_range("2024-01-01", periods=28)

    def weeks(kept, **options):
        history = read_demand(saved(Date=kept, Sales=5), period="weekly", **options)
        return history.fillna(-1).tolist()

    assert weeks(days.delete(9)) == [35, -1, 35, 35]
    assert weeks(days.delete(9), absent="zero") == [35, 30, 35, 35]
    assert weeks(days[days.day_of_week < 5]) == [25, 25, 25, 25]
    assert weeks(days[[0, 0, 3, 8, 9, 12, 25, 27]]) == [15, 15, 0, 10]


def test_an_unclear_date_order_is_asked_for():
    data = b"Date,Sales\n01/01/2024,4\n01/02/2024,0\n01/03/2024,7\n"
    with pytest.raises(UnclearFile, match=r"row 3, column 'Date' holds '01/02/2024'.*date_order="):
        read_demand(data)
    assert read_demand(data, date_order="dmy").attrs["period"] == "month"
    assert read_demand(data, date_order="mdy").attrs["period"] == "day"


@pytest.mark.parametrize(
    ("row", "cause"),
    [("2024-02-30,3", "'Date' holds '2024-02-30'"), ("2024-01-01,ten", "'Sales' holds 'ten'")],
)
def test_a_bad_cell_in_the_first_row_is_named(row, cause):
    with pytest.raises(InputError, match=f"row 2, column {cause}"):
        read_demand(f"Date,Sales\n{row}\n2024-01-02,4\n2024-01-03,5\n".encode())


def test_years_counted_from_one_and_an_upward_trend():
    labels = [f"{year}-{month:02}" for year in (1, 2, 3) for month in range(1, 13)]
    sales = np.linspace(150, 600, 36) + np.random.default_rng(1).normal(0, 60, 36)
    history = read_demand(saved(Month=labels, Sales=sales))
    assert (len(history), history.attrs["period"]) == (36, "month")
    assert "trends upward" in history.attrs["notes"][0]


def test_seasonal_factors_are_recovered_under_a_trend():
    factors = 1 + 0.4 * np.sin(np.arange(12) * np.pi / 6)
    history = pd.Series(np.linspace(100, 130, 36) * np.tile(factors, 3), MONTHS)[4:]
    assert np.allclose(seasonal_factors(history), factors, atol=0.01)
    assert any("seasonal" in note for note in pattern_notes(history))
    assert np.allclose(deseasonalised(history), np.linspace(100, 130, 36)[4:], rtol=0.01)
    with pytest.raises(InputError, match="two full cycles"):
        seasonal_factors(history[:20])


def test_steady_demand_seldom_raises_an_alarm():
    rng, trials = np.random.default_rng(1), 600
    histories = (pd.Series(rng.poisson(mean, 36), MONTHS) for mean in [0.3, 3, 30] * (trials // 3))
    alarms = sum(bool(pattern_notes(history)) for history in histories)
    assert alarms <= 0.01 * trials + 3 * np.sqrt(0.01 * trials)
