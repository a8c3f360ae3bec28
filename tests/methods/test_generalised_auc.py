import numpy as np
from pytest import approx
from scipy import stats

from validator.methods.generalised_auc import generalised_auc

# Djurovic's table, with the result of the ECB's own template. Rows are estimates.
PUBLISHED = np.fromstring(
    """
    1406 130  14  2 20 1  1  0   3   57    0   0
     584 300 320 43  8 0  0  0   0    0  240   0
     448 500  10  6 65 0  1  0   1   56  354   0
    1530  50 140 70 45 0  5  9  20    0    9   0
     200 100  10 10 80 7  3 15  34    5  604   0
     584 120 104 50 40 1  7  2  87   67  364   0
      25  30  20 19 55 7 15 20  35   15  699   8
     200   0  30  8 37 3  7  5  80   77 1250  32
      54  32   0 42 10 1  1 15 600  548 2008 564
      30   0   2  0  0 0  3  0 100  854 2564 566
      39   0  18  0  0 0  2  9 284  798 1286  56
     400 338   2  0  0 0  0  0  36 1223  122 774
    """,
    int,
    sep=" ",
).reshape(12, 12)


def classes(table):
    return [np.repeat(places.ravel(), table.ravel()) for places in np.indices(table.shape)]


def of_table(table):
    return generalised_auc(*classes(table), np.ones(table.sum()))


def test_the_published_table():
    found = of_table(PUBLISHED)
    assert found.value == approx(0.6743, abs=5e-5)
    assert 2 * found.value - 1 == approx(stats.somersd(PUBLISHED).statistic)
    assert found.error == approx(0.00216211, abs=5e-9)
    assert of_table(PUBLISHED.T).value == approx(0.7028, abs=5e-5)


def test_for_two_outcomes_only_the_transposed_table_gives_the_gini():
    table = np.array([(181, 7), (237, 47), (160, 72), (98, 94), (24, 80)])
    assert 2 * of_table(table).value - 1 == approx(0.3044, abs=5e-5)
    assert 2 * of_table(table.T).value - 1 == approx(0.5671, abs=5e-5)


def test_neither_the_unit_of_weight_nor_a_borrowers_copies_add_evidence():
    estimated, realised = classes(PUBLISHED)
    once = of_table(PUBLISHED)
    borrower = np.tile(np.arange(len(estimated)), 2)
    weight = np.full(len(borrower), 7.0)
    twice = generalised_auc(estimated[borrower], realised[borrower], weight, borrower)
    assert (twice.value, twice.error) == approx((once.value, once.error))


def test_one_pool_ranks_nothing():
    assert np.isnan(of_table(np.array([[5, 5]])).value)
