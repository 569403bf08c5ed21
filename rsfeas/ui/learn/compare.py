"""Compare methods: cost and error side by side, on the benchmarks' own cases."""

import streamlit as st

from rsfeas.charts import theme
from rsfeas.charts.trials import comparison_figure
from rsfeas.lab.comparison import FEWEST_RUNS, MOST_RUNS, PROBLEMS, Comparison, ranking_words
from rsfeas.lab.guarantee import error_words
from rsfeas.report.sheets import csv_bytes
from rsfeas.ui import downloads, jobs, kept_jobs
from rsfeas.ui.learn import terms
from rsfeas.ui.learn.controls import Choice, count
from rsfeas.ui.learn.lesson import show_experiment, show_finding, show_table
from rsfeas.wording import text

TITLE = "Compare methods"
_TIME_HELP = f"A slow method stops when it has had this long, and at least {FEWEST_RUNS} runs."


def show() -> None:
    running = (holder := kept_jobs.holder("compare")).busy
    st.subheader(TITLE, anchor=False)
    with st.sidebar:
        problem = Choice("Problem", list(PROBLEMS)).draw("compare.problem")
        runs = count("Runs of each method", 200, FEWEST_RUNS, MOST_RUNS, "compare.runs")
        seconds = count("Seconds for each method", 10, 1, 300, "compare.time", help=_TIME_HELP)
    left, middle, right = st.columns([3, 4, 1.2], vertical_alignment="bottom")
    with left:
        key = f"compare.{problem.split()[0].lower()}"
        title = Choice("Case", list(PROBLEMS[problem])).draw(key)
    case = PROBLEMS[problem][title]
    default, *others = case.methods
    job = holder.job
    is_same_case = job is not None and job.subject.case is case
    methods = middle.multiselect(
        f"Against our default, {default}",
        others,
        list(job.subject.trials)[1:] if job and is_same_case else others,  # After a reload.
        key=f"learn:methods:{others}",
        persist_state="session",
    )
    if right.button("Compare", type="primary", disabled=running, width="stretch") and not running:
        comparison = Comparison(problem, title, methods, runs, seconds)
        holder.hold(jobs.Job(comparison.run, comparison, comparison.progress), wait=0)
        st.rerun()
    if job and not is_same_case:
        earlier = job.subject.case.title
        st.caption(text.markdown(f"These results are for an earlier case: {earlier}."))
    else:
        st.caption(text.markdown(case.description))
    if job:
        show_experiment(job, running, lambda: _show_results(job.subject))
    else:
        st.markdown(
            "Each method is run many times on a problem whose answer is known. To see our default "
            "lose, choose Best mean with two or three systems, where KN is hard to beat."
        )
    terms.show(case.title, case.description, case.unit, *case.methods, "KN, floor, α")


def _show_results(comparison: Comparison) -> None:
    if not (summaries := comparison.summaries()):
        return
    case, floor = comparison.case, comparison.floor
    show_finding(*ranking_words(comparison.default, summaries, case.alpha))
    figure = comparison_figure(summaries, comparison.default, case.alpha, case.unit, floor)
    st.plotly_chart(figure, config=theme.PLOTLY_CONFIG)
    costs = f"Mean {case.unit} ± standard error"
    rows = [("Method", "Runs", costs, "Error, with 95% interval", "Undecided")]
    for name, one in summaries.items():
        spread = f" ± {one.cost_standard_error:,.0f}" if one.runs > 1 else ""
        cost = f"{one.cost:,.0f}{spread}"
        rows.append((name, f"{one.runs:,}", cost, error_words(one), f"{one.undecided:,}"))
    show_table(rows)
    downloads.button("Download CSV", "comparison.csv", lambda: csv_bytes(comparison.rows()))
    st.caption(
        "The floor, ln(1/α)/Γ\\*, is the least mean cost that any method can reach as α tends to "
        "0. At this α it is a guide, and not a strict bound."
        if case.floor
        else "No theoretical floor is worked out for this case."
    )
