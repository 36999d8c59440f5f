"""Run as a program: save an OpenML data set, with its declared target, as Parquet."""

import os
import sys
from typing import Any


def save(number: int, path: str) -> None:
    import openml

    if server := os.environ.get("SKEWBENCH_OPENML_SERVER"):
        openml.config.server = server
    dataset = openml.datasets.get_dataset(number, download_data=True)
    frame: Any = dataset.get_data()[0]
    # Sparse ARFF arrives as sparse columns, which Parquet cannot hold.
    sparse = [name for name in frame if hasattr(frame[name], "sparse")]
    for name in sparse:
        frame[name] = frame[name].sparse.to_dense()
    frame.attrs = {"target": dataset.default_target_attribute}
    frame.to_parquet(path)


if __name__ == "__main__":
    save(int(sys.argv[1]), sys.argv[2])
