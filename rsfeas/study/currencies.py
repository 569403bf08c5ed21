"""Which of a study's outputs are money, and in what currency."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from rsfeas.core.currency import checked_currency
from rsfeas.core.errors import InputError
from rsfeas.criteria import Ratio
from rsfeas.criteria.criterion import Criterion
from rsfeas.models.base import Simulator
from rsfeas.study.settings import Judged, Settings


def stated(criteria: Iterable[Criterion]) -> dict[str, str]:
    """By output. A ratio's currency is that of its numerator."""
    found: dict[str, str] = {}
    for one in criteria:
        if one.currency and found.setdefault(one.output, one.currency) != one.currency:
            raise InputError(
                f"{one.output!r} is in {found[one.output]} and also in {one.currency}. Give it one "
                "currency: nothing is converted."
            )
    return found


def resolved(settings: Settings, model: Simulator, given: Mapping[str, str] | None) -> Settings:
    """The criteria's own currencies come first, then those given or, with None, the model's."""
    if given is None:
        given = dict.fromkeys(model.cost_outputs, model.currency)
    if not isinstance(given, Mapping):
        raise InputError('currencies must map outputs to currencies, as {"cost": "€"}.')
    named = {output: one for output in given if (one := checked_currency(given[output]))}
    own = stated(settings.criteria)
    if costs := model.cost_outputs:
        for output in sorted((named | own).keys() - set(costs)):
            raise InputError(f"{output!r} is not a cost, so it takes no currency.")
        if len(distinct := sorted(set((own or named).values()))) > 1:
            raise InputError(f"Costs have one currency, not {' and '.join(distinct)}.")
        return labelled(settings, model, dict.fromkeys(costs, distinct[0]) if distinct else {})
    return labelled(settings, model, named | own)


def labelled(settings: Settings, model: Simulator, currencies: dict[str, str]) -> Settings:
    """With exactly these, on every criterion too."""

    def label(one: Judged) -> Judged:
        currency = currencies.get(one.output, "")
        if isinstance(one, Ratio):
            # Money over money has no unit, and of a user's outputs not all money need be marked.
            is_known = bool(one.currency or model.cost_outputs)
            if one.share or one.denominator in currencies or not is_known:
                currency = ""
        return one if currency == one.currency else replace(one, currency=currency)

    return replace(
        settings,
        constraints={name: label(one) for name, one in settings.constraints.items()},
        objective=settings.objective and label(settings.objective),
        currencies=currencies,
    )


def carried(settings: Settings, model: Simulator) -> dict[str, str]:
    """For a copy, whose criteria bring their own, or were edited to have none."""
    if model.cost_outputs:
        return settings.currencies
    own = stated(settings.criteria)
    return {output: one for output, one in settings.currencies.items() if output not in own}


def money_outputs(settings: Settings, model: Simulator) -> list[str]:
    """The model's costs, or else the outputs with a currency, or else those named as costs."""
    named = [output for output in dict.fromkeys(settings.outputs) if "cost" in output.lower()]
    return list(model.cost_outputs or settings.currencies or named)
