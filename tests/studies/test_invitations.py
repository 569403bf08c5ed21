"""Links, and what guests can do to a study through its room. No browser."""

import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import rsfeas
from rsfeas import InputError
from rsfeas.core.paths import data_folder
from rsfeas.review import notes
from rsfeas.study import invitations
from rsfeas.study.library import Library
from rsfeas.ui import open_studies, room
from rsfeas.ui.open_studies import OpenStudies, Tab

LIMITS = {"overrun": 0.05, "stockout": 0.05}


class Meeting:
    def __init__(self, study, allowance):
        self.connected = {"chair"}
        self.studies = OpenStudies(self.connected.__contains__)
        self.tab = Tab("chair", Library.of(), "b" * 16)
        self.opened = self.studies.add(self.tab, study)
        self.opened.saver.keep()
        self.id, self.room, self.workspace = (
            self.opened.saver.id,
            self.opened.room,
            self.opened.workspace,
        )
        made = invitations.create("meeting", Library.of(), self.id, allowance=allowance)
        self.token = made.token

    def seat(self, name):
        self.connected.add(name)
        return self.room.seat(name, name, invitations.find(self.token))

    def serve(self, *seats):
        while any(map(self.room.is_waiting, seats)):
            self.workspace.job.wait(60)
            self.room.serve()


@pytest.fixture
def meet():
    held = []

    def start(allowance=10**6, study=None, **settings):
        held.append(Meeting(study or rsfeas.Study.from_file("inventory77", **settings), allowance))
        return held[-1]

    yield start
    for meeting in held:
        for opened in meeting.studies._all.values():
            opened.saver.close()


@pytest.mark.parametrize("allowance", [1, 700, 9000])
def test_guests_together_never_pass_their_budget(meet, allowance):
    meeting = meet(allowance)
    seats = [meeting.seat(name) for name in "abc"]
    for seat, limit in zip(seats, (0.05, 0.02, 0.1), strict=True):
        seat.set_limits({"stockout": limit})
        meeting.room.ask(seat, meeting.token)
    meeting.serve(*seats)
    study = meeting.workspace.study
    assert invitations.find(meeting.token).spent == study.replications <= allowance
    assert study.replications > allowance - 5000 and not study.spent
    with pytest.raises(InputError, match="The chair can raise it"):
        meeting.room.ask(seats[0], meeting.token)
    invitations.change(meeting.token, allowance=allowance + 10**6)
    assert not meeting.room.why_no_passes(seats[0], invitations.find(meeting.token))
    assert study.screen(LIMITS).feasible == ["s=32, S=70"]


def test_a_guests_pass_gives_the_chairs_own_answer(meet):
    meeting = meet()
    meeting.room.ask(seat := meeting.seat("a"), meeting.token)
    meeting.serve(seat)
    alone = rsfeas.Study.from_file("inventory77")
    alone.screen(LIMITS)
    assert meeting.room.answer(LIMITS).outcome.pick.best == alone.best(LIMITS).best
    assert meeting.workspace.study.replications == alone.replications
    seat.set_limits({"stockout": 0.2})
    meeting.room.ask(seat, meeting.token)
    meeting.serve(seat)
    # So that Review can say so, should a guest's pass change the chair's pick.
    assert meeting.workspace.before_unasked == (LIMITS, "s=32, S=70")


@pytest.mark.parametrize("by", ["slider", "stop", "withdrawal"])
def test_a_request_outlasts_the_chairs_slider_but_not_a_stop(meet, by):
    begun, go_on = threading.Event(), threading.Event()

    def simulate(system, rng):
        begun.set()
        go_on.wait(60)
        return {"loss": float(rng.random() < system)}

    model = rsfeas.Model(
        simulate, [0.001, 0.9], constraints={"loss": rsfeas.Chance("loss", above=0)}
    )
    meeting = meet(study=rsfeas.Study.from_model(model))
    meeting.room.ask(seat := meeting.seat("a"), meeting.token)
    assert begun.wait(60)
    if by == "slider":
        meeting.workspace.set_limits({"loss": 0.3})
    elif by == "stop":
        meeting.workspace.job.stop()
    else:
        meeting.room.clear()
    go_on.set()
    meeting.workspace.job.wait(60)
    meeting.serve(seat)
    assert meeting.room.answer(seat.limits).outcome.is_open == (by != "slider")
    assert seat.stopped_at == (None if by == "slider" else seat.limits)


def test_a_pass_is_charged_as_it_goes_so_a_restart_gives_nothing_back(meet, monkeypatch):
    monkeypatch.setattr(room, "_CHARGE_SECONDS", 0)
    uncharged = []

    def simulate(system, rng):
        uncharged.append(study.replications - invitations.find(meeting.token).spent)
        return {"loss": float(rng.random() < system)}

    model = rsfeas.Model(simulate, [0.1], constraints={"loss": rsfeas.Chance("loss", above=0)})
    meeting = meet(300, study := rsfeas.Study.from_model(model))
    (seat := meeting.seat("a")).set_limits({"loss": 0.1})
    meeting.room.ask(seat, meeting.token)
    meeting.serve(seat)
    assert study.replications > 200 and max(uncharged) < 30


def test_a_request_about_a_constraint_that_has_gone_is_dropped(meet):
    meeting, go_on = meet(), threading.Event()
    meeting.workspace.start("The chair's", lambda _: go_on.wait(60), wait=0)
    meeting.room.ask(seat := meeting.seat("a"), meeting.token)
    go_on.set()
    meeting.workspace.job.wait(60)
    study = meeting.workspace.study
    kept = {"stockout": study.settings.constraints["stockout"]}
    meeting.workspace.replace_study(study.revised(constraints=kept))
    meeting.room.serve()
    assert not meeting.room.is_waiting(seat) and meeting.workspace.job is None


@pytest.mark.parametrize("terms", [{"allowance": 0}, {"method": "mpb-bn"}])
def test_some_passes_are_the_chairs_alone(meet, terms):
    meeting = meet(**terms)
    with pytest.raises(InputError, match="Only the chair"):
        meeting.room.ask(meeting.seat("a"), meeting.token)
    assert meeting.workspace.job is None


def test_a_click_that_arrives_after_the_withdrawal_does_nothing(meet):
    meeting = meet()
    seat = meeting.seat("a")
    invitations.withdraw(meeting.token)
    with pytest.raises(InputError, match="withdrawn"):
        meeting.room.submit(seat, meeting.token, "Finance", "")
    with pytest.raises(InputError, match="withdrawn"):
        meeting.room.ask(seat, meeting.token)
    invitations.change(meeting.token, spend=1)
    assert not meeting.workspace.study.notes and invitations.find(meeting.token) is None


def test_positions_that_arrive_together_are_all_kept_and_each_guest_has_one(meet):
    meeting = meet()
    seats = [meeting.seat(f"guest {n}") for n in range(30)]

    def submit(seat):
        for name in ("first", "second"):
            meeting.room.submit(seat, meeting.token, f"{seat.mark}, {name}", "")

    with ThreadPoolExecutor(30) as pool:
        list(pool.map(submit, seats))
    held = notes.positions(meeting.workspace.study)
    assert sorted(one.name for one in held) == sorted(f"{seat.mark}, second" for seat in seats)
    with pytest.raises(InputError, match="Somebody else"):
        meeting.room.submit(seats[0], meeting.token, "guest 1,  second", "")


def test_a_position_that_arrives_during_the_chairs_edit_is_kept(meet):
    meeting = meet()
    revised = meeting.workspace.study.revised(confidence=0.9)
    meeting.room.submit(meeting.seat("a"), meeting.token, "Finance", "")
    meeting.workspace.replace_study(revised)
    assert [one.name for one in notes.positions(revised)] == ["Finance"]


def test_guests_keep_the_study_open_and_find_it_after_a_restart(meet, monkeypatch):
    monkeypatch.setattr(open_studies, "KEEP_SECONDS", -1)
    meeting = meet()
    (seat := meeting.seat("a")).set_limits({"stockout": 0.2})
    meeting.room.submit(seat, meeting.token, "Finance", "")
    meeting.opened.saver.flush()
    meeting.connected.remove("chair")
    meeting.studies.tidy()
    assert meeting.studies.attend(Library.of(), meeting.id) is meeting.opened
    meeting.connected.clear()
    meeting.studies.tidy()
    again = meeting.studies.attend(Library.of(), meeting.id)
    assert again is not meeting.opened
    assert again.room.seat("a", "tab", invitations.find(meeting.token)).limits["stockout"] == 0.2
    assert meeting.studies.resume(meeting.tab, meeting.id, or_copy=False) is again


def test_a_full_meeting_makes_room_only_for_those_who_left(meet, monkeypatch):
    monkeypatch.setattr(room, "MOST_GUESTS", 2)
    meeting = meet()
    kept, _ = meeting.seat("a"), meeting.seat("b")
    with pytest.raises(InputError, match="full"):
        meeting.seat("c")
    meeting.connected.remove("b")
    meeting.studies.tidy()
    assert meeting.room.present(meeting.connected.__contains__) == 1
    assert meeting.seat("c") and meeting.seat("a") is kept


def test_a_link_is_private_in_no_download_and_ends_with_its_study(meet):
    meeting = meet()
    [file] = (data_folder() / "invitations").iterdir()
    assert meeting.token not in file.name and not stat.S_IMODE(file.stat().st_mode) & 0o077
    assert meeting.token not in repr(Library.of().load(meeting.id).notes)
    for token in ("", meeting.token[:-1], "../token", "\udc80"):
        assert invitations.find(token) is None
    meeting.studies.delete(meeting.tab, meeting.id)
    assert invitations.find(meeting.token) is None


def test_an_updated_link_hands_out_a_new_copy_and_leaves_the_old(meet):
    meeting, student = meet(), Library.of("student")
    token = invitations.create("copies", Library.of(), meeting.id).token
    ids = []
    for name in ("Week 1", "Week 2"):
        meeting.workspace.note("name", name)
        invitations.prepare(token, meeting.workspace.study)
        ids += [invitations.hand_copy(invitations.find(token), student) for _ in range(2)]
    assert [student.entry(id).name for id in ids] == ["Week 1", "Week 1", "Week 2", "Week 2"]
    # Unsaved drafts go by a study's id, so no two people may share one.
    assert invitations.hand_copy(invitations.find(token), Library.of("another")) not in ids
    invitations.withdraw(token)
    assert len(student.entries()) == 2 and not list(data_folder().glob("invitations/*.rsfeas"))
