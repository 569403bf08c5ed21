"""Importing the core for a command that runs once and exits."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uncollected() -> Iterator[None]:
    """Keep the garbage collector away from what is imported here, which lives until the exit.

    Searching it again and again, and once more on leaving, would be a third of a short command.
    """
    if "numba" in sys.modules:  # Another program is calling the command, and has its own objects.
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
