"""Scores from a server: echoed ids, or the letters among a chat's likeliest tokens."""

import math
import random

import pytest
from conftest import DECODER
from server_mocks import QUESTION, choice, echoing, prompt_of, refusal, reply, serving

THREE = QUESTION | {
    "choices": ["cat", "dog", "fish"],
    "evidence": [["Cats mew."], ["Dogs bark."], ["Fish swim."]],
}
LETTER = ["--target", "letter"]
GOLD = ["--conditions", "gold"]


def listing(odds):
    return lambda _: reply(choice("A", "length", odds))


def run(box, model, records, *flags):
    questions = box.write("q.jsonl", records)
    box.succeed("run", "-i", questions, "--model", model, "-o", "run", "--resamples", 100, *flags)
    return box.records("run/mock/intervene.jsonl")


def test_a_letters_spellings_are_summed_with_no_tokenizer(box):
    odds = {"B": 0.4, " B": 0.1, "(A": 0.1, "Both": 0.1, "D": 0.05, "A": 0.1, "C.": 0.1}
    with serving(listing(odds)) as server:
        flags = ["--model", server.model(), *LETTER, "--system-prompt", "Be brief."]
        (record,) = box.stage("score", [THREE], *flags, "--reduce", "mean")
        (body,) = server.work()
        assert "top_logprobs" in box.succeed("doctor", "--model", server.model(), *LETTER)
    assert record["base"]["logprobs"] == pytest.approx([math.log(p) for p in (0.2, 0.5, 0.1)])
    assert "unlisted" not in record["base"]
    assert [message["role"] for message in body["messages"]] == ["system", "user"]
    assert (body["max_tokens"], body["temperature"], body["top_logprobs"]) == (1, 1, 20)


def test_a_missing_letter_is_bounded_in_the_records_the_cache_and_the_report(box):
    with serving(listing({"A": 0.5, "The": 0.2, "B": 0.2, "It": 0.04})) as server:
        (record,) = run(box, server.model(), [THREE], *LETTER, *GOLD)
        assert run(box, server.model(), [THREE], *LETTER, *GOLD) == [record]
        assert len(server.work()) == 2
    bound = 0.06 / (0.7 + 0.06)
    for scored in (record["base"], *record["statements"]):
        assert scored["logprobs"] == pytest.approx([math.log(p) for p in (0.5, 0.2, 0.04)])
        assert scored["unlisted"] == {
            "choices": [2],
            "mass": pytest.approx(0.06),
            "bound": pytest.approx(bound),
        }
    assert f"error at {100 * bound:.3g} points" in box.report([record])
    row = box.table("errors", "source").loc["unlisted letters"]
    assert (row["n"], row["largest_error"]) == (2, pytest.approx(100 * bound, abs=0.01))


def test_the_true_probabilities_are_within_the_bound(box):
    def truth(prompt):
        draws = random.Random(prompt)
        weights = {token: draws.random() ** 4 for token in [*"ABC", *"vwxyz"]}
        return {token: weight / sum(weights.values()) for token, weight in weights.items()}

    def chat(body):
        if body.get("top_logprobs", 0) > 5:
            return refusal("Invalid value for 'top_logprobs': must be at most 5.")
        odds = sorted(truth(prompt_of(body)).items(), key=lambda pair: -pair[1])
        return reply(choice("A", odds=dict(odds[:5])))

    records = [THREE | {"id": str(i), "question": f"Pet {i}?"} for i in range(60)]
    flags = [*LETTER, "--base-template", "{question}"]
    with serving(chat) as server:
        results = box.stage("score", records, "--model", server.model(), *flags)
    bounded = [one for one in results if "unlisted" in one["base"]]
    assert len(bounded) > 30
    for record in bounded:
        letters = [truth(record["question"])[letter] for letter in "ABC"]
        assert min(record["base"]["probs"]) > 0
        assert record["base"]["probs"] == pytest.approx(
            [p / sum(letters) for p in letters], abs=record["base"]["unlisted"]["bound"]
        )


@pytest.mark.parametrize(
    ("chat", "flags", "cause"),
    [
        (lambda _: reply("A"), LETTER, "no `top_logprobs`"),
        (listing({"The": 0.9}), LETTER, '["The"]'),
        (listing({"A": 0.9, "B": 0.9}), LETTER, "more than 1"),
        (lambda _: reply(choice(None, reasoning="Hm")), LETTER, "thinks before it answers"),
        (listing({"A": 0.9}), ["--format", "chat"], "--target letter"),
    ],
)
def test_a_server_that_cannot_score_is_refused(box, chat, flags, cause):
    questions = box.write(
        "q.jsonl", [THREE | {"id": str(i), "question": str(i)} for i in range(20)]
    )
    with serving(chat) as server:
        model = server.model(tokenizer=str(DECODER))
        assert cause in box.fail("score", "-i", questions, "--model", model, *flags)


@pytest.mark.parametrize("least_new_tokens", [0, 1], ids=["vllm", "sglang"])
@pytest.mark.parametrize("target", ["text", "letter"])
def test_echoed_scores_are_preferred_where_there_is_a_tokenizer(box, least_new_tokens, target):
    with serving(completions=echoing(least_new_tokens=least_new_tokens)) as server:
        flags = ["--model", server.model(tokenizer=str(DECODER)), "--target", target]
        (shown,) = box.stage("prompts", [QUESTION], *flags)
        (record,) = box.stage("score", [QUESTION], *flags)
    assert record["base"]["logprobs"] == [
        -sum(token % 10 for token in ids) for ids in shown["target_ids"]
    ]


LONG = THREE | {"id": "long", "evidence": [[], ["Dogs bark. " * 300, "Dogs woof."], []]}


@pytest.mark.parametrize("entry", [{"max_model_len": 500}, {}], ids=["stated", "unstated"])
def test_a_long_passage_costs_only_its_case(box, entry):
    with serving(completions=echoing(window=500), **entry) as server:
        records = run(box, server.model(tokenizer=str(DECODER)), [LONG, THREE], *GOLD)
        longest = max(len(ids) for body in server.work() for ids in body["prompt"])
    assert (longest < 500) == bool(entry)
    lost, kept = (record["conditions"]["gold"] for record in records)
    assert (lost["count"], lost["unbuilt"]) == (0, "the prompt is beyond the model's window")
    assert kept["count"] == 1
    box.report(records)
    assert box.table("left-out", "what").loc["gold cases skipped", "n"] == 1


def filtering(body):
    if "poison" in prompt_of(body):
        return refusal("Blocked", code="content_filter")
    return listing({"A": 0.2, "B": 0.6, "C": 0.1})(body)


def test_a_filtered_statement_costs_only_its_case(box):
    filtered = THREE | {"id": "f", "evidence": [["Cats mew."], ["Dogs eat poison."], []]}
    with serving(filtering) as server:
        (record,) = run(box, server.model(), [filtered], *LETTER, "--tolerance", 0.1)
    assert "content filter" in record["conditions"]["gold"]["unbuilt"]
    assert [statement["text"] for statement in record["statements"]] == ["Cats mew."]
    assert record["conditions"]["rival@2"]["count"] == 1


def test_new_weights_get_no_old_score_and_no_old_base(box):
    weights = {"scale": 1}
    with serving(completions=lambda body: echoing(**weights)(body)) as server:
        flags = ["--model", server.model(tokenizer=str(DECODER))]
        (old,) = box.stage("stratify", box.stage("score", [THREE], *flags))
        assert box.stage("intervene", [old], *flags, *GOLD)[0]["conditions"]["gold"]["count"] == 1
        weights["scale"] = 2
        (new,) = box.stage("score", [THREE], *flags)
        assert "no longer behaves" in box.fail("intervene", "-i", box.write("old", [old]), *flags)
    assert new["base"]["logprobs"] == [2 * score for score in old["base"]["logprobs"]]


def test_a_server_that_comes_back_changed_stops_the_run(box):
    weights = {"scale": 1}

    def completions(body):
        if weights["scale"] == 1 and len(body["prompt"][0]) > 4:
            weights["scale"] = 2
            return 502, {}
        return echoing(**weights)(body)

    with serving(completions=completions) as server:
        model = server.model(tokenizer=str(DECODER))
        message = box.fail("score", "-i", box.write("q.jsonl", [THREE]), "--model", model)
    assert "came back with another model" in message
