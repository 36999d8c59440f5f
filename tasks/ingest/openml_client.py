"""Run as a program: save an OpenML data set as ARFF, with the roles that OpenML gives columns."""

import os
import shutil
import sys
from pathlib import Path


def save(number: int, path: Path) -> None:
    import openml

    if server := os.environ.get("SKEWBENCH_OPENML_SERVER"):
        openml.config.server = server
    # The client only downloads: its own reader fails on sparse sets and on dates.
    dataset = openml.datasets.get_dataset(number, download_data=True)
    roles = {
        "outputs": (dataset.default_target_attribute or "").split(","),
        "ignore": [dataset.row_id_attribute, *(dataset.ignore_attribute or ())],
    }
    with path.open("wb") as saved, Path(str(dataset.data_file)).open("rb") as downloaded:
        saved.write(b"@relation openml\n")
        for role, names in roles.items():
            saved.write(f"@{role} {', '.join(map(repr, filter(None, names)))}\n".encode())
        shutil.copyfileobj(downloaded, saved)


if __name__ == "__main__":
    save(int(sys.argv[1]), Path(sys.argv[2]))
