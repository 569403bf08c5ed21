"""Many guests at once, who speak Streamlit's protocol as a browser does but draw nothing.

Thirty real browsers on one computer would measure the browsers, and not the server.
"""

import asyncio
import random
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import connect

from rsfeas.ui import visitors
from tests.browser.harness import PATIENCE


@dataclass
class Redraw:
    seconds: float
    sent: dict
    """Where the guest has put each slider, by its constraint."""
    shown: dict
    """What the boxes beside the sliders then read."""
    headline: str
    errors: list


@dataclass
class Guest:
    query: str
    socket: object
    sent: dict = field(default_factory=dict)
    sliders: dict = field(default_factory=dict)
    poll: object = None

    async def redraw(self, fragment=""):
        message = BackMsg()
        state = message.rerun_script
        state.query_string, state.fragment_id = self.query, fragment
        state.is_auto_rerun = bool(fragment)
        for name, option in self.sent.items():
            widget = state.widget_states.widgets.add(id=self.sliders[name].id)
            widget.string_array_value.data.append(option)
        started, found = time.perf_counter(), Redraw(0, dict(self.sent), {}, "", [])
        await self.socket.send(message.SerializeToString())
        while not self._take(await asyncio.wait_for(self.socket.recv(), PATIENCE), found):
            pass
        found.seconds = time.perf_counter() - started
        return found

    def _take(self, data, found):
        """Whether this message ends the redraw."""
        message = ForwardMsg.FromString(data)
        element = message.delta.new_element
        match element.WhichOneof("type"):
            case "slider":
                self.sliders[element.slider.label.removesuffix(" limit")] = element.slider
            case "text_input" if (box := element.text_input).label.startswith("Exact"):
                found.shown[box.label.split()[1]] = box.value if box.set_value else box.default
            case "heading" if element.heading.tag == "h3":
                found.headline = element.heading.body
            case "exception":
                found.errors.append(element.exception.message)
            case "alert" if element.alert.format == element.alert.ERROR:
                found.errors.append(element.alert.body)
        if message.HasField("auto_rerun"):
            self.poll = message.auto_rerun
        is_early = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        return message.HasField("script_finished") and not is_early

    async def pause(self, seconds):
        """The page asks for news whenever it has been left alone for long enough."""
        while seconds > self.poll.interval:
            await asyncio.sleep(self.poll.interval)
            seconds -= self.poll.interval
            await self.redraw(self.poll.fragment_id)
        await asyncio.sleep(seconds)


async def _slide(link, seed, pause, goes_on, redraws):
    rng, address = random.Random(seed), urlsplit(link)
    cookie = {"Cookie": f"{visitors.COOKIE}={visitors.new_token()}"}
    url = f"ws://{address.netloc}/_stcore/stream"
    options = {"additional_headers": cookie, "proxy": None, "open_timeout": PATIENCE}
    async with connect(url, subprotocols=["streamlit"], max_size=None, **options) as socket:
        guest = Guest(address.query, socket)
        await guest.redraw()
        moves = 0
        while goes_on(moves):
            await guest.pause(rng.expovariate(1 / pause))
            name = rng.choice(sorted(guest.sliders))
            guest.sent[name] = rng.choice(guest.sliders[name].options)
            redraws.append(await guest.redraw())
            moves += 1


def slide(link, guests, pause, goes_on):
    """Each guest moves a slider to anywhere, `pause` seconds apart on average.

    They go on while `goes_on(their moves so far)`. It needs a thread that Playwright is not in.
    """
    redraws = []

    async def together():
        await asyncio.gather(*(_slide(link, n, pause, goes_on, redraws) for n in range(guests)))

    asyncio.run(together())
    return redraws


def faults(redraws):
    """The redraws with an error, or with a limit that is not where that guest had put it."""
    return [one for one in redraws if one.errors or one.shown | one.sent != one.shown]
