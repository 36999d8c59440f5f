"""A fit as it travels to a worker, and what the worker does with it."""

import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from skewbench.algorithms.alignment import probe_rows, scale_of
from skewbench.algorithms.arrays import Floats
from skewbench.algorithms.fallback import FallbackWarning
from skewbench.tasks.methods.method import Method
from skewbench.tasks.model.classifier import Classifier
from skewbench.tasks.model.storage import dump_model
from skewbench.tasks.records.dataset import Dataset
from skewbench.tasks.records.training import Outcome, Status
from skewbench.tasks.split.splits import Split
from skewbench.tasks.train.final_model import Experience, final_model
from skewbench.tasks.train.fitting import fit_model
from skewbench.tasks.train.importance import importances
from skewbench.tasks.train.payload import pack
from skewbench.tasks.train.search import OutOfFold


@dataclass(frozen=True)
class Job:
    """A trial, which gives predictions; or, with no test rows, the refit, which gives a model."""

    key: str
    dataset: Dataset
    table_file: Path
    split: bytes
    method: Method
    seed: int
    chosen: dict[str, Any]
    search: OutOfFold | None  # made by the same trial when it aimed at another metric
    weighs_columns: bool
    experience: Experience | None  # for the refit

    @property
    def files(self) -> list[Path]:
        return [self.table_file, *self.method.own_code.files.values()]

    def moved_to(self, folder: Path) -> Self:
        """The job, for a machine that has its files in `folder`."""
        method = replace(self.method, own_code=self.method.own_code.moved_to(folder))
        return replace(self, table_file=folder / self.table_file.name, method=method)

    def prepare(self, on_compiling: Callable[[], None]) -> None:
        prepare_for(self.method, on_compiling)

    def run(self) -> tuple[Outcome, bytes]:
        started = time.perf_counter()
        try:
            with warnings.catch_warnings(record=True, action="always") as caught:
                outcome, payload = self._fit()
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(where.filename).name}, line {where.lineno}"
            return self.failed(f"{type(error).__name__}: {str(error).strip()[:1000]} ({place})")
        notes = {
            str(each.message).splitlines()[0]
            for each in caught
            if issubclass(each.category, FallbackWarning | ConvergenceWarning)
        }
        busy = time.perf_counter() - started
        return outcome.model_copy(
            update={"notes": sorted({*notes, *outcome.notes}), "busy_seconds": busy}
        ), payload

    def failed(self, cause: str) -> tuple[Outcome, bytes]:
        return Outcome(key=self.key, status=Status.FAILED, cause=cause), b""

    def _fit(self) -> tuple[Outcome, bytes]:
        table, split = _read_table(self.table_file), Split.from_bytes(self.split)
        # Building it imports its libraries, for which no trial should be charged.
        parameters = self.method.parameters()
        started = time.perf_counter()
        fitted = fit_model(
            table, self.dataset, split, self.method, self.seed, self.chosen, self.search
        )
        seconds = {"fit": time.perf_counter() - started}
        if self.search:  # it is charged all the same, so that timings stay comparable
            seconds["fit"] += self.search.seconds
        if hasattr(fitted.classifier.estimator, "membership_seconds_"):
            seconds["membership"] = fitted.classifier.estimator.membership_seconds_
        weights, scale = {}, self._scale(fitted.classifier, table)
        if self.experience is None:
            started, tested = time.perf_counter(), table.iloc[split.test]
            predictions = fitted.classifier.predict(tested)
            seconds["predict"] = time.perf_counter() - started
            payload = pack(predictions, fitted.search, scale)
            if self.weighs_columns:
                truth = tested[self.dataset.target].cat.codes.to_numpy(int)
                weights = importances(fitted.classifier, tested, truth, self.seed)
        else:
            payload = dump_model(
                final_model(fitted.classifier, scale, table, self.dataset, self.experience)
            )
        outcome = Outcome(
            key=self.key,
            status=Status.COMPLETED,
            notes=getattr(fitted.classifier.estimator, "notes_", []),
            chosen=fitted.chosen,
            parameters=parameters if self.experience else {},
            importances=weights,
            seconds=seconds,
            diagnostics=fitted.diagnostics,
        )
        return outcome, payload

    def _scale(self, classifier: Classifier, table: pd.DataFrame) -> Floats | None:
        if not self.dataset.is_users_own:
            return None
        names = self.dataset.features
        rows = probe_rows(table[self.dataset.target].cat.codes.to_numpy(int), len(names))
        probes = {name: table[name].array[own] for name, own in zip(names, rows, strict=True)}
        X = classifier.encoder.transform(pd.DataFrame(probes))
        return scale_of(classifier.probabilities_of(X))


def prepare_for(method: Method, on_compiling: Callable[[], None]) -> None:
    """Do what is neither charged to a trial nor held to its time limit."""
    if "numba" in method.libraries:
        from skewbench.tasks.train.warm_up import warm_up

        warm_up(on_compiling, method.definition.estimator)


@lru_cache(maxsize=2)
def _read_table(path: Path) -> pd.DataFrame:
    return pd.read_parquet(path)
