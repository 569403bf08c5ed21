"""The report and the spreadsheets, read back by other software."""

import csv
import io
import json
from html.parser import HTMLParser

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import rsfeas
from rsfeas.cli import main
from rsfeas.report import document, sheets
from rsfeas.review import notes
from tests.review.readers import tips

HOSTILE = [
    "=1+1",
    "+SUM(A1)",
    "-2+3",
    "@SUM(A1)",
    " =1+1",
    "{=1+1}",
    "001",
    "<r><t>rich</t></r>",
    "http://plan.example",
    "</script><b id=x>bold</b><!--",
    '{{ 7 * 7 }} "é", %{x}',
]
LIMITS = {"<i>=late": 0.5}


@pytest.fixture
def hostile(ladder):
    model = ladder(names=HOSTILE).model
    model.current, model.title = HOSTILE[-2], HOSTILE[-2]
    late = rsfeas.Chance("late", above=0, label="=<u>late</u>")
    study = rsfeas.Study(model, {"<i>=late": late}, rsfeas.Minimize("cost", 5, label="<s>cost"))
    study.screen(LIMITS)
    study.best(LIMITS)
    study.best({"<i>=late": 0.1})
    position = notes.Position(HOSTILE[-2], LIMITS, "=2+2 <img src=x>")
    study.notes["positions"] = notes.with_position(study, position)
    study.notes["decision"] = notes.decision_note(study, HOSTILE[0], LIMITS, "=3+3 <img src=x>")
    return study


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.text, self.scripts = [], "", []
        self.feed(content.decode())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.scripts.append(data)
        elif self.cdata_elem != "style":
            self.text += data


def test_the_report_holds_the_record(inventory):
    limits = {"overrun": 0.05, "stockout": 0.05}
    inventory.notes["decision"] = notes.decision_note(inventory, "s=32, S=70", limits, "Till June")
    spent, words = inventory.replications, Page(document.report_html(inventory)).text
    for expected in (
        "Till June",
        "Choose s=32, S=70",
        "Chance of any stockout in 12 months at most 5%",
        "With 95% confidence, no verdict in this study is wrong",
        "Which to choose",
        "Inventory-77",
        "Seed1",
        f"rsfeas {rsfeas.__version__}",
    ):
        assert expected in words
    assert inventory.replications == spent


def test_a_report_without_a_guarantee_says_why_and_recommends_nothing(inventory):
    words = Page(document.report_html(inventory.revised(confidence=0.9))).text
    assert "replications that were already seen" in words
    assert "Choose " not in words
    assert "% confidence" not in words


def test_names_stay_text_in_the_report(hostile):
    page = Page(document.report_html(hostile))
    assert not {"b", "i", "u", "s", "r", "img", "a"} & set(page.tags)
    assert page.tags.count("script") == 2
    for typed in (*HOSTILE, "=2+2 <img src=x>", "=3+3 <img src=x>"):
        assert typed in page.text
    assert not set("<>&") & set(page.scripts[0])
    data = json.loads(page.scripts[0])
    assert any(HOSTILE[-2] in part for _, part in data["sliders"]["parts"])
    assert any(HOSTILE[-2] in tip for tip in tips(document.report_html(hostile).decode()))


def test_names_stay_text_in_csv(hostile):
    lines = io.StringIO(sheets.verdicts_csv(hostile).decode("utf-8-sig"))
    _, *rows = csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC)
    assert [row[0] for row in rows] == [f"'{name}" for name in HOSTILE[:5]] + HOSTILE[5:]
    assert all(isinstance(row[place], float) for row in rows for place in (2, 4, 5, 6, 7))


def test_names_stay_text_in_excel(hostile):
    book = openpyxl.load_workbook(io.BytesIO(sheets.verdicts_excel(hostile)))
    assert {"What to expect", "Price", "Positions", "Decisions", "About"} < set(book.sheetnames)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert not any(cell.hyperlink for cell in cells)
    for sheet in ("Summary", "Verdicts"):
        assert [cell.value for cell in book[sheet]["A"]][1:] == HOSTILE


@pytest.mark.parametrize(("ending", "read"), [("csv", pd.read_csv), ("XLSX", pd.read_excel)])
def test_verdicts_read_back_as_the_study_gave_them(ladder, tmp_path, ending, read):
    study, path = ladder(("late", "fill"), names=[-2, -1, 0, 1.5, 2, 3]), tmp_path / f"v.{ending}"
    table = study.check({"late": [0.05, 0.2], "fill": [-3, 92.5]})
    rsfeas.write_verdicts(study, path, {"late": 0.05, "fill": -3})
    found = read(
        path, **({"sheet_name": "Verdicts", "engine": "openpyxl"} if ending == "XLSX" else {})
    )
    assert set(found.pop("guarantee")) == {"approximate"}
    pd.testing.assert_frame_equal(found, table.verdicts, check_dtype=False)


@pytest.mark.parametrize(
    "build", [document.report_html, sheets.verdicts_csv, sheets.verdicts_excel]
)
def test_before_any_pass(ladder, build):
    study = ladder(("late", "fill"))
    with pytest.raises(rsfeas.InputError, match="which limits"):
        build(study)
    assert build(study, {"late": 0.1, "fill": 90})
    assert not study.sampler.store.made.any()


def test_a_report_of_a_pick_without_limits(ladder):
    study = ladder(())
    study.best()
    assert "Choose System 1" in Page(document.report_html(study, {})).text


def test_a_path_that_cannot_be_used_is_named(inventory, tmp_path):
    with pytest.raises(rsfeas.InputError, match="Cannot write"):
        rsfeas.write_report(inventory, tmp_path / "missing" / "report.html")
    with pytest.raises(rsfeas.InputError, match="xlsx"):
        rsfeas.write_verdicts(inventory, tmp_path / "verdicts.xls")


def test_the_command_line_writes_a_report(tmp_path):
    arguments = ["run", "inventory77", "--limit", "stockout=1%", "--report", tmp_path / "r.html"]
    assert CliRunner().invoke(main, list(map(str, arguments))).exit_code == 0
    words = Page((tmp_path / "r.html").read_bytes()).text
    assert "No policy can be cleared at these limits." in words
    assert "binds: relaxing it to" in words
