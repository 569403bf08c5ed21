"""The benchmark command: what it writes, and what it refuses to."""

import pkgutil
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from benchmarks import headline, page, sections, tools
from benchmarks.__main__ import main
from benchmarks.sections import cheapest
from rsfeas.lab.trials import Summary


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """Reads the two pages, which the command now rewrites in a temporary folder."""
    for module, name in ((page, "PAGE"), (headline, "README")):
        monkeypatch.setattr(module, name, tmp_path / shutil.copy(getattr(module, name), tmp_path))
    monkeypatch.setenv("RSFEAS_DATA_DIR", str(tmp_path))
    return lambda: [path.read_text(encoding="utf-8") for path in (page.PAGE, headline.README)]


def test_every_section_has_a_place_on_the_page():
    modules = [module.name for module in pkgutil.iter_modules(sections.__path__)]
    assert sorted(modules) == sorted(page.NAMES)


def test_the_page_and_the_readme_are_as_the_command_would_write_them(copies):
    figures = page.read()
    assert copies() == [page.text(figures), headline.readme(figures)]


def test_a_new_figure_reaches_the_page_and_the_readme(copies, monkeypatch):
    before = page.read()
    text = before["cheapest"].text.replace(before["cheapest"].rows()[0]["Best feasible"], "123,456")
    monkeypatch.setattr(cheapest, "measure", lambda effort: text)
    assert CliRunner().invoke(main, ["cheapest"]).exit_code == 0
    assert page.read() == before | {"cheapest": (page.this_machine(), text)}
    assert "| 123,000 |" in copies()[1]


def test_an_error_above_its_promise_fails_and_is_not_written(copies, monkeypatch):
    before, summary = copies(), Summary(np.ones(100), wrong=6, undecided=0)
    monkeypatch.setattr(cheapest, "measure", lambda effort: tools.promised_error("Hard", summary))
    result = CliRunner().invoke(main, ["cheapest"])
    assert result.exit_code == 1
    assert "cheapest: Hard: an error of at most 5%, not 6.00%" in result.output
    assert copies() == before


def test_a_section_without_its_data_says_so_and_keeps_its_figures(copies, monkeypatch):
    before = copies()
    monkeypatch.delenv("RSFEAS_DEMAND_SETS", raising=False)
    result = CliRunner().invoke(main, ["backtest", "recommendation", "plan"])
    assert result.output.count("keeps its last figures. RSFEAS_DEMAND_SETS must name") == 3
    assert copies() == before
