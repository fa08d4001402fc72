"""What comes with a question reaches its prompts, and its answer does not."""

import pytest
from conftest import TINY_MODEL

QUESTION = {"id": "a", "question": "Who sailed?", "choices": ["Ann", "Bob"], "answer": 1}
TEXT = "He crossed the bay."


def prompts(box, records, *flags):
    return [one["prompt"] for one in box.stage("prompts", records, "--model", TINY_MODEL, *flags)]


@pytest.mark.parametrize(
    "given",
    [
        {"article": TEXT, "title": "Bob"},
        {"contexts": {"noisy": {"text": TEXT, "title": "Bob"}}},
        {"passages": {"bm25": [{"text": TEXT, "title": "Bob"}]}},
        {"ctxs": [{"text": TEXT, "title": "Bob"}]},
    ],
)
def test_a_passage_is_scored_by_default_with_its_title(box, given):
    base, informed = prompts(box, [QUESTION | given])
    assert TEXT not in base
    assert f"Bob: {TEXT}" in informed


def test_a_run_has_one_condition_for_a_context_and_keeps_rows_without_one(box):
    rows = [QUESTION | {"passage": TEXT}, QUESTION | {"id": "b", "passage": None}]
    printed = box.succeed("run", "-i", box.write("q.jsonl", rows), "--model", TINY_MODEL, "-o", "r")
    records = box.records("r/untied_gated/intervene.jsonl")
    assert [{k: v["count"] for k, v in one["conditions"].items()} for one in records] == [
        {"context:top@1": 1},
        {"context:top@1": 0},
    ]
    assert "context" in printed


def test_a_template_puts_the_context_in_every_prompt_once(box):
    template = ["--base-template", "{context}\n{question}"]
    row = QUESTION | {"context": TEXT + " {question}", "evidence": [["x"], ["y"]]}
    made = prompts(box, [row], *template)
    assert len(made) == 3
    assert all(one.count(TEXT + " {question}") == 1 for one in made)
    run = ["run", "--model", TINY_MODEL, *template, "-o", "r", "-i"]
    box.succeed(*run, box.write("alone.jsonl", [QUESTION | {"context": TEXT}]))
    assert "has no `context`" in box.fail(
        *run, box.write("q.jsonl", [QUESTION | {"evidence": [[], []]}])
    )


def test_a_question_is_never_its_own_example(box):
    rows = [
        {"question": "Who sailed?", "choices": ["Ann", "Bob"], "answer": 1},
        {"question": "Who sailed?", "choices": ["Cy", "Di"], "answer": 0},
        {"question": "Who swam?", "choices": ["Eve", "Flo"], "answer": 0},
    ]
    flags = ["--examples", box.write("examples.jsonl", rows), "--shots", 2, "--rotations", 1]
    made = prompts(box, [rows[0] | {"question": "who  sailed"}, rows[2]], *flags)
    assert [(one.count("Bob"), one.count("Di"), one.count("Flo")) for one in made] == [
        (1, 1, 1),
        (2, 1, 1),
    ] * 2


def test_a_run_says_how_many_choices_have_a_path_and_stops_at_none(box):
    row = {"question": "Where do ducks swim?", "choices": ["pond", "attic", "oven", "desk"]}
    run = ["run", "-i", box.write("q.jsonl", [row]), "--graph", "g.tsv", "-o", "r", "--model"]
    header = "head\trelation\ttail\n"
    (box.folder / "g.tsv").write_text(header + "e1\tlives in\te2\n")
    assert "--graph-names" in box.fail(*run, "./no-such-model")
    (box.folder / "g.tsv").write_text(header + "duck\teats\tweed\nfish\tlives in\tpond\n")
    assert "no question has a path" in box.fail(*run, "./no-such-model")
    (box.folder / "g.tsv").write_text(header + "duck\tlives in\tpond\n")
    assert "1 of 4 choices (25.0%) have a path" in box.call(*run, TINY_MODEL).stderr
