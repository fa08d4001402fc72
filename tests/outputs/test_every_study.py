"""What the engine gives each study: knowledge, prompts, dry runs, checks, and one run for both."""

import json
import re

import pytest
from chat_server import number_of, prompt_of, serving
from conftest import DECODER, DEMO, TINY_MODEL

QUESTION = {"id": "q", "question": "Which pet barks?", "choices": ["cat", "dog"], "answer": 1}
SMALL = ["--samples", 8, "--paraphrases", 1, "--no-features"]


def sampling_prompts(box, record, *flags):
    asked = ["--study", "kscope", "--model", TINY_MODEL, "--samples", 1, "--option-order", "fixed"]
    return {one["context"]: one["prompt"] for one in box.stage("prompts", [record], *asked, *flags)}


def test_kscope_takes_templates(box):
    templates = [
        "--base-template",
        "BASE {question}\n{choices}",
        "--knowledge-template",
        "MINE {statement} {question}",
    ]
    assert sampling_prompts(box, QUESTION | {"context": "Dogs {bark}."}, *templates) == {
        "none": "BASE Which pet barks?\n- cat\n- dog",
        "gold": "MINE Dogs {bark}. Which pet barks?",
    }


def test_a_base_template_alone_keeps_the_studys_own_instruction(box):
    def with_passages(*flags):
        record = {"question": "Who barks?", "answers": ["dog"], "passages": {"r": ["Dogs do."]}}
        asked = ["--study", "rag", "--model", TINY_MODEL, "--conditions", "top@1", *flags]
        return box.stage("prompts", [record], *asked)[1]["prompt"]

    assert with_passages("--base-template", "Q: {question}") == (
        'Answer from these passages. If they do not give the answer, say "unknown".\n\n'
        "Dogs do.\n\nQ: Who barks?"
    )
    usual = "Answer the question in a few words only.\n\nQuestion: {question}\nAnswer:"
    assert with_passages("--base-template", usual) == with_passages()
    prompts = sampling_prompts(
        box, QUESTION | {"context": "Woof."}, "--base-template", "{question}"
    )
    assert prompts["gold"] == "Answer the question from this text.\n\nWoof.\n\nWhich pet barks?"


def test_kscope_samples_with_passages_and_evidence(box):
    bare = ["--knowledge-template", "{statement}"]
    passages = QUESTION | {"passages": {"bm25": ["One.", "Two."]}}
    assert sampling_prompts(box, passages, *bare)["bm25:top@5"] == "One.\nTwo."
    assert sampling_prompts(box, passages, *bare, "--contexts", "bm25:top@1") == {
        "bm25:top@1": "One."
    }
    evidence = QUESTION | {"evidence": [["Cats purr."], ["Dogs bark."]]}
    assert sampling_prompts(box, evidence, *bare)["joined:gold"] == "Dogs bark."


def test_a_server_is_shown_the_examples_but_never_the_question_itself(box):
    other = {"question": "Which pet purrs?", "choices": ["fish", "cat"], "answer": 1}
    flags = ["--samples", 6, "--system-prompt", "Be brief."]
    with serving(lambda body: f"<answer>Option {number_of('dog', prompt_of(body))}</answer>") as (
        model,
        bodies,
    ):
        box.stage("sample", [QUESTION], "--model", model, *flags)
        bodies.clear()
        examples = ["--examples", box.write("e.jsonl", [QUESTION, other]), "--shots", 1]
        (record,) = box.stage("sample", [QUESTION], "--model", model, *flags, *examples)
    system, asked, solved, _ = bodies[0]["messages"]
    assert (system["content"], solved["content"]) == ("Be brief.", "<answer>Option 2</answer>")
    assert "Which pet purrs?\nOption 1: fish\nOption 2: cat" in asked["content"]
    assert record["sampling"]["shots"] == 1


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--samples 9", "`samples` would have no effect, since only the study kscope uses it"),
        ("--study kscope --target letter", "only the study acceptance uses it"),
        ("--study kscope --responses scored --top-p 0.5", "it needs `responses: generated`"),
        ("--study kscope --distractors 3", "it needs `answer_form: choices`"),
        ("--conditions joined:gold --tolerance 0.1", "a condition that draws its statements"),
        ("--conditions rival@3", "no question has so many choices"),
        ("--conditions echo", "no question has `passages` or `counter_answers`"),
        ("--study kscope --knowledge-template {statement}", "no question has a context"),
        ("--max-new-tokens 9", "only the study kscope or rag uses it"),
        ("--study kscope --augmentations naive", 'no question has the context "gold"'),
        ("--dry-run --measures acuracy", "did you mean accuracy?"),
        ("--cloze append", "it needs a `graph`"),
        ("--study kscope --contexts joined:rival@2", "needs the choices' ranks"),
    ],
)
def test_a_setting_that_cannot_affect_the_run_is_refused(box, flags, cause):
    asked = ["run", "-i", box.write("q.jsonl", [QUESTION]), "--model", TINY_MODEL, "-o", "run"]
    assert cause in box.fail(*asked, *flags.split())


def test_a_configs_setting_is_held_against_the_study_that_suits_its_questions(box):
    box.write("q.jsonl", [{"question": "Who barks?", "answers": ["dog"], "passages": ["Dogs do."]}])
    (box.folder / "c.yaml").write_text("questions: q.jsonl\ntolerance: 0.1\noutput: run\n")
    refusal = box.fail("run", "--config", "c.yaml", "--model", TINY_MODEL)
    assert "`tolerance` would have no effect" in refusal


def test_a_kscope_gate_holds_for_every_retriever(box):
    def answer(body):
        prompt = prompt_of(body)
        return f"<answer>Option {number_of('dog' if 'Woof' in prompt else 'cat', prompt)}</answer>"

    passages = {"passages": {"bm25": ["Woof."], "dense": ["Purr."]}}
    questions = box.write("q.jsonl", [QUESTION | passages | {"id": f"q{i}"} for i in range(10)])
    with serving(answer) as (model, _):
        asked = ["run", "--study", "kscope", "-i", questions, "--model", model, *SMALL, "-o", "run"]
        done = box.call(*asked, "--require", "consistent_correct >= 60")
    assert done.returncode == 3
    assert "with dense:top@5, at 0" in done.stderr
    assert "with bm25:top@5, at" not in done.stderr


def test_a_flag_may_leave_a_configs_setting_idle(box):
    (box.folder / "c.yaml").write_text("tolerance: 0.1\nmin_statements: 5\n")
    (base,) = box.stage(
        "prompts", [QUESTION], "--model", TINY_MODEL, "--config", "c.yaml", "--tolerance", 0
    )
    assert base["kind"] == "base"


def test_a_dry_run_foretells_the_responses_and_knows_the_cache(box):
    questions = box.write("q.jsonl", [QUESTION | {"context": "Dogs bark."}])
    asked = ["run", "--study", "kscope", "-i", questions, "--model", DECODER, "-o", "run", *SMALL]
    asked += [
        "--augmentations",
        "credibility",
        "--max-new-tokens",
        4,
        "--allow-invalid",
        "--dtype",
        "int8",
    ]
    foretold = box.succeed(*asked, "--dry-run")
    assert "24 responses, 0 cached, 24 new" in foretold
    assert re.search(r"about \d+ seconds? for 24 responses", foretold)
    done = box.call(*asked)
    assert "drew 24 new responses" in done.stderr
    assert "36 responses, 24 cached, 12 new" in box.succeed(*asked, "--samples", 12, "--dry-run")

    (model,) = json.loads(box.read("run/manifest.json"))["models"]
    assert model["precision_error"]["prompts"] == 3
    assert 0 < model["precision_error"]["mean_error"] < 0.2
    exported = map(json.loads, box.succeed("export", "-i", "run").splitlines())
    assert "On 3 prompts rescored in float32, int8 moved" in " ".join(box.report(exported).split())


def test_both_studies_in_one_run_give_what_each_gives_alone(box):
    inputs = ["-i", DEMO / "questions.jsonl", "--graph", DEMO / "graph.tsv", "--limit", 4]
    inputs += ["--model", TINY_MODEL, "--max-statements", 1]
    scoring = ["--conditions", "rival,joined:rival@2"]
    sampling = [*SMALL, "--responses", "scored", "--contexts"]
    box.succeed("run", *inputs, *scoring, "-o", "first")
    box.succeed("run", *inputs, "--study", "kscope", *sampling, "none,joined:gold", "-o", "second")
    studies = ["--study", "kscope,acceptance"]
    together = [*inputs, *studies, *scoring, *sampling, "none,joined:gold,joined:rival@2"]
    box.succeed("run", *together, "-o", "both")
    assert " cached, 0 new" in box.succeed("run", *together, "--dry-run")
    first, second, both = (
        box.records(next(box.folder.glob(name)))
        for name in ("first/*/intervene.jsonl", "second/*/status.jsonl", "both/*/status.jsonl")
    )
    for scored, sampled, record in zip(first, second, both, strict=True):
        assert record["conditions"] == scored["conditions"]
        assert record["samples"].items() >= sampled["samples"].items()
        joined = scored["conditions"]["joined:rival@2"]["statements"]
        texts = [scored["statements"][index]["text"] for index in joined] or [None]
        assert [record["contexts"]["joined:rival@2"].get("text")] == texts
    assert (box.folder / "both/report/acceptance-by-status.csv").exists()

    explained = box.succeed("explain", both[0]["id"], "-i", "both")
    assert "rival@2" in explained
    assert f"none: {both[0]['status']['none']['status'].replace('_', ' ')}" in explained
    box.succeed("compare", "second", "both", "-o", "r")
    assert set(box.table("compare-statuses").difference) == {0}
