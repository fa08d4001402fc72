import itertools
import json

import numpy as np
from conftest import DEMO, ROOT, TINY_MODEL
from made_up import make_records, probs_under, rank_name
from pytest import approx


def follow(record, threshold, ranks):
    """The choice, and the prompts that it took."""
    base = probs_under(record, "base")
    used = [record["conditions"][rank_name(rank)] for rank in ranks if base.max() < threshold]
    used = [condition for condition in used if condition["count"]]
    probs = np.mean([condition["probs"] for condition in used], 0) if used else base
    return probs.argmax(), 1 + sum(condition["count"] for condition in used)


def outcome(records, threshold, ranks):
    answers = np.array([follow(record, threshold, ranks) for record in records])
    return 100 * np.mean(answers[:, 0] == [r["answer"] for r in records]), answers[:, 1].mean()


def helped_only_when_unsure(count):
    """Rank 2's evidence points at the answer below a confidence of 0.6, and misleads above it."""
    records = make_records(count)
    for record in records:
        is_unsure = probs_under(record, "base").max() < 0.6
        said = record["answer"] if is_unsure else (record["answer"] + 1) % 4
        record["conditions"]["rival@2"] |= {"count": 2, "probs": list(np.eye(4)[said])}
    return records


def test_the_policies_match_brute_force(box):
    records = helped_only_when_unsure(200)
    box.succeed("policy", "-i", box.write("in.jsonl", records), "-o", "r")
    table = box.table("policy", "policy")
    for name, threshold, ranks in (
        ("never", 0, []),
        ("always", 2, [1, 2, 3, 4]),
        ("paper", 0.85, [2, 3]),
    ):
        assert (table.accuracy[name], table.prompts[name]) == approx(
            outcome(records, threshold, ranks)
        )

    gates = [gate for size in range(1, 5) for gate in itertools.combinations(range(1, 5), size)]
    best = max(outcome(records, step / 20, gate)[0] for step in range(21) for gate in gates)
    (rule,) = json.loads(box.read("r/rule.json"))["rules"]
    assert outcome(records, rule["threshold"], rule["ranks"])[0] == approx(best)
    assert (rule["threshold"], rule["ranks"]) == (0.6, [2])
    assert table.gain_ci_low["fitted"] > 5


def test_nothing_is_gained_on_shuffled_answer_keys(box):
    """With so few questions, a rule that had seen its own test questions would gain ten points."""
    generator = np.random.default_rng(0)
    records = helped_only_when_unsure(60)
    shuffled = [
        record | {"answer": int(answer), "model": f"shuffle {i}"}
        for i in range(100)
        for record, answer in zip(
            records, generator.permutation([r["answer"] for r in records]), strict=True
        )
    ]
    box.succeed("policy", "-i", box.write("in.jsonl", shuffled), "-o", "r")
    gains = box.table("policy", "policy").gain["fitted"]
    assert abs(gains.mean()) < 3 * gains.sem() < 3


def test_records_without_every_rank_or_without_keys_are_refused(box):
    records = make_records(20)
    unkeyed = [record | {"answer": None} for record in records]
    assert "answer key" in box.fail("policy", "-i", box.write("in.jsonl", unkeyed))
    del records[3]["conditions"]["rival@4"]
    assert "q3 lacks rival@4" in box.fail("policy", "-i", box.write("in.jsonl", records))


def test_a_saved_rule_scores_only_what_it_asks_for(box):
    whole = box.run_demo("--conditions", "support,rival", "--reduce", "mean", "--style", "names")
    box.succeed("policy", "-i", "run", "-o", "r")
    saved = json.loads(box.read("r/rule.json"))
    threshold = float(np.median([record["confidence"] for record in whole]))
    saved["rules"][0] |= {"threshold": threshold, "ranks": [1, 3]}
    box.write("rule.json", [saved])
    questions = [{key: r[key] for key in ("id", "question", "choices")} for r in whole]
    apply = [
        "policy",
        "--apply",
        "rule.json",
        "-i",
        box.write("new.jsonl", questions),
        "--graph",
        DEMO / "graph.tsv",
    ]
    box.succeed(*apply, "--model", TINY_MODEL, "-o", "answers.jsonl")
    for record, answered in zip(whole, box.records("answers.jsonl"), strict=True):
        prediction = answered["prediction"]
        assert (prediction["choice"], prediction["prompts"]) == follow(record, threshold, [1, 3])
        assert len(answered["statements"]) == prediction["prompts"] - 1

    other = next(
        path.parent
        for path in ROOT.glob("build/references/tiny_t5/*/config.json")
        if path.parent != TINY_MODEL
    )
    assert "other weights" in box.fail(*apply, "--model", other)
    box.write("rule.json", [saved | {"schema": 2}])
    assert "upgrade" in box.fail(*apply)
    box.write("rule.json", [{"rules": [{"threshold": "high"}]}])
    assert "is not a rule" in box.fail(*apply)
