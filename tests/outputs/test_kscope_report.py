import re

import numpy as np
import pandas as pd
import pytest
from conftest import DEMO, ROOT, TINY_MODEL
from made_up import make_records
from made_up_statuses import STATUSES, record, with_success
from scipy import stats

CHANCES = {
    "none": 0.3,
    "gold": 0.6,
    "noisy": 0.4,
    "gold+credibility": 0.75,
    "gold+naive": 0.4,
    "gold+constrained": 0.6,
    "gold+combined": 0.9,
}


def frame_of(records):
    return pd.DataFrame(
        [{name: entry["status"] for name, entry in one["status"].items()} for one in records]
    )


def test_shares_transitions_and_rewrites_match_pandas(box):
    records = with_success(CHANCES)
    for one in records[:50]:
        one["status"]["gold+naive"] = {"status": None, "unmeasured": "the rewrite is empty"}
    box.report(records, "--against", "published")
    frame = frame_of(records)
    shares = box.table("status-shares", "context")
    for context in CHANCES:
        assert shares.loc[context, STATUSES].tolist() == pytest.approx(
            100 * frame[context].value_counts(normalize=True)[STATUSES].to_numpy()
        )
    expected = stats.binomtest((frame.gold == STATUSES[0]).sum(), 400).proportion_ci()
    assert shares.loc[
        "gold", ["consistent_correct_ci_low", "consistent_correct_ci_high"]
    ].tolist() == pytest.approx(100 * np.array(expected), abs=1)
    matrix = 100 * pd.crosstab(frame.none, frame.gold, normalize="index")
    assert box.table("status-transitions", "context", "from").loc["gold"][
        list(matrix.columns)
    ].to_numpy() == pytest.approx(matrix.to_numpy())
    assert box.table("success", "context", "from").loc["gold"].success.to_numpy() == pytest.approx(
        matrix[STATUSES[0]].to_numpy()
    )

    paired = frame.dropna()
    change = 100 * (
        (paired["gold+naive"] == STATUSES[0]).astype(int) - (paired.gold == STATUSES[0])
    )
    ours = box.table("rewrites", "context", "from").loc["gold+naive"]
    assert ours.change[STATUSES].to_numpy() == pytest.approx(
        change.groupby(paired.none).mean()[STATUSES].to_numpy()
    )
    assert ours.loc["all", "n"] == 350
    assert ours.loc["all", "change_ci_high"] == pytest.approx(
        change.mean() + 1.96 * stats.sem(change), abs=1
    )
    assert box.table("kscope-left-out")[["context", "what", "n"]].to_numpy().tolist() == [
        ["gold+naive", "no status: the rewrite is empty", 50]
    ]
    assert set(shares.rule) == {"stepdown"}
    assert not (box.folder / "r/table1.csv").exists()


def verdicts(box, model):
    return (
        box.table("kscope-claims")
        .query("model == @model")
        .groupby("claim", sort=False)
        .verdict.first()
    )


def test_the_claims_follow_the_data(box):
    larger = {"none": 0.5, "gold": 0.6, "noisy": 0.7, "gold+naive": 0.7}
    records = with_success(CHANCES, 2000, "Llama-3.2-3B") + with_success(
        larger, 2000, "Meta-Llama-3-8B", 1
    )
    records += with_success({"none": 0.3, "gold": 0.4}, 2000, "Llama-3.2-3B", 2, answer_form="open")
    box.report(records, "--against", "published", "--resamples", 200)
    assert list(verdicts(box, "Llama-3.2-3B")) == [
        "supported",
        *["inconclusive"] * 2,
        "supported",
        "inconclusive",
        *["supported"] * 3,
    ]
    assert list(verdicts(box, "Meta-Llama-3-8B"))[:6] == [
        *["supported"] * 3,
        "contradicted",
        "inconclusive",
        "contradicted",
    ]
    assert (
        verdicts(box, "Llama-3.2-3B, open")["Open answers gain less than multiple choice"]
        == "supported"
    )
    published = box.table("kscope-published", "model", "row").loc[
        "Meta-Llama-3-8B", "gold, consistent_correct"
    ]
    assert (published.source, published.published) == ("Llama-8B", pytest.approx(77.1))


def test_stability_is_what_smaller_runs_would_have_found(box):
    random = np.random.default_rng(0)
    readings = [random.choice(3, 40, p=random.dirichlet([1, 1, 1])).tolist() for _ in range(80)]

    def classified(keep):
        records = []
        for index, drawn in enumerate(readings):
            places = [place for place in range(40) if keep(place)]
            kept = [drawn[place] for place in places]
            samples = {
                "counts": np.bincount(kept, minlength=3).tolist(),
                "readings": kept,
                "wordings": [place % 4 for place in places],
            }
            records.append(record(index, 80, {}) | {"answer": 0, "samples": {"none": samples}})
        return box.stage("status", records)

    whole = classified(lambda _: True)
    box.report(whole)
    table = box.table("status-stability", "varied", "size")

    def differ(one, other):
        return pytest.approx(100 * (frame_of(one).none != frame_of(other).none).mean())

    half = classified(lambda place: place < 20)
    assert table.loc["responses", 20].differs == differ(half, whole)
    assert table.loc["responses", 20].changed == differ(half, classified(lambda place: place < 16))
    assert table.loc["wordings", 2].differs == differ(
        classified(lambda place: place % 4 < 2), whole
    )
    assert table.loc["wordings", 2].differs_by_chance == differ(half, whole)


def test_records_of_both_studies_cross_status_with_band(box):
    records = make_records(200, model="m")
    for one, other in zip(records, with_success({"none": 0.4}, 200), strict=True):
        one["status"] = other["status"]
    box.report(records)
    frame = frame_of(records).assign(
        band=[one["band"] for one in records], id=[one["id"] for one in records]
    )
    expected = 100 * pd.crosstab(frame.band, frame.none, normalize="index")
    assert box.table("status-by-band", "band")[list(expected.columns)].to_numpy() == pytest.approx(
        expected.to_numpy()
    )
    rivals = (
        pd.read_csv(box.folder / "r/tidy.csv")
        .query("condition.str.startswith('rival') and count > 0")
        .merge(frame, on="id")
    )
    ours = box.table("acceptance-by-status", "status")
    assert ours.acceptance.to_numpy() == pytest.approx(
        100 * rivals.groupby("none").acceptance.median().to_numpy()
    )


def test_an_incomplete_set_is_refused(box):
    assert "399 of 400" in box.fail(
        "report", "-i", box.write("in.jsonl", with_success(CHANCES)[1:])
    )


def test_run_gives_the_records_of_the_pipe_and_export_keeps_the_report(box):
    config = [
        "--config",
        ROOT / "configs/kscope-demo.yaml",
        "--model",
        TINY_MODEL,
        "--max-tokens",
        2000,
    ]
    flags = ["--samples", 12, "--max-new-tokens", 3]
    box.succeed(
        "run",
        *config,
        *flags,
        "--limit",
        3,
        "--embedder",
        "none",
        "--augmentations",
        "credibility",
        "-o",
        "run",
    )
    box.environment["KGPROBE_CACHE"] += "-other"
    records = box.stage("paraphrase", box.records(DEMO / "contexts.jsonl")[:3], *config)
    records = box.stage("augment", records, *config, "--augmentations", "credibility")
    records = box.stage("sample", records, *config, *flags, "--answer-form", "choices")
    records = box.stage("features", box.stage("status", records), *config, "--embedder", "none")
    assert records == box.records("run/untied_gated/features.jsonl")
    assert "clusters" in box.records("run/untied_gated-open/status.jsonl")[0]["samples"]["gold"]

    box.succeed("export", "-i", "run", "-o", "scores.jsonl")
    assert not re.search(r'mercury|"text"|"responses":\[', box.read("scores.jsonl"), re.IGNORECASE)
    box.succeed("report", "-i", "scores.jsonl", "-o", "r")
    for name in (
        "status-shares.csv",
        "status-stability.csv",
        "rewrite-features.csv",
        "statuses.csv",
    ):
        assert box.read(f"r/{name}") == box.read(f"run/report/{name}")


def test_a_slip_in_a_context_name_is_found_before_any_work(box):
    message = box.fail(
        "run", "--config", ROOT / "configs/kscope-demo.yaml", "--contexts", "none,glod", "-o", "run"
    )
    assert '"glod"' in message
    assert not (box.folder / "run").exists()
