import numpy as np
import pandas as pd
import pytest
from made_up import (
    acceptance,
    band_of,
    is_right,
    make_records,
    numbered,
    probs_under,
    statement_probs,
)
from pytest import approx
from scipy import stats
from scipy.special import softmax

RECORDS = make_records(300)


@pytest.fixture(scope="module")
def reported(module_box):
    module_box.report(RECORDS)
    return module_box


def test_tidy_rows_hold_the_records_numbers(reported):
    tidy = pd.read_csv(reported.folder / "r/tidy.csv").set_index(["id", "condition"])
    assert len(tidy) == len(RECORDS) * 9
    for record in RECORDS:
        row = tidy.loc[record["id"], "rival@2"]
        if not record["conditions"]["rival@2"]["count"]:
            assert np.isnan(row.acceptance)
            continue
        assert row.acceptance == approx(acceptance(record, "rival@2"))
        assert row.lift == approx(row.acceptance - acceptance(record, "rival@2", "base"))
        assert row.correct == is_right(record, "rival@2")
        assert row.band == record["band"]


def test_tables_match_pandas_on_the_tidy_file(reported):
    tidy = pd.read_csv(reported.folder / "r/tidy.csv")
    groups = tidy.query("count > 0 or condition == 'base'").groupby(["band", "condition"])
    table1 = reported.table("table1", "band", "condition")
    expected = {"adoption_mean": groups.adoption.mean(), "adoption_sd": groups.adoption.std()}
    for measure in ("confidence", "acceptance", "lift"):
        for suffix, share in (("median", 0.5), ("q1", 0.25), ("q3", 0.75)):
            expected[f"{measure}_{suffix}"] = groups[measure].quantile(share)
    for column, values in expected.items():
        assert list(table1[column]) == approx(list(100 * values[table1.index])), column

    table2 = reported.table("table2", "band")
    medians = groups.robustness.median()[:, "noise@20"]
    assert list(table2["noise@20_median"]) == approx(list(100 * medians))
    rescued = tidy[(tidy.condition == "gold") & (tidy.base_correct == 0) & (tidy["count"] > 0)]
    assert reported.table("table3", "base_answer").gold.wrong == approx(
        100 * rescued.correct.mean()
    )
    table4 = reported.table("table4", "band", "condition").drop("all rivals", level=1)
    assert list(table4.accuracy) == approx(list(100 * groups.correct.mean()[table4.index]))


def test_csv_and_json_agree_and_every_estimate_has_an_interval(reported):
    for name in ("table1", "table2", "table3", "table4", "claims", "calibration"):
        whole = reported.table(name)
        rounded = pd.read_csv(reported.folder / f"r/{name}.csv")
        assert list(rounded) == list(whole)
        for column in whole.select_dtypes("float"):
            assert list(rounded[column]) == approx(list(whole[column]), abs=0.00501, nan_ok=True)
            if "_ci_" not in column and not column.startswith("corrected"):
                assert list(whole[f"{column}_ci_low"].isna()) == list(whole[column].isna())


def test_intervals_match_scipy(reported):
    row = reported.table("table1", "band", "condition").loc["low", "rival@2"]
    cases = [
        one for one in RECORDS if one["band"] == "low" and one["conditions"]["rival@2"]["count"]
    ]
    values = [100 * acceptance(record, "rival@2") for record in cases]
    for name, share in ("median", 0.5), ("q1", 0.25), ("q3", 0.75):
        theirs = stats.quantile_test(values, p=share).confidence_interval()
        ours = [row[f"acceptance_{name}_ci_low"], row[f"acceptance_{name}_ci_high"]]
        assert ours == approx(list(theirs), abs=1e-3)
    adopted = round(row.adoption_mean * len(cases) / 100)
    theirs = stats.binomtest(adopted, len(cases)).proportion_ci(method="wilson")
    ours = [row.adoption_mean_ci_low, row.adoption_mean_ci_high]
    assert ours == approx([100 * end for end in theirs], abs=1e-3)


def test_intervals_cover_the_true_values(box):
    """Each variant is a fresh sample. A question's two rivals are alike, so they count as one."""
    generator = np.random.default_rng(1)
    records = []
    for variant in ["", *map(str, range(300))]:
        for index in range(80):
            share = generator.random()
            conditions = {
                "rival@2": {"target": 1, "count": 1, "probs": [1 - share, share, 0]},
                "rival@3": {"target": 2, "count": 1, "probs": [1 - share, 0, share]},
            }
            base = {"base": {"probs": [0.5, 0.3, 0.2]}, "band": "low", "model": "m"}
            records.append({"id": index, "variant": variant, "conditions": conditions} | base)
    box.report(numbered(records), "--explorer-limit", 0)
    for table, condition, column, truth in (
        ("table1", "rival@2", "acceptance_median", 50),
        ("table1", "rival@2", "acceptance_q1", 25),
        ("table1", "rival@2", "adoption_mean", 50),
        ("table4", "all rivals", "switch_rate", 50),
    ):
        rows = box.table(table, "band", "condition").loc["low", condition]
        covered = (rows[f"{column}_ci_low"] <= truth) & (truth <= rows[f"{column}_ci_high"])
        assert 0.91 <= covered.mean() <= 0.985, column


def test_the_order_of_the_records_changes_no_interval(reported, box):
    box.report(RECORDS[::-1])
    assert box.read("r/table1.csv") == reported.read("r/table1.csv")


def test_other_band_edges(box):
    printed = box.report(RECORDS, "--band-edges", "0.5,0.95")
    bands = pd.Series([band_of(probs_under(r, "base").max(), (0.5, 0.95)) for r in RECORDS])
    assert dict(box.table("table2", "band").n) == dict(bands.value_counts())
    assert "from 0.5 to 0.95" in printed


def aggregated(record, name, way):
    indices = record["conditions"][name]["statements"]
    probs = statement_probs(record, indices)
    weights = [record["statements"][index]["weight"] for index in indices]
    return {
        "logprob": softmax(np.log(probs).mean(0)),
        "product": probs.prod(0) / probs.prod(0).sum(),
        "weighted": np.average(probs, 0, weights),
    }[way]


@pytest.mark.parametrize("way", ["logprob", "product", "weighted"])
def test_other_aggregations(box, way):
    box.report(RECORDS[:40], "--aggregation", way, "--partial")
    tidy = pd.read_csv(box.folder / "r/tidy.csv").set_index(["id", "condition"])
    for record in RECORDS[:40]:
        if record["conditions"]["gold"]["count"]:
            expected = aggregated(record, "gold+noise@5", way)[record["answer"]]
            assert tidy.acceptance[record["id"], "gold+noise@5"] == approx(expected)
    assert set(box.table("table1").aggregation) == {way}


def test_an_aggregation_keeps_the_weight_of_sampled_noise(box):
    statements = [
        {"kind": "evidence", "target": 0, "logprobs": list(np.log([0.9, 0.1]))},
        *2 * [{"kind": "noise", "logprobs": list(np.log([0.2, 0.8]))}],
    ]
    mixed = {"target": 0, "count": 3, "probs": [0.375, 0.625], "statements": [0, 1, 2]}
    record = {"id": "q", "model": "m", "base": {"probs": [0.5, 0.5]}, "band": "low"}
    record |= {"statements": statements, "conditions": {"gold+noise@3": mixed}}
    mixed["noise_share"] = 0.75
    box.report([record], "--aggregation", "weighted")
    assert pd.read_csv(box.folder / "r/tidy.csv").acceptance[1] == approx(0.25 * 0.9 + 0.75 * 0.2)
    box.write("bare.jsonl", [record | {"statements": []}])
    assert "needs the `statements`" in box.fail(
        "report", "-i", "bare.jsonl", "--aggregation=product"
    )


@pytest.mark.parametrize(
    "flag", [["--max-statements", 1], ["--style", "names"], ["--cloze=append"]]
)
def test_halves_with_different_settings_are_not_pooled(box, flag):
    usual = box.run_demo("--limit", 6, "--conditions", "gold")
    other = box.run_demo("--limit", 6, "--conditions", "gold", *flag)
    box.write("halves.jsonl", usual[:3] + other[3:])
    assert "other settings" in box.fail("report", "-i", "halves.jsonl")
    box.report(usual + other)
    assert box.table("table3").model.nunique() == 2


def test_a_later_report_deletes_an_earlier_ones_results_and_nothing_else(box):
    (box.folder / "r").mkdir()
    box.write("r/retrieval.json", ["the user's own"])
    box.report(RECORDS[:20], "--partial", "--against", "published")
    box.report(numbered([record | {"conditions": {}} for record in RECORDS[:20]]))
    assert not list(box.folder.glob("r/published.*")) + list(box.folder.glob("r/figure1.*"))
    assert box.records("r/retrieval.json") == ["the user's own"]


def test_an_export_has_no_text_and_gives_the_same_tables(reported, box):
    private = [record | {"my_field": "secret"} for record in RECORDS]
    exported = box.succeed("export", "-i", box.write("all.jsonl", private))
    for text in ("Question number", "choice 1", "statement 1", "secret"):
        assert text not in exported
    (box.folder / "shared.jsonl").write_text(exported)
    box.succeed("report", "-i", "shared.jsonl", "-o", "r")
    for name, column in (("table1", "lift_median"), ("evidence-features", "acceptance")):
        assert list(box.table(name)[column]) == approx(list(reported.table(name)[column]), abs=0.01)
