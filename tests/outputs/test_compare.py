import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from made_up import acceptance, make_records, numbered, pushed
from pytest import approx
from scipy import stats

WEAK = make_records(200, respond=pushed(2), model="weak")
STRONG = make_records(150, respond=pushed(2.2), model="strong")


def test_differences_are_paired_on_the_common_questions(box):
    box.succeed("compare", box.write("a", WEAK), box.write("b", STRONG[::-1]), "-o", "r")
    row = box.table("compare", "row", "measure").loc["rival@2", "acceptance"]
    a, b = (
        [100 * acceptance(r, "rival@2") for r in side[:150] if r["conditions"]["rival@2"]["count"]]
        for side in (WEAK, STRONG)
    )
    assert [row.a, row.b, row.difference] == approx(
        [np.mean(a), np.mean(b), np.mean(b) - np.mean(a)]
    )
    theirs = stats.bootstrap([np.subtract(b, a)], np.mean, method="percentile", rng=0)
    ours = [row.difference_ci_low, row.difference_ci_high]
    low, high = theirs.confidence_interval
    # It allows for a large difference that no question happened to show.
    assert low - 0.3 < ours[0] < low and high < ours[1] < high + 0.3
    # Far smaller than either side's own uncertainty, so only pairing can show it.
    assert row.larger == "B" and row.a_ci_high > row.b_ci_low
    assert row.n == len(a)
    # The two have the same base scores.
    lift = box.table("compare", "row", "measure").loc["rival@2", "lift"]
    assert [lift.difference_ci_low, lift.difference_ci_high] == ours
    assert "150 in common" in box.read("r/compare.md")


def test_two_models_of_one_run(box):
    box.write("both", WEAK + STRONG)
    by_name = box.succeed("compare", "-i", "both", "weak", "strong")
    assert by_name == box.succeed("compare", box.write("a", WEAK), box.write("b", STRONG))
    assert "strong, support@1, weak" in box.fail("compare", "-i", "both", "weak", "stronk")


def test_two_runs_pair_their_models_by_name(box):
    box.succeed("compare", box.write("a", WEAK + STRONG), box.write("b", STRONG + WEAK), "-o", "r")
    differences = box.table("compare-tables")
    assert set(differences.model) == {"weak", "strong"}
    assert set(differences.difference.dropna()) == {0}


def test_what_cannot_be_paired_is_refused(box):
    box.write("a", WEAK)
    renamed = [record | {"id": "other" + record["id"]} for record in STRONG]
    assert "no question id in common" in box.fail("compare", "a", box.write("b", renamed))
    assert "another answer" in box.fail("compare", "a", box.write("b", make_records(50, seed=1)))
    assert "cannot pair" in box.fail("compare", "a", box.write("b", STRONG + make_records(5)))
    assert "incomplete" in box.fail("compare", "a", box.write("b", STRONG[:9]))
    assert "there is no c" in box.fail("compare", "a", "c")


def test_the_papers_figures_stand_beside_ours(box):
    source = ROOT / "../shared/reference/published-table1.csv"
    if not source.exists():
        pytest.skip(f"the published tables are not at {source}")
    printed = (
        pd.read_csv(source).set_index(["Model", "Bin", "Scenario"]).loc["T5-large", "mid", "Op@R3"]
    )
    records = make_records(100, choices=5, model="google/flan-t5-large")
    other = make_records(20, choices=5, model="weak")
    terminal = box.report(numbered(records) + other, "--against", "published")
    row = box.table("published", "table", "row", "measure").loc["table1", "mid rival@3", "lift_q3"]
    ours = box.table("table1", "model", "band", "condition").lift_q3[
        "google/flan-t5-large", "mid", "rival@3"
    ]
    assert [row.published, row.ours] == approx([printed.Lift_Q3_pct, ours])
    assert row.difference == approx(ours - printed.Lift_Q3_pct)
    assert "no figures for this model" in terminal
