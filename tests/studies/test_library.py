"""The library, automatic saving, and who has which study open. No browser."""

import os
import stat
import threading
import time

import pytest

from rsfeas import InputError, ModelError
from rsfeas.core.paths import data_folder
from rsfeas.study import autosave, library_autosave
from rsfeas.study.library import Claim, InUse, Library, new_id
from rsfeas.ui import open_studies
from rsfeas.ui.open_studies import OpenStudies, Tab
from tests.studies import cases
from tests.studies.cases import LIMITS, state

MODEL = cases.python_model()


@pytest.fixture
def library(monkeypatch, tmp_path):
    monkeypatch.setenv("RSFEAS_DATA_DIR", str(tmp_path / "data"))
    monkeypatch.setattr(library_autosave, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(open_studies, "REFRESH_SECONDS", 0)
    return Library.of()


class Server:
    def __init__(self, library):
        self.library, self.connected = library, set()
        self.studies = OpenStudies(self.connected.__contains__)

    def tab(self):
        self.connected.add(id := new_id())
        return Tab(id, self.library, browser="b" * 16)

    def add(self, study=None, save_now=False):
        return self.studies.add(self.tab(), study or cases.python_study(), save_now=save_now)

    def resume(self, id, or_copy=True):
        return self.studies.resume(self.tab(), id, or_copy=or_copy, model=MODEL)


@pytest.fixture
def servers(library):
    both = Server(library), Server(library)
    yield both
    for server in both:
        for opened in server.studies._all.values():
            opened.saver.close()


@pytest.fixture
def server(servers):
    return servers[0]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def run(opened, work):
    opened.workspace.start("Running", work)
    opened.workspace.job.wait(60)


def screened(server):
    opened = server.add()
    run(opened, lambda _: opened.workspace.study.screen(LIMITS))
    return opened


def on_disk(opened, model=MODEL):
    return opened.saver.library.load(opened.saver.id, model)


def test_an_untouched_study_is_not_saved(server):
    opened = server.add()
    run(opened, lambda _: None)
    opened.workspace.set_limits(opened.workspace.limits)
    server.studies.flush()
    assert not data_folder().exists()


def test_each_pass_of_a_job_is_on_disk_before_it_can_be_seen(server, monkeypatch):
    opened, seen, save = server.add(), [], Claim.save
    study = opened.workspace.study

    def watched(claim, *args):
        save(claim, *args)
        seen.append((study.passes[-1].ending, on_disk(opened).passes[-1].ending))

    monkeypatch.setattr(autosave, "LEAST_PAUSE_SECONDS", 1000)
    monkeypatch.setattr(Claim, "save", watched)
    run(opened, lambda _: (study.screen(LIMITS), study.best(LIMITS)))
    assert seen == [("stopped", "finished")] * 2
    assert state(on_disk(opened)) == state(study)


def test_a_long_run_is_saved_as_it_goes_and_when_it_fails(server, monkeypatch):
    monkeypatch.setattr(autosave, "LEAST_PAUSE_SECONDS", 0)
    opened = server.add()
    study = opened.workspace.study

    def interrupt():
        if study.replications > 100:
            until(lambda: opened.saver.on_disk and on_disk(opened).replications > 100)
            raise ModelError("The model broke.")

    run(opened, lambda _: study.screen(LIMITS, interrupt=interrupt))
    assert opened.workspace.job.error == "The model broke."
    assert state(on_disk(opened)) == state(study)
    assert study.passes[-1].ending == "failed"


def test_notes_and_the_budget_do_not_rewrite_the_replications(server, library):
    opened = screened(server)
    workspace, file = opened.workspace, library.path(opened.saver.id)
    written = file.stat().st_mtime_ns
    workspace.set_limits({"late": 0.2})
    workspace.note("name", "Plan B")
    workspace.study.budget = 5000
    until(lambda: not opened.saver.pending)
    assert file.stat().st_mtime_ns == written
    assert state(on_disk(opened)) == state(workspace.study)
    assert [entry.name for entry in library.entries()] == ["Plan B"]
    workspace.note("name", "Plan C")
    run(opened, lambda _: workspace.study.best(LIMITS))
    assert on_disk(opened).notes["name"] == "Plan C"


def test_a_note_does_not_wait_for_a_save(server, monkeypatch):
    saving, release, save = threading.Event(), threading.Event(), Claim.save
    monkeypatch.setattr(Claim, "save", lambda *a: (saving.set(), release.wait(60), save(*a)))
    opened = server.add(save_now=True)
    assert saving.wait(60)
    opened.workspace.set_limits({"late": 0.2})
    assert opened.saver.pending
    release.set()
    until(lambda: not opened.saver.pending)
    assert on_disk(opened).notes["limits"]["late"] == 0.2


def test_changes_made_directly_are_saved(server):
    opened = server.add(cases.table_study(), save_now=True)
    workspace = opened.workspace
    for change in (
        lambda: None,
        lambda: workspace.study.add_replications(cases.runs_file(61, 10)),
        lambda: workspace.replace_study(workspace.study.revised(band="centred")),
        lambda: workspace.study.screen(LIMITS),
    ):
        change()
        until(lambda: not opened.saver.pending)
        saved = on_disk(opened, None)
        assert (state(saved), saved.model.counts) == (
            state(workspace.study),
            workspace.study.model.counts,
        )


def test_a_failed_save_is_told_and_made_good(server, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(open_studies, "KEEP_SECONDS", -1)
    monkeypatch.setattr(autosave, "LEAST_PAUSE_SECONDS", 0)
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        opened = screened(server)
        assert "No space left" in opened.saver.failure
        assert opened.workspace.study.passes[-1].ending == "finished"
        server.connected.clear()
        server.studies.tidy()
    until(lambda: not opened.saver.failure)
    assert state(on_disk(opened)) == state(opened.workspace.study)


@pytest.mark.parametrize("where", ["tab", "rsfeas server"])
def test_the_second_to_open_a_study_gets_a_copy(servers, library, where):
    first, other = screened(servers[0]), servers[where != "tab"]
    with pytest.raises(InUse):
        other.resume(first.saver.id, or_copy=False)
    with pytest.raises(InUse):
        other.studies.delete(other.tab(), first.saver.id)
    second = other.resume(first.saver.id)
    assert f"open in another {where}" in second.workspace.notice
    assert (second.address, len(library.entries())) == (first.address, 1)
    run(second, lambda _: second.workspace.study.screen({"late": 0.1}))
    run(first, lambda _: first.workspace.study.best(LIMITS))
    assert second.address != first.address
    assert [past.kind for past in on_disk(first).passes] == ["screen", "best"]
    assert [past.kind for past in on_disk(second).passes] == ["screen", "screen"]


def test_abandoned_studies_are_put_away_unless_running(servers, monkeypatch):
    server, release = servers[0], threading.Event()
    monkeypatch.setattr(open_studies, "MOST_ABANDONED", 0)
    idle, running = screened(server), server.add()
    running.workspace.start("Waiting", lambda _: release.wait(60))
    server.connected.clear()
    time.sleep(0.02)  # Windows' clock is coarse.
    server.studies.tidy()
    assert server.resume(running.saver.id) is running
    release.set()
    assert not servers[1].resume(idle.saver.id).workspace.notice


def test_deleting_leaves_nothing_to_come_back(server, library):
    opened = screened(server)
    opened.workspace.note("name", "Doomed")
    server.studies.delete(Tab(opened.tab, library, "b" * 16), opened.saver.id)
    opened.saver.flush()
    assert not list(library.folder.glob(f"{opened.saver.id}*"))
    assert library.latest("b" * 16) is None


def test_damaged_files_and_stale_drafts(server, library):
    opened, broken = screened(server), new_id()
    library.path(broken).write_bytes(library.path(opened.saver.id).read_bytes()[:900])
    library.path(opened.saver.id, ".notes.json").write_bytes(b'{"notes": \xff')
    (library.folder / "copied by hand.rsfeas").write_bytes(b"")
    problems = {entry.id: entry.problem for entry in library.entries()}
    assert (problems.pop(opened.saver.id), "truncated" in problems.pop(broken)) == ("", True)
    assert not problems
    assert on_disk(opened).replications == opened.workspace.study.replications
    drafts = [library.folder / f".{id}.rsfeas.x.part" for id in (opened.saver.id, broken)]
    for draft in drafts:
        draft.touch()
    library.claim(new_id()).close()
    assert [draft.exists() for draft in drafts] == [True, False]


@pytest.mark.parametrize("id", ["", "../local/" + "a" * 16, "a" * 16 + "\n", "A" * 16, "a\0"])
def test_only_ids_become_paths(library, id):
    assert id not in library
    with pytest.raises(InputError, match="not the id"):
        library.path(id)


@pytest.mark.skipif(os.name == "nt", reason="The profile folder is private there.")
def test_the_folder_is_private(server, library):
    paths = [library.path(screened(server).saver.id), library.folder, data_folder()]
    assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o600, 0o700, 0o700]
