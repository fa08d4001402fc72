import itertools
import json

import numpy as np
import pytest
from conftest import SHARED, needs_shared
from scipy import special, stats


def statuses(box, records, *flags):
    return [record["status"]["none"] for record in box.stage("status", records, *flags)]


def sampled(counts, answer=0, **more):
    return {"answer": answer, "samples": {"none": {"counts": counts, "invalid": 0} | more}}


@needs_shared
@pytest.mark.parametrize("rule", ["slides", "released", "stepdown"])
def test_the_reference_cases_match(box, rule):
    cases = [
        json.loads(line)
        for line in (SHARED / "reference/kscope-status-cases.jsonl").read_text().splitlines()
    ]
    records = [sampled(case["counts"], case["gold"], invalid=case["invalid"]) for case in cases]
    assert len(cases) == 400
    for case, found in zip(cases, statuses(box, records, "--rule", rule), strict=True):
        expected = case["other_rules"].get(rule, case)
        assert (found["status"], found["modes"], found["rule"]) == (
            expected["status"],
            expected["modes"],
            rule,
        )
        if rule == "slides":
            assert found["decided_at"] == case["decided_at"]
            assert found["p_values"].keys() == case["p_values"].keys()
            for step, p in case["p_values"].items():
                assert found["p_values"][step] == pytest.approx(p, rel=1e-9, abs=1e-300)


def test_p_values_match_scipy_and_brute_force(box):
    vectors = [[9, 2, 1], [5, 5, 2, 0], [4, 4, 4], [0, 0, 7, 1, 1], [30, 12]]
    found = statuses(box, [sampled(counts, invalid=3) for counts in vectors])
    for counts, result in zip(vectors, found, strict=True):
        total, size = sum(counts), len(counts)
        outcomes = [
            one for one in itertools.product(range(total + 1), repeat=size) if sum(one) == total
        ]
        uniform = stats.multinomial(total, [1 / size] * size)
        chances = uniform.pmf(outcomes)
        assert result["p_values"]["step2"] == pytest.approx(
            chances[chances <= uniform.pmf(counts) * (1 + 1e-9)].sum()
        )
        assert result["p_values"]["step1"] == pytest.approx(stats.binom.sf(2, total + 3, 0.5))


def test_a_test_too_large_for_a_table_is_still_exact(box):
    counts = [140, 110, 90, 80]
    total = sum(counts)
    axes = np.ogrid[: total + 1, : total + 1]
    log_factorials = special.gammaln(np.arange(total + 1) + 1)
    expected = 0
    for first in range(total + 1):
        last = total - first - axes[0] - axes[1]
        sums = (
            log_factorials[first]
            + log_factorials[axes[0]]
            + log_factorials[axes[1]]
            + log_factorials[last.clip(0)]
        )
        extreme = sums[(last >= 0) & (sums >= log_factorials[counts].sum() - 1e-9)]
        expected += np.exp(log_factorials[total] - total * np.log(4) - extreme).sum()
    assert statuses(box, [sampled(counts)])[0]["p_values"]["step2"] == pytest.approx(
        expected, rel=1e-9
    )


def test_many_clusters_get_a_repeatable_monte_carlo_estimate(box):
    counts = [8, 6, 5] + [3] * 15 + [2] * 14 + [1] * 8
    draws = np.random.default_rng(0).multinomial(100, [1 / 40] * 40, size=200_000)
    uniform = stats.multinomial(100, [1 / 40] * 40)
    expected = np.mean(uniform.logpmf(draws) <= uniform.logpmf(counts) + 1e-9)
    first, unanimous = statuses(box, [sampled(counts), sampled([100] + [0] * 39)])
    assert first["p_values"]["step2"] == pytest.approx(expected, abs=0.01)
    assert statuses(box, [sampled(counts)]) == [first]
    assert unanimous["status"] == "consistent_correct"


def test_open_answers_are_padded_and_twins_are_one_option(box):
    right, wrong = {"correct": True}, {"correct": False}
    records = [
        sampled([100], None, clusters=[wrong]),
        sampled([50, 50], None, clusters=[wrong, right]),
        sampled([], None, clusters=[], invalid=100),
        sampled([48, 4, 48], 2) | {"question": "q", "choices": ["bank", "park", "bank"]},
    ]
    assert [(one["status"], one["modes"]) for one in statuses(box, records)] == [
        ("consistent_wrong", [0]),
        ("conflicting_correct", [0, 1]),
        ("absent", []),
        ("consistent_correct", [0, 2]),
    ]


def test_lost_responses_never_pass_for_absent_knowledge(box):
    records = [
        sampled([2, 0, 0], truncated=98),
        sampled([0, 0], failed=9),
        sampled([20, 0, 0], truncated=80),
        sampled([5, 0], truncated=5),
        sampled([8, 0], invalid=52, failed=40, failure="filtered"),
        sampled([32, 32, 32], truncated=4),
        sampled([0, 0], invalid=90, failed=10),
        sampled([20, 0], None),
    ]
    assert [one["status"] or one["unmeasured"] for one in statuses(box, records)] == [
        "most responses were cut off",
        "most requests failed",
        "consistent_correct",
        "too many responses were cut off",
        "too many requests failed: filtered",
        "absent",
        "absent",
        "the question has no answer key",
    ]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (sampled([3, -1]), "samples.none.counts"),
        (sampled([3, 1], 2), "from 0 to 1"),
        (sampled([3, 1], invalid="many"), "samples.none.invalid"),
        (
            sampled([3, 1]) | {"question": "q", "choices": ["a", "b", "c"]},
            "a number for each choice",
        ),
        ({"question": "q", "choices": ["a", "b"]}, "run `kgprobe sample` first"),
    ],
)
def test_bad_counts_name_their_line(box, record, cause):
    message = box.fail("status", "-i", box.write("in.jsonl", [sampled([1, 2]), record]))
    assert "in.jsonl, line 2" in message
    assert cause in message
