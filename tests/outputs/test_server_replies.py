"""What chat servers refuse, and the forms that their replies take."""

import json
import shutil
import time

import pytest
from conftest import DECODER
from server_mocks import (
    DOG,
    QUESTION,
    SAMPLE,
    choice,
    fail_to_sample,
    prompt_of,
    refusal,
    reply,
    sample,
    serving,
)

THOUGHT = "It must be <answer>Option 1</answer>"


def responses(box, chat, *flags, **options):
    with serving(chat) as server:
        return sample(box, server.model(), *flags, **options)["samples"]["none"], server.work()


@pytest.mark.parametrize(
    ("given", "text", "reading"),
    [
        (
            choice(
                [
                    {"type": "thinking", "thinking": [{"type": "text", "text": THOUGHT}]},
                    {"type": "reasoning", "text": THOUGHT},
                    {"type": "text", "text": DOG[:9]},
                    {"type": "text", "text": DOG[9:]},
                ]
            ),
            DOG,
            1,
        ),
        (choice(DOG, reasoning_content=THOUGHT), DOG, 1),
        (choice(None, reasoning_content=THOUGHT), "", "truncated"),
        (choice("", "length", reasoning=THOUGHT), "", "truncated"),
        (choice("<think>" + THOUGHT), "<think>" + THOUGHT, "truncated"),
        (choice("Hm.</think>" + DOG), "<think>Hm.</think>" + DOG, 1),
        (choice(None, refusal="I will not say."), "I will not say.", "invalid"),
        (choice(DOG + " \ud83d"), DOG + " \ufffd", 1),
        (choice(DOG + " 🐕 \\ud83d"), DOG + " 🐕 \\ud83d", 1),
    ],
)
def test_a_reply_is_read_in_any_form(box, given, text, reading):
    samples, _ = responses(box, lambda _: reply(given))
    assert (samples["responses"], samples["readings"]) == ([text], [reading])


def test_half_a_character_is_replaced(box):
    body = json.dumps(reply(DOG + " @")).encode().replace(b"@", "€".encode()[:1])
    assert responses(box, lambda _: body)[0]["responses"] == [DOG + " \ufffd"]


@pytest.mark.parametrize(
    "blocked",
    [
        refusal("The prompt was blocked.", code="content_filter"),
        refusal("This model requires moderation. Your input was flagged", 403),
        {"error": {"message": "Against the content policy", "code": 400}},
        reply(choice(None, "content_filter")),
        reply(choice(DOG, "content_filter")),
    ],
)
def test_a_filter_costs_only_its_case_however_often(box, blocked):
    records = [QUESTION | {"id": "b", "question": "Which pet bites?"}, QUESTION]
    with serving(lambda body: blocked if "bites" in prompt_of(body) else reply(DOG)) as server:
        flags = ["--model", server.model(), "--samples", 40, *SAMPLE]
        lost, kept = sampled = box.stage("sample", records, *flags)
        assert box.stage("sample", records, *flags) == sampled
    assert "content filter" in json.dumps(lost["samples"])
    assert box.stage("status", sampled)[0]["status"]["none"]["status"] is None
    assert kept["samples"]["none"]["counts"] == [0, 40]


@pytest.mark.parametrize(
    "words",
    [
        "Unsupported parameter: seed is not allowed in this context",
        "max_tokens is too large: 1024. This model supports at most 512 completion tokens",
        "The context of this organization is locked",
    ],
)
def test_any_other_refusal_is_shown_in_the_servers_words(box, words):
    with serving(
        lambda body: refusal(words) if "pet" in prompt_of(body) else reply("Cat")
    ) as server:
        assert words in fail_to_sample(box, server.model())


def test_a_reasoning_model_gets_the_fields_that_it_takes(box):
    def chat(body):
        for field in body.keys() - {"model", "messages", "max_completion_tokens", "seed", "n"}:
            if field == "max_tokens":
                return refusal("Unsupported parameter: use 'max_completion_tokens'.", param=field)
            if field == "logprobs":
                return refusal("You are not allowed to request logprobs from this model", 403)
            if field not in ("stream", "top_logprobs") and (field, body[field]) != (
                "temperature",
                1,
            ):
                return refusal(f"Unsupported value: '{field}'", param=field)
        if body["max_completion_tokens"] < 100:
            return refusal("Could not finish the message because max_tokens was reached.")
        return reply(DOG, completion_tokens_details={"reasoning_tokens": 64})

    with serving(chat) as server:
        assert "takes no top_k and lists no tokens" in fail_to_sample(box, server.model())
        model = server.model(extra={"top_k": None})
        record = sample(box, model, "--max-new-tokens", 900)
        assert record["samples"]["none"]["readings"] == [1]
        assert record["sampling"]["thinking"] is True
        assert [body["max_completion_tokens"] for body in server.work()] == [900]
        assert "'temperature'" in fail_to_sample(box, model, "--temperature", 0.5)
        assert "'top_p'" in fail_to_sample(box, model, "--top-p", 0.9)


def test_a_server_that_does_not_say_which_field_it_refuses(box):
    with serving(lambda body: refusal("Bad") if "min_p" in body else reply(DOG)) as server:
        record = sample(box, server.model(extra={"top_k": None}))
    assert record["samples"]["none"]["readings"] == [1]


@pytest.mark.parametrize("top_p", [1, 0.5])
def test_tgi_gets_no_top_p_of_one_and_no_presence_penalty(box, top_p):
    def chat(body):
        if body.get("top_p") == 1:
            return 422, {"error": "Input validation error: `top_p` must be > 0.0 and < 1.0"}
        return reply(DOG)

    _, (body,) = responses(box, chat, "--top-p", top_p)
    assert body.get("top_p", 1) == top_p
    assert "presence_penalty" not in body


@pytest.mark.parametrize("listing", [{"max_model_len": 300}, {}])
def test_a_prompt_that_fits_gets_the_room_that_is_left(box, listing):
    def chat(body):
        used = len(prompt_of(body).split())
        if used + body["max_tokens"] >= 300:
            return refusal(
                "Requested token count exceeds the model's maximum context length of 300 tokens. "
                f"You requested a total of {used + body['max_tokens']} tokens: {used} tokens from "
                f"the input messages and {body['max_tokens']} tokens for the completion."
            )
        return reply(f"{used + body['max_tokens']} {DOG}", prompt_tokens=used)

    record = QUESTION | {"contexts": {"short": "Dogs bark. " * 50, "long": "Dogs bark. " * 200}}
    with serving(chat, **listing) as server:
        samples = sample(box, server.model(), record=record)["samples"]
    assert samples["short"]["responses"] == samples["none"]["responses"] == [f"299 {DOG}"]
    assert samples["long"] == {"unmeasured": "the prompt is beyond the model's window"}


def test_a_rate_limit_is_waited_out_and_a_silent_request_is_not_sent_again(box):
    limits = [refusal("Slow down", 429)] * 2 + [(429, {}, {"Retry-After": 0.01})] * 8

    def limited(body):
        return limits.pop(0) if limits and "pet" in prompt_of(body) else reply(DOG)

    def silent(body):
        time.sleep(1.3 * ("pet" in prompt_of(body)))
        return reply(DOG)

    samples, work = responses(box, limited)
    assert (samples["readings"], len(work)) == ([1], 11)
    with serving(silent) as server:
        assert (
            "`timeout`"
            in box.call(
                "sample",
                "-i",
                "stage-input.jsonl",
                "--model",
                server.model(timeout=1),
                "--samples",
                1,
            ).stderr
        )
        assert len(server.work()) == 1


def thinker(is_off):
    return lambda body: reply(choice(DOG, reasoning_content=None if is_off(body) else THOUGHT))


@pytest.mark.parametrize(
    "is_off",
    [
        lambda body: body["chat_template_kwargs"]["enable_thinking"] is False,
        lambda body: body.get("reasoning_effort") == "none",
    ],
    ids=["template", "effort"],
)
def test_a_served_model_thinks_only_if_asked(box, is_off):
    with serving(thinker(is_off)) as server:
        assert "thinking" not in sample(box, server.model())["sampling"]
        assert sample(box, server.model(), "--thinking")["sampling"]["thinking"] is True
        assert [is_off(body) for body in server.work()] == [True, False]


def test_a_served_model_that_always_thinks(box):
    def chat(body):
        words = ["Let", "me", "see\n", *["and"] * 30, "</think>", DOG]
        is_cut = body["max_tokens"] < len(words)
        return reply(choice(" ".join(words[: body["max_tokens"]]), "length" if is_cut else "stop"))

    with serving(chat) as server:
        record = sample(box, server.model(), "--max-new-tokens", 4)
        assert record["sampling"]["thinking"] is True
        assert record["samples"]["none"]["responses"] == ["<think>Let me see\n and"]
        assert "leave out --no-thinking" in fail_to_sample(box, server.model(), "--no-thinking")


def with_template(box, generation_prompt):
    shutil.copytree(DECODER, box.folder / "m")
    (box.folder / "m/chat_template.jinja").write_text(
        "{% for m in messages %}<|im_start|>{{ m.role }}:{{ m.content }}<|im_end|>{% endfor %}"
        "{% if add_generation_prompt %}<|im_start|>assistant:" + generation_prompt + "{% endif %}"
    )
    return "m"


def prompt_for(box, model, *flags):
    return box.stage("prompts", [QUESTION], "--study", "kscope", "--model", model, *flags)[0][
        "prompt"
    ]


def test_a_local_model_thinks_only_if_asked(box):
    assert prompt_for(box, DECODER).endswith("assistant\n<think>\n\n</think>\n\n")
    assert prompt_for(box, DECODER, "--thinking").endswith("assistant\n")
    switched = with_template(box, "{% if not enable_thinking %}<think></think>{% endif %}")
    assert prompt_for(box, switched).endswith("assistant:<think></think>")
    assert prompt_for(box, switched, "--thinking").endswith("assistant:")
    assert "leave out --thinking" in box.fail(
        "score", "-i", "stage-input.jsonl", "--model", switched, "--thinking"
    )


def test_a_template_that_opens_a_thought_is_sampled(box):
    model = with_template(box, "<think>")
    record = sample(box, model, "--max-new-tokens", 3, samples=4)
    assert record["sampling"]["thinking"] is True
    assert all(text.startswith("<think>") for text in record["samples"]["none"]["responses"])
    assert record["samples"]["none"]["truncated"] == 4
    assert "always begins with a thought" in fail_to_sample(box, model, "--no-thinking")
    assert "always begins" in box.fail("score", "-i", "stage-input.jsonl", "--model", model)


def test_no_prompt_depends_on_the_day(box):
    model = with_template(box, "")
    template = box.folder / "m/chat_template.jinja"
    template.write_text("{{ strftime_now('%Y-%m-%d') }}" + template.read_text())
    assert prompt_for(box, model).startswith("2024-07-26")
    with serving(lambda _: reply(DOG)) as server:
        sample(box, server.model(name="Llama-3.2"))
        sample(box, server.model(), "--chat-date", "2025-03-09")
        dates = [body["chat_template_kwargs"]["date_string"] for body in server.work()]
    assert dates == ["26 Jul 2024", "09 Mar 2025"]
