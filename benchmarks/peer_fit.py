"""python peer_fit.py PEER, in a folder with train.parquet and test.parquet.

It runs in the peers' own environment, so it imports nothing of ours and suits Python 3.12.
"""

import resource
import sys
from importlib import import_module
from importlib.metadata import version

import numpy as np
import pandas as pd


def autogluon(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    from autogluon.tabular import TabularPredictor

    # Its default aim is accuracy, which would be unfair to it on rare classes.
    predictor = TabularPredictor("label", eval_metric="log_loss", path="models", verbosity=0)
    predictor.fit(
        train,
        included_model_types=["GBM", "CAT", "XGB", "RF", "XT"],
        num_bag_folds=5,
        time_limit=90,
        num_cpus=1,
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return predictor.predict_proba(test).sort_index(axis=1).to_numpy()


def catboost(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
    from catboost import CatBoostClassifier

    categories = list(test.select_dtypes("category"))
    as_text = dict.fromkeys(categories, str)  # it takes no blank category
    model = CatBoostClassifier(thread_count=1, verbose=False, cat_features=categories)
    model.fit(train.drop(columns="label").astype(as_text), train["label"])
    return model.predict_proba(test.astype(as_text), thread_count=1)


def processor_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usages)


if __name__ == "__main__":
    fit, *packages = {
        "autogluon": (autogluon, "autogluon.tabular", "catboost", "lightgbm", "xgboost"),
        "catboost": (catboost, "catboost"),
    }[sys.argv[1]]
    for package in packages:  # so that loading them is not timed
        import_module(package)
    tables = pd.read_parquet("train.parquet"), pd.read_parquet("test.parquet")
    started = processor_seconds()
    probabilities = fit(*tables)
    seconds = processor_seconds() - started
    about = {"seconds": seconds, "version": version(packages[0])}
    np.savez("result.npz", probabilities=probabilities, **about)
