"""Check the guarantee: repeat a whole study on a known truth."""

from functools import partial

import numpy as np
import streamlit as st

from rsfeas.charts import theme
from rsfeas.charts.trials import guarantee_figure
from rsfeas.core.choices import BANDS, METHODS
from rsfeas.core.errors import InputError, require_readable
from rsfeas.core.typed_numbers import read_numbers
from rsfeas.criteria import Chance, percent
from rsfeas.lab import guarantee
from rsfeas.lab.guarantee import PRESETS, GuaranteeCheck
from rsfeas.lab.trials import Summary, Trial
from rsfeas.ui import jobs, kept_jobs
from rsfeas.ui.learn import controls, terms
from rsfeas.ui.learn.controls import IN_ADDRESS, Choice
from rsfeas.ui.learn.lesson import show_experiment, show_finding
from rsfeas.wording import sentences, text

TITLE = "Check the guarantee"
OWN = "My own chances"


def read_chances(typed: str) -> tuple[float, ...]:
    """Percentages apart by spaces, semicolons, or commas with a space."""
    chances = [one / 100 for one in read_numbers("A true chance", typed.replace("%", ""))]
    if not chances:
        raise InputError("Give at least one true chance, in percent.")
    return tuple(chances)


def show() -> None:
    running = (holder := kept_jobs.holder("check")).busy
    st.subheader(TITLE, anchor=False)
    st.markdown(
        "Repeat a whole study on independent systems whose chances are known. A study is wrong if "
        "any one of its verdicts is."
    )
    row = st.container(horizontal=True, vertical_alignment="bottom")
    try:
        with row:
            check = _ask()
    except InputError as error:
        check = None
        st.error(text.markdown(error))
    blocked = running or check is None
    if row.button("Run the check", type="primary", disabled=blocked) and check and not running:
        holder.hold(_start(check), wait=0)
        st.rerun()
    if job := holder.job:
        shown, trials = job.subject
        if shown != check:
            st.caption("These results are for the earlier settings, given under the chart.")
        show_experiment(job, running, lambda: _show_results(shown, trials))
    terms.show("system, replication, band, odds, θ", *METHODS.values())


def _ask() -> GuaranteeCheck:
    number = partial(controls.box, width=100)
    with st.sidebar:
        truth = Choice("True chances", [*PRESETS, OWN]).draw("check.truth")
        if truth == OWN:
            label, usual = "Chances, in percent", "2, 3.5, 5, 6, 10"
            typed = st.text_input(label, usual, 2000, key="check.chances", **IN_ADDRESS)
        name = Choice("Method", list(METHODS.values())).draw("check.method")
        method = next(key for key, value in METHODS.items() if value == name)
        seed = controls.seed()
    limits = []
    if method.startswith("mpb"):  # Its first pass is BRF's, so it needs a second to differ.
        limits.append(number("First limit, %", 10.0, 0.01, 99.99, "check.first"))
    limits.append(number("Limit, %", 5.0, 0.01, 99.99, "check.limit"))
    band = st.selectbox("Band", BANDS, key="check.band", width=110, **IN_ADDRESS)
    theta = number("Odds ratio θ", 1.2, 1.01, 10.0, "check.theta")
    confidence = number("Confidence, %", 95.0, 51.0, 99.99, "check.confidence")
    repeats = number("Repeats", 2000, 10, guarantee.MOST_REPEATS, "check.repeats")
    require_readable(*limits, theta, confidence, repeats)
    limits, confidence = [limit / 100 for limit in limits], confidence / 100
    event = Chance("event", above=0, odds_ratio=theta)
    edges = event.band(event.threshold("limit", limits[-1]), band)
    chances = read_chances(typed) if truth == OWN else tuple(PRESETS[truth](edges).tolist())
    return GuaranteeCheck(chances, tuple(limits), method, band, theta, confidence, repeats, seed)


def _start(check: GuaranteeCheck) -> jobs.Job:
    trials: list[Trial] = []  # The page reads it as it grows.
    return jobs.Job(
        lambda interrupt: trials.extend(check.trials(interrupt)),
        (check, trials),
        lambda: (len(trials) / check.repeats, f"{len(trials):,} of {check.repeats:,} studies"),
    )


def _show_results(check: GuaranteeCheck, trials: list[Trial]) -> None:
    if not trials:
        return
    summary = Summary.of(trials)
    low = np.quantile(summary.costs, 0.05, method="lower")
    high = np.quantile(summary.costs, 0.95, method="higher")
    finding = (
        f"{summary.wrong:,} of {summary.runs:,} studies had a wrong verdict. That is "
        f"{guarantee.error_words(summary, '95% interval: ')}, "
        f"{guarantee.against_promise(summary, check.alpha)}."
    )
    notes = [
        f"A study took a median of {np.median(summary.costs):,.0f} replications, and at least nine "
        f"in ten took from {low:,.0f} to {high:,.0f}."
    ]
    if not check.can_err:
        notes.append("Every chance is inside the band, so no verdict could have been wrong.")
    if summary.undecided:
        notes.append(f"{summary.undecided:,} ran out of budget with a verdict undecided.")
    show_finding(finding, *notes)
    figure = guarantee_figure(METHODS[check.method], summary, check.alpha)
    st.plotly_chart(figure, config=theme.PLOTLY_CONFIG)
    event = Chance("event", above=0, odds_ratio=check.odds_ratio)
    lo, _, hi = (percent(float(edge), 4) for edge in event.band(check.limits[-1], check.band))
    chances = sentences.some([percent(chance, 4) for chance in check.chances], 10)
    st.caption(
        text.markdown(
            f"{METHODS[check.method]} at a limit of {', then '.join(map(percent, check.limits))}, "
            f"with the {check.band} band, θ = {check.odds_ratio:g} and seed {check.seed}. At that "
            f"limit it is wrong to clear a system at {hi} or more, or not to clear one at {lo} or "
            f"less. True chances: {chances}."
        )
    )
