"""Long work in a background thread, which outlives clicks and page switches."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakSet

import streamlit as st

from rsfeas.core.errors import RsfeasError
from rsfeas.sampling.sampler import Interrupt
from rsfeas.ui import tabs

Work = Callable[[Interrupt], object]
"""It must call the interrupt often, and return soon after that says True."""
Progress = Callable[[], tuple[float, str]]
"""The share of the work that is done, and the same in words."""

QUICK_SECONDS = 0.8
"""A job that ends this soon is shown finished, without a flash of progress bar."""
ABANDONED_SECONDS = 30.0
"""A tab's own job is stopped once the tab has been gone this long. A reload is far quicker."""


class Job:
    """It starts at once. Its `subject` is whatever the page needs to know of what was asked."""

    def __init__(
        self, work: Work, subject: Any = None, progress: Progress = lambda: (0, "")
    ) -> None:
        self.subject, self.progress = subject, progress
        self.result: Any = None
        self.error = ""
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        _jobs.add(self)
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def stop(self) -> None:
        self._stop.set()

    def wait(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self, work: Work) -> None:
        try:
            self.result = work(self._stop.is_set)
        except RsfeasError as error:
            self.error = str(error)
        except MemoryError:
            self.error = "The computer ran out of memory. Lower the budget, or widen the tolerance."
        except Exception as error:
            logging.getLogger("rsfeas").exception("A background run failed")
            self.error = f"The run failed ({type(error).__name__}). See the server log."


_jobs = WeakSet[Job]()


def stop_all(seconds: float = 2.0) -> None:
    """When the server ends, or it would wait for a worker whose replication hangs."""
    jobs = list(_jobs)
    for job in jobs:
        job.stop()
    for job in jobs:
        job.wait(seconds)


class JobHolder:
    """One job at a time, kept after it has ended."""

    job: Job | None = None

    @property
    def busy(self) -> bool:
        return self.job is not None and self.job.running

    def hold(self, job: Job, wait: float = QUICK_SECONDS) -> Job:
        """Stop the job that was held, and wait briefly for this one."""
        if self.job:
            self.job.stop()
        self.job = job
        job.wait(wait)
        return job


class TabHolder(JobHolder):
    """For work that belongs to no study, and so is of no use once its `tab` has gone."""

    def __init__(self, tab: str) -> None:
        self.tab = tab

    def hold(self, job: Job, wait: float = QUICK_SECONDS) -> Job:
        threading.Thread(target=self._stop_if_abandoned, args=(job,), daemon=True).start()
        return super().hold(job, wait)

    def _stop_if_abandoned(self, job: Job) -> None:
        last_seen = time.monotonic()
        while job.running:
            if tabs.is_connected(self.tab):
                last_seen = time.monotonic()
            elif time.monotonic() - last_seen > ABANDONED_SECONDS:
                job.stop()
            job.wait(ABANDONED_SECONDS / 10)


def in_session(name: str) -> JobHolder:
    """This tab's holder of that name, until a reload. See `kept_jobs` for one that outlives it."""
    return st.session_state.setdefault(f"job:{name}", TabHolder(tabs.this_tab()))


def cached(name: str, subject: object, work: Work) -> Any:
    """The result of the work, or None until it is ready. A new subject starts it again."""
    job = (holder := in_session(name)).job
    if job is None or job.subject != subject or job.stopping:
        job = holder.hold(Job(work, subject), QUICK_SECONDS / 2)
    return job.result
