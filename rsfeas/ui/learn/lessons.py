"""The lessons in teaching order: five on feasibility, then three on selection."""

from rsfeas.ui.learn import adding, batches, cheap_model, cycle, nominee, odds, one_uniform, ruin

LESSONS = {
    module.LESSON.title: module.LESSON
    for module in (ruin, odds, one_uniform, batches, adding, nominee, cheap_model, cycle)
}
