from itertools import combinations

import numpy as np
import pytest
from imblearn import metrics as imblearn
from sklearn import metrics as sklearn

from skewbench.algorithms.decision_rule import fit_class_weights
from skewbench.algorithms.metrics import gmean, mauc, mmcc
from skewbench.algorithms.scoring import METRICS, LabelledPredictions, Predictions


def odds_auc_by_pairs(y, logits):
    pairs = [(a, b, np.isin(y, [a, b])) for a, b in combinations(np.unique(y), 2)]
    gaps = [(y[rows] == a, logits[rows, a] - logits[rows, b]) for a, b, rows in pairs]
    return np.mean([sklearn.roc_auc_score(*each) for each in gaps])


@pytest.mark.parametrize("seed", range(12))
def test_every_metric_matches_its_reference(seed):
    rng, n_classes = np.random.default_rng(seed), 2 + seed % 3
    y = np.append(rng.integers(n_classes, size=80), np.arange(n_classes))
    p = rng.integers(1, 5, (len(y), n_classes)) + np.eye(n_classes)[y]  # with many ties
    p /= p.sum(axis=1, keepdims=True)
    guess, is_binary = p.argmax(axis=1), n_classes == 2
    average, scores = ("binary", p[:, 1]) if is_binary else ("macro", p)
    pairs = (np.isin(y, pair) & np.isin(guess, pair) for pair in combinations(range(n_classes), 2))
    expected = {
        "mauc": sklearn.roc_auc_score(y, scores, multi_class="ovo"),
        "odds_auc": odds_auc_by_pairs(y, np.log(p)),
        "mmcc": np.mean([sklearn.matthews_corrcoef(y[rows], guess[rows]) for rows in pairs]),
        "mcc": sklearn.matthews_corrcoef(y, guess),
        "gmean": imblearn.geometric_mean_score(y, guess),
        "sensitivity": imblearn.sensitivity_score(y, guess, average=average),
        "specificity": imblearn.specificity_score(y, guess, average=average),
        "balanced_accuracy": sklearn.balanced_accuracy_score(y, guess),
        "macro_f1": sklearn.f1_score(y, guess, average="macro"),
        "average_precision": sklearn.average_precision_score(y, scores),
        "log_loss": sklearn.log_loss(y, p),
        "precision": sklearn.precision_score(y, guess, average=average),
        "f1": sklearn.f1_score(y, guess, average=average),
        "brier": sklearn.brier_score_loss(y, scores),
        "cost": sklearn.zero_one_loss(y, guess),
    }
    labelled = LabelledPredictions(y, Predictions(guess, p), 1 if is_binary else None)
    assert {name: each.score(labelled) for name, each in METRICS.items()} == pytest.approx(expected)
    names = np.array(list("abcd"))
    assert mauc(names[y], scores) == pytest.approx(expected["mauc"])
    assert mmcc(names[y], names[guess]) == pytest.approx(expected["mmcc"])


def odds_auc_of(y, probabilities, decisions=None):
    predictions = Predictions(np.argmax(probabilities, 1), np.array(probabilities), decisions)
    return METRICS["odds_auc"].score(LabelledPredictions(np.array(y), predictions, None))


@pytest.mark.parametrize("seed", range(4))
def test_odds_auc_ignores_class_weights_and_absent_classes(seed):
    rng = np.random.default_rng(seed)
    y, p = rng.choice([0, 2, 3, 5], 200), rng.dirichlet(np.ones(7), 200)
    weighted = p * rng.lognormal(size=7)
    found = odds_auc_of(y, p), odds_auc_of(y, weighted / weighted.sum(axis=1, keepdims=True))
    assert found == pytest.approx([odds_auc_by_pairs(y, np.log(p))] * 2)
    assert odds_auc_of(y, p, decisions=p) == pytest.approx(odds_auc_by_pairs(y, p))


def test_odds_auc_ranks_shares_of_votes_that_are_zero():
    assert odds_auc_of([0, 0, 1, 1], [[1, 0, 0], [0, 0, 1], [0.5, 0, 0.5], [0, 1, 0]]) == 0.75


def test_mauc_counts_only_the_pairs_present():
    p = [[0.6, 0.3, 0.1], [0.2, 0.5, 0.3], [0.3, 0.4, 0.3], [0.1, 0.8, 0.1]]
    assert mauc([0, 0, 1, 1], p) == 0.75
    assert mauc(list("bbcc"), np.roll(p, 1, axis=1), labels=list("abc")) == 0.75
    with pytest.raises(ValueError, match="labels"):
        mauc(list("bbcc"), p)


def test_gmean_ignores_a_class_without_test_rows_but_not_a_missed_one():
    assert gmean([0, 0, 1, 1], [0, 0, 1, 2]) == pytest.approx(0.5**0.5)
    assert gmean([0] * 9 + [1], [0] * 10) == 0


def test_log_loss_is_clipped():
    labelled = LabelledPredictions(
        np.array([0, 1]), Predictions(np.zeros(2, int), np.array([[1.0, 0], [1, 0]])), 1
    )
    assert METRICS["log_loss"].score(labelled) == pytest.approx(-np.log(1e-15) / 2)


def test_the_threshold_for_balanced_accuracy_is_the_prior():
    rng = np.random.default_rng(0)
    chance = rng.beta(1, 9, 40_000)
    truth = (rng.random(len(chance)) < chance).astype(int)
    weights = fit_class_weights(
        truth, np.column_stack([1 - chance, chance]), "balanced_accuracy", 1
    )
    assert weights[0] == pytest.approx(0.1, abs=0.02)
