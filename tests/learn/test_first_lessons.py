"""The lessons for beginners: what they say and draw, against closed forms."""

import re

import numpy as np
import pytest
from scipy import stats

from rsfeas.lab import first_lessons
from rsfeas.lab.inventory_truth import cost_chances, cost_gap_variance, mean_cost
from rsfeas.ui.learn import best_of_ten, common_numbers, reorder, short_history, terms
from rsfeas.ui.learn.lessons import LESSONS


def figure(cell):
    return float(cell.replace(",", "").removesuffix("%")) / (100 if "%" in cell else 1)


def counted(pattern, sentence):
    return figure(re.search(pattern.replace("#", r"(\d[\d,]*(?:\.\d+)?)"), sentence)[1])


def settings(module, cases):
    """A seed, and any values that the boxes take."""
    rng = np.random.default_rng(18)
    for seed in range(cases):
        controls = module.LESSON.controls.values()
        yield [*(int(rng.integers(one.options[0], one.options[-1] + 1)) for one in controls), seed]


def is_plausible(count, runs, chance):
    return stats.binomtest(round(count), runs, chance).pvalue > 1e-4


def test_they_come_first_and_use_no_greek_or_undefined_terms():
    for lesson in list(LESSONS.values())[:4]:
        shown = lesson.build(*(one.usual for one in lesson.controls.values()), 1)
        words = " ".join([*lesson.passages, lesson.source, shown.sentence, *sum(shown.table, ())])
        assert not lesson.is_technical and not re.search(r"[Ͱ-Ͽ$]", words)
        words = words.replace("or *replication*", "").replace("*common random numbers*, or CRN", "")
        assert not terms.used_in(words) and not re.search(r"\b[A-Z]{2,}\b", words)


def test_the_year_drawn_follows_the_rule_and_the_sentence_describes_it():
    for point, level, seed in settings(reorder, 25):
        shown = reorder.build(point, level, seed)
        opening, closing = np.reshape(shown.picture.data[2].y, (12, 2)).T
        orders = closing[:-1] < point
        assert list(opening) == [level, *np.where(orders, level, closing[:-1])]
        assert counted("placed #", shown.sentence) == orders.sum() == len(shown.picture.data[3].x)
        short = (closing < 0).sum()
        assert (f"ran out in {short} month" if short else "never ran out") in shown.sentence
        (_, _, chance), (_, cost, exact_cost) = shown.table[1:]
        assert is_plausible(counted("in # of", shown.sentence), reorder.YEARS, figure(chance))
        error = np.sqrt(cost_gap_variance((point, level)) / reorder.YEARS)
        assert figure(cost) == pytest.approx(figure(exact_cost), abs=4 * error + 0.1)


@pytest.mark.parametrize(
    ("designs", "expected"), [(2, 1 / np.sqrt(np.pi)), (3, 1.5 / np.sqrt(np.pi)), (10, 1.538753)]
)
def test_the_exact_winning_score_is_the_expected_maximum_of_normals(designs, expected):
    score, chances = first_lessons.expected_winner(first_lessons.true_profits(designs, 0), runs=4)
    assert score == pytest.approx(100 + 5 * expected, abs=1e-5)
    assert chances == pytest.approx(1 / designs)


def test_the_exact_chance_that_the_better_of_two_wins():
    _, chances = first_lessons.expected_winner(first_lessons.true_profits(2, 5), runs=9)
    assert chances[0] == pytest.approx(stats.norm.cdf(5 / np.sqrt(2 * 100 / 9)))


def test_contests_match_the_exact_values_and_the_winner_is_the_highest_drawn():
    for designs, runs, lead, seed in [*settings(best_of_ten, 15), (10, 1, 0, 1), (20, 2, 3, 2)]:
        shown = best_of_ten.build(designs, runs, lead, seed)
        scores = shown.picture.data[1].y
        assert f"design {np.argmax(scores) + 1} won with {max(scores):.1f}." in shown.sentence
        error = np.sqrt((100 / runs + lead**2 / 4) / best_of_ten.CONTESTS)
        (_, won, exact_won), (_, fresh, exact_fresh) = shown.table[1:3]
        assert f"scored {won} on average, and {fresh} when" in shown.sentence
        assert figure(won) == pytest.approx(figure(exact_won), abs=4 * error + 0.1)
        assert figure(fresh) == pytest.approx(figure(exact_fresh), abs=4 * error + 0.1)
        assert figure(exact_won) >= figure(exact_fresh)


def test_the_exact_variances_agree_with_the_whole_distribution_of_cost():
    chances = cost_chances(32, 70)
    costs = np.arange(len(chances))
    variance = chances @ costs**2 - (chances @ costs) ** 2
    assert cost_gap_variance((32, 70)) == pytest.approx(variance)
    assert cost_gap_variance((32, 70), (32, 70)) == 0


def test_shared_demand_steadies_the_gap_by_the_exact_amount():
    for point, level, years, seed in settings(common_numbers, 10):
        shown = common_numbers.build(point, level, years, seed)
        own, same = ([figure(cell) for cell in row[1:]] for row in shown.table[1:])
        assert same[1] < own[1]
        for measured, exact in (own, same):
            assert measured == pytest.approx(exact, rel=0.15 / np.sqrt(years), abs=0.1)
        gap = mean_cost(point, level) - mean_cost(*common_numbers.FIRST)
        assert ("more a year" if gap > 0 else "less a year") in shown.sentence
        for pattern, sd in (("# named", own[1]), ("and # when", same[1])):
            chance = stats.norm.cdf(abs(gap) * np.sqrt(years) / sd)
            assert counted(pattern, shown.sentence) / 1000 == pytest.approx(chance, abs=0.06)


def test_a_policy_differs_from_itself_only_on_its_own_demand():
    sentence = common_numbers.build(*common_numbers.FIRST, 10, seed=1).sentence
    assert counted("# found a gap", sentence) > 900 and counted("and # when", sentence) == 0


def test_a_new_month_sets_a_record_one_time_in_n_plus_1():
    for months in (3, 12, 60):
        sentence = short_history.build(months, 1, 100, seed=months).sentence
        assert is_plausible(counted("way, # ran", sentence), short_history.SHOPS, 1 / (months + 1))


def test_a_history_never_shows_the_risk_that_new_months_bring():
    for months, ahead, swing, seed in settings(short_history, 15):
        shown = short_history.build(months, ahead, swing, seed)
        past, future, stock, short, *_ = shown.picture.data
        assert (len(past.y), len(future.y), stock.y[0]) == (months, ahead, max(past.y))
        assert list(short.y) == [one for one in future.y if one > max(past.y)]
        assert short.y and "ran out in 0 of" in shown.sentence
        # The busiest of all the months is among those ahead.
        chance = stats.hypergeom.pmf(1, months + ahead, ahead, 1)
        assert figure(shown.table[2][2]) == pytest.approx(chance, abs=0.00051)
        assert is_plausible(counted("way, # ran", shown.sentence), short_history.SHOPS, chance)
