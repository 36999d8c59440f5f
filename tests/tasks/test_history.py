from skewbench.tasks.compare.history import previous_run
from skewbench.tasks.records.run import Run
from skewbench.tasks.study import Study


def test_the_previous_run_is_the_studys_last_whole_one_and_no_other_is_read(workspace, monkeypatch):
    runs = {}
    for started, name in enumerate(["old", "last", "damaged", "other", "unfinished", "now"]):
        runs[name] = Run(
            id=name,
            study=Study(name="b" if name == "other" else "a", datasets=["glass"]),
            started=started,
            finished=None if name == "unfinished" else started + 0.5,
            versions={},
            tracker="",
        )
        workspace.save_run(runs[name])
    workspace.run("damaged").write_bytes(workspace.run("damaged").read_bytes()[:-9])
    read, load = [], type(workspace).load_run
    monkeypatch.setattr(
        type(workspace), "load_run", lambda self, name: read.append(name) or load(self, name)
    )
    assert previous_run(runs["now"], workspace) == runs["last"]
    assert read == ["damaged", "last"]
