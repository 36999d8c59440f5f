"""Publishing many files at once, with a kill at every step."""

import itertools
import subprocess
import sys
from pathlib import Path

from skewbench.tasks.swap import swapping
from skewbench.tasks.workspace import write_atomically

OLD = {"mine.txt": "mine", "m/MLmodel": "old", "m/data/model": "old", "gone/MLmodel": "old"}
NEW = {"mine.txt": "mine", "m/MLmodel": "new", "m/data/model": "new", "added/MLmodel": "new"}
KILLED_AT_A_STEP = f"""
import itertools, os, sys
from pathlib import Path
from skewbench.tasks.swap import swapping

def publish(folder, steps):
    changes = ("os.rename", "os.remove", "os.link", "os.symlink", "os.rmdir")
    sys.addaudithook(lambda event, _: event in changes and next(steps) == 0 and os._exit(9))
    with swapping(folder) as (new, removed):
        for name in {[*NEW][1:]}:
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            (new / name).write_text("new")
        removed.add(Path("gone/MLmodel"))
    os._exit(0)

for folder in sys.argv[1:]:
    os.wait() if os.fork() else publish(Path(folder), itertools.count(int(folder), -1))
"""


def seen(folder):
    names = {*OLD, *NEW}
    return {name: (folder / name).read_text() for name in names if (folder / name).exists()}


def fill(folder):
    for name, text in OLD.items():
        write_atomically(folder / name, text.encode())


def test_a_kill_at_any_step_leaves_all_the_old_files_or_all_the_new(tmp_path):
    steps = [str(step) for step in range(80)]
    for step in steps:
        fill(tmp_path / step)
    subprocess.run([sys.executable, "-P", "-c", KILLED_AT_A_STEP, *steps], cwd=tmp_path, check=True)
    found = [seen(tmp_path / step) for step in steps]
    assert [state for state, _ in itertools.groupby(found)] == [OLD, NEW]
    assert not (tmp_path / steps[-1] / ".publishing").exists(), "the last was not killed"

    for step, state in zip(steps, found, strict=True):
        with swapping(folder := tmp_path / step):
            pass
        left = [path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()]
        assert seen(folder) == state and len(left) == len(state)
        assert not any(path.is_symlink() for path in left)


def test_a_file_system_without_links_gets_the_files_too(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("os.symlink", refuse)
    monkeypatch.setattr("os.link", refuse)
    fill(tmp_path)
    with swapping(tmp_path) as (new, removed):
        for name in [*NEW][1:]:
            write_atomically(new / name, b"new")
        removed.add(Path("gone/MLmodel"))
    assert seen(tmp_path) == NEW and not (tmp_path / "gone").exists()
