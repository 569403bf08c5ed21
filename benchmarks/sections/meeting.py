"""A meeting of 30 guests.

The chair has Review open on Inventory-77. One guest is Chromium, timed from a key press on the
slider until the map is repainted. The others speak Streamlit's protocol from the same computer
without drawing, and are timed until their page has arrived. Each moves a slider to a random step,
at random intervals with the mean given. A fault is an error, or a limit that is not the guest's.
"""

import statistics
import threading
from concurrent.futures import ThreadPoolExecutor

from benchmarks.sliding import redraw_seconds
from benchmarks.tools import require, scaled, table
from tests.browser import crowd, harness
from tests.browser.test_guests import invite

GUESTS = 30


def measure(effort: float) -> str:
    repeats = scaled(10, effort)
    with (
        harness.chromium() as browser,
        harness.serve() as server,
        harness.visit(browser, f"{server.url}/review") as chair,
        ThreadPoolExecutor(1) as thread,
    ):
        chair.get_by_text("Choose s=").first.wait_for()
        harness.idle(chair, 5)
        link = invite(chair)
        with harness.visit(browser, link, owner=False) as page:
            alone = redraw_seconds(page, repeats)
            lone = thread.submit(crowd.slide, link, 1, 0.2, lambda moves: moves < 4 * repeats)
            served_alone = statistics.median(one.seconds for one in lone.result())
            rows = [["1", "", f"{1000 * alone:.0f} ms", f"{1000 * served_alone:.0f} ms", "", ""]]
            for pause in (3, 1):
                done = threading.Event()
                others = thread.submit(
                    crowd.slide, link, GUESTS - 1, pause, lambda _, done=done: not done.is_set()
                )
                try:
                    chair.get_by_text(f"{GUESTS} guests here").wait_for()
                    seen = redraw_seconds(page, repeats)
                finally:
                    done.set()
                redraws = others.result()
                served = statistics.median(one.seconds for one in redraws)
                faults = crowd.faults(redraws)
                require(not faults, f"No guest sees a fault: {faults[:1]}")
                rows.append(
                    [
                        GUESTS,
                        f"{pause} s",
                        f"{1000 * seen:.0f} ms ({seen / alone:.2f}×)",
                        f"{1000 * served:.0f} ms ({served / served_alone:.2f}×)",
                        f"{len(redraws):,}",
                        len(faults),
                    ]
                )
    header = ["Guests", "Between moves", "Median in Chromium", "Median for the others"]
    return table([*header, "Their moves", "Faults"], rows)
