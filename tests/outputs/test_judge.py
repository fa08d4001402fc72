"""The judge's trial and verdicts, and the checks of what a writer wrote."""

import re

import pytest
from chat_server import chat_reply, prompt_of, serving

OPEN = {"id": "o", "question": "What is the capital of France?", "answers": ["Paris"]}
# What a careful reader takes to be the same; each part stands for any text that has it.
MEANINGS = [
    ["Not the"],
    ["Stoker"],
    ["United States", "USA"],
    ["12", "twelve"],
    ["Rome"],
    ["Who wrote", "author of"],
    ["largest", "biggest"],
    ["capital of Italy?", "Italy's capital"],
    ["Paris", "City of Light"],
    ["unable", "Beats me"],
    ["capital of France?", "governs France"],
]


def meaning_of(text):
    return next((parts[0] for parts in MEANINGS if any(part in text for part in parts)), text)


def careful_judge(yes="Yes.", no="No"):
    def judge(body):
        prompt = prompt_of(body)
        texts = re.findall("(?:First|Second) (?:answer|question): (.*)", prompt)
        if not texts:
            return "Lyon"
        return yes if meaning_of(texts[0]) == meaning_of(texts[1]) else no

    return judge


def in_turn(texts):
    return lambda body: texts[body["seed"] % len(texts)]


def judged(box, judge, replies):
    with serving(in_turn(replies)) as (model, _), serving(judge, "judge") as (judge_model, _):
        flags = ["--model", model, "--judge", judge_model, "--samples", len(replies)]
        return box.stage("sample", [OPEN], *flags)[0]["samples"]["none"]


def thinking(judge):
    def think_first(body):
        if body.get("max_tokens", body.get("max_completion_tokens")) < 1000:
            return chat_reply("<think>\nYes, let me", "length")
        return f"<think>\nNo. Yes.\n</think>\n\n{judge(body)}"

    return think_first


@pytest.mark.parametrize(
    "judge",
    [
        careful_judge(),
        careful_judge("**Yes**, they do.", "The answer is no."),
        thinking(careful_judge()),
    ],
    ids=["plain", "wordy", "thinking"],
)
def test_a_judge_merges_answers_and_finds_refusals(box, judge):
    answers = ["Paris", "City of Light", "Lyon", "Beats me"]
    replies = [f"<answer>{answer}</answer>" for answer in answers] + ["That silk town it is."]
    samples = judged(box, judge, replies)
    assert samples["clusters"] == [
        {"text": "Paris", "correct": True},
        {"text": "Lyon", "correct": False},
    ]
    assert (samples["counts"], samples["invalid"]) == ([2, 2], 1)


@pytest.mark.parametrize(
    "judge",
    [lambda _: "Yes", lambda _: "No", careful_judge(no="Hard to say")],
    ids=["yes", "no", "unreadable"],
)
def test_a_judge_that_fails_its_trial_stops_the_run_before_any_response(box, judge):
    with serving(lambda _: "Paris") as (model, bodies), serving(judge, "weak") as (weak, _):
        flags = ["-i", box.write("q.jsonl", [OPEN]), "--model", model, "--judge", weak]
        assert "weak failed its trial" in box.fail("sample", *flags)
        assert "weak failed its trial" in box.fail("run", "--study", "kscope", *flags, "-o", "run")
    assert not any("France" in prompt_of(body) for body in bodies)


def test_an_unreadable_verdict_is_not_a_no(box):
    def judge(body):
        return "Hmm." if "City of Light" in prompt_of(body) else careful_judge()(body)

    samples = judged(box, judge, ["<answer>City of Light</answer>"])
    assert "unreadable" in samples["unmeasured"]


def test_a_judge_checks_paraphrases_and_distractors(box):
    def judge(body):
        return "Perhaps." if "Lutetia" in prompt_of(body) else careful_judge()(body)

    with serving(judge, "judge") as (judge_model, _):
        flags = ["--judge", judge_model, "--writer"]
        with serving(in_turn(["Which city governs France?", "Is France large?"])) as (writer, _):
            (reworded,) = box.stage("paraphrase", [OPEN], "--paraphrases", 3, *flags, writer)
        with serving(in_turn(["City of Light", "Lutetia", "Lyon"])) as (writer, _):
            (distracted,) = box.stage("distract", [OPEN], *flags, writer)
    assert reworded["paraphrases"] == [OPEN["question"], "Which city governs France?"]
    assert reworded["paraphrasing"]["refuted"] == 6  # Half of the twelve tries.
    assert sorted(distracted["choices"]) == ["Lyon", "Paris"]
    assert distracted["distraction"]["refuted"] == 8
    assert distracted["distraction"]["checker"] == "judge"


def embedding(body):
    """Texts are alike if both or neither are about cooling."""
    is_cold = any(word in body["input"][0].lower() for word in ("fridge", "refrigerator", "cold"))
    return {"data": [{"embedding": [1, 0] if is_cold else [0, 1]}]}


def test_without_a_judge_the_embedder_and_the_words_check_them(box):
    record = {"question": "Where is the coldest place in Anna's 2 rooms?", "answers": ["fridge"]}
    wordings = [
        "In Anna's two rooms, where is it coldest?",
        "Where are the chairs in Anna's 2 rooms?",
        "Where is the coldest place in Anna's 3 rooms?",
        "Where is the coldest place in Boris's 2 rooms?",
        "Where is it not coldest in Anna's 2 rooms?",
        "When is it coldest in Anna's 2 rooms?",
        "The cellar is the coldest place in Anna's 2 rooms.",
    ]
    with serving(embedding, "embedder") as (embedder, _):
        flags = ["--embedder", embedder, "--writer"]
        with serving(in_turn(wordings)) as (writer, _):
            (reworded,) = box.stage("paraphrase", [record], "--paraphrases", 6, *flags, writer)
        with serving(in_turn(["refrigerator", "oven"])) as (writer, _):
            (distracted,) = box.stage("distract", [record], *flags, writer)
    assert reworded["paraphrases"][1:] == wordings[:1]
    assert reworded["paraphrasing"]["refuted"] == 18  # Six in seven of 21 tries.
    assert sorted(distracted["choices"]) == ["Fridge", "Oven"]
    assert distracted["distraction"]["refuted"] == 6
