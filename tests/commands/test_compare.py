import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from skewbench.cli import main
from skewbench.tasks import report


@pytest.fixture
def compare(tmp_path, capsys):
    def compare(table, *options):
        table.to_csv(tmp_path / "scores.csv", index=False)
        assert main(["compare", str(tmp_path / "scores.csv"), "--json", *options]) == 0
        text = capsys.readouterr().out
        assert "NaN" not in text and "Infinity" not in text
        return json.loads(text)

    return compare


def wide(n_sets, **means):
    noise = np.random.default_rng(0).normal(0, 0.01, (n_sets, len(means)))
    scores = pd.DataFrame(noise + list(means.values()), columns=list(means))
    return scores.assign(dataset=[f"set {n}" for n in range(n_sets)])


def test_the_published_z_values_and_correct_p_values(compare, data_dir):
    folder = data_dir.parent / "published"
    if not folder.is_dir():
        pytest.skip("There is no published folder beside SKEWBENCH_DATA_DIR")
    found = compare(pd.read_csv(folder / "whmboost_scores.csv"))
    expected = pd.read_csv(folder / "whmboost_hochberg.csv")
    assert len(expected) == 15
    for row in expected.itertuples():
        versus = found[row.metric]["versus_control"][row.method]
        assert versus["z"] == pytest.approx(row.z, abs=1e-4)
        assert versus["adjusted_p"] == pytest.approx(row.correct_p, rel=1e-4)


def test_a_column_for_each_metric(compare):
    published = pd.read_csv(Path(report.__file__).with_name("published.csv"))
    found = compare(published.query("paper == 'whmboost'")[["dataset", "method", "mauc", "gmean"]])
    assert found["mauc"]["control"] == "whmboost-a"
    assert found["gmean"]["versus_control"]["samme"]["z"] == pytest.approx(5.8352, abs=1e-4)


def test_long_and_wide_agree_and_a_clear_lead_is_real(compare):
    table = wide(12, a=0.9, b=0.7, c=0.5)
    found = compare(table)
    assert found == compare(table.melt("dataset", var_name="method", value_name="score"))
    assert found["score"]["ranks"] == {"a": 1, "b": 2, "c": 3}
    assert "The lead is real" in found["score"]["verdict"]


@pytest.mark.parametrize(
    ("metric", "best"),
    [
        ("log_loss", "b"),
        ("cross_entropy", "b"),
        ("false_alarms", "b"),
        ("neg_log_loss", "a"),
    ],
)
def test_a_loss_is_ranked_low_to_high(compare, metric, best):
    table = wide(8, a=0.9, b=0.7).melt("dataset", var_name="method", value_name=metric)
    assert compare(table)[metric]["control"] == best


def test_a_gap_leaves_out_its_data_set_and_says_so(compare):
    table = wide(9, a=0.9, b=0.7, c=0.5, broken=np.nan)
    table.loc[3, "b"] = np.nan
    found = compare(table)["score"]
    assert found["n_observations"] == 8 and list(found["ranks"]) == ["a", "b", "c"]
    assert "'broken' is not ranked" in found["left_out"][0]
    assert "'set 3' is left out: it has no score for 'b'" in found["left_out"][1]


def test_ties_are_no_evidence(compare):
    found = compare(wide(8, a=0).assign(a=0.1 + 0.2, b=0.3, c=0.3))["score"]
    assert set(found["ranks"].values()) == {2} and found["friedman_p"] == 1
    assert "no evidence" in found["verdict"]


def test_a_shared_lead_says_which_leader_is_meant(compare):
    table = wide(12, a=0.9, c=0.5)
    verdict = compare(table.assign(b=table["a"]))["score"]["verdict"]
    assert verdict.startswith("a and b share the lead") and ". a beats c " in verdict


def test_two_methods_get_wilcoxons_test(compare):
    table = wide(10, a=0.71, b=0.7)
    expected = stats.wilcoxon(table["a"], table["b"]).pvalue
    assert compare(table, "--control", "a")["score"]["versus_control"]["b"]["p"] == pytest.approx(
        expected
    )


def test_splits_never_count_as_data_sets(compare):
    splits = wide(30, a=0.705, b=0.7, c=0.7).assign(dataset="only", split=range(30))
    found = compare(splits, "--control", "a")["score"]
    gaps = splits["a"] - splits["b"]
    assert (found["design"], found["friedman_p"]) == ("splits", None)
    t = gaps.mean() / np.sqrt(gaps.var() * (1 / 30 + 1 / 4))
    assert found["versus_control"]["b"]["z"] == pytest.approx(t)
    two_sets = wide(60, a=0.9, b=0.7, c=0.5).assign(
        dataset=["p", "q"] * 30, split=np.arange(60) // 2
    )
    assert "no evidence" in compare(two_sets)["score"]["verdict"]


def test_a_hostile_name_stays_text_everywhere(compare, tmp_path):
    name = r"=<b>a_b&c%$\x$"
    compare(wide(8, **{name: 0.9, "_b": 0.7, "c": 0.5}), "--out", str(out := tmp_path / "out"))
    html = (out / "report.html").read_text()
    assert "<b>" not in html and r"=&lt;b&gt;a_b&amp;c%$\x$" in html and "http" not in html
    latex = (out / "tables" / "ranking-score.tex").read_text()
    assert r"=\textless{}b\textgreater{}a\_b\&c\%\$\textbackslash{}x\$ & 1.00" in latex
    assert pd.read_csv(out / "tables" / "ranking-score.csv")["Method"][0] == f"'{name}"
    figure = ElementTree.parse(out / "figures" / "critical-difference.svg")
    assert not any(node.tag.endswith("}b") for node in figure.iter())
    assert (out / "figures" / "critical-difference.pdf").read_bytes().startswith(b"%PDF")


def test_a_narrow_lead_that_holds_nearly_everywhere_is_real_though_mean_ranks_miss_it(compare):
    found = compare(wide(15, **{name: 0.9 - 0.02 * at for at, name in enumerate("abcdef")}))[
        "score"
    ]
    assert found["lead_is_real"] and "The lead is real" in found["verdict"]
    assert found["versus_control"]["b"]["adjusted_p"] > 0.05
    assert not any("a" in bar for bar in found["cliques"])


def test_a_named_control_is_the_verdicts_subject_and_changes_no_claim(compare):
    table = wide(15, a=0.9, b=0.7, c=0.7, d=0.5)
    found = compare(table, "--control", "b")["score"]
    assert found["beats"] == compare(table)["score"]["beats"]
    assert found["verdict"].startswith("b, the control, is number ")
    assert "b beats d, and is beaten by a" in found["verdict"]
    assert "no evidence that it differs from c" in found["verdict"]


def test_without_a_claim_the_verdict_says_what_gap_is_ruled_out(compare):
    table = wide(10, a=0.7, b=0.7)
    ends = stats.ttest_rel(table["a"], table["b"]).confidence_interval()
    found = compare(table)["score"]
    bound = float(re.search(r"more than ([\d.]+) is ruled out", found["verdict"])[1])
    assert not found["beats"] and 0 <= bound - np.abs(ends).max() < 0.001


def test_a_leader_at_chance_is_said_to_be_so_first(compare):
    table = wide(10, a=0.5, b=0.4).assign(dataset="only", split=range(10))
    auc = table.melt(["dataset", "split"], var_name="method", value_name="auc")
    for found in compare(auc.assign(f1=auc["auc"] / 2)).values():
        assert found["verdict"].startswith("The leader may be no better than chance")
        assert not found["beats"]


@pytest.mark.parametrize("n_sets", [1, 8])
def test_a_method_that_lacks_splits_changes_nothing_and_is_marked(compare, tmp_path, n_sets):
    table = wide(9 * n_sets, a=0.8, b=0.79, flaky=0.95)
    table = table.assign(dataset=[f"set {n // 9}" for n in table.index], split=table.index % 9)
    table.loc[:2, "flaky"] = np.nan
    alone = compare(table.drop(columns="flaky"))["score"]
    found = compare(table, "--out", str(tmp_path / "out"))["score"]
    assert found.pop("left_out") == [
        "'flaky' is not ranked: it lacks scores on 3 of the 9 splits of 'set 0'."
    ]
    assert found | {"left_out": []} == alone
    latex = (tmp_path / "out/tables/scores-score.tex").read_text()
    _, first, _, flaky = re.search("set 0 &.*", latex)[0].split("&")
    assert "textbf" in first and "textbf" not in flaky and r"$^\dagger$ (6 of 9)" in flaky
    assert pd.read_csv(tmp_path / "out/tables/scores-score.csv")["flaky partial"][0] == "6 of 9"
    assert "† <small>(6 of 9)" in (tmp_path / "out/report.html").read_text()


def test_if_every_method_lacks_a_split_somewhere_the_whole_data_sets_are_ranked(compare):
    table = wide(30, a=0.8, b=0.7).assign(dataset=np.arange(30) // 3, split=np.arange(30) % 3)
    table.loc[0, "a"] = table.loc[3, "b"] = np.nan
    found = compare(table)["score"]
    assert found["n_observations"] == 8 and found["beats"] == [["a", "b"]]


@pytest.mark.parametrize("name", ["Average", "avg. rank", "Grand Total", "mean_std"])
def test_a_summary_row_is_no_data_set(compare, name):
    table = wide(6, a=0.9, b=0.7).replace({"set 5": name, "set 0": "mean-shift"})
    found = compare(table)["score"]
    assert found["pairs"][0]["p"] == 0.0625 and not found["lead_is_real"]
    assert found["left_out"] == [f"{name!r} is left out: it sums up the other rows."]
