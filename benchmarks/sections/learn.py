"""The Learn page.

Each lesson is timed in Chromium at the slowest corner of its controls, from entering a value until
its link has changed, which is drawn after the picture. The check repeats a study of ten systems on
the edges of a 5% limit's band, on one core.
"""

import statistics
import time
from functools import partial
from itertools import product
from urllib.parse import urlencode

from playwright.sync_api import Browser

from benchmarks.tools import cost_text, error_text, promised_error, scaled, seconds, table
from rsfeas.core.choices import METHODS
from rsfeas.criteria import Chance
from rsfeas.lab.guarantee import PRESETS, GuaranteeCheck
from rsfeas.lab.trials import Summary
from rsfeas.ui.learn.controls import Number
from rsfeas.ui.learn.lesson import Lesson
from rsfeas.ui.learn.lessons import LESSONS
from tests.browser import harness

_SHOWN = "(end) => document.querySelector('[data-testid=stCode]')?.textContent.includes(end)"


def measure(effort: float) -> str:
    with harness.chromium() as browser, harness.serve() as server:
        rows = [_lesson(browser, server, one, scaled(5, effort)) for one in LESSONS.values()]
    lessons = table(["Lesson", "Slowest corner", "Computing", "In the browser"], rows)
    return f"{lessons}\n\n{_checks()}"


def _lesson(browser: Browser, server: harness.Server, lesson: Lesson, repeats: int) -> list[str]:
    corners = product(*((one.options[0], one.options[-1]) for one in lesson.controls.values()))
    took, corner = max(
        (seconds(partial(lesson.build, *values, *[1] * lesson.random), 1), values)
        for values in corners
    )
    values = dict(zip(lesson.controls, corner, strict=True))
    query = {"lesson": lesson.title} | {f"{lesson.name}.{name}": v for name, v in values.items()}
    name, label = "seed", "Seed"
    if not lesson.random:
        name, label = next(
            (n, c.label) for n, c in lesson.controls.items() if isinstance(c, Number)
        )
    times = []
    with harness.visit(browser, f"{server.url}/learn?{urlencode(query)}") as page:
        box = page.get_by_role("textbox", name=label, exact=True)
        for value in range(2, 2 + repeats):
            box.fill(str(value))
            started = time.perf_counter()
            box.press("Enter")
            page.wait_for_function(_SHOWN, arg=f"{name}={value}")
            times.append(time.perf_counter() - started)
            harness.idle(page)
    waited, words = statistics.median(times), ", ".join(f"{n} {v}" for n, v in values.items())
    return [lesson.title, words, f"{took:.2f} s", f"{waited:.2f} s"]


def _checks() -> str:
    band = Chance("event", above=0).band(0.05, "safe")
    chances, rows = tuple(PRESETS["Ten on the band's edges"](band)), []
    for method in ("interval", "brf", "rf"):
        list(GuaranteeCheck(chances, method=method, repeats=1).trials())
        started = time.perf_counter()
        summary = Summary.of(GuaranteeCheck(chances, method=method, repeats=2000).trials())
        took = time.perf_counter() - started
        name = METHODS[method]
        error = error_text(summary) if method == "rf" else promised_error(name, summary)
        rows.append([name, cost_text(summary), error, f"{took:.1f} s"])
    return table(["2,000 studies", "Replications", "Error", "Time"], rows)
