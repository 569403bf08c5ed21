import re
from pathlib import Path

import pytest

import rsfeas
from rsfeas import Chance, InputError, Maximize, Mean
from rsfeas.models.base import Question
from rsfeas.models.inventory import InventoryModel
from rsfeas.models.loading import sample_models
from rsfeas.models.model_file import MAX_BYTES, model_file_text, read_model_file

FIXTURE = Path(__file__).with_name("format1.toml")
TEXT = FIXTURE.read_text(encoding="utf-8")
HISTORY = 'kind = "history"\nvalues = [3, 0, 4.5, 9]'


def test_format_1_keeps_its_meaning():
    model = rsfeas.load_model(FIXTURE)
    assert model.title == "Pièce A-100"
    assert model.names[3:] == ["r=8, Q=16", "base stock=20", "s=5, S=15"]
    label = "chance of meeting under half of demand"
    assert model.question == Question(
        constraints={
            "dry": Chance("fill_rate", below=0.5, odds_ratio=1.5, label=label),
            "fill": Mean("fill_rate", 0.01, at_least=True),
        },
        limits={"dry": 0.05, "fill": 0.9},
        thresholds={"dry": (0.01, 0.1)},
        objective=Maximize("fill_rate", 0.02),
    )
    assert model.spec.asking(model.question) == model.spec


@pytest.mark.parametrize(
    "path", [FIXTURE, *(path for path in sample_models().values() if path.suffix == ".toml")]
)
def test_what_is_written_reads_back_the_same(path):
    spec = read_model_file(path)
    assert read_model_file(model_file_text(spec).encode()) == spec


def test_a_file_saved_on_windows_reads_the_same():
    assert read_model_file(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == read_model_file(
        FIXTURE
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1\n", "format = 2\nnew_key = 1\n", "format 2, from a newer rsfeas"),
        ("format = 1\n", "", "must begin with the line: format = 1"),
        ("horizon = 8", "horizon = 8,5", "not valid TOML"),
        ("horizon = 8", "", "horizon is missing"),
        ("horizon = 8", "Horizon = 8", "Did you mean 'horizon'?"),
        ("horizon = 8", "horizon = 10001", "horizon must be at most 10,000, not 10001"),
        ("horizon = 8", "horizon = true", "horizon must be a whole number, not True"),
        ("order = 20", 'order = "20"', "costs.order must be a number, not '20'"),
        ("order = 20", "order = nan", "costs.order must be a finite number"),
        ("order = 20", "rent = 20", "costs.rent is not a known key"),
        ('"lost"', '"gone"', "unmet_demand must be 'backordered' or 'lost', not 'gone'"),
        ("[3, 0, 4.5, 9]", "[3, -1]", "demand.values (entry 2) must be at least 0, not -1"),
        ("[3, 0, 4.5, 9]", "[]", "demand.values has 0 entries"),
        ('"history"', '"weibull"', "demand has an unknown 'kind', 'weibull'"),
        (HISTORY, 'kind = "normal"\nmean = 1\nsd = 2', "would often be negative"),
        (HISTORY, 'kind = "negative_binomial"\nmean = 9\nsd = 3', "an sd above √mean = 3"),
        ("[0.5, 1.5]", "[0, 0]", "Every seasonal factor is 0"),
        ("weights = [3, 1]", "weights = [3]", "2 lead times but 1 weights"),
        ("periods = [1, 3]", "periods = 1.5", "lead_time.periods must be a whole number"),
        ("s = 5, S = 15", "s = 25, S = 15", "In policies.current: The reorder point s may not"),
        ("s = 5, S = 15", "s = 5, Q = 15", "not s and Q"),
        ("first = 8", "first = 0", "Q must be at least 0.001, not 0"),
        ("last = 16, step = 8", "last = 1e9, step = 0.001", "the limit is 20,000"),
        ("last = 16", "last = 1", "last (1) may not be below first (8)"),
        ("limit = 0.05", "limit = 5", "is a chance (0.05 means 5%)"),
        ("limit = 0.05", "", "constraints.dry.limit is missing"),
        ("limit = 0.9", "limit = 0.9\ntreshold = 1", "treshold"),
        ("odds_ratio = 1.5", "odds_ratio = 1", "In constraints.dry: The odds ratio"),
        ('kind = "mean"', "", "constraints.fill needs the key 'kind'"),
        ('"fill_rate"\nbelow', '"fillrate"\nbelow', "Did you mean 'fill_rate'?"),
        (
            '"fill_rate"\ntolerance = 0.02',
            '"profit"\ntolerance = 1',
            "In objective: Unknown output",
        ),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(old, new, message):
    assert old in TEXT
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        read_model_file(TEXT.replace(old, new).encode(), "shop.toml")
    assert str(caught.value).startswith("shop.toml")


@pytest.mark.parametrize(
    ("content", "message"),
    [(TEXT.encode("utf-16"), "not UTF-8"), (b" " * (MAX_BYTES + 1), "limit of 5 MB")],
    ids=["utf-16", "too large"],
)
def test_unreadable_bytes_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_model_file(content)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("inventory_77", "Did you mean 'inventory77'"),
        ("absent.toml", "Cannot read absent.toml"),
        ("runs.csv", "must end in .toml or .py"),
        (77, "a sample's name or a path"),
    ],
)
def test_a_model_that_cannot_be_found(name, message):
    with pytest.raises(InputError, match=message):
        rsfeas.load_model(name)


def test_the_manual_shows_a_valid_file_and_every_output():
    page = (Path(__file__).parents[2] / "docs" / "inventory.md").read_text(encoding="utf-8")
    model = InventoryModel(read_model_file(page.split("```toml")[1].split("```")[0].encode()))
    assert len(model.names) == 9 * 3 + 1
    assert all(f"`{output}`" in page for output in model.outputs)
