"""A tab's job goes on while the tab, or its reloaded self, is there, and no longer."""

import threading
import time

import pytest

from rsfeas.ui import jobs, tabs


@pytest.fixture
def connected(monkeypatch):
    monkeypatch.setattr(jobs, "ABANDONED_SECONDS", 0.1)
    monkeypatch.setattr(tabs, "is_connected", (ids := {"first"}).__contains__)
    return ids


def endless(interrupt):
    while not interrupt():
        time.sleep(0.005)


def test_a_job_stops_only_when_its_last_tab_has_gone(connected):
    holder = jobs.TabHolder("first")
    job = holder.hold(jobs.Job(endless), wait=0.3)
    assert job.running
    connected.add("reloaded")
    holder.tab = "reloaded"
    connected.remove("first")
    job.wait(0.3)
    assert job.running
    connected.clear()
    job.wait(10)
    assert not job.running


def test_a_tab_that_comes_back_does_not_take_stopped_work_for_finished(connected, monkeypatch):
    monkeypatch.setattr("streamlit.session_state", {})
    monkeypatch.setattr(tabs, "this_tab", lambda: "gone")
    is_quick = threading.Event()

    def work(interrupt):
        return "whole" if is_quick.is_set() else endless(interrupt) or "part"

    jobs.cached("work", 1, work)
    jobs.in_session("work").job.wait(10)
    is_quick.set()
    assert jobs.cached("work", 1, work) == "whole"
