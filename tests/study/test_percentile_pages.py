"""A percentile in model files, hand-outs, pages and the question form."""

import json
import re

import pytest
from click.testing import CliRunner
from streamlit.testing.v1 import AppTest

import rsfeas
from rsfeas.cli import main
from rsfeas.core.paths import DASHBOARD, SAMPLES
from rsfeas.models.known import KnownModel, normals
from rsfeas.report import document, sheets
from rsfeas.ui import session
from rsfeas.ui.model.question_draft import QuestionDraft
from rsfeas.ui.model.trial import simulated
from rsfeas.ui.workspace import Workspace

pytestmark = pytest.mark.slow


def test_model_file_command_line_study_file_and_report(tmp_path):
    text = (SAMPLES / "inventory77.toml").read_text(encoding="utf-8")
    ours = '[constraints.bad]\nkind = "percentile"\noutput = "total_cost"\nlevel = 0.95\n'
    ours += "limit = 1400\n"
    path, saved = tmp_path / "bad.toml", tmp_path / "bad.rsfeas"
    before, after = text.index("[constraints.overrun]"), text.index("[constraints.stockout]")
    path.write_text(text[:before] + ours + text[after:], encoding="utf-8")
    words = ["run", path, "--limit", "bad=1450", "--save", saved, "--json"]
    data = json.loads(CliRunner().invoke(main, list(map(str, words))).stdout)
    study = rsfeas.Study.load(saved)
    assert data["feasible"] == study.known_at({"bad": 1450, "stockout": 0.05}).feasible != []
    for system in data["feasible"]:
        assert (study.model.sample(system, 20_000, seed=9).total_cost > 1450).mean() < 0.05
    assert "the 95th percentile of total cost is at most €1,450" in data["pick"]["promise"]
    report = document.report_html(study).decode()
    assert "95th percentile of total_cost; odds ratio 1.2" in report
    assert re.search(r"<td>about €1,\d+(\.\d0)? \(at most €1,\d+(\.\d0)?\)</td>", report)
    assert b"inf," not in sheets.verdicts_csv(study)


@pytest.mark.parametrize(("scale", "at_least"), [(0, False), (1e-9, True), (1e12, False)])
def test_pages_at_any_scale(scale, at_least, monkeypatch):
    def run(batch):
        return {"gain": scale * (batch.rows + batch.normal()), "cost": batch.normal(1) + batch.rows}

    limit = rsfeas.Percentile("gain", 0.2 if at_least else 0.8, at_least)
    study = rsfeas.Study(KnownModel(3, run), {"p": limit}, rsfeas.Minimize("cost", 0.5))
    workspace = Workspace(study)
    workspace.set_limits({"p": scale})
    monkeypatch.setattr(session, "workspace", lambda: workspace)
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)  # The page stands alone.
    for names in (["explore", "review"], ["explore", "walks", "review", "select"]):
        for name in names:
            page = AppTest.from_file(DASHBOARD / "pages" / f"{name}.py", default_timeout=60).run()
            if workspace.job:  # Pages settle quick questions by themselves.
                workspace.job.wait(60)
            assert not page.exception and not page.error
            said = " ".join(line.value for line in (*page.markdown, *page.caption))
            assert "0th percentile of gain" in said and not re.search(r"\b(nan|inf)\b", said)
        assert study.screen({"p": scale}).feasible


def test_the_form_suggests_the_percentile_of_its_trial_runs():
    trial, draft = simulated(normals([100], 10), 0), QuestionDraft()
    draft.add("value", trial, "percentile")
    question = draft.question()
    assert question.constraints == {"value": rsfeas.Percentile("value", 0.95)}
    assert question.limits["value"] == pytest.approx(116.4, abs=2)
    draft.rows[0] |= {"rank": 99.9, "high": False}
    question = draft.question()
    assert question.constraints["value"] == rsfeas.Percentile("value", 0.999, at_least=True)
    assert QuestionDraft.of(question).question() == question
    draft.rows[0]["rank"] = 100
    with pytest.raises(rsfeas.InputError, match="must be above 0 and below 100, not 100"):
        draft.question()
