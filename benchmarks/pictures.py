"""Record the docs' pictures from the real dashboard, in Chromium.

Each frame is a screenshot with a time of its own, so the result does not depend on how fast this
machine is. The pointer and the line of words under the window are drawn on afterwards.
"""

import io
from pathlib import Path

import click
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from playwright.sync_api import Locator, Page

from benchmarks.page import ROOT
from benchmarks.waiting.routes import until
from tests.browser import harness

ANIMATION, STILL = ROOT / "docs" / "dashboard.webp", ROOT / "docs" / "explore.png"
WIDTH, HEIGHT, STRIP = 1200, 760, 52
INK = "#1f2933"
POINTER = [(0, 0), (0, 25), (6, 19), (11, 29), (15, 27), (11, 18), (19, 18)]


class Recorder:
    def __init__(self, page: Page) -> None:
        self.page, self.words = page, ""
        self.pointer = (0.6 * WIDTH, 0.8 * HEIGHT)
        self.frames: list[Image.Image] = []
        self.milliseconds: list[int] = []

    def shoot(self, seconds: float) -> None:
        self._screen = Image.open(io.BytesIO(self.page.screenshot()))
        self._add(seconds)

    def point_at(self, target: Locator, steps: int = 8) -> None:
        (x, y), end = self.pointer, _middle(target)
        for step in range(1, steps + 1):
            self.pointer = x + (end[0] - x) * step / steps, y + (end[1] - y) * step / steps
            self._add(0.04)

    def click(self, target: Locator) -> None:
        self.point_at(target)
        self._add(0.25)
        target.click()
        self.page.mouse.move(0, 0)  # Or whatever comes to lie under it would show its tooltip.

    def settle(self, pattern: str) -> None:
        """Wait for these words, and for any job that the page then starts unasked."""
        for _ in range(2):
            until(self.page, pattern)
            harness.idle(self.page, 1)

    def save(self, path: Path) -> None:
        # One palette for all, so that what stands still between frames is stored once.
        palette = _palette(self.frames[::8])
        first, *rest = (
            frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in self.frames
        )
        options = {"duration": self.milliseconds, "lossless": True, "minimize_size": True}
        first.save(path, save_all=True, append_images=rest, **options)

    def _add(self, seconds: float) -> None:
        frame = Image.new("RGB", (WIDTH, HEIGHT + STRIP), INK)
        frame.paste(self._screen)
        draw, (x, y) = ImageDraw.Draw(frame), self.pointer
        middle = (WIDTH / 2, HEIGHT + STRIP / 2)
        draw.text(middle, self.words, "white", ImageFont.load_default(24), anchor="mm")
        draw.polygon([(x + across, y + down) for across, down in POINTER], INK, "white")
        self.frames.append(frame)
        self.milliseconds.append(round(1000 * seconds))


def _palette(frames: list[Image.Image]) -> Image.Image:
    together = Image.fromarray(np.vstack(frames))
    return together.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)


def _middle(target: Locator) -> tuple[float, float]:
    box = target.bounding_box()
    assert box is not None
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def tour(film: Recorder) -> None:
    page = film.page

    def tab(title: str) -> Locator:
        return page.get_by_test_id("stTopNavLink").filter(has_text=title).first

    film.words = "Start from the sample, your sales or your own simulation"
    film.settle("Try the sample")
    film.shoot(1.6)
    film.click(page.get_by_role("button", name="Try the sample"))
    film.settle("Choose s=")
    page.screenshot(path=STILL)
    film.words = "One click: which policies meet your limits, and the cheapest of them"
    film.shoot(2.0)

    film.words = "Move a limit, and the answer follows"
    for slider in page.get_by_role("slider").all():
        handle = slider.locator("../..")
        film.point_at(handle)
        for presses in (4, 2, 2):
            for _ in range(presses):
                slider.press("ArrowRight")
                harness.idle(page, 0.1)
            film.settle("Choose s=")
            film.pointer = _middle(handle)
            film.shoot(0.6)

    film.click(tab("Walks"))
    page.get_by_test_id("player").wait_for()
    film.settle("")
    film.words = "Watch the evidence build up, run by run"
    for position in range(0, 1001, 40):
        page.get_by_label("Position").fill(str(position))
        film.shoot(0.7 if position == 1000 else 0.1)

    film.click(tab("Review"))
    film.settle("Going from")
    film.words = "See what caution costs, and take it to the meeting"
    film.shoot(3.0)


def record() -> None:
    with (
        harness.chromium() as browser,
        harness.serve() as server,
        harness.visit(browser, server.url, size=(WIDTH, HEIGHT)) as page,
    ):
        tour(film := Recorder(page))
    film.save(ANIMATION)
    size, seconds = ANIMATION.stat().st_size, sum(film.milliseconds) / 1000
    click.echo(f"{ANIMATION.name} lasts {seconds:.0f} s, in {size / 1e6:.2f} MB.")
