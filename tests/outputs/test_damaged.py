"""Inputs that once crashed or hung the program. Fuzzing finds most of them."""

import json
import shutil

import pytest
from conftest import DECODER, DEMO, TINY_MODEL

QUESTION = {
    "id": "q",
    "question": "Where is milk kept?",
    "choices": ["oven", "fridge"],
    "answer": 1,
}
SAMPLED = QUESTION | {"model": "m", "status": {"none": {"status": None, "unmeasured": "none ran"}}}


def change_file(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


def refusal_of_model(box, model, file, change, question=QUESTION):
    shutil.copytree(model, box.folder / "model")
    change_file(box.folder / "model" / file, change)
    return box.fail("score", "-i", box.write("q.jsonl", [question]), "--model", "model")


@pytest.mark.parametrize("text", ["# A note\n,seed: 1\n", "{seed: 1}\n, threads: 2\n"])
def test_a_stray_comma_in_yaml_is_refused_with_its_line(box, text):
    (box.folder / "exp.yaml").write_text(text)
    assert "exp.yaml, line 2: not valid YAML (a stray comma" in box.fail(
        "run", "--config", "exp.yaml"
    )


@pytest.mark.parametrize(
    ("model", "sizes", "cause"),
    [
        (TINY_MODEL, dict.fromkeys(["d_model", "d_kv", "num_heads"], 2**24), "as large as"),
        (TINY_MODEL, {"relative_attention_max_distance": 2**24}, "max_distance` is 16777216"),
        (DECODER, {"num_hidden_layers": 2**24}, "`num_hidden_layers` is 16777216"),
        (DECODER, {"head_dim": 2**24}, "`head_dim` is 16777216"),
    ],
)
def test_absurd_sizes_of_a_model_are_refused(box, model, sizes, cause):
    assert cause in refusal_of_model(box, model, "config.json", lambda config: config.update(sizes))


@pytest.mark.parametrize("token_id", [1e308, -1, 2**32 + 5, 0.5])
def test_a_token_id_must_be_a_small_whole_number(box, token_id):
    def change(tokenizer):
        tokenizer["model"]["vocab"]["a"] = token_id

    assert "it has the token id" in refusal_of_model(box, DECODER, "tokenizer.json", change)


def test_a_piece_that_starts_with_a_nul_is_refused_with_its_file(box):
    def change(tokenizer):
        tokenizer["model"]["vocab"][10][0] = "\0"

    message = refusal_of_model(box, TINY_MODEL, "tokenizer.json", change)
    assert "tokenizer.json is not a T5 tokenizer" in message


def test_a_control_token_cannot_hold_the_mark_that_breaks_control_tokens(box):
    def change(tokenizer):
        tokenizer["added_tokens"][0] |= {"content": "W\ufdd0", "special": True}

    assert "noncharacter" in refusal_of_model(box, DECODER, "tokenizer.json", change)


def test_a_pattern_that_backtracks_without_end_is_refused(box):
    def change(tokenizer):
        tokenizer["normalizer"] = {
            "type": "Replace",
            "pattern": {"Regex": "(a|aa)+\\d"},
            "content": "",
        }

    question = QUESTION | {"question": "a" * 80}
    assert "too costly" in refusal_of_model(box, DECODER, "tokenizer.json", change, question)


@pytest.mark.parametrize(
    "samples", ["a secret", {"none": {"unmeasured": "none ran", "clusters": "a secret"}}]
)
def test_export_drops_a_text_that_stands_for_a_list(box, samples):
    (exported,) = box.stage("export", [SAMPLED | {"samples": samples}])
    assert exported["status"] == SAMPLED["status"]
    assert "secret" not in json.dumps(exported)


@pytest.mark.parametrize(
    "entry",
    [
        {"counts": [1, 2], "clusters": None},
        {"counts": [1, 2], "clusters": [], "unmeasured": "none ran"},
        {"responses": ["a"], "readings": []},
    ],
)
def test_the_page_shows_a_question_whose_samples_are_odd(box, entry):
    box.report([SAMPLED | {"samples": {"none": entry}}])
    assert QUESTION["question"] in box.read("r/index.html")


def test_a_shard_whose_manifest_has_lost_its_config_is_refused(box):
    inputs = ["-i", DEMO / "questions.jsonl", "--graph", DEMO / "graph.tsv", "--model", TINY_MODEL]
    box.succeed("run", *inputs, "--conditions", "support@1", "--shard", "0/2", "-o", "run")
    change_file(box.folder / "run/shard-0-of-2/manifest.json", lambda found: found.update(config=1))
    assert "manifest.json has no `config`" in box.fail("merge", "-i", "run")


def test_a_reading_that_is_no_choice_and_no_ending_is_refused(box):
    record = SAMPLED | {"samples": {"none": {"responses": ["a"], "readings": [None]}}}
    assert "readings" in box.fail("report", "-i", box.write("in.jsonl", [record]), "-o", "r")
