"""Timing one task through the API, the command line and the page."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from playwright.sync_api import Browser, Page
from playwright.sync_api import TimeoutError as TimedOut

from tests.browser import harness

RSFEAS = [sys.executable, "-m", "rsfeas"]
_SHOWN = """([pattern, ended]) => {
  const main = document.querySelector('[data-testid="stMain"]');
  const running = [...document.querySelectorAll('button')].some(one => one.textContent === 'Stop');
  return main && !(ended && running) && new RegExp(pattern).test(main.textContent);
}"""
_SHOWN_OR_GONE = """([pattern, button]) => {
  const words = document.querySelector('[data-testid="stMain"]').textContent;
  return new RegExp(pattern).test(words) || !words.includes(button);
}"""


class Stopwatch:
    """Adds up the time inside each `with`, so that a user's own steps can be left out."""

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self._started = time.perf_counter()

    def __exit__(self, *error: object) -> None:
        self.seconds += time.perf_counter() - self._started


Call = Callable[[Path, Stopwatch], object]


@dataclass(frozen=True)
class Task:
    title: str
    inputs: Mapping[str, Callable[[Path], Path]]
    """From the smallest. Each writes its file into a folder."""
    api: Call | None
    page: Callable[[Page, Path, Stopwatch], object]
    commands: Sequence[str] = ()
    """What follows `rsfeas`, with FILE for the input. Only the last is timed."""
    baseline: tuple[str, Call] | None = None
    is_uploaded: bool = field(default=False, kw_only=True)
    """Otherwise the input is a model, and the dashboard is opened on it."""


def through_api(call: Call, path: Path) -> float:
    call(path, watch := Stopwatch())
    return watch.seconds


def through_command_line(commands: Sequence[str], path: Path) -> float:
    for command in commands:
        words = [path.name if word == "FILE" else word for word in command.split()]
        with (watch := Stopwatch()):
            subprocess.run(
                [*RSFEAS, *words],
                cwd=path.parent,
                env=os.environ
                | {"PYTHONPATH": str(harness.ROOT), "RSFEAS_DATA_DIR": str(path.parent)},
                capture_output=True,
                check=True,
            )
    return watch.seconds


def through_page(browser: Browser, task: Task, path: Path) -> float:
    with _dashboard(browser, [] if task.is_uploaded else [path]) as page:
        task.page(page, path, watch := Stopwatch())
    return watch.seconds


@contextmanager
def _dashboard(browser: Browser, model: list[Path]) -> Iterator[Page]:
    command = [*RSFEAS, *model, "--port", "{port}", "--no-browser"]
    with harness.serve(command) as server, harness.visit(browser, server.url) as page:
        harness.idle(page, 3)  # The server warms up while a user reads the first screen.
        yield page


def until(page: Page, pattern: str, *, ended: bool = True) -> None:
    """Wait until the page says this, and its job has `ended`. Playwright's waits poll slowly."""
    page.wait_for_function(_SHOWN, arg=[pattern, ended], polling=25)


def press(page: Page, button: str, pattern: str, watch: Stopwatch) -> None:
    harness.idle(page)
    with watch:
        page.get_by_role("button", name=button).first.click()
        until(page, pattern)


def press_unless_unasked(page: Page, button: str, pattern: str, watch: Stopwatch) -> None:
    """What is quick starts unasked, and the rest waits for its button.

    The button can show for a moment before an unasked start, so it counts only if it stays.
    """
    with watch:
        until(page, f"{pattern}|{button}")
        try:
            page.wait_for_function(_SHOWN_OR_GONE, arg=[pattern, button], polling=25, timeout=1000)
        except TimedOut:
            watch.seconds -= 1
            page.get_by_role("button", name=button).click()
        until(page, pattern)


def upload(page: Page, path: Path, pattern: str, watch: Stopwatch) -> None:
    harness.idle(page)
    with watch:
        page.get_by_test_id("stMain").locator("input[type=file]").first.set_input_files(path)
        until(page, pattern)


def download(page: Page, button: str, watch: Stopwatch) -> None:
    harness.idle(page)
    with watch:
        with page.expect_download() as started:
            page.get_by_role("button", name=button).first.click()
        started.value.path()
