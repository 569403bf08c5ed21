"""The lessons in teaching order: four for beginners, five on feasibility, three on selection."""

from rsfeas.ui.learn import (
    adding,
    batches,
    best_of_ten,
    cheap_model,
    common_numbers,
    cycle,
    nominee,
    odds,
    one_uniform,
    reorder,
    ruin,
    short_history,
)

_FOR_BEGINNERS = (reorder, best_of_ten, common_numbers, short_history)
_ON_THE_PAPERS = (ruin, odds, one_uniform, batches, adding, nominee, cheap_model, cycle)

LESSONS = {module.LESSON.title: module.LESSON for module in _FOR_BEGINNERS + _ON_THE_PAPERS}
