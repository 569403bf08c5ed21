"""A plan for many items: its rows, totals, exceptions, file, hand-outs and command."""

import io
import json
import os
import re
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal

import rsfeas
from rsfeas.cli import main
from rsfeas.models.files.items import read_item_file
from rsfeas.planning import plan_words, running
from rsfeas.planning.item import ItemPlan
from rsfeas.report.plan_document import plan_report_html
from rsfeas.report.plan_sheets import plan_csv, plan_excel
from rsfeas.sampling import pools
from rsfeas.sampling.chunks import never
from tests.planning.plans import FIXTURE, HOSTILE, ITEMS, after, planned, sales


@pytest.fixture(scope="module")
def plan():
    made = planned()
    made.backtest()
    return made


def by_item(plan):
    return plan.table.set_index("item").sort_index()


def test_every_item_of_either_file_has_a_policy_or_a_reason(plan):
    table = by_item(plan)
    assert set(table.index) == {*sales().index, "7"}
    assert set(table.index[table.status != "selected"]) == {"Unsold", "Bad row", "7"}
    assert ((table.reason == "") == (table.status == "selected")).all()
    assert (table.s.notna() == (table.status == "selected")).all()
    assert "'soon'" in table.reason["Bad row"] and "'007'" in table.reason["7"]
    assert (table.lead_time["007"], table.limit[HOSTILE], table.limit["007"]) == (2, 0.02, 0.05)
    assert table.order_now["007"] == table.S["007"] and table.order_now["1E5"] == 0
    with pytest.raises(rsfeas.InputError, match="has no policy"):
        plan.levels("Unsold")


@pytest.mark.parametrize("item", ["007", "1E5", HOSTILE, "Seasonal"])
def test_a_row_is_what_its_study_gives_and_holds_in_fresh_runs(plan, item):
    row, study = by_item(plan).loc[item], plan.study(item)
    pick = study.known_best({"stockout": row.limit})
    assert pick.certified and pick.best == row.policy
    assert_frame_equal(plan.levels(item), study.model.levels(pick.best))
    assert row.time_phased == (item == "Seasonal")
    fresh, system = study.restarted(seed=99), np.array([study.model.index(pick.best)])
    fresh.simulate_ahead(system, np.array([20_000]))
    stockouts, stock = (
        fresh.values(name, system[0], 20_000) for name in ("stockout_periods", "average_stock")
    )
    assert (stockouts > 0).mean() < row.limit
    assert stock.mean() == pytest.approx(row.average_stock, rel=0.05)


@pytest.mark.slow
def test_rows_do_not_depend_on_workers_order_or_a_stop(plan, tmp_path):
    header, *lines = ITEMS.splitlines()
    items, path = "\n".join([header, *lines[::-1]]).encode(), tmp_path / "plan.rsplan"
    stopped = planned(sales().iloc[::-1], items=items, save=path, interrupt=after(3))
    assert len(rsfeas.Plan.load(path).results) == 3 and not stopped.is_finished
    assert (stopped.table.status == "undecided").sum() == 5
    told = []
    other = planned(
        sales().iloc[::-1],
        items=items,
        save=path,
        workers=2,
        progress=lambda p: told.append(p.done),
    )
    assert told == [4, 5, 6, 7, 8]
    columns = plan.table.columns.drop(["item", "reason"])
    assert_frame_equal(by_item(other)[columns], by_item(plan)[columns], check_exact=True)
    assert other.backtest().deliveries == plan.backtest().deliveries
    assert other.backtests == plan.backtests and other.totals() == plan.totals()
    with pytest.raises(rsfeas.InputError, match="other terms"):
        planned(sales().iloc[::-1], items=items, save=path, stockout=0.1)
    assert rsfeas.Plan.load(path).backtests == plan.backtests


@pytest.mark.slow
def test_dask_gives_the_same_rows(plan):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp://"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        assert planned(scheduler=cluster.scheduler_address).results == plan.results
        pools._clients.pop(cluster.scheduler_address).close()


def test_only_plans_some_items_as_the_whole_file_would(plan):
    assert planned(only=["1E5"]).results == {"1E5": plan.results["1E5"]}


@pytest.mark.slow
def test_an_item_that_raises_or_kills_its_worker_stops_no_other(plan):
    def work(outlook, item, terms):
        if item == "1E5":
            os._exit(1)
        return ItemPlan(status="none", periods_seen=1 // (item != "007"))

    terms = dict.fromkeys(["New", "1E5", "007", "Jumped"], plan.assortment.defaults)
    task, pool = running.Task("Planning", work, ItemPlan), pools.LocalPool(1)
    found = dict(running.results(task, plan.outlook, terms, pool, never))
    pool.abandon([])
    assert [found[item].status for item in terms] == ["none", "skipped", "skipped", "none"]
    assert "worker was lost" in found["1E5"].reason and "ZeroDivision" in found["007"].reason


def test_totals_add_up_the_rows_and_follow_the_limit(plan):
    table, totals = plan.table, plan.totals()
    assert totals.is_certified and (totals.items, totals.valued, totals.compared) == (7, 5, 2)
    sums = table[["stock_value", "average_stock", "cost", "stockout_chance"]].sum()
    assert totals.planned[:4] == pytest.approx(sums.tolist())
    assert totals.today.cost == pytest.approx(table.current_cost.sum())
    assert table.cost[0] == pytest.approx(2 * plan.results["007"].figures.cost)
    tight, loose = plan.totals(0.01), plan.totals(0.2)
    assert tight.planned.stock_value > totals.planned.stock_value > loose.planned.stock_value
    assert tight.planned.stockouts < totals.planned.stockouts < loose.planned.stockouts
    assert (loose.certified, plan.totals(0.2, {"A": 0.05}).certified) == (1, 3)
    halfway = (plan.totals(0.15).planned.cost + loose.planned.cost) / 2
    assert plan.totals(0.175).planned.cost == pytest.approx(halfway)
    words = plan_words.summary(plan, loose)
    assert words.standing.startswith("Estimates") and "2 items with no unit cost" in words.coverage
    with pytest.raises(rsfeas.InputError, match="from 1% to 30%"):
        plan.totals(0.5)


def test_another_limit_plans_only_the_items_that_it_moves(plan):
    other = plan.at_limit(0.05, {"A": 0.1})
    assert set(plan.results) - set(other.results) == {"007", "1E5"}
    assert other.run().results == planned(group_limits={"A": 0.1}).results
    estimate = plan.totals(0.05, {"A": 0.1}).planned.stock_value
    assert other.totals().planned.stock_value == pytest.approx(estimate, rel=0.1)


def test_exceptions_come_worst_first(plan):
    found = list(plan.exceptions[["exception", "item"]].itertuples(index=False, name=None))
    expected = [
        ("Terms cannot be used", "Bad row"),
        ("Cannot be planned", "Unsold"),
        ("About to run out", "007"),
        ("Failed back-test", "Jumped"),
        ("Demand has changed", "Jumped"),
        ("Too little history", "New"),
        ("Large change from today", "1E5"),
        ("Not in the sales", "7"),
        ("Not in the item file", "Unlisted"),
    ]
    assert [one for one in found if one in expected] == expected
    assert [item for kind, item in found if kind == "Demand has changed"] == ["Jumped"]


def test_the_item_file_sets_rates_groups_and_measures():
    items = b"Item,Group,Group limit,Unit cost,Fill rate,On hand,On order\n"
    items += b"007,A,10%,48,,5,7\n1E5,A,2%,,,,\nNew,B,,,98%,,\nJumped,B,95%,,,,\n"
    made = planned(items=items, costs=None, interrupt=after(0)).assortment
    terms = {name: item.terms for name, item in made.items.items()}
    assert made.group_limits == {"A": 0.02} and terms["007"].limit == 0.02
    assert (terms["007"].costs.holding, terms["1E5"].costs.holding) == pytest.approx((1, 1))
    assert (terms["New"].service, terms["New"].limit, terms["007"].on_hand) == ("fill", 0.98, 12)
    assert "Did you mean 5%" in made.items["Jumped"].fault
    assert "25% of the unit cost a year to hold (1 of 8 items)" in made.cautions[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stockout": 0.95}, "Did you mean 5%"),
        ({"stockout": 5}, "0.05 means 5%"),
        ({"stockout": 0.05, "fill_rate": 0.9}, "one limit"),
        ({"only": ["07"]}, "Unknown item"),
        ({"group_limits": {"Z": 0.1}}, "Unknown group"),
        ({"costs": {"holdng": 1}}, "holding"),
        ({"costs": {"order": 1}, "items": None}, "holding cost"),
    ],
)
def test_bad_settings_are_refused_before_any_work(options, cause):
    with pytest.raises(rsfeas.InputError, match=cause):
        planned(**options)


def test_a_saved_plan_opens_whole(plan):
    plan.save(file := io.BytesIO())
    again = rsfeas.Plan.load(file)
    assert_frame_equal(again.table, plan.table)
    assert_frame_equal(again.exceptions, plan.exceptions)
    assert again.study("007").model.describe() == plan.study("007").model.describe()
    with pytest.raises(rsfeas.InputError, match="damaged"):
        rsfeas.Plan.load(io.BytesIO(file.getvalue()[:-100]))
    with zipfile.ZipFile(newer := io.BytesIO(), "w") as archive:
        archive.writestr("plan.json", json.dumps({"format": "rsfeas plan", "version": 99}))
    with pytest.raises(rsfeas.InputError, match="newer rsfeas"):
        rsfeas.Plan.load(newer)


def test_a_currency_is_on_money_alone_and_replans_nothing(plan, tmp_path):
    plan.save(path := tmp_path / "plan.rsplan")
    planned(currency="$", save=path, interrupt=lambda: True)
    priced = rsfeas.Plan.load(path)
    assert priced.results == plan.results and priced.at_limit(0.1).currency == "$"
    before, after = (" ".join(plan_words.summary(one, one.totals())) for one in (plan, priced))
    assert "stock worth about $" in after and "a cost of $" in after
    assert "stock goes from $" in after and "run out from $" not in after
    assert re.sub(r"\$|(?<=\.\d)0", "", after) == before
    _, *rows = plan_words.comparison_rows(priced, priced.totals())
    assert ["$" in row[1] for row in rows] == [True, False, True, False, False]
    assert "An order costs $20, holding $1 a unit" in plan_report_html(priced).decode()
    old, new = (openpyxl.load_workbook(io.BytesIO(plan_excel(one))) for one in (plan, priced))
    for sheet, columns in (("Plan", 4), ("Totals", 2)):
        heading, *body = new[sheet].values
        assert body == list(old[sheet].values)[1:]
        assert sum(one.endswith(" ($)") for one in heading) == columns
    assert priced.study("007").settings.objective.currency == "$"


def test_format_1_opens_and_resumes():
    old = rsfeas.Plan.load(FIXTURE)
    kept = dict(old.results)
    assert len(kept) == 4 and old.totals().items == 4
    assert old.run().totals().items == 7 and kept.items() <= old.results.items()


def test_hand_outs_keep_text_as_text(plan):
    book = openpyxl.load_workbook(io.BytesIO(plan_excel(plan)))
    assert not any(c.data_type == "f" for sheet in book for row in sheet for c in row)
    header, *rows = book["Plan"].values
    assert header[:3] == ("Item", "Reorder point", "Order-up-to level")
    assert [row[:3] for row in rows[:4]] == [*plan.table[["item", "s", "S"]][:4].itertuples(False)]
    phased = [row for row in book["Time-phased levels"].values if row[0] == "Seasonal"]
    assert [row[3] for row in phased] == plan.levels("Seasonal")["s"].tolist()
    assert phased[0][2] == "2024-01-01"
    assert book["Exceptions"].max_row == len(plan.exceptions) + 1
    assert '"007",' in (text := plan_csv(plan).decode()) and f'"\'{HOSTILE}"' in text
    plan.name, name = HOSTILE, plan.name
    page, plan.name = plan_report_html(plan).decode(), name
    assert "<b>" not in page and "&lt;b&gt;" in page and "for each item" in page


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_the_template_reads_back_blank_or_filled(tmp_path, ending):
    frame = sales().set_axis(
        pd.MultiIndex.from_product([["01", "02", "03"], ["007", "1E5", "a b"]])
    )
    frame = frame.rename_axis(["Store", "Product"])
    rsfeas.write_item_template(frame.to_csv().encode(), path := tmp_path / f"items.{ending}")
    names, keys = [" / ".join(key) for key in frame.index], ["Store", "Product"]
    assert list(read_item_file(path, names, keys, "month").rows) == names
    read = pd.read_csv if ending == "csv" else partial(pd.read_excel, engine="openpyxl")
    form = read(path, dtype=str)
    cells = ["A", "2", "5", "9", "12", "3", "lost", "4", "6", "1", "8", "7", "2", "2%"]
    form.iloc[1, 2:] = cells
    file = read_item_file(form, names, keys, "month")
    assert len(file.columns) == len(cells) and len(file.rows) == len(names)
    assert file.rows["01 / 1E5"].values["holding_cost"] == 1


def test_the_command(plan, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales().to_csv("sales.csv")
    (tmp_path / "items.csv").write_text(ITEMS.replace(" (days)", ""))
    line = "plan sales.csv --items items.csv --horizon 6 --stockout 5% --cost order=20"
    line += " --cost holding=£1 --cost shortage=2 --currency £ --report report.html"

    def run(more):
        return CliRunner().invoke(main, f"{line} {more}")

    assert '--items-option "lead_time_unit=' in run("").output
    assert "would overwrite" in run("--out items.csv").output
    result = run("--items-option lead_time_unit=day --out plan.csv")
    assert result.exit_code == 0 and plan.backtest().words in result.output
    assert pd.read_csv("plan.csv")["Reorder point"].equals(plan.table.s)
    assert (tmp_path / "report.html").exists() and "Expect a cost of £" in result.output


def test_a_lead_time_beyond_the_horizon_is_a_caution_and_a_fill_rate_is_approximate():
    options = {"items": None, "only": "007", "fill_rate": 0.9}
    short, long = (planned(lead_time=periods, **options) for periods in (5, 6))
    assert not short.assortment.cautions and "'007'" in long.assortment.cautions[0]
    assert "approximate" in plan_words.summary(short, short.totals()).standing
