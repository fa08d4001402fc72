"""What a run makes of responses that it cannot read, and the paper's config."""

import gzip
import json
import shutil

import pytest
from chat_server import chat_reply, prompt_of, serving
from conftest import ROOT, SHARED, TINY_MODEL, needs_shared

QUESTIONS = [
    {"id": str(number), "question": f"Pet {number}?", "choices": ["cat", "dog"], "answer": 1}
    for number in range(40)
]


def test_a_run_of_invalid_responses_stops_early_and_shows_some(box):
    with serving(lambda _: "Woof \x1b[2J woof") as (model, bodies):
        flags = ["--model", model, "--samples", 10, "--paraphrases", 1]
        run = ["run", "--study", "kscope", "--no-features", "--resamples", 100, "-o", "run", *flags]
        run += ["-i", box.write("q.jsonl", QUESTIONS)]
        message = box.fail(*run)
        assert '"Woof  [2J woof"' in message
        assert "--allow-invalid" in message
        assert not any("Pet 39?" in prompt_of(body) for body in bodies)
        assert not list(box.folder.glob("run/*/status.jsonl"))
        box.succeed(*run, "--allow-invalid")
    statuses = [one["status"]["none"]["status"] for one in box.records("run/mock/status.jsonl")]
    assert statuses == ["absent"] * 40


def test_refusing_without_context_is_a_finding(box):
    records = [one | {"context": "Dogs bark."} for one in QUESTIONS[:6]]
    with serving(lambda body: "dog" if "bark" in prompt_of(body) else "I don't know.") as (
        model,
        _,
    ):
        sampled = box.stage("sample", records, "--model", model, "--samples", 10)
    for one in box.stage("status", sampled):
        assert one["status"]["none"]["status"] == "absent"
        assert one["status"]["gold"]["status"] == "consistent_correct"


@pytest.mark.parametrize("form", ["choices", "open"])
@pytest.mark.parametrize(
    ("lost", "reason"),
    [
        (chat_reply(None), "the response is empty"),
        ("<think>dog</think>", "only a thought"),
        (chat_reply("<think>It is the dog.", "length"), "cut off"),
    ],
)
def test_a_response_that_says_nothing_is_never_absent_knowledge(box, form, lost, reason):
    # Ten alike would be consistent, and the three that are left are too few for any test.
    with serving(lambda body: "dog" if body["seed"] % 10 < 3 else lost) as (model, _):
        flags = ["--model", model, "--samples", 10, "--answer-form", form]
        records = box.stage("sample", QUESTIONS[:5], *flags, "--answer-style", "short")
    for one in box.stage("status", records):
        assert one["samples"]["none"]["invalid"] == 0
        assert one["status"]["none"]["status"] is None
        assert reason in one["status"]["none"]["unmeasured"]


def test_t5_is_not_asked_for_a_tag_that_it_cannot_spell(box):
    def prompt(*flags):
        return box.stage("prompts", QUESTIONS[:1], "--study", "kscope", *flags)[0]["prompt"]

    assert "<answer>" not in prompt("--model", TINY_MODEL)
    assert "<answer>" in prompt("--model", TINY_MODEL, "--answer-style", "reasoning")
    with serving(lambda _: "dog") as (model, _):
        assert "<answer>" in prompt("--model", model)
    flags = ["--model", TINY_MODEL, "--samples", 1, "--max-new-tokens", 2]
    assert box.stage("sample", QUESTIONS[:1], *flags)[0]["sampling"]["answer_style"] == "short"


def test_a_context_is_borrowed_from_the_same_question_only(box):
    own = [QUESTIONS[0] | {"contexts": {"gold": "Gold.", "noisy": "Own."}}, QUESTIONS[1]]
    lent = [one | {"contexts": {"gold": "Other.", "noisy": "Lent."}} for one in own]
    lent[1]["question"] = "The same id in another data set?"
    flags = ["--paraphrases", 1, "--contexts-from", f"{{noisy: {box.write('lent.jsonl', lent)}}}"]
    first, second = box.stage("paraphrase", own, *flags)
    assert first["contexts"] == {"gold": "Gold.", "noisy": {"text": "Lent.", "sources": []}}
    assert "contexts" not in second
    stray = box.write("stray.jsonl", [own[0] | {"id": "stray"}])
    assert "stray.jsonl, line 1" in box.fail("paraphrase", "-i", stray, *flags)
    assert '"nosy"' in box.fail("paraphrase", "-i", stray, "--contexts-from", "{nosy: lent.jsonl}")


@needs_shared
def test_the_papers_config_takes_gold_from_one_file_and_noise_from_the_other(box):
    data, shared = box.folder / "kscope-data", SHARED / "data/kscope"
    data.mkdir()
    (box.folder / "configs").mkdir()
    shutil.copy(ROOT / "configs/kscope-paper.yaml", box.folder / "configs")
    (data / "nq-open-oracle.jsonl.gz").symlink_to(shared / "nq-open-oracle.jsonl.gz")
    abstracts = gzip.decompress((shared / "pubmedqa-ori_pqal.json.gz").read_bytes())
    (data / "ori_pqal.json").write_bytes(abstracts)
    rows = json.loads(
        gzip.decompress((shared / "hotpotqa-dev-distractor-500.json.gz").read_bytes())
    )
    (data / "hotpot_dev_distractor_v1.json").write_text(json.dumps(rows[:5]))
    # As in the real file, retrieval has missed the supporting paragraphs.
    retrieved = [
        row | {"context": [["Found", [f"Found for {row['_id']}."]]]} for row in rows[4::-1]
    ]
    (data / "hotpot_dev_fullwiki_v1.json").write_text(json.dumps(retrieved))

    with serving(lambda _: "Option 1") as (model, _):
        flags = ["--model", model, "--writer", model, "--judge", "none", "--embedder", "none"]
        flags += ["--limit", 2, "--samples", 10, "--paraphrases", 1, "--resamples", 100]
        box.succeed("run", "--config", "configs/kscope-paper.yaml", *flags, "--no-features")
    records = box.records("runs/kscope-paper/mock/status.jsonl")
    assert len(records) == 6
    for row, record in zip(rows[:2], records[4:], strict=True):
        assert record["contexts"]["noisy"]["text"] == f"Found for {row['_id']}."
        for title, _ in row["supporting_facts"]:
            assert (
                "".join(dict(row["context"])[title]).strip() in record["contexts"]["gold"]["text"]
            )
        assert all(sum(record["samples"][name]["counts"]) == 10 for name in ("gold", "noisy"))
    assert all("noisy" not in record["contexts"] for record in records[:4])
