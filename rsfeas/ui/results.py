"""The full results under Explore's answer: a table, each output's spread, and the raw runs."""

import pandas as pd
import streamlit as st

from rsfeas.charts import svg, theme
from rsfeas.charts.spread import KEY, spread_chart
from rsfeas.criteria.judge import VERDICT_NAMES
from rsfeas.report import runs, sheets
from rsfeas.review import results
from rsfeas.study import StudyView
from rsfeas.study.results import Screening
from rsfeas.ui import downloads, drawing, jobs, progress
from rsfeas.ui.workspace import Workspace
from rsfeas.wording import sentences, text

MOST_PLOTTED = 15
MOST_OUTPUTS = 12
MOST_CELLS = 2_000_000


def show(workspace: Workspace) -> None:
    label = f"Results: every {workspace.study.model.noun[0]} by every output"
    panel = st.expander(text.markdown(label), key="results", on_change="rerun")
    if not panel.open:
        return
    study = workspace.study.snapshot()
    with panel:
        if workspace.busy:
            st.caption("The results appear when this run ends.")
        elif len(study.model.names) * len(study.outputs) > MOST_CELLS:
            st.caption("There are too many to show here. In Python, use study.summary().")
        elif (summary := _summary(study)) is not None:
            _contents(workspace, study, summary)


def _summary(study: StudyView) -> pd.DataFrame | None:
    found = jobs.cached("results", (study.identity, study.replications), lambda _: study.summary())
    if found is None and (job := jobs.in_session("results").job):
        if job.error:
            st.error(text.markdown(job.error))
        else:
            _wait_for(job)
    return found


@st.fragment(run_every=progress.POLL_SECONDS)
def _wait_for(job: jobs.Job) -> None:
    if not job.running:
        st.rerun()
    st.caption("Summing up the runs…")


def _contents(workspace: Workspace, study: StudyView, summary: pd.DataFrame) -> None:
    model, answer, found = study.model, study.known_at(workspace.limits), workspace.pick
    pick = model.index(found.best) if found and found.certified else None
    st.caption(results.DESCRIPTIVE.format(noun=text.markdown(model.noun[0])))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        statistic = st.selectbox(
            "For each output, show",
            list(results.STATISTIC_WORDS),
            format_func=results.STATISTIC_WORDS.__getitem__,
            key="results:statistic",
            width=220,
        )
        table = results.results_table(study, answer, pick, summary, statistic)
        downloads.button(
            "Download this table", "results.csv", lambda: sheets.csv_bytes(sheets.frame_rows(table))
        )
        if runs.is_too_large(study):
            st.caption("There are too many runs to download. In Python, use study.data().")
        else:
            downloads.button("Download every run", "runs.csv", lambda: runs.runs_csv(study))
    figures = table.select_dtypes("float")
    columns = {table.columns[0]: st.column_config.TextColumn(pinned=True)}
    columns["Runs"] = st.column_config.NumberColumn(format="localized")
    for name in figures:
        width, whole = (170, text.markdown(name)) if len(name) > 28 else (None, None)
        style = _style(figures[name])
        columns[name] = st.column_config.NumberColumn(width=width, help=whole, format=style)
    rounded = table.assign(**{name: figures[name].map(_four_digits) for name in figures})
    st.dataframe(rounded, hide_index=True, column_config=columns)
    _plots(workspace, study, answer, summary, table.index[answer.counts[table.index] > 0].tolist())


def _four_digits(value: float) -> float:
    return round(value, 0) if abs(value) >= 1000 else float(f"{value:.4g}")


def _style(values: pd.Series) -> str:
    """The page's usual style stops at three decimals."""
    sizes = values.abs()
    return "localized" if sizes[sizes > 0].between(0.01, 1e12).all() else "%.4g"


def _plots(
    workspace: Workspace,
    study: StudyView,
    answer: Screening,
    summary: pd.DataFrame,
    systems: list[int],
) -> None:
    model, key = study.model, f"results:{study.identity}"
    asked = [name for name in study.outputs if name in study.settings.outputs][:MOST_OUTPUTS]
    left, right = st.columns(2)
    outputs = left.multiselect(
        "Plot the spread of",
        study.outputs,
        asked,
        results.output_words,
        f"{key}:outputs",
        max_selections=MOST_OUTPUTS,
    )
    first = systems[:MOST_PLOTTED]
    chosen = right.multiselect(
        text.markdown(f"For these {model.noun[1]}"),
        systems,
        format_func=model.names.__getitem__,
        key=f"{key}:systems",
        max_selections=4 * MOST_PLOTTED,
        placeholder="All" if first == systems else f"The first {len(first)} in the table",
    )
    if not (outputs and systems):
        return
    charts = []
    for output in outputs:
        rows = summary[summary["output"] == output].reset_index(drop=True).assign(name=model.names)
        title, marks = results.output_words(output), results.marks_on(answer, output)
        currency = study.settings.currency_of(output)
        chart = spread_chart(title, rows.loc[chosen or first], answer.overall, marks, currency)
        charts.append(f'<div style="flex:1 1 340px;min-width:0">{chart}</div>')
    verdicts = [
        (theme.VERDICTS[VERDICT_NAMES[code]], text.capital(words))
        for code, words in sentences.VERDICT_WORDS.items()
    ]
    panels = f'<div style="display:flex;flex-wrap:wrap;gap:8px 24px">{"".join(charts)}</div>'
    drawing.show(svg.legend([*verdicts, (None, KEY)]) + panels, "spread", workspace.choose)
