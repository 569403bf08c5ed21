"""Loading Python model files, and recognising a model that has changed."""

import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rsfeas
from rsfeas import InputError, Model, ModelError
from rsfeas.models.known import normals
from rsfeas.models.python_file import load_python_model
from rsfeas.paths import SAMPLES
from rsfeas.sampling import recheck
from rsfeas.sampling.recheck import check_same_model
from rsfeas.sampling.sampler import Sampler

MODEL = '''
import enum, functools, logging
from dataclasses import dataclass, field
from pathlib import Path
import numpy as np, pandas as pd
import rsfeas, shop_costs
from shop_costs import tax

HERE, LOG, UNUSED = Path(__file__), logging.getLogger("shop"), 0
DAYS = {"mon", "tue", "wed"}
DEMAND = np.array([4, 5, 6])
PRICES = pd.DataFrame({"item": ["nut"], "price": [1.25]})
double, unused = (lambda x: x * 2), (lambda x: x * 77)

class Mode(enum.Enum):
    FAST = 31

@dataclass
class Shop:
    size: int
    extras: list = field(default_factory=lambda: [41])
    def rent(self): return self.size * 51

@functools.cache
def bonus(level=61): return level

def make(scale):
    def simulate(shop, rng):
        """One day."""
        import shop_lazy
        LOG.debug(f"{HERE} {shop.size:>4}")
        sales = sum(rng.choice(DEMAND) * PRICES.price[0] for day in DAYS)
        extra = double(bonus()) + Mode.FAST.value + shop_lazy.FEE + below()
        return {"x": scale * tax(sales) - shop.rent() - shop_costs.wages() + extra}
    return simulate

model = rsfeas.Model(make(71), {"small": Shop(81), "large": Shop(82)})

def below(): return 91
'''
FILES = {
    "shop.py": MODEL,
    "shop_costs.py": "WAGE = 101\ndef wages(): return WAGE\ndef tax(x): return x * 0.8\nIDLE = 7\n",
    "shop_lazy.py": "FEE = 111\n",
}


@pytest.fixture(autouse=True)
def clean_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("shop_lazy", None)


def shop(folder, old="", new=""):
    folder.mkdir()
    assert any(old in text for text in FILES.values())
    for name, text in FILES.items():
        (folder / name).write_text(text.replace(old, new))
    return load_python_model(folder / "shop.py")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[(str(number), "999") for number in (31, 41, 51, 61, 71, 81, 91, 101, 111, 1.25, 0.8)],
        ("- shop.rent()", "+ shop.rent()"),
        ("x * 2", "x ** 2"),
        ("[4, 5, 6]", "[4, 5, 7]"),
        ('"wed"', '"wed", "thu"'),
        ('"large"', '"big"'),
    ],
)
def test_an_edit_that_the_model_reaches_changes_its_fingerprint(tmp_path, old, new):
    assert shop(tmp_path / "a").describe() != shop(tmp_path / "b", old, new).describe()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("def make", "# A comment.\n\n\ndef make"),
        ("One day.", "A whole day."),
        ("scale * tax(sales)", "(scale*tax(\n  sales))"),
        ('"x"', "'x'"),
        ("x * 77", "x * 78"),
        ("IDLE = 7", "IDLE = 8"),
        ("FEE = 111", "FEE  =  111  # a year"),
    ],
)
def test_other_edits_do_not(tmp_path, old, new):
    assert shop(tmp_path / "a").describe() == shop(tmp_path / "b", old, new).describe()


def test_the_fingerprint_survives_a_run_and_a_restart(tmp_path):
    model = shop(tmp_path / "a")
    model.sample("small", n=2)
    code = "import sys, rsfeas.models.python_file as f; print(f.load_python_model(sys.argv[1]).describe())"  # noqa: E501
    root = str(Path(rsfeas.__file__).parent.parent)
    printed = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "a" / "shop.py"],
        env=os.environ | {"PYTHONHASHSEED": "12", "PYTHONPATH": root},
        text=True,
    )
    assert printed.strip() == str(model.describe())


def test_a_function_without_source_has_a_fingerprint():
    def typed(number):
        return Model(eval(f"lambda system, rng: {{'x': {number}}}"), ["A"]).describe()

    assert typed(1) == typed(1) != typed(2)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1\ndef simulate(:\n", r"SyntaxError.*\(mine.py, line 2\)"),
        ("x = 1\nx.y\n", r"AttributeError.*\(mine.py, line 2\)"),
        ("raise SystemExit", "SystemExit"),
        ("def simulate(system, rng): ...", "It has no `systems`"),
        ("import simpy", "pip install simpy"),
        ("import rsfeas\na, b = rsfeas.Model(max, [1]), rsfeas.Model(max, [2])", "several"),
        (None, "Cannot read the model mine.py"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, monkeypatch, source, cause):
    monkeypatch.setitem(sys.modules, "simpy", None)
    if source:
        (tmp_path / "mine.py").write_text(source)
    with pytest.raises(InputError, match=cause):
        load_python_model(tmp_path / "mine.py")


def test_a_file_saved_on_windows_loads_and_its_main_block_is_left(tmp_path):
    source = "systems = ['café']\nsimulate = lambda system, rng: {'x': 1}\n"
    source += "if __name__ == '__main__': 1 / 0\n"
    (tmp_path / "my model.py").write_text(source, encoding="utf-8-sig", newline="\r\n")
    model = load_python_model(tmp_path / "my model.py")
    assert (model.title, model.sample("café", n=1).x[0]) == ("my model", 1)


def test_the_simpy_sample_waits_less_with_more_staff():
    pytest.importorskip("simpy")
    model = load_python_model(SAMPLES / "clinic.py")
    assert (model.current, list(model.axes)) == ("nurses=2, doctors=3", ["nurses", "doctors"])
    few, many = (model.sample(model.systems[index], n=20) for index in (0, -1))
    assert (many.average_wait < few.average_wait).all()


def test_an_error_in_a_simpy_process_points_at_its_line():
    simpy = pytest.importorskip("simpy")

    def process(env):
        yield env.timeout(1 / 0)

    def simulate(system, rng):
        env = simpy.Environment()
        env.process(process(env))
        env.run()

    with pytest.raises(ModelError, match=f"line {process.__code__.co_firstlineno + 1}"):
        Model(simulate, ["A"]).sample("A")


def filled(model, count=300):
    sampler = Sampler(model, seed=1, crn=True)
    systems = np.arange(len(model.systems))
    sampler.fetch(systems, np.full(len(systems), count))
    return sampler


@pytest.mark.parametrize("vectorized", [False, True])
def test_an_unchanged_model_passes_at_about_one_percent(vectorized):
    runs = []

    def simulate(system, rng, n=None):
        runs.append(n or 1)
        return {"x": rng.normal(size=n)}

    sampler = filled(Model(simulate, ["A", "B", "C"], vectorized), 1000)
    runs.clear()
    check_same_model(sampler)
    assert 30 <= sum(runs) <= 40
    check_same_model(Sampler(sampler.model, seed=1, crn=True))


def test_a_change_to_one_system_is_found_beside_an_output_that_never_repeats(monkeypatch):
    monkeypatch.setattr(recheck, "MOST_REPEATS", 200)
    means = {"A": 0, "B": 0, "C": 0}

    def simulate(system, rng):
        return {"seconds": random.random(), "x": rng.normal(means[system])}

    sampler = filled(Model(simulate, list(means)))
    check_same_model(sampler)
    means["B"] = 0.001
    with pytest.raises(InputError, match=r"has changed.*system 'B'.*output 'x'"):
        check_same_model(sampler)


def test_changed_outputs_and_changed_built_in_models_are_found():
    sampler = filled(normals([0, 1]))
    check_same_model(sampler)
    sampler.model = normals([0, 2])
    with pytest.raises(InputError, match="'System 2'"):
        check_same_model(sampler)
    sampler.model = Model(lambda system, rng: {"other": 1}, [0, 1])
    with pytest.raises(InputError, match="'other'"):
        check_same_model(sampler)


@pytest.mark.parametrize("chance", [0.5, 0.02])
def test_a_model_that_ignores_rng_is_not_refused(chance):
    for seed in range(20):
        own = random.Random(seed)
        model = Model(lambda system, rng, own=own: {"x": own.random() < chance}, ["A"])
        assert check_same_model(filled(model, 1000)) is None


def test_a_saved_study_continues_only_with_its_own_model(tmp_path):
    constraints = {"x": rsfeas.Mean("x", tolerance=1)}
    study = rsfeas.Study(shop(tmp_path / "a"), constraints)
    study.screen({"x": 0})
    study.save(tmp_path / "shop.rsfeas")
    commented = shop(tmp_path / "b", "def make", "# A comment.\ndef make")
    loaded = rsfeas.Study.load(tmp_path / "shop.rsfeas", model=commented)
    assert loaded.replications == study.replications > 0
    with pytest.raises(InputError, match="model"):
        rsfeas.Study.load(tmp_path / "shop.rsfeas", model=shop(tmp_path / "c", "101", "102"))
