"""Studies that last.

A real server runs a job of two passes (a screening, then the pick) on a Python model with 20
outputs that sleeps for 12 seconds in all, while the page is redrawn. It is killed without warning:
half of the time at a random moment of the job, and half of the time just after the next save has
begun. The file must then hold every pass that the page had shown as finished, and finish with the
verdicts and pick of an uninterrupted run. The next server opens the same address, and resumes the
study if it is unfinished. `rsfeas run` is killed at a random moment of the same job, and the same
command must then print what an uninterrupted one does.

One kill in ten is of a process that began with no compiled code. The model logs each call, and the
work lost is the time from the start of the first call that the file lacks to the end of the last.
Then ten tabs start separate studies on one server together.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from click.testing import CliRunner
from playwright.sync_api import expect

import rsfeas
from benchmarks.tools import require, scaled, seconds, table
from rsfeas.cli import main
from rsfeas.core.atomic import DRAFTS
from rsfeas.models.base import Simulator
from rsfeas.study.library import LOCAL_USER, Library, new_id
from rsfeas.ui.actions import FOLLOW_BEST
from tests.browser import harness

JOB_SECONDS, MOST_LOST_SECONDS = 12.0, 5.0
COLD_EVERY, AT_ONCE = 10, 3
MODEL = """
import os, time
import rsfeas

def simulate(risk, rng, n):
    outputs = {f"other {row}": values for row, values in enumerate(rng.random((18, n)))}
    outputs |= {"loss": rng.random(n) - risk, "cost": rng.normal(-20 * risk, 700 * risk, n)}
    seconds = n * float(os.environ.get("SECONDS_A_REPLICATION", 0))
    if "CALL_LOG" in os.environ:
        with open(os.environ["CALL_LOG"], "a") as log:
            print(time.time(), seconds, float(outputs["cost"][0]), file=log)
    time.sleep(seconds)
    return outputs

model = rsfeas.Model(
    simulate,
    [0.002, 0.004, 0.006, 0.012, 0.02],
    vectorized=True,
    constraints={"loss": rsfeas.Chance("loss", below=0)},
    limits={"loss": 0.01},
    objective=rsfeas.Minimize("cost", tolerance=0.01),
)
"""
_KEEP_REDRAWING = """() => setInterval(
  () => document.querySelector('[data-testid="stSidebar"] summary')?.click(), 1500)"""


class Loss(NamedTuple):
    seconds: float
    cold: bool


class Trial:
    """The surroundings of one process that is to be killed."""

    def __init__(self, folder: Path, number: int, pace: float, cold: bool) -> None:
        self.log, self.cold, self.killed_at = folder / f"calls {number}.log", cold, 0.0
        self.log.write_text("")
        self.variables = {"SECONDS_A_REPLICATION": str(pace), "CALL_LOG": str(self.log)}
        if cold:
            self.variables["NUMBA_CACHE_DIR"] = str(folder / f"cache {number}")

    def calls(self) -> list[list[float]]:
        """Each one's start, length and first cost."""
        return [list(map(float, line.split())) for line in self.log.read_text().split("\n")[:-1]]

    def wait_for_work(self) -> None:
        """With a cold cache, until the first compilation is over and the first saves with it."""
        deadline = time.monotonic() + 300
        while len(self.calls()) < (50 if self.cold else 1) and time.monotonic() < deadline:
            time.sleep(0.1)

    def kill(self, process: subprocess.Popen[bytes]) -> None:
        process.kill()
        self.killed_at = time.time()
        process.wait()

    def loss(self, saved: rsfeas.Study) -> Loss:
        made = [(system, count) for system, count in enumerate(saved.made.tolist()) if count]
        kept = {cost for one in made for cost in saved.values("cost", *one).tolist()}
        lost = [(start, start + length) for start, length, cost in self.calls() if cost not in kept]
        seconds = min(lost[-1][1], self.killed_at) - lost[0][0] if lost else 0
        return Loss(max(seconds, 0), self.cold)


def dashboard(model: object) -> list[object]:
    return [sys.executable, "-m", "rsfeas", model, "--port", "{port}", "--no-browser"]


def write_model(folder: Path) -> Path:
    (path := folder / "risky.py").write_text(MODEL, encoding="utf-8")
    return path


def study_of(model: Simulator, seed: int) -> rsfeas.Study:
    """With the centred band, the page starts no closer look of its own after the job."""
    return rsfeas.Study.from_model(model, seed=seed, band="centred")


def shelve(library: Library, model: Simulator, seed: int) -> str:
    """Save a study whose "Run pass" also picks the best."""
    study = study_of(model, seed)
    study.notes = {FOLLOW_BEST: True}
    claim = library.claim(new_id())
    claim.save(study)
    claim.close()
    return claim.id


def finish(study: rsfeas.Study) -> rsfeas.Study:
    limits = study.model.question.limits
    if not study.screen(limits).all_ruled_out:
        study.best(limits)
    return study


def outcome(study: rsfeas.Study) -> tuple[object, ...]:
    limits = study.model.question.limits
    return study.known_at(limits).verdicts.to_csv(), study.known_best(limits).best


def finished_on_page(page: Any) -> int:
    return page.get_by_role("cell", name="Finished", exact=True).count()


def finished_in(study: rsfeas.Study) -> int:
    return sum(past.ending == "finished" for past in study.passes)


def kill_soon(
    server: harness.Server, library: Library, trial: Trial, after: float, in_save: bool
) -> None:
    if trial.cold:
        trial.wait_for_work()
    time.sleep(after)
    if in_save:
        # At the next save. The job may have ended, so not for ever.
        deadline = time.monotonic() + 3
        while time.monotonic() < deadline and not any(library.folder.glob(DRAFTS)):
            time.sleep(0.002)
    trial.kill(server.process)


def kills(
    browser: Any,
    folder: Path,
    times: int,
    job_seconds: float = 3.5,
    losses: list[Loss] | None = None,
) -> Counter[str]:
    """How many of the kills each statement was true of. With `losses` to fill, some are cold."""
    file, library = write_model(folder), Library(folder / "data" / "studies" / LOCAL_USER)
    model, rng, counts = rsfeas.load_model(file), random.Random(1), Counter[str]()
    id, completed = "", 0
    with harness.as_owner(browser.new_context()) as context:
        for number in range(times):
            cold = losses is not None and number % COLD_EVERY == 0
            if cold or not id:
                id, completed = shelve(library, model, seed=number), 0
                unbroken = finish(study_of(model, number))
            trial = Trial(folder, number, job_seconds / unbroken.replications, cold)
            left = 1 - library.load(id).replications / unbroken.replications
            after = rng.uniform(0, 1.2 * job_seconds * left + 1)
            with (
                harness.serve(dashboard(file), env=trial.variables, data=folder / "data") as server,
                context.new_page() as page,
            ):
                page.goto(f"{server.url}/?study={id}")
                button = page.locator(".st-key-run_pass button")
                expect(button).to_be_enabled(timeout=300_000)
                harness.idle(page, 0.1)
                counts["reopened"] += page.url.endswith(id) and finished_on_page(page) == completed
                counts["tidied"] += not any(library.folder.glob(DRAFTS))
                page.evaluate(_KEEP_REDRAWING)
                words = server, library, trial, after, number % 2
                killer = threading.Thread(target=kill_soon, args=words)
                button.click()
                killer.start()
                killer.join()
                completed = max(completed, finished_on_page(page))
            study = library.load(id, model)
            if losses is not None:
                losses.append(trial.loss(study))
            in_save = any(library.folder.glob(DRAFTS))
            ended = [(past.kind, past.ending) for past in study.passes[-1:]] == [
                ("best", "finished")
            ]
            counts["in a save" if in_save else "after the job" if ended else "in a run"] += 1
            counts["with passes shown"] += completed > 0
            counts["whole"] += finished_in(study) >= completed
            completed = finished_in(study)
            counts["same"] += outcome(finish(study)) == outcome(unbroken)
            id = "" if ended else id
    return counts


def command_kills(folder: Path, times: int, losses: list[Loss]) -> int:
    """How many of the killed commands, when run again, printed the uninterrupted answer."""
    file, rng = write_model(folder), random.Random(2)

    def words(seed: int) -> list[str]:
        return ["run", str(file), "--json", "--seed", str(seed)]

    def data(seed: int) -> dict[str, str]:
        return {"RSFEAS_DATA_DIR": str(folder / f"data {seed}")}

    def killed(seed: int, after: float) -> Trial:
        pace = JOB_SECONDS / json.loads(unbroken[seed])["replications"]
        trial = Trial(folder, seed, pace, cold=seed % COLD_EVERY == 0)
        variables = os.environ | trial.variables | data(seed) | {"PYTHONPATH": str(harness.ROOT)}
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(
            [sys.executable, "-m", "rsfeas", *words(seed)], env=variables, **quiet
        )
        try:
            trial.wait_for_work()
            time.sleep(after)
        finally:
            trial.kill(process)
        return trial

    seeds, same = range(times), 0
    unbroken = [CliRunner().invoke(main, [*words(seed), "--no-save"]).stdout for seed in seeds]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        trials = list(pool.map(killed, seeds, [rng.uniform(0, JOB_SECONDS) for _ in seeds]))
    for seed, trial in enumerate(trials):
        library = Library(folder / f"data {seed}" / "studies" / LOCAL_USER)
        [entry] = library.entries()
        losses.append(trial.loss(library.load(entry.id)))
        again = CliRunner().invoke(main, words(seed), env=data(seed))
        same += again.stdout == unbroken[seed] and len(library.entries()) == 1
    return same


def loss_rows(what: str, losses: list[Loss]) -> list[list[str]]:
    rows = []
    for cache, cold in (("warm", False), ("cold", True)):
        if lost := [one.seconds for one in losses if one.cold == cold]:
            require(max(lost) <= MOST_LOST_SECONDS, f"{what} loses at most {MOST_LOST_SECONDS:g} s")
            times = f"{median(lost):.1f} s", f"{max(lost):.1f} s"
            rows.append([what, cache, str(len(lost)), *times])
    return rows


def tabs_alike(browser: Any, folder: Path, model_name: object, tabs: int) -> int:
    """How many tabs, running at once, show and save what their study gives alone."""
    model, library = rsfeas.load_model(str(model_name)), Library(folder / "studies" / LOCAL_USER)
    ids = [shelve(library, model, seed) for seed in range(tabs)]
    alone = [finish(study_of(model, seed)) for seed in range(tabs)]
    pace = {"SECONDS_A_REPLICATION": 0.5 / alone[0].replications}
    with (
        harness.serve(dashboard(model_name), env=pace, data=folder) as server,
        harness.as_owner(browser.new_context()) as context,
    ):
        pages = [context.new_page() for _ in ids]
        for page, id in zip(pages, ids, strict=True):
            page.goto(f"{server.url}/?study={id}")
            expect(page.locator(".st-key-run_pass button")).to_be_enabled()
            harness.idle(page, 0.1)
        together = 1000 * (time.time() + 0.2 * tabs)
        for page in pages:
            page.locator(".st-key-run_pass button").evaluate(
                "(button, at) => setTimeout(() => button.click(), at - Date.now())", together
            )
        alike = 0
        for page, id, study in zip(pages, ids, alone, strict=True):
            expect(page.get_by_role("cell", name="Finished").first).to_be_visible(timeout=180_000)
            expect(page.locator(".st-key-run_pass button")).to_be_enabled(timeout=180_000)
            harness.idle(page, 0.1)
            shown = page.get_by_test_id("stMain").inner_text()
            told = [f"Choose {outcome(study)[1]}", f"{study.passes[0].new:,}"]
            same = outcome(library.load(id, model)) == outcome(study)
            alike += same and all(words in shown for words in told)
    return alike


def file_times(folder: Path, thresholds: list[float], repeats: int) -> list[object]:
    study = rsfeas.Study.from_file("inventory77")
    limits = study.model.question.limits
    study.check(dict.fromkeys(limits, thresholds)) if thresholds else study.screen(limits)
    library = Library(folder / "studies" / LOCAL_USER)
    claim = library.claim(new_id())
    steps = [
        lambda: claim.save(study),
        lambda: claim.save_notes(study),
        lambda: library.load(claim.id),
    ]
    times = [f"{1000 * seconds(step, repeats):,.0f} ms" for step in steps]
    size = library.path(claim.id).stat().st_size
    claim.close()
    return [f"{study.replications:,}", f"{size / 1e6:,.1f} MB", *times]


def measure(effort: float) -> str:
    times, tabs = scaled(50, effort), 10
    of_server, of_command = list[Loss](), list[Loss]()
    with tempfile.TemporaryDirectory() as name:
        resumed = command_kills(Path(name), times, of_command)
    with tempfile.TemporaryDirectory() as name, harness.chromium() as browser:
        folder = Path(name)
        counts = kills(browser, folder, times, JOB_SECONDS, of_server)
        models = {"Inventory-77": "inventory77", "the Python model": write_model(folder)}
        alike = {
            title: tabs_alike(browser, folder / title, model, tabs)
            for title, model in models.items()
        }
        sizes = [[], [0.01, 0.05], [0.001, 0.01, 0.05]]
        timings = [file_times(folder, thresholds, scaled(5, effort)) for thresholds in sizes]

    def row(what: str, count: int, of: int) -> list[str]:
        require(count == of, what)
        return [what, f"{count} of {of}"]

    rows = [
        row("After a kill, the file holds every finished pass", counts["whole"], times),
        row("It finishes as an uninterrupted run does", counts["same"], times),
        row("A killed `rsfeas run` resumes to the same answer", resumed, times),
        row("A new server shows the study and its passes", counts["reopened"], times),
        row("No half-written file is left once it has", counts["tidied"], times),
        *(row(f"Tabs as they are alone, on {title}", n, tabs) for title, n in alike.items()),
    ]
    moments = ", ".join(f"{counts[at]} {at}" for at in ("in a run", "in a save", "after the job"))
    header = ["Replications of Inventory-77", "File", "Save", "Save a slider's move", "Open"]
    lost = loss_rows("`rsfeas run`", of_command) + loss_rows("The server", of_server)
    columns = ["Killed", "Cache", "Kills", "Work lost, median", "Most"]
    return (
        f"{table(columns, lost)}\n\n{table(['Check', 'Measured'], rows)}\n\n"
        f"The server's kills fell {moments}. Before {counts['with passes shown']} of them "
        f"the page had shown a finished pass.\n\n{table(header, timings)}"
    )
