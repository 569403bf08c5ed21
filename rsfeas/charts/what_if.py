"""How far each assumption can move: a mark at every step that was tried, and nothing between."""

from collections.abc import Iterator
from html import escape

from rsfeas.charts import svg, theme
from rsfeas.models.inventory.changes import ASSUMPTIONS
from rsfeas.review.what_if_result import Ladder, WhatIf
from rsfeas.review.what_if_verdicts import BREAKS, HOLDS, TOO_CLOSE
from rsfeas.wording.text import capital

_STYLES = {
    HOLDS: theme.VERDICTS["feasible"],
    TOO_CLOSE: theme.VERDICTS["undecided"],
    BREAKS: theme.VERDICTS["infeasible"],
}
_GRID = (
    "display:grid;grid-template-columns:minmax(0,3fr) minmax(0,5fr) minmax(0,7fr);"
    "gap:6px 18px;align-items:center;font-size:14px;line-height:1.25;margin-top:6px;"
    "overflow-wrap:anywhere"
)
_SHARES = svg.Scale(0.01, 1, log=True)


def breaking_chart(found: WhatIf) -> str:
    """Empty if no assumption was moved in search of a break."""
    cells = []
    for ladder in filter(lambda one: one.steps, found.findings.ladders):
        bracket, broken = found.bracket_words(ladder), found.broken_words(ladder)
        strip = svg.plot(_marks(ladder), f"{capital(ladder.words)}. {bracket}", 38, (4, 14, 14))
        named = f"What breaks: {broken}" if broken else ""
        limit = f'<div style="font-size:12px;opacity:0.8">{escape(named)}</div>'
        cells += [f"<b>{escape(capital(ladder.words))}</b>", strip]
        cells.append(f"<div>{escape(bracket)}{limit}</div>")
    if not cells:
        return ""
    keys = [(style, verdict) for verdict, style in _STYLES.items()]
    legend = svg.legend([*keys, (None, "Each mark is a step that was tried.")])
    return f'{legend}<div style="{_GRID}">{"".join(cells)}</div>'


def _marks(ladder: Ladder) -> Iterator[str]:
    assumption = ASSUMPTIONS.get(ladder.assumption)
    across = svg.Scale(1, 12, log=True) if assumption and assumption.in_periods else _SHARES
    yield svg.line(0, 50, 100, 50, 'stroke="currentColor" opacity="0.15"')
    held, last = ladder.holds_at, ladder.steps[-1]
    for step in ladder.steps:
        symbol = svg.Symbol(_STYLES[step.verdict], 8 if step.verdict == BREAKS else 4)
        x = across(abs(step.amount))
        yield symbol.definition
        tip = f"<title>{escape(step.words)}: {step.verdict}</title>"
        yield f'<use href="#{symbol.id}" x="{x}%" y="50%">{tip}</use>'
        if step is last:
            side = (-6, "start") if held and held is not last else (0, "middle")
            yield svg.label(step.words, x, 50, side[0], 19, side[1])
        elif step is held:
            yield svg.label(step.words, x, 50, 6, 19, "end")
