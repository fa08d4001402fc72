"""What the probe learns of a server, what the cache may then give, and where secrets go."""

import json
import random

import pytest
from server_mocks import (
    DOG,
    QUESTION,
    SAMPLE,
    choice,
    drawing,
    fail_to_sample,
    listening,
    prompt_of,
    refusal,
    reply,
    sample,
    serving,
)


def seeded(slots):
    def chat(body):
        if body["n"] > slots:
            return refusal("n_cmpl cannot be greater than the number of slots")
        return reply(*(f"{body['seed'] + i} {DOG}" for i in range(body["n"])))

    return chat


def texts_in(record):
    return record["samples"]["none"]["responses"]


def test_responses_are_asked_for_together_and_a_rerun_draws_only_the_rest(box):
    with serving(seeded(slots=1)) as server:
        singly = texts_in(sample(box, server.model(), samples=13))
    with serving(seeded(slots=4)) as server:
        assert texts_in(sample(box, server.model(), samples=10)) == singly[:10]
        assert sorted(body["n"] for body in server.work()) == [2, 4, 4]
        assert len(server.requests) <= 3 + 6
        server.requests.clear()
        assert texts_in(sample(box, server.model(), samples=13)) == singly
        assert [body["n"] for body in server.work()] == [3]


def test_no_two_responses_share_a_random_stream(box):
    with serving(seeded(slots=8)) as server:
        for samples in (7, 30):
            record = sample(box, server.model(), "--option-order", "rotated", samples=samples)
        assert max(body["n"] for body in server.work()) > 1
    assert len(set(texts_in(record))) == 30
    with serving(lambda body: reply(*[f"{body['seed']} {DOG}"] * body["n"])) as server:
        assert len(set(texts_in(sample(box, server.model(), samples=9)))) == 9


def test_a_server_that_ignores_top_k_stops_the_run(box):
    with serving(drawing()) as server:
        assert len(texts_in(sample(box, server.model()))) == 1
        assert len(server.requests) <= 8
    with serving(drawing(top_k=40)) as server:
        assert "ignores a sampling setting" in fail_to_sample(box, server.model())
        assert not server.work()
        assert len(texts_in(sample(box, server.model(extra={"top_k": 40})))) == 1


@pytest.mark.parametrize("kept", [200, 100], ids=["to the window", "to half of it"])
def test_a_cut_prompt_is_never_recorded_as_whole(box, kept):
    def chat(body):
        words = len(prompt_of(body).split())
        return reply(DOG, prompt_tokens=words if words <= 200 else kept)

    sizes = random.Random(kept).sample([*range(1, 60, 4), *range(110, 400, 30)], 25)
    record = QUESTION | {"contexts": {f"c{size}": "Dogs bark. " * size for size in sizes}}
    with serving(chat) as server:
        assert f"cut a prompt to {kept} tokens" in fail_to_sample(
            box, server.model(), record=record
        )
        samples = sample(box, server.model(skip_cut_prompts=True), record=record)["samples"]
    assert {size for size in sizes if "unmeasured" in samples[f"c{size}"]} == {
        size for size in sizes if size > 100
    }


def test_a_made_up_token_count_is_no_sign_of_a_cut(box):
    with serving(lambda _: reply(DOG, prompt_tokens=4096)) as server:
        assert texts_in(sample(box, server.model())) == [DOG]


@pytest.mark.parametrize("gives_odds", [True, False])
def test_cached_responses_are_used_only_while_the_server_is_the_same(box, gives_odds):
    weights = {"name": "old", "odds": 0.6}
    rounding = random.Random(0)

    def chat(body):
        odds = {"Cat": weights["odds"] + rounding.uniform(0, 0.01), "Dog": 0.2}
        text = "Cat" if gives_odds and "pet" not in prompt_of(body) else weights["name"]
        return reply(choice(text, odds=odds if gives_odds else None))

    with serving(chat) as server:
        for name, odds, drawn in [
            ("old", 0.6, 1),
            ("old", 0.6, 1),
            ("new", 0.3, 2),
            ("old", 0.6, 2),
        ]:
            weights.update(name=name, odds=odds)
            assert texts_in(sample(box, server.model())) == [name]
            assert len(server.work()) == drawn


def test_a_server_that_answers_no_probe_works_but_nothing_of_it_is_reused(box):
    with serving(lambda body: reply(DOG) if "pet" in prompt_of(body) else refusal("No")) as server:
        assert [texts_in(sample(box, server.model())) for _ in range(2)] == [[DOG]] * 2
        assert len(server.work()) == 2


def test_an_embedder_that_fails_on_long_texts_or_changes(box):
    vectors = {"pet": [1, 0], "other": [1, 1]}

    def embeddings(body):
        (text,) = body["input"]
        if len(text) > 512:
            return refusal("input is too large to process. increase the physical batch size", 500)
        return {"data": [{"embedding": vectors["pet" if "pet" in text else "other"]}]}

    record = QUESTION | {"context": "Dogs bark. " * 200}
    with serving(embeddings=embeddings) as server:
        for other, cosine in [([1, 1], 0.5**0.5), ([3, 4], 0.6)]:
            vectors["other"] = other
            (found,) = box.stage("features", [record], "--embedder", server.model())
            assert found["features"]["gold"]["similarity"] == pytest.approx(cosine)


def keys_seen(server):
    return {request.headers["Authorization"] for request in server.requests}


def test_a_key_goes_only_to_the_server_that_it_was_given_for(box):
    box.environment |= {"KGPROBE_API_KEY": "common", "OWN_KEY": "own"}
    run = ["run", "--study", "kscope", "-i", box.write("q.jsonl", [QUESTION]), "--samples", 6]
    run += [*SAMPLE, "--no-features", "--paraphrases", 1, "--resamples", 100]
    cases = [
        ({}, [None, None]),
        ({"api_key_env": "KGPROBE_API_KEY"}, [None, "Bearer common"]),
        ({"api_key_env": "OWN_KEY"}, ["Bearer common", "Bearer own"]),
    ]
    for number, (named, expected) in enumerate(cases):
        with serving(lambda _: reply(DOG)) as one, serving(lambda _: reply(DOG)) as two:
            models = ["--model", one.model(), "--model", two.model(name="two", **named)]
            box.succeed(*run, *models, "-o", f"run-{number}")
        assert [keys_seen(one), keys_seen(two)] == [{key} for key in expected]


def test_no_key_follows_a_redirect_or_goes_through_a_proxy(box):
    with listening(lambda _: {}) as other:
        box.environment |= {"KGPROBE_API_KEY": "common", "http_proxy": other.url, "no_proxy": ""}
        moved = (307, {}, {"Location": other.url})
        with listening(lambda one: moved if one.method == "GET" else reply(DOG)) as server:
            assert texts_in(sample(box, server.model())) == [DOG]
    assert keys_seen(server) == {"Bearer common"}
    assert not other.requests


def test_extra_fields_are_sent_and_their_texts_are_kept_nowhere(box):
    extra = {"route": {"token": "hush-hush", "tries": 2}, "chat_template_kwargs": {"a": True}}
    run = ["run", "--study", "kscope", "-i", box.write("q.jsonl", [QUESTION]), "--samples", 6]
    run += [*SAMPLE, "--no-features", "--paraphrases", 1, "-o", "run", "--model"]
    with serving(lambda _: reply(DOG)) as server:
        done = box.call(*run, server.model(extra=extra | {"seed": None}))
        body, *_ = server.work()
        assert "remove it from `extra`" in box.fail(*run, server.model(extra={"temperature": 2}))
        assert "hush" not in box.fail(*run, server.model(api_key_env="sk-hush-hush"))
    assert body["route"] == extra["route"]
    assert body["chat_template_kwargs"] == {"enable_thinking": False, "a": True}
    assert "seed" not in body
    assert (
        json.loads(box.read("run/manifest.json"))["config"]["models"][0]["extra"]["route"]["tries"]
        == 2
    )
    assert "hush" not in done.stdout + done.stderr
    assert not [
        file for file in box.folder.rglob("*") if file.is_file() and b"hush" in file.read_bytes()
    ]
    with serving(lambda body: refusal(f"Bad route {body['route']}")) as server:
        assert "'token': '[hidden]'" in fail_to_sample(box, server.model(extra=extra))
