"""The built-in methods. Estimators are named, not imported, so that listing them is quick."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from skewbench.tasks.methods import costs
from skewbench.tasks.versions import installed

_OURS = "skewbench.algorithms"
_SVM_CODE = ("algorithms.svm", "algorithms.sampling.thinning", "algorithms.threads")
_BOOSTING_CODE = ("algorithms.boosting", "algorithms.sampling", *_SVM_CODE)
_SHARES = [share / 10 for share in range(11)]
_ROUNDS_AND_DEPTH = {"n_estimators": [20, 50, 100], "max_depth": [2, 3, 5, 8]}
_WHMBOOST_SPACE = {"svm_share": [0.2, 0.5, 0.8], "C": [1, 8, 64], "max_depth": [2, 5, 8]}


@dataclass(frozen=True)
class Definition:
    summary: str
    estimator: str  # module:Name, of a class or a function that makes one
    params: dict[str, Any] = field(default_factory=dict)
    space: dict[str, list[Any]] = field(default_factory=dict)  # searched under a tuning budget
    cost: Callable[[costs.Size], costs.Cost] = costs.forest
    code: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    two_classes_only: bool = False  # as its estimator's tags say
    sees_test_rows: bool = False  # so it can never be ranked


def _booster(
    summary: str, name: str, params: dict[str, Any] | None = None, **rest: Any
) -> Definition:
    rest = {"space": _ROUNDS_AND_DEPTH, "cost": costs.boosted_trees, **rest}
    return Definition(
        summary, f"{_OURS}:{name}", params or {}, code=_BOOSTING_CODE, libraries=("numba",), **rest
    )


def _whmboost_selecting(summary: str, criterion: str, **rest: Any) -> Definition:
    params = {"selection": criterion, "svm_share": _SHARES}
    return _booster(
        summary, "WHMBoostClassifier", params, space={}, cost=costs.whmboost.times(6), **rest
    )


def _svm(summary: str, membership: str | None, balance: bool = True) -> Definition:
    has_decay, needs_svm = str(membership).endswith("exp"), str(membership).startswith("hyp")
    return Definition(
        summary,
        f"{_OURS}:FuzzySVCCV",
        {"membership": membership, "balance": balance, "probability": True},
        cost=costs.svm_search.times((1 + 8 * has_decay) * (1 + needs_svm)),
        code=_SVM_CODE,
        libraries=("numba",),
    )


_DISTANCES = {"cen": "the class's centre", "sph": "kernel alignment", "hyp": "a plain SVM's plane"}
_DECAYS = {"lin": "linearly", "exp": "exponentially"}
_BASELINES = "skewbench.tasks.methods.baselines"
_LEAVES = {"learning_rate": [0.03, 0.1, 0.3]}
_BAGGED_TREES: dict[str, list[Any]] = {
    "estimator__max_depth": [3, 6, None],
    "estimator__min_samples_leaf": [1, 2, 5],
}

METHODS = {
    "auto": Definition(
        "SVMs, boosters, a forest, neighbours and a linear model, pooled and aimed at the metric",
        f"{_OURS}:AutoImbalanceClassifier",
        cost=costs.auto,
        code=("algorithms.auto", *_SVM_CODE),
        libraries=("numba",),
    ),
    "whmboost": _booster(
        "Multi-class WHMBoost", "WHMBoostClassifier", space=_WHMBOOST_SPACE, cost=costs.whmboost
    ),
    "whmboost-a": _whmboost_selecting("WHMBoost; round and SVM share chosen by MAUC", "mauc"),
    "whmboost-m": _whmboost_selecting("WHMBoost; round and SVM share chosen by MMCC", "mmcc"),
    "whmboost-on-test": _whmboost_selecting(
        "WHMBoost chosen on the test rows, as in its paper; optimistic, and never ranked",
        "mauc",
        sees_test_rows=True,
    ),
    "whmboost-binary": _booster(
        "WHMBoost for two classes",
        "BinaryWHMBoostClassifier",
        space=_WHMBOOST_SPACE | {"ratio": [0.2, 0.5, 0.8]},
        cost=costs.whmboost,
        two_classes_only=True,
    ),
    "samme": Definition(
        "scikit-learn's AdaBoost over trees",
        f"{_BASELINES}:samme",
        space={"n_estimators": [20, 50, 100], "estimator__max_depth": [2, 3, 5, 8]},
    ),
    "smoteboost": _booster("Boosted trees with SMOTE in each round", "SMOTEBoostClassifier"),
    "rusboost": _booster("Boosted trees with under-sampling in each round", "RUSBoostClassifier"),
    "gradientboost": Definition(
        "scikit-learn's gradient boosting",
        "sklearn.ensemble:GradientBoostingClassifier",
        {"n_estimators": 50},
        _ROUNDS_AND_DEPTH | _LEAVES,
        costs.forest.times(4),
    ),
    "meboost": _booster(
        "Boosts decision and extra trees in turn", "MEBoostClassifier", two_classes_only=True
    ),
    "rb-boost": _booster(
        "Boosted trees with random balance", "RBBoostClassifier", two_classes_only=True
    ),
    "adacost": _booster(
        "Boosted trees whose weights follow each class's cost",
        "AdaCostClassifier",
        two_classes_only=True,
    ),
    "rhsboost": _booster(
        "Boosted trees with under-sampling and ROSE in each round",
        "RHSBoostClassifier",
        two_classes_only=True,
    ),
    "svm": _svm("A plain SVM, tuned", None, balance=False),
    "dec": _svm("An SVM with different error costs by class, tuned", None),
    "fsvm-kernel-mean": _svm("A fuzzy SVM weighted by the kernel mean, tuned", "kernel-mean"),
    **{
        f"fsvm-{distance}-{decay}": _svm(
            f"FSVM-CIL, decaying {manner} with distance from {origin}", f"{distance}-{decay}"
        )
        for distance, origin in _DISTANCES.items()
        for decay, manner in _DECAYS.items()
    },
    "logistic": Definition(
        "Class-weighted logistic regression",
        "sklearn.linear_model:LogisticRegression",
        {"class_weight": "balanced", "max_iter": 1000},
        {"C": [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100]},
        costs.linear,
    ),
    "balanced-forest": Definition(
        "A random forest with each tree on a balanced sample",
        "imblearn.ensemble:BalancedRandomForestClassifier",
        {"sampling_strategy": "all", "replacement": True, "bootstrap": False},
        {"max_features": ["sqrt", 0.5, 1.0], "min_samples_leaf": [1, 2, 5]},
        libraries=("imbalanced-learn",),
    ),
    "easy-ensemble": Definition(
        "AdaBoost on each of several balanced samples",
        f"{_BASELINES}:easy_ensemble",
        space={"estimator__n_estimators": [10, 30], "estimator__estimator__max_depth": [1, 2, 4]},
        libraries=("imbalanced-learn",),
    ),
    "smote-bagging": Definition(
        "Bagged trees, with SMOTE in each bag",
        f"{_BASELINES}:smote_bagging",
        space=_BAGGED_TREES,
        cost=costs.forest.times(3),
        code=("algorithms.bagging",),
        libraries=("imbalanced-learn",),
    ),
    "under-bagging": Definition(
        "Bagged trees, with each bag under-sampled",
        f"{_BASELINES}:under_bagging",
        space=_BAGGED_TREES,
        libraries=("imbalanced-learn",),
    ),
    "knn": Definition(
        "The five nearest neighbours' vote",
        "sklearn.neighbors:KNeighborsClassifier",
        space={"n_neighbors": [1, 3, 5, 9, 15], "weights": ["uniform", "distance"]},
        cost=costs.linear,
    ),
    "cart": Definition(
        "One decision tree, fully grown",
        "sklearn.tree:DecisionTreeClassifier",
        space={"max_depth": [3, 5, 8, None], "min_samples_leaf": [1, 2, 5]},
        cost=costs.linear,
    ),
    "self-paced": _booster(
        "Trees on balanced samples that move from easy rows to hard",
        "SelfPacedEnsembleClassifier",
        space={"n_bins": [5, 10, 20], "max_depth": [3, 6, None]},
        cost=costs.forest,
    ),
    "hist-gb": Definition(
        "scikit-learn's histogram gradient boosting, class-weighted",
        f"{_OURS}.histogram_boosting:HistogramBoosting",
        # Early stopping would split the rows itself, which fails on a class of one row.
        {"class_weight": "balanced", "early_stopping": False},
        space=_LEAVES | {"max_leaf_nodes": [4, 12, 31], "min_samples_leaf": [5, 20]},
        cost=costs.histogram_boosting,
        code=("algorithms.histogram_boosting",),
    ),
    "lightgbm": Definition(
        "LightGBM, class-weighted (needs the lightgbm extra)",
        f"{_OURS}.light_gbm:LightGBM",
        {"class_weight": "balanced", "n_jobs": 1, "verbose": -1, "deterministic": True},
        _LEAVES | {"num_leaves": [4, 12, 31], "min_child_samples": [5, 20]},
        costs.histogram_boosting,
        code=("algorithms.light_gbm",),
        libraries=("lightgbm",),
    ),
    "xgboost": Definition(
        "XGBoost, class-weighted (needs the xgboost extra)",
        f"{_BASELINES}:xgboost",
        {"class_weight": "balanced", "n_jobs": 1},
        _LEAVES | {"max_depth": [2, 4, 6], "min_child_weight": [1, 5]},
        costs.histogram_boosting,
        code=("algorithms.xg_boost",),
        libraries=("xgboost-cpu" if installed("xgboost-cpu") else "xgboost",),  # either build
    ),
    "catboost": Definition(
        "CatBoost, class-weighted (needs the catboost extra)",
        f"{_OURS}.cat_boost:CatBoost",
        {"class_weight": "balanced"},
        _LEAVES | {"max_depth": [2, 4, 6], "l2_leaf_reg": [1, 5]},
        costs.histogram_boosting,
        code=("algorithms.cat_boost",),
        libraries=("catboost",),
    ),
}
