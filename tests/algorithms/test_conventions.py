"""scikit-learn's and imbalanced-learn's own checks."""

import pytest
from imblearn.utils.estimator_checks import estimator_checks_generator
from sklearn.utils.estimator_checks import parametrize_with_checks

from skewbench import algorithms

ESTIMATORS = [
    algorithms.AutoImbalanceClassifier(cv=2),
    algorithms.FuzzySVC(),
    algorithms.FuzzySVC(membership="hyp-exp", kernel="laplacian"),
    algorithms.FuzzySVC(kernel="precomputed", membership="cen-lin"),
    algorithms.FuzzySVCCV(Cs=[1, 8], gammas=[0.05, 0.5], cv=3),
    algorithms.WHMBoostClassifier(8),
    algorithms.WHMBoostClassifier(8, selection="mmcc", svm_share=(0.3, 0.7)),
    algorithms.BinaryWHMBoostClassifier(8),
    algorithms.SMOTEBoostClassifier(8),
    algorithms.RUSBoostClassifier(8),
    algorithms.RBBoostClassifier(8),
    algorithms.MEBoostClassifier(8),
    algorithms.SelfPacedEnsembleClassifier(8),
]


def weights_are_not_repeats(estimator):
    if isinstance(estimator, algorithms.FuzzySVC):
        reason = "gamma='scale' ignores weights, as in SVC, and the solver stops at a tolerance"
    else:
        reason = "folds and resampling draw rows, so a repeated row differs from a heavier one"
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=weights_are_not_repeats)
def test_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "sampler", [algorithms.AverageSizeBalancer, algorithms.AdjustableRandomBalancer]
)
def test_sampler(sampler):
    checks = list(estimator_checks_generator(sampler(random_state=0)))
    assert len(checks) > 10
    for instance, check in checks:
        check(instance)
