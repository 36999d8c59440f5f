"""How time grows with ten times the rows, columns, classes, data sets and splits."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.utils import get_tags

from benchmarks.command import RUN, SKEWBENCH, run
from benchmarks.timing import heading, seconds, show, timed
from skewbench import algorithms

_ESTIMATORS = ["FuzzySVC", "FuzzySVCCV", "WHMBoostClassifier", "SMOTEBoostClassifier"]
_ESTIMATORS += ["SelfPacedEnsembleClassifier", "AutoImbalanceClassifier"]
_ESTIMATORS += ["AdaCostClassifier", "RHSBoostClassifier"]


class Shape(NamedTuple):
    rows: int = 600
    columns: int = 10
    classes: int = 3
    datasets: int = 2
    splits: int = 5

    def grown(self, axis: str) -> Shape:
        return self._replace(**{axis: 10 * getattr(self, axis)})


def _table(shape: Shape, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    shares = 1 / np.linspace(1, 6, shape.classes)
    return make_classification(
        shape.rows,
        shape.columns,
        n_informative=max(6, (2 * shape.classes).bit_length()),
        n_classes=shape.classes,
        weights=list(shares / shares.sum()),
        random_state=seed,
    )


def write_table(file: Path, shape: Shape, seed: int = 0) -> None:
    X, y = _table(shape, seed)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(file, index=False)


def _fit_and_predict(name: str, X: np.ndarray, y: np.ndarray) -> Any:
    model = getattr(algorithms, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    if not get_tags(model).classifier_tags.multi_class:
        y = y == y.max()
    return model.fit(X, y).predict(X)


def estimators() -> None:
    axes = Shape._fields[:3]
    heading("Fit and prediction", "Estimator", "Usual", *(f"10x {axis}" for axis in axes))
    tables = [_table(shape) for shape in (Shape(), *map(Shape().grown, axes))]
    for name in _ESTIMATORS:
        # Long enough for a second call where the first pays for fresh memory.
        times = [timed(partial(_fit_and_predict, name, *table), 2)[0] for table in tables]
        show(f"`{name}`", *map(seconds, times))


def _commands(folder: Path, shape: Shape) -> dict[str, float]:
    files = [f"table{number}.csv" for number in range(shape.datasets)]
    for seed, file in enumerate(files):
        write_table(folder / file, shape, seed)
    study = f'datasets = {files}\nmethods = ["logistic", "rusboost"]\n'
    (folder / "study.toml").write_text(f"{study}[splitting]\nrepeats = {shape.splits}\n")
    model = "out/models/table0", files[0]
    goal = "--positive", str(shape.classes - 1), "--review", "0.1"
    commands = {
        "run": [*RUN, "study.toml", "--fresh"],
        "inspect": [*SKEWBENCH, "inspect", files[0]],
        "predict": [*SKEWBENCH, "predict", *model],
        "--explain": [*SKEWBENCH, "predict", *model, "--explain", "3"],
        "score": [*SKEWBENCH, "score", *model],
        "compare": [*SKEWBENCH, "compare", "out/scores.csv"],
        "export": [*SKEWBENCH, "export", "study.toml", "--out", "exported"],
        "--review": [*RUN, "study.toml", "--fresh", *goal],
    }
    return {name: run(folder, *command)[0] for name, command in commands.items()}


def commands() -> None:
    shapes = {"Usual": Shape()} | {f"10x {axis}": Shape().grown(axis) for axis in Shape._fields}
    with tempfile.TemporaryDirectory() as folder:
        run(folder, *RUN, "--datasets", "glass", "--methods", "logistic")  # sets the databases up
        times = [_commands(Path(folder), shape) for shape in shapes.values()]
    heading("The commands", "Command", *shapes)
    for name in times[0]:
        show(f"`{name}`", *(seconds(each[name]) for each in times))
