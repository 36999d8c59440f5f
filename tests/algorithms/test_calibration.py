import numpy as np
import pytest
from scipy.special import expit, logit, softmax
from sklearn.metrics import log_loss, precision_score, recall_score, roc_auc_score

from skewbench.algorithms.alignment import Alignment, probe_rows, scale_of
from skewbench.algorithms.calibration import Calibration
from skewbench.algorithms.operating_point import Goal

RNG = np.random.default_rng(0)
CHANCES = expit(1.5 * RNG.normal(size=40_000) - 3.5)
TRUTH = 1 * (RNG.random(len(CHANCES)) < CHANCES)
SEEN, NEW = slice(20_000), slice(20_000, None)
DISTORTIONS = {
    "balanced": expit(logit(CHANCES) + 3),
    "overconfident": expit(3 * logit(CHANCES)),
    "votes near a half": expit(0.1 * logit(CHANCES) + 0.3),
    "a hundred trees": expit(logit(CHANCES) + 1).round(2),
}


def both(chances):
    return np.column_stack([1 - chances, chances])


@pytest.mark.parametrize("kind", DISTORTIONS)
def test_calibration_recovers_the_true_chances_and_keeps_the_ranking(kind):
    raw = both(DISTORTIONS[kind])
    found = Calibration.fit(raw[SEEN], TRUTH[SEEN])(raw[NEW])[:, 1]
    assert found.sum() == pytest.approx(CHANCES[NEW].sum(), rel=0.06)
    assert log_loss(TRUTH[NEW], found) < log_loss(TRUTH[NEW], CHANCES[NEW]) + 0.002
    assert roc_auc_score(TRUTH[NEW], found) == pytest.approx(roc_auc_score(TRUTH[NEW], raw[NEW, 1]))


def test_true_chances_are_left_alone():
    found = Calibration.fit(both(CHANCES[:2000]), TRUTH[:2000])(both(CHANCES))
    np.testing.assert_allclose(found[:, 1], CHANCES, atol=1e-9)


def test_many_classes_get_their_shares_back_though_the_largest_is_thinned():
    logits = RNG.normal(size=(60_000, 5)) + np.array([4, 2, 1, 0, 0])
    truth = (logits + RNG.gumbel(size=logits.shape)).argmax(axis=1)
    balanced = softmax(2 * (logits - logits.mean(axis=0)), axis=1)
    found = Calibration.fit(balanced, truth)(balanced)
    np.testing.assert_allclose(found.sum(axis=0), np.bincount(truth), rtol=0.03)


def flagged(**goal):
    return (
        Goal(1, **goal).operating_point(both(CHANCES[SEEN]), TRUTH[SEEN]).decide(both(CHANCES[NEW]))
    )


def test_each_goal_is_met_on_new_rows():
    assert flagged(review=0.05).mean() == pytest.approx(0.05, abs=0.005)
    assert recall_score(TRUTH[NEW], flagged(min_recall=0.8)) == pytest.approx(0.8, abs=0.03)
    assert precision_score(TRUTH[NEW], flagged(min_precision=0.3)) == pytest.approx(0.3, abs=0.03)
    assert (flagged(costs=np.array([[0, 1], [19, 0]])) == (CHANCES[NEW] >= 0.05)).all()


def test_a_lucky_first_alarm_meets_no_precision():
    truth = 1 * (np.arange(400) % 10 == 0)
    point = Goal(1, min_precision=0.9).operating_point(both(np.linspace(0.9, 0.1, 400)), truth)
    assert point.best_precision == pytest.approx(2 / 11)


def test_of_three_classes_the_cheapest_is_taken():
    costs = np.array([[0, 1, 1], [1, 0, 1], [50, 5, 0]])
    chances = np.array([[0.99, 0.005, 0.005], [0.9, 0.05, 0.05], [0.1, 0.85, 0.05]])
    point = Goal(None, costs).operating_point(chances, np.arange(3))
    assert point.decide(chances).tolist() == [0, 2, 1]


def test_alignment_undoes_a_fits_own_scale_and_keeps_its_ranking():
    warped = expit(0.6 * logit(CHANCES) + 0.8)
    scales = (scale_of(both(each[SEEN])) for each in (warped, CHANCES))
    found = Alignment(*scales)(both(warped[NEW]))[:, 1]
    assert np.quantile(np.abs(logit(found) - logit(CHANCES[NEW])), 0.98) < 0.05
    assert (np.diff(found[np.argsort(warped[NEW])]) > 0).all()


def test_a_probe_mixes_two_rows_of_one_class_and_never_of_the_rarest():
    labels = RNG.permutation(np.repeat([0, 1, 2], [300, 20, 100]))
    rows = probe_rows(labels, 12)
    assert (labels[rows] == labels[rows[0]]).all() and set(labels[rows[0]]) == {0, 2}
    assert np.mean([len(set(probe)) == 2 for probe in rows.T]) > 0.9
