"""WHMBoostClassifier against the same algorithm in scikit-learn and imbalanced-learn."""

from functools import partial

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.under_sampling import RandomUnderSampler
from sklearn.metrics import balanced_accuracy_score
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from benchmarks.data import BOOSTING, Rows, one_hot_rows, rows
from benchmarks.timing import heading, seconds, show, summarise, timed
from skewbench.algorithms import WHMBoostClassifier
from skewbench.algorithms.boosting.loop import samme_vote
from skewbench.algorithms.sampling.sizes import toward_average

_ROUNDS, _DEPTH = 20, 5


def plain(data: Rows, seed: int, uses_svm: list[bool]) -> np.ndarray:
    X, y, rng = data.X, data.y, np.random.default_rng(seed)
    sizes, weights = np.bincount(y), np.full(len(y), 1 / len(y))
    tally = np.zeros((len(data.X_test), len(sizes)))
    for is_svm in uses_svm:
        wanted = toward_average(sizes, rng)
        under = RandomUnderSampler(
            sampling_strategy=dict(enumerate(np.minimum(wanted, sizes))),
            random_state=rng.integers(2**31),
        )
        grown = {label: size for label, size in enumerate(wanted) if size > sizes[label]}
        over = SMOTE(
            sampling_strategy=grown,
            k_neighbors=min(5, sizes.min() - 1),
            random_state=rng.integers(2**31),
        )
        rows_, labels = over.fit_resample(*under.fit_resample(X, y))
        drawn = np.full(len(labels), 1 / len(y))
        drawn[: len(under.sample_indices_)] = weights[under.sample_indices_]
        model = (
            SVC(gamma=1 / (X.shape[1] * X.var()))
            if is_svm
            else DecisionTreeClassifier(max_depth=_DEPTH, random_state=seed)
        )
        wrong = model.fit(rows_, labels, sample_weight=drawn / drawn.mean()).predict(X) != y
        vote = samme_vote(weights @ wrong, len(sizes), len(y))
        weights = weights * np.exp(vote * wrong) if vote else np.ones(len(y))
        weights /= weights.sum()
        tally[np.arange(len(tally)), model.predict(data.X_test)] += vote
    return tally.argmax(axis=1)


def ours(data: Rows, seed: int) -> tuple[np.ndarray, list[bool]]:
    model = WHMBoostClassifier(_ROUNDS, max_depth=_DEPTH, random_state=seed).fit(data.X, data.y)
    return model.predict(data.X_test), [hasattr(each, "coefs") for each in model.ensemble_.models]


def boosting() -> None:
    shape = "Data set", "Rows", "Columns", "Classes"
    columns = "Plain", "Ours", "Ratio", "Balanced accuracy, plain", "Ours"
    heading("WHMBoost: 20 rounds, depth 5, half SVM", *shape, *columns)
    ratios, accuracies = [], []
    tables = {name: rows(name) for name in BOOSTING} | {"synthetic, one-hot": one_hot_rows()}
    for name, data in tables.items():
        runs = []
        for seed in range(5 if len(data.y) < 2000 else 1):
            own_time, (predicted, uses_svm) = timed(partial(ours, data, seed), 0.1)
            # The same learners in the same order, so that neither is luckier in its draw.
            plain_time, expected = timed(partial(plain, data, seed, uses_svm), 0.1)
            scores = (balanced_accuracy_score(data.y_test, each) for each in (expected, predicted))
            runs.append((plain_time, own_time, *scores))
        plain_time, own_time, *accuracy = np.mean(runs, axis=0)
        ratios.append(plain_time / own_time)
        accuracies.append(accuracy)
        times = seconds(plain_time), seconds(own_time), f"{ratios[-1]:.0f}x"
        show(name, *data.X.shape, data.y.max() + 1, *times, *(f"{each:.3f}" for each in accuracy))
    summarise(ratios)
    print("Mean balanced accuracy: plain {:.3f}, ours {:.3f}.".format(*np.mean(accuracies, axis=0)))
