import numpy as np
import pytest
from scipy import stats

from egi_cli.study.summary import inference


def as_scipy_has_it(result):
    return (*result.confidence_interval(), result.statistic, result.df, result.pvalue)


@pytest.mark.parametrize("seed", range(10))
def test_tests_and_intervals_match_scipy(seed):
    rng = np.random.default_rng(seed)
    scale, (n, m) = 10.0 ** rng.integers(-6, 7), rng.integers(2, 12, 2)
    a, b, c = (rng.normal(1, sd, size) * scale for sd, size in ((1, n), (3, m), (1, n)))
    welch = stats.ttest_ind(a, b, equal_var=False)
    assert inference.welch([*a], [*b])[1:] == pytest.approx(as_scipy_has_it(welch))
    assert inference.paired([*a], [*c])[1:] == pytest.approx(as_scipy_has_it(stats.ttest_rel(a, c)))
    assert inference.one_sample([*a])[1:] == pytest.approx(as_scipy_has_it(stats.ttest_1samp(a, 0)))


def test_one_constant_sample_still_gets_a_test_and_two_do_not():
    one = stats.ttest_1samp([1, 2, 4], 7)
    assert inference.welch([1, 2, 4], [7, 7]).p == pytest.approx(one.pvalue)
    assert inference.welch([3, 3], [1, 1]) == inference.Difference(2)
    assert inference.welch([3], [1, 2, 3]) == inference.Difference(1)
    assert inference.paired([1.1, 2.1, 3.1], [1, 2, 3]).p is None


def test_holm_rejects_as_the_stepwise_procedure_does():
    rng = np.random.default_rng(0)
    for ps in rng.random((200, 5)) ** 4:
        rejected = []
        for p in sorted(ps):
            if p > 0.05 / (len(ps) - len(rejected)):
                break
            rejected.append(p)
        assert [p <= 0.05 for p in inference.holm([*ps])] == [p in rejected for p in ps]
