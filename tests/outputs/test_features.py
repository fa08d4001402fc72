import json

import numpy as np
import pytest
from chat_server import serving
from conftest import ROOT, TINY_MODEL

REFERENCES = ROOT / "build/references/real_models/features.jsonl"


@pytest.fixture(scope="module")
def expected():
    return [json.loads(line) for line in REFERENCES.read_text().splitlines()]


def features_of(box, rows, *flags):
    records = [
        {"question": row["question"], "answers": ["a"], "context": row["context"]} for row in rows
    ]
    return [record["features"]["gold"] for record in box.stage("features", records, *flags)]


def test_text_features_match_rouge_score_and_are_near_textstat(box, expected):
    found = features_of(box, expected, "--embedder", "none")
    for ours, row in zip(found, expected, strict=True):
        assert ours["length"] == len(row["context"])
        for name in ("rouge2_recall", "rouge2_precision", "rouge2_f1"):
            assert ours[name] == pytest.approx(row[name], rel=1e-12)
    grades = np.array(
        [
            [ours["readability"], row["readability"]]
            for ours, row in zip(found, expected, strict=True)
        ]
    )
    assert np.abs(grades[:, 0] - grades[:, 1]).mean() < 0.7
    assert np.corrcoef(grades.T)[0, 1] > 0.95


def test_unique_tokens_split_on_spaces_and_merge_plurals(box):
    (found,) = features_of(
        box,
        [{"question": "q", "context": "cat cats Cat cats, Cats has ha  study studies"}],
        "--embedder",
        "none",
    )
    assert found["unique_tokens"] == len({"cat", "cats,", "cats", "has", "ha", "", "study"})


@pytest.mark.parametrize("model", ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"])
def test_model_features_match_transformers_and_sentence_transformers(box, expected, model):
    rows = [row for row in expected if model in row]
    for ours, row in zip(features_of(box, rows, "--model", model), rows, strict=True):
        assert ours["similarity"] == pytest.approx(row["similarity"], abs=1e-5)
        assert {name: ours[name] for name in row[model]} == pytest.approx(row[model], rel=1e-4)


def test_what_cannot_be_had_is_null_with_a_reason(box):
    rows = [{"question": "Why?", "context": text} for text in ("", "?!", "word " * 100)]
    empty, wordless, long = features_of(
        box, rows, "--model", TINY_MODEL, "--max-tokens", 50, "--embedder", "none"
    )
    assert set(empty.pop("reasons").values()) == {"the context is empty"}
    assert list(empty.values()) == [None] * 11
    assert wordless["readability"] is None
    assert wordless["reasons"] == {
        "readability": "the context has no words",
        "similarity": "no embedder was named",
    }
    assert long["cut"]
    assert long["context_perplexity"] > 1


def test_a_served_embedder_gets_a_long_text_in_parts(box):
    def embed(body):
        (text,) = body["input"]
        if len(text.encode()) > 400:
            return 400, "too long"
        return {"data": [{"embedding": [text.count("é"), text.count("b")]}]}

    with serving(embed) as (embedder, _):
        (found,) = features_of(
            box, [{"question": "é", "context": "é " * 200 + "bb " * 200}], "--embedder", embedder
        )
    assert found["similarity"] == pytest.approx(0.5**0.5, abs=0.01)
