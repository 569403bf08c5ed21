import time

from streamlit.testing.v1 import AppTest

from rsfeas.ui.jobs import Job, JobHolder


def page_whose_job_ends_halfway():
    import threading

    import streamlit as st

    from rsfeas.ui import progress
    from rsfeas.ui.jobs import Job

    if "job" not in st.session_state:
        st.session_state.finish = finish = threading.Event()
        st.session_state.job = Job(lambda interrupt: finish.wait())
    job = st.session_state.job
    with progress.redrawn_if_it_ends(job):
        st.button("Run pass", disabled=job.running)
        st.session_state.finish.set()
        job.wait(5)


def test_a_job_that_ends_during_a_redraw_leaves_no_button_disabled():
    page = AppTest.from_function(page_whose_job_ends_halfway, default_timeout=60).run()
    assert not page.exception and not page.button[0].disabled


def page_with_one_job_after_another():
    from rsfeas.ui import progress
    from rsfeas.ui.jobs import Job

    for job in [Job(lambda interrupt: None), Job(lambda interrupt: None)]:
        progress.stop_button(job)


def test_a_second_job_in_one_redraw_has_its_own_stop_button():
    page = AppTest.from_function(page_with_one_job_after_another, default_timeout=60).run()
    assert not page.exception and len(page.button) == 2


def test_a_holder_stops_the_job_that_it_replaces():
    def until_stopped(interrupt):
        while not interrupt():
            time.sleep(0.01)
        return "stopped"

    holder = JobHolder()
    first = holder.hold(Job(until_stopped), wait=0)
    assert holder.busy
    second = holder.hold(Job(lambda interrupt: "done"), wait=5)
    first.wait(5)
    assert (first.result, second.result, holder.job, holder.busy) == (
        "stopped",
        "done",
        second,
        False,
    )


def page_with_a_picture(is_left):
    import streamlit as st
    from streamlit.errors import StreamlitInvalidLayoutContextError

    from rsfeas.ui import progress

    with progress.redrawn_if_it_ends(None):

        @progress.polled(False)
        def picture():
            if is_left:
                with progress.redrawn_if_it_ends(None):
                    st.markdown("Another page")
            raise StreamlitInvalidLayoutContextError("The headline's place is gone.")

        picture()


def test_a_picture_may_lose_its_place_only_when_its_page_has_been_left():
    for is_left in (True, False):
        page = AppTest.from_function(page_with_a_picture, args=(is_left,), default_timeout=60)
        assert bool(page.run().exception) != is_left
