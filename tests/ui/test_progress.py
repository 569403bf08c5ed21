from streamlit.testing.v1 import AppTest


def page_whose_job_ends_halfway():
    import threading

    import streamlit as st

    from rsfeas.ui import progress
    from rsfeas.ui.jobs import Job

    if "job" not in st.session_state:
        st.session_state.finish = finish = threading.Event()
        st.session_state.job = Job("Running", lambda interrupt: finish.wait())
    job = st.session_state.job
    with progress.redrawn_if_it_ends(job):
        st.button("Run pass", disabled=job.running)
        st.session_state.finish.set()
        job.wait(5)


def test_a_job_that_ends_during_a_redraw_leaves_no_button_disabled():
    page = AppTest.from_function(page_whose_job_ends_halfway, default_timeout=60).run()
    assert not page.exception and not page.button[0].disabled
