"""The price of caution in a hand-out: of the very pair that the Review page prices."""

from typing import NamedTuple

from rsfeas.review import noted_sliders
from rsfeas.review.price import Price, has_chosen_pair, noted_price, priced_name
from rsfeas.study import StudyView
from rsfeas.wording import sentences

_MOST_PRICES = 4


class Quoted(NamedTuple):
    price: Price
    basis: str
    """Where the other limits are held."""
    at_sliders: bool = False
    """Whether it is for the Review page's limits, which are not the hand-out's."""


def prices(study: StudyView, limits: dict[str, float]) -> list[Quoted]:
    """The priced limit's; the page's, if its sliders give another; and other limits', if known."""
    first = priced_name(study, limits)
    names = [name for name in limits if name != first][: _MOST_PRICES - 1]
    others = [noted_price(study, limits, name) for name in names]
    others = [one for one in others if one.is_answered or has_chosen_pair(study, one.name)]
    found = [noted_price(study, limits), *others]
    quoted = [Quoted(price, _held_words(study, price)) for price in found]
    if sliders := noted_sliders.in_force_if_changed(study):
        shown = noted_price(study, sliders)
        if _question(shown) not in map(_question, found):
            basis = "This is the price on the Review page, whose sliders stood at other limits."
            quoted.insert(1, Quoted(shown, f"{basis} {_held_words(study, shown)}".strip(), True))
    return quoted


def _question(price: Price) -> object:
    return price.name, price.loose, price.tight, price.line.held


def _held_words(study: StudyView, price: Price) -> str:
    held = price.line.held
    return f"Held: {sentences.limits_words(study.settings, held)}." if held else ""
