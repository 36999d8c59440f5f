import numpy as np
import pytest

from helpers import claims, ingested
from skewbench.tasks.split.splits import Split, draw_splits, load_labels
from skewbench.tasks.study import Splitting

TABLE = claims(200).assign(patient=np.arange(200) % 30)


def drawn(workspace, plan, **options):
    dataset = ingested(TABLE, workspace, **options)
    digests = draw_splits(dataset, plan, 0, workspace).digests
    splits = [Split.from_bytes(workspace.split(each).read_bytes()) for each in digests]
    return dataset, splits


def every_division(splits):
    for split in splits:
        assert split.inner
        yield split.train, split.test
        yield from ((split.train[rest], split.train[held]) for rest, held in split.inner)


def test_holdout_is_stratified_and_more_repeats_keep_the_first(workspace):
    dataset, splits = drawn(workspace, Splitting(repeats=4), drop=["patient"])
    labels = load_labels(dataset, workspace)
    assert [np.bincount(labels[each.test]).tolist() for each in splits] == [[32, 8]] * 4
    assert len({each.test.tobytes() for each in splits}) == 4
    np.testing.assert_array_equal(
        drawn(workspace, Splitting(repeats=2), drop=["patient"])[1][1].roles, splits[1].roles
    )
    assert not any(np.intersect1d(*sides).size for sides in every_division(splits))


def test_each_repeat_of_kfold_tests_every_row_once(workspace):
    _, splits = drawn(workspace, Splitting(kind="kfold", folds=4, repeats=2))
    for repeat in (splits[:4], splits[4:]):
        assert sorted(np.concatenate([each.test for each in repeat])) == list(range(200))


@pytest.mark.parametrize("kind", ["holdout", "kfold"])
def test_a_group_stays_on_one_side_of_every_division(workspace, kind):
    dataset, splits = drawn(workspace, Splitting(kind=kind, repeats=3), group="patient")
    assert "patient" not in dataset.features
    assert len({each.test.tobytes() for each in splits}) >= 3
    for train, test in every_division(splits):
        assert set(TABLE["patient"][train]).isdisjoint(TABLE["patient"][test])


def test_every_division_trains_on_the_past(workspace):
    _, splits = drawn(workspace, Splitting(repeats=4), time="filed")
    assert len(splits) == 4
    for train, test in every_division(splits):
        assert TABLE["filed"][train].max() < TABLE["filed"][test].min()


def test_one_group_cannot_be_split(workspace):
    dataset = ingested(TABLE.assign(patient=1), workspace, group="patient")
    splits = draw_splits(dataset, Splitting(), 0, workspace)
    assert not splits.digests and "several values of 'patient'" in splits.obstacle


@pytest.mark.parametrize("share", [0.15, 0.4, 0.7])
def test_the_test_share_holds_with_groups(workspace, share):
    dataset, splits = drawn(workspace, Splitting(test_share=share), group="patient")
    assert np.mean([len(each.test) / 200 for each in splits]) == pytest.approx(share, abs=0.02)
    labels = load_labels(dataset, workspace)
    assert all(np.ptp(labels[side]) for each in splits for side in (each.train, each.test))


def test_a_class_counts_once_in_each_group_that_holds_it(workspace):
    dataset = ingested(TABLE, workspace, group="patient")
    expected = TABLE.groupby("outcome")["patient"].nunique()[list(dataset.classes)].tolist()
    assert draw_splits(dataset, Splitting(), 0, workspace).units == expected


def test_a_limit_keeps_the_first_splits(workspace):
    _, every = drawn(workspace, Splitting(kind="kfold", repeats=2))
    _, some = drawn(workspace, Splitting(kind="kfold", repeats=2, limit=7))
    assert [each.roles.tobytes() for each in some] == [each.roles.tobytes() for each in every[:7]]
