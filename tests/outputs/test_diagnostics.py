import numpy as np
import pandas as pd
import pytest
from made_up import acceptance, is_right, make_records, probs_under, statement_probs
from pytest import approx
from scipy.stats import norm

RECORDS = make_records(300)


@pytest.fixture(scope="module")
def reported(module_box):
    module_box.report(RECORDS)
    return module_box


def calibration(name):
    records = [record for record in RECORDS if record["conditions"]["rival@2"]["count"]]
    probs = np.array([probs_under(record, name) for record in records])
    truth = np.eye(4)[[record["answer"] for record in records]]
    top = pd.Series(probs.max(1))
    bins = np.ceil(10 * top)
    gaps = ([is_right(record, name) for record in records] - top).groupby(bins).sum()
    deviations = np.sqrt((top * (1 - top)).groupby(bins).sum())
    signs = 2 * gaps / deviations
    error = (gaps * (2 * norm.cdf(signs) - 1) - 4 * deviations * norm.pdf(signs)).sum()
    return [100 * error / len(records), 100 * ((probs - truth) ** 2).sum(1).mean()]


def test_ece_and_brier(reported):
    row = reported.table("calibration", "condition").loc["rival@2"]
    assert [row.ece_before, row.brier_before] == approx(calibration("base"))
    assert [row.ece, row.brier] == approx(calibration("rival@2"))


def evidence_frame():
    return pd.DataFrame(
        {
            "id": record["id"],
            "target": one["target"],
            "is_rival": one["target"] != probs_under(record, "base").argmax(),
            "last relation": one["relations"][-1].removeprefix("inverse of "),
            "edges": str(len(one["relations"])),
            "edge weight": {0.5: "0 to under 1", 1: "1", 1.5: "1 to under 2", 4: "2 or more"}[
                one["weight"]
            ],
            "lift": statement_probs(record, [i])[0, one["target"]]
            - record["base"]["probs"][one["target"]],
        }
        for record in RECORDS
        for i, one in enumerate(record["statements"])
        if one["kind"] == "evidence"
    )


@pytest.mark.parametrize("feature", ["last relation", "edges", "edge weight"])
def test_acceptance_by_feature(reported, feature):
    rivals = evidence_frame().query("is_rival")
    expected = 100 * rivals.groupby([feature, "id"]).lift.mean().groupby(feature).mean()
    assert dict(reported.table("evidence-features", "feature", "value").lift[feature]) == approx(
        dict(expected)
    )


def test_contradictions(reported):
    lifts = (
        evidence_frame()
        .groupby(["id", "target"])
        .lift.agg(["min", "max", "size"])
        .query("size > 1")
    )
    flagged = ((lifts["max"] >= 0.1) & (lifts["min"] <= -0.1)).groupby("id").any()
    row = reported.table("contradictions", "band").loc["all"]
    assert flagged.any()
    assert [row.n, row.contradictory] == approx([len(flagged), 100 * flagged.mean()])


def test_right_and_wrong_rivals(reported):
    sides = {True: [], False: []}
    for record in RECORDS:
        rival = record["conditions"]["rival@3"]
        if rival["count"] and not is_right(record, "base"):
            sides[rival["target"] == record["answer"]].append(100 * acceptance(record, "rival@3"))
    row = reported.table("right-and-wrong-rivals", "rank").loc["3"]
    assert [row.right, row.wrong] == approx([np.mean(sides[True]), np.mean(sides[False])])


def test_a_retriever_stops_paying_where_the_model_is_better_than_it(box):
    """The model is calibrated, and the retriever's answer is right three times in four."""
    generator = np.random.default_rng(0)
    records = []
    for index in range(4000):
        confidence = generator.uniform(0.5, 1)
        answer = int(generator.random() > confidence)
        said = answer if generator.random() < 0.75 else 1 - answer
        conditions = {"a:b:top@3": {"count": 1, "probs": list(np.eye(2)[said])}}
        record = {"id": index, "model": "m", "answer": answer, "conditions": conditions}
        records.append(record | {"base": {"probs": [confidence, 1 - confidence]}})
    box.report(records, "--band-edges", "0.65,0.85")
    records.sort(key=lambda record: record["base"]["probs"][0])
    gains = np.array(
        [is_right(record, "a:b:top@3") - is_right(record, "base") for record in records]
    )
    row = box.table("retrieval", "retriever", "k", "band").loc["a:b", 3, "all"]
    assert [row.helped, row.harmed] == [(gains > 0).sum(), (gains < 0).sum()]
    (row,) = box.table("retrieval-cutoff").itertuples()
    assert row.cutoff == approx(100 * records[gains.cumsum().argmax()]["base"]["probs"][0])
    assert row.cutoff_ci_low < 75 < row.cutoff_ci_high
    assert row.gain_ci_low < 6.25 < row.gain_ci_high
