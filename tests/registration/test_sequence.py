import numpy as np

from wayside.registration.sequence import pair_in_order


def paired(true, columns=40):
    """`true` gives each row's column, or -1 for a place that the reference does not have."""
    true = np.array(true)[:, None]
    likeness = np.exp(-((true - np.arange(columns)) ** 2)) * (true >= 0)
    likeness += np.random.default_rng(0).normal(0, 0.02, likeness.shape)
    return pair_in_order(likeness, np.ones(likeness.shape, bool)).tolist()


def test_a_late_start_a_stop_and_a_hurry():
    true = [8, 9, 10, 10, 10, 11, 13, 15, 17, 18]
    assert paired(true) == true


def test_a_detour_has_no_counterpart():
    true = [*range(10), *[-1] * 20, *range(30, 40)]
    assert paired(true) == true
