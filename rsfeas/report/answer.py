"""The answer at one set of limits, as the report words it for the record and for its sliders."""

from dataclasses import dataclass

from rsfeas.planning.backtest import Backtest
from rsfeas.planning.recommendation import Recommendation, recommendation
from rsfeas.review import comparison, explanation, notes
from rsfeas.review.comparison import Outcome
from rsfeas.searching.finalists import Finalists
from rsfeas.study import StudyView
from rsfeas.wording import sentences


@dataclass(frozen=True, eq=False)
class Answer:
    outcome: Outcome
    recommendation: Recommendation | None
    lines: list[str]
    """The first is the headline."""
    promises: list[str]
    warning: str
    """Why no guarantee covers it, or ""."""


def answer_at(
    study: StudyView,
    limits: dict[str, float],
    finalists: Finalists | None,
    backtest: Backtest | None = None,
) -> Answer:
    model, settings = study.model, study.settings
    here = comparison.outcome(study, notes.Position("", limits))
    screening, pick = here.answer, here.pick
    headline = sentences.headline(screening, model.noun)
    if found := recommendation(study, screening, pick, backtest):
        assert pick is not None
        chosen = sentences.pick_headline(pick, settings.objective, model.noun, close_calls=False)
        lines = [f"{found.headline}.", found.notes, chosen, headline]
    else:
        choice = comparison.choice_words(study, here)
        lines = [choice, headline] if here.certified else [headline, choice]
    if pick and settings.objective:
        lines.append(sentences.close_call_words(pick, settings.objective))
    if screening.all_ruled_out:
        moves = study.known_relaxations(limits)
        lines += [sentences.relaxation_words(settings, model.names, move) for move in moves]
    if model.current is not None and not found:
        told = explanation.verdict_words(study, here, model.index(model.current))
        lines.append(f"The current {model.noun[0]}: {told}")
    if finalists:
        lines += finalists.qualifications(limits)
    guarantee = screening.guarantee
    promises = [guarantee.words]
    if guarantee.covered and pick and pick.promise:
        promises.append(pick.promise)
    warning = "" if guarantee.covered else guarantee.words
    return Answer(here, found, [line for line in lines if line], promises, warning)
