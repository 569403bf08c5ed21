"""From a fresh start through two passes to the walks: in the checkout, and once installed."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

import rsfeas
from tests.browser import frames, harness
from tests.browser.test_model import choose

POLICY = "s=32, S=70"
PROJECT = "pyproject.toml README.md .gitignore app.py .streamlit pages rsfeas sample_models"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    harness.idle(page)


def enter(page, box, value):
    field = page.get_by_role("combobox", name=box)
    field.click()
    field.fill(value)
    field.press("Enter")
    field.press("Escape")
    harness.idle(page)


def expect_last_caption(page, words):
    expect(page.get_by_role("button", name="Stop")).to_have_count(0, timeout=120_000)
    harness.idle(page)
    page.get_by_label("Position").fill("1000")
    expect(page.get_by_test_id("player-caption")).to_contain_text(words)


@pytest.fixture(scope="module")
def expected():
    """The same two passes through the API, and BRF's own run on the added threshold."""
    study = rsfeas.Study.from_file("inventory77")
    first = study.screen({"overrun": 0.05, "stockout": 0.05})
    study.check({"overrun": [0.05], "stockout": [0.03, 0.05]})
    brf = rsfeas.Study.from_file("inventory77", method="brf").check({"stockout": [0.03]})
    index = study.model.index(POLICY)
    return len(first.feasible), first.counts[index], brf.counts[index], study.passes[1].new


def journey(page, expected):
    cleared, stored, absorbed, new = expected
    press(page, "Run pass")
    expect(page.get_by_role("heading", name=f"{cleared} of 77 policies")).to_be_visible(
        timeout=120_000  # an installed copy compiles its kernels first
    )
    enter(page, "More stockout thresholds", "3")
    press(page, "Run pass")
    expect(page.get_by_role("row").filter(has_text=f"{new:,}")).to_contain_text("stockout 3%")

    page.get_by_role("link", name="Watch the walks").click()
    expect(page.get_by_test_id("player")).to_be_visible()
    harness.idle(page)
    enter(page, "Policy", POLICY)
    expect(page.get_by_role("heading", name=POLICY)).to_contain_text("stockout limit of 5%")
    expect(page.get_by_text(f"{POLICY}” means: reorder when")).to_contain_text(
        "at 3% it is cleared"
    )
    page.set_viewport_size({"width": 1024, "height": 700})
    expect_last_caption(page, f"line at replication {absorbed:,}")
    page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")
    expect(page.get_by_role("button", name="Play", exact=True)).to_be_in_viewport(ratio=1)
    words = frames.clear_lettering(page.get_by_test_id("player"))
    assert {f"{cleared} cleared", "3%: cleared", "Replayed from earlier runs"} <= {*words}
    page.keyboard.press("Home")
    expect(page.get_by_test_id("player-caption")).to_contain_text(f"Replaying {stored:,} ")
    press(page, "Play")
    watched = frames.watch(page.get_by_test_id("player"), 0.3)
    assert watched.blank == 0 < watched.per_second


def test_two_passes_and_the_walks(page, expected):
    journey(page, expected)


def test_the_walks_are_one_click_from_a_fresh_start(page):
    page.get_by_role("link", name="Watch the walks").click()
    expect(page.get_by_role("heading", name="No pass has checked s=20, S=40")).to_be_visible()
    expect_last_caption(page, "The 5% walk reaches the upper line")
    canvas = page.locator("canvas")
    canvas.click(position={"x": canvas.bounding_box()["width"] - 12, "y": 55})
    expect(page.get_by_role("heading", name="s=40, S=100")).to_be_visible()

    # The preview showed none of the study's runs, so another method is still fully covered.
    expect(page.get_by_role("button", name="Stop")).to_have_count(0)
    harness.go_to(page, "Explore")
    page.get_by_text("Advanced").click()
    choose(page, "Method", "BRF")
    press(page, "Run pass")
    expect(page.get_by_text("That is proven.")).to_be_visible()
    expect(page.get_by_label("Seed")).to_have_value("1")


def test_a_users_model_is_not_run_until_they_ask(start_server, visit, tmp_path):
    (tmp_path / "coin.py").write_text(
        "import pathlib, rsfeas\n"
        "def simulate(system, rng):\n"
        f"    pathlib.Path({str(tmp_path / 'ran')!r}).touch()\n"
        "    return {'late': rng.random() < 0.5}\n"
        "late = {'late': rsfeas.Chance('late', above=0)}\n"
        "model = rsfeas.Model(simulate, ['**A**', 'B'], constraints=late)\n",
        encoding="utf-8",
    )
    command = [sys.executable, "-c", "from rsfeas.cli import main; main()", tmp_path / "coin.py"]
    server = start_server([*command, "--port", "{port}", "--no-browser"])
    page = visit(f"{server.url}/walks")
    expect(page.get_by_role("heading", name="No pass has checked **A**")).to_be_visible()
    assert not (tmp_path / "ran").exists()
    press(page, "Simulate them")
    expect_last_caption(page, "The 5% walk reaches the upper line")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def as_wheel(project):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=project)  # by way of the sdist
    (wheel,) = (project / "dist").glob("*.whl")
    return wheel


def as_git_url(project):
    run("git", "init", cwd=project)
    run("git", "add", ".", cwd=project)
    run("git", "-c", "user.name=Test", "-c", "user.email=", "commit", "-m", "Test", cwd=project)
    return f"git+{project.as_uri()}"


def installed(package, folder):
    project, target = folder / "project", folder / "installed"
    project.mkdir(parents=True)
    for source in (harness.ROOT / name for name in PROJECT.split()):
        if source.is_dir():
            ignore = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source, project / source.name, ignore=ignore)
        elif source.exists():
            shutil.copy(source, project)
    # The dependencies are those of the Python that runs the tests.
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    pip = [sys.executable, "-m", "pip", "install", *offline, "--target", target]
    run(*pip, package(project), cwd=folder)
    return target


def program(target):
    files = [*(target / "rsfeas").rglob("*"), *(target / "bin").iterdir()]
    return {file.relative_to(target): file.read_bytes() for file in files if file.is_file()}


def test_the_installed_dashboard_does_the_same(expected, start_server, visit, tmp_path):
    target = installed(as_wheel, tmp_path / "wheel")
    assert program(installed(as_git_url, tmp_path / "git")) == program(target)
    with (target / "rsfeas" / "dashboard" / "pages" / "walks.py").open("a") as file:
        file.write("import rsfeas\nst.text(rsfeas.__file__)\n")

    command = shutil.which("rsfeas", path=os.fspath(target / "bin"))
    server = start_server(
        [command, "--port", "{port}", "--no-browser"], cwd=tmp_path, env={"PYTHONPATH": target}
    )
    page = visit(server.url)
    journey(page, expected)
    expect(page.get_by_text(str(target / "rsfeas" / "__init__.py"))).to_be_attached()
