import pytest
from chat_server import chat_reply, prompt_of, serving

OPEN = {
    "id": "o",
    "question": "What is the capital of France?",
    "answers": ["Paris", "City of Light"],
}
GOLD = {
    "text": "The capital of France is Paris. {question} It lies on the Seine.",
    "sources": ["An atlas", {"title": "Rivers", "year": 1999}],
}
UNCHECKED = ["--embedder", "none"]


def in_turn(texts):
    return lambda body: texts[body["seed"] % len(texts)]


def test_paraphrases_are_checked_and_shortfalls_counted(box):
    replies = [
        'Sure, here it is:\n\n1. "Which city governs France?"\nAnything else?',
        "which city governs france",
        "Name France's capital.",
        "Is Paris the capital?",
        "What is the capital of France",
        "",
        chat_reply("Which city is", "length"),
    ]
    with serving(in_turn(replies)) as (model, _):
        written, own = box.stage(
            "paraphrase",
            [OPEN, OPEN | {"id": "own", "paraphrases": ["Mine?", "Mine?", ""]}],
            "--writer",
            model,
            "--paraphrases",
            5,
            *UNCHECKED,
        )
    assert written["paraphrases"][0] == OPEN["question"]
    assert sorted(text.lower().strip("?") for text in written["paraphrases"][1:]) == [
        "name france's capital.",
        "which city governs france",
    ]
    assert written["paraphrasing"] == {
        "writer": "mock",
        "checker": None,
        "rejected": 16,  # Of 18 tries.
        "refuted": 0,
        "missing": 2,
    }
    assert own["paraphrases"] == [OPEN["question"], "Mine?"]


def test_a_distractor_is_never_an_accepted_answer(box):
    replies = [
        "paris",
        "Paris, France",
        "the City of Light",
        "lyon.",
        "Lyon",
        "I don't know",
        "Nice",
    ]
    records = [OPEN | {"id": str(number)} for number in range(12)]
    with serving(in_turn(replies)) as (model, _):
        results = box.stage("distract", records, "--model", model, *UNCHECKED)
    assert all(sorted(one["choices"]) == ["Lyon", "Nice", "Paris"] for one in results)
    assert all(one["choices"][one["answer"]] == "Paris" for one in results)
    assert {one["answer"] for one in results} == {0, 1, 2}


def test_own_distractors_need_no_writer_and_a_lack_of_any_is_not_an_open_question(box):
    own, polar = box.stage(
        "distract", [OPEN | {"distractors": ["Rome"]}, {"question": "Is it?", "answers": ["no"]}]
    )
    assert sorted(own["choices"]) == ["Paris", "Rome"]
    assert sorted(polar["choices"]) == ["Maybe", "No", "Yes"]
    assert "accepted answer" in box.fail(
        "distract", "-i", box.write("bad.jsonl", [OPEN | {"distractors": ["paris"]}])
    )
    with serving(lambda _: "Paris") as (model, _):
        records = box.stage("distract", [OPEN], "--writer", model)
        assert records[0]["distraction"]["missing"] == 2
        assert box.stage("sample", records, "--model", model)[0]["samples"]["none"] == {
            "unmeasured": "the writer found no distractor"
        }


@pytest.mark.parametrize(
    ("right", "written", "choices"),
    [
        ("Ada Lovelace", "mary of teck", ["Ada Lovelace", "Mary of Teck"]),
        ("NATO", "**Wrong answer:** UNESCO.", ["NATO", "UNESCO"]),
        ("iPhone", 'A wrong answer would be "Galaxy S9".', ["Galaxy S9", "iPhone"]),
        ("the U.S.", "Sure!\n\n1. the U.K.", ["The U.K.", "The U.S."]),
        ("C", "C#", ["C", "C#"]),
    ],
)
def test_choices_keep_their_capitals_and_symbols(box, right, written, choices):
    with serving(lambda _: written) as (model, _):
        flags = ["--writer", model, "--distractors", 1, *UNCHECKED]
        (record,) = box.stage("distract", [OPEN | {"answers": [right]}], *flags)
    assert sorted(record["choices"]) == choices


@pytest.mark.parametrize("opening", ["<think>\n", ""])
def test_nothing_is_taken_from_a_writers_thought(box, opening):
    def write(body):
        prompt = prompt_of(body)
        text = "Name the capital of France." if "Reword" in prompt else "Lyon"
        if opening and body.get("max_tokens", body.get("max_completion_tokens")) < 1000:
            return chat_reply(opening + "Which city of France?\nNice", "length")
        return f"{opening}Which city of France?\n</think>\n\n{text}"

    with serving(write) as (model, _):
        flags = ["--writer", model, *UNCHECKED]
        records = box.stage("paraphrase", [OPEN | {"context": "Text."}], *flags, "--paraphrases", 2)
        (record,) = box.stage("augment", box.stage("distract", records, *flags), "--writer", model)
    assert record["paraphrases"][1:] == ["Name the capital of France."]
    assert sorted(record["choices"]) == ["Lyon", "Paris"]
    assert record["contexts"]["gold+naive"]["text"] == "Lyon"


def test_augmentations_and_their_checks(box):
    def summarise(body):
        prompt = prompt_of(body)
        assert GOLD["text"] in prompt
        if prompt.startswith("Simply"):
            return chat_reply("Half a", "length")
        if "keep every fact" in prompt:
            return "The capital is Paris."
        return "Aware of France." if OPEN["question"] in prompt else "Naive. " * 20

    records = [
        OPEN | {"contexts": {"gold": GOLD}},
        OPEN | {"id": "empty", "contexts": {"gold": "", "gold+naive": "Mine."}},
    ]
    with serving(summarise) as (model, bodies):
        full, empty = box.stage(
            "augment", records, "--writer", model, "--rewrites", '{plain: "Simply: {context}"}'
        )
    assert len(bodies) == 4
    texts = {name: context.get("text") for name, context in full["contexts"].items()}
    header = texts["gold+credibility"].removesuffix(GOLD["text"])
    assert "- An atlas\n- Rivers, 1999\n" in header
    assert (
        texts["gold+combined"]
        == header + texts["gold+constrained"]
        == header + "The capital is Paris."
    )
    assert texts["gold+aware"] == "Aware of France."
    checks = full["augmentation"]["rewrites"]
    assert checks["gold+constrained"] == {
        "length_ratio": pytest.approx(21 / len(GOLD["text"])),
        "question_words_kept": 0.5,
    }
    assert checks["gold+naive"]["length_ratio"] > 1
    assert (
        checks["gold+plain"]
        == full["contexts"]["gold+plain"]
        == {"failed": "the rewrite was cut off"}
    )
    assert empty["contexts"]["gold+naive"] == "Mine."
    assert empty["contexts"]["gold+credibility"] == {"failed": "the context is empty"}


@pytest.mark.parametrize(
    ("rewrites", "cause"),
    [
        ('{a: "No place"}', "no {context}"),
        ('{a: "{context} {other}"}', "only placeholders"),
        ('{naive: "{context}"}', "built-in"),
    ],
)
def test_a_bad_rewrite_is_refused(box, rewrites, cause):
    assert cause in box.fail("augment", "-i", box.write("in.jsonl", [OPEN]), "--rewrites", rewrites)
