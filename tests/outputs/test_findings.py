"""A finding says only what its data can bear."""

import io

import numpy as np
import pandas as pd
import pytest
from conftest import TINY_MODEL
from made_up import add_condition, make_records
from made_up_statuses import with_success
from pytest import approx

QUESTION = {"question": "Which pet barks?", "choices": ["cat", "dog"], "answer": 1}


def findings(box, records, *flags):
    return " ".join(box.report(records, *flags).partition("\nFindings")[2].split())


def retrieved(count, is_right, **fields):
    """Questions in order of confidence, with one retriever at two depths."""
    records = []
    for index in range(count):
        confidence = 0.51 + 0.48 * index / count
        base_right, after_right = is_right(index)
        condition = {"count": 1, "total": 1, "parts": 1, "parts_total": 1} | fields
        condition["probs"] = [0.1, 0.9] if after_right else [0.9, 0.1]
        probs = [1 - confidence, confidence] if base_right else [confidence, 1 - confidence]
        record = {"id": f"q{index}", "answer": 1, "model": {"name": "m"}, "band": "low"}
        conditions = {"bm25:top@1": dict(condition), "bm25:top@10": dict(condition)}
        records.append(record | {"base": {"probs": probs}, "conditions": conditions})
    return records


def mended(_):
    return False, True


def test_a_choice_without_evidence_is_in_no_measure(box):
    records = make_records(120)
    for record in records[::2]:
        add_condition(record, "rival@2", record["conditions"]["rival@2"]["target"], [])
    given = [one["conditions"]["rival@2"] for one in records if one["band"] == "high"]
    accepted = [one["probs"][one["target"]] for one in given if one["count"]]

    said = findings(box, records)
    row = box.table("table1", "band", "condition").loc["high", "rival@2"]
    assert (row.n, row.no_path) == (len(accepted), len(given) - len(accepted))
    assert row.acceptance_median == approx(100 * np.median(accepted))
    assert box.table("table4", "band", "condition").n["high", "rival@2"] == len(accepted)
    assert f"{row.adoption_mean:.1f}% ({row.adoption_mean_ci_low:.1f} to" in said
    tidy = pd.read_csv(io.StringIO(box.read("r/tidy.csv"))).query("condition == 'rival@2'")
    assert list(tidy.acceptance.isna()) == list(tidy["count"] == 0)
    assert box.table("calibration", "condition").n["rival@2"] == (tidy["count"] > 0).sum()

    box.report(records, "--no-skip-pathless")
    assert box.table("table1", "band", "condition").n["high", "rival@2"] == len(given)


def test_choices_with_the_same_tokens_are_left_out_and_none_left_is_an_error(box):
    records = make_records(30)
    for record in records[:12]:
        record["base"]["same_tokens"] = [[0, 1]]
    assert "Left out: 12 questions, as different choices become" in findings(box, records)
    assert box.table("table2").n.sum() == 18
    for record in records:
        record["base"]["same_tokens"] = [[0, 1]]
    assert "the same tokens" in box.fail("report", "-i", box.write("in.jsonl", records))


def test_ten_of_ten_has_an_interval_and_stands_beside_chance(box):
    said = findings(box, retrieved(10, lambda _: (True, True)))
    assert "right on 100.0% (69.2 to 100.0) of 10 questions, where guessing gives 50.0%" in said
    assert "No finding on accuracy: it takes 10 questions, and has 9" in findings(
        box, retrieved(9, mended)
    )


def test_a_finding_names_the_depth_reached_and_no_cutoff_at_the_datas_edge(box):
    said = findings(box, retrieved(40, mended))
    assert "With 1 passage from bm25, its accuracy on 40 questions changes by 100.0" in said
    assert "no confidence at which it stops paying" in said
    assert list(box.table("retrieval-cutoff").cutoff) == [100, 100]

    said = findings(box, retrieved(40, lambda _: (True, False)))
    assert "no confidence at which it clearly helps" in said

    said = findings(box, retrieved(80, lambda index: (index >= 40, index < 40)))
    assert "stops paying above a confidence of 74.4%" in said


def test_cut_or_skipped_cases_withhold_a_finding_and_come_first(box):
    said = findings(box, retrieved(40, mended, parts_total=5))
    assert said.index("40 were cut to fit the model's window") < said.index("With no knowledge")
    assert "changes by" not in said

    records = retrieved(40, mended)
    for record in records[:20]:
        for condition in record["conditions"].values():
            condition |= {"count": 0, "unbuilt": "too long"}
    assert "of bm25:top@1's 40 cases, 20 were skipped (too long)" in findings(box, records)


def test_compared_conditions_hold_the_same_questions(box):
    records = retrieved(40, mended)
    records[0]["conditions"]["bm25:top@10"] |= {"count": 0, "unbuilt": "too long"}
    box.report(records)
    assert list(box.table("retrieval").query("band == 'all'").n) == [39, 39]


def test_a_claim_is_tested_only_in_its_own_conditions(box):
    records = make_records(200)
    for record in records:
        conditions = record["conditions"]
        conditions["gold+noise@1"] = conditions.pop("gold+noise@5")
        conditions["noise@1"] = conditions.pop("noise@10")
        conditions["noise@20"]["missing_noise"] = 18
    assert "at a noise ratio of 1." in findings(box, records)
    why = box.table("claims", "claim").withheld
    assert why["Noise washes that rescue out"] == "its conditions are not in the records"
    assert "200 have less noise than its name says" in why["Noise lowers the top choice a little"]


def test_a_calibrated_model_has_little_calibration_error(box):
    generator = np.random.default_rng(0)
    records = []
    for study in range(40):
        for index, top in enumerate(generator.uniform(0.5, 1, 100)):
            base = {"probs": [top, 1 - top]}
            record = {"dataset": f"d{study}", "id": f"q{index}", "model": "m", "band": "low"}
            record |= {"answer": int(generator.random() > top), "base": base}
            records.append(record | {"conditions": {"empty": base | {"count": 1}}})
    box.report(records)
    table = box.table("calibration")
    assert table.ece.mean() < 3.5  # The plain sum of gaps has a mean of 7.
    assert (table.ece_ci_low == 0).mean() >= 0.93


def test_cut_off_responses_that_could_change_the_statuses_withhold_them(box):
    records = with_success({"none": 1, "gold": 1}, count=20)
    for record in records:
        record |= QUESTION
        record["samples"] = {
            "none": {"counts": [0, 40], "truncated": 60},
            "gold": {"counts": [0, 95], "truncated": 5},
        }
    said = findings(box, records)
    assert "No finding on the statuses without context" in said
    assert "With gold context, 100.0% (83.2 to 100.0) of 20 questions" in said
    assert "a change of" not in said


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--samples 5", "give --samples 6"),
        ("--samples 7 --alpha 0.01", "give --samples 8"),
        ("--samples 50 --temperature 0 --paraphrases 1", "copies, not a sample"),
        ("--samples 50 --top-p 0.001 --paraphrases 1", "copies, not a sample"),
    ],
)
def test_a_design_that_cannot_answer_is_refused_before_it_runs(box, flags, cause):
    inputs = ["-i", box.write("q.jsonl", [QUESTION]), "--model", TINY_MODEL, "-o", "run"]
    assert cause in box.fail("run", "--study", "kscope", *inputs, *flags.split())
    assert not (box.folder / "run").exists()


def test_loose_bounds_on_unlisted_letters_withhold_every_finding(box):
    records = make_records(100)
    for record in records[:20]:
        record["base"]["unlisted"] = {"bound": 0.9}
    assert "No finding on accuracy: 20 of 100 questions" in findings(box, records)
    assert set(box.table("claims").verdict) == {"inconclusive"}
