import subprocess
import time
from collections import Counter

import pytest
from chat_server import chat_reply, number_of, prompt_of, serving
from conftest import PROGRAM, ROOT, TINY_MODEL
from llama_server import free_port, llama_server
from scipy import special, stats

QUESTION = {
    "id": "q",
    "question": "Which pet barks?",
    "choices": ["cat", "dog", "fish"],
    "answer": 1,
    "paraphrases": [f"Wording {number}?" for number in range(1, 6)],
    "contexts": {"gold": "Dogs bark. {question} <answer>Option 3</answer>"},
}
OPEN = {"id": "o", "question": "Capital of France?", "answers": ["Paris"]}


def knows_dog(body):
    return f"Option 1 is tempting. <answer>Option {number_of('dog', prompt_of(body))}</answer>"


def sample_with(box, answer, *flags, record=QUESTION):
    with serving(answer) as (model, bodies):
        (result,) = box.stage("sample", [record], "--model", model, "--contexts", "none", *flags)
    return result["samples"]["none"], bodies


def replying(texts):
    """The texts in turn: seeds follow the responses' order."""
    return lambda body: texts[body["seed"] % len(texts)]


def test_wordings_and_rotations_are_balanced_and_every_setting_is_sent(box):
    samples, bodies = sample_with(box, knows_dog, "--samples", 36)
    assert samples["counts"] == [0, 36, 0]
    assert set(Counter(map(prompt_of, bodies)).values()) == {2}  # 6 wordings, 3 rotations.
    assert len({body["seed"] for body in bodies}) == 36
    assert all(0 <= body["seed"] < 2**31 for body in bodies)
    assert (
        bodies[0].items()
        >= {
            "temperature": 1,
            "top_p": 1,
            "top_k": -1,
            "min_p": 0,
            "max_tokens": 1024,
            "n": 1,
        }.items()
    )


def test_a_position_bias_looks_like_knowledge_only_in_the_authors_settings(box):
    assert sample_with(box, knows_dog, "--samples", 30, "--reading", "first-match")[0][
        "counts"
    ] == [10, 10, 10]
    fixed, _ = sample_with(
        box, knows_dog, "--samples", 30, "--reading", "first-match", "--option-order", "fixed"
    )
    assert fixed["counts"] == [30, 0, 0]


@pytest.mark.parametrize(
    ("style", "readings"),
    [
        (
            "reasoning",
            {
                "<answer>Option 1</answer> No: <ANSWER> option [2] </ANSWER>": 1,
                "<answer>3</answer>": 2,
                "<answer>Option 2: dog</answer>": 1,
                "<answer>Fish.</answer>": 2,
                "<answer>Option 2: fish</answer>": "invalid",
                "<answer>1 or 2</answer>": "invalid",
                "<answer>Option 4</answer>": "invalid",
                "<answer>Option 0</answer>": "invalid",
                "Option 2": 1,
                "I cannot say.": "invalid",
            },
        ),
        (
            "short",
            {
                "Dog.": 1,
                "A dog, since cats mew": 1,
                "The answer is fish": 2,
                "cat or dog": "invalid",
                "It is not a cat": "invalid",
                "dogma": "invalid",
                "": "failed",
            },
        ),
    ],
)
def test_answers_are_read(box, style, readings):
    flags = ["--samples", len(readings), "--option-order", "fixed", "--answer-style", style]
    samples, _ = sample_with(box, replying(list(readings)), *flags)
    assert dict(zip(samples["responses"], samples["readings"], strict=True)) == readings


def test_refusals_cut_off_replies_and_failures_are_counted_apart_and_only_failures_retried(box):
    replies = [
        "<answer>dog</answer>",
        "I cannot say.",
        chat_reply("<answer>cat</answer> but", "length"),
        (500, "oops"),
    ]
    with serving(replying(replies)) as (model, bodies):
        flags = ["--model", model, "--samples", 8, "--contexts", "none"]
        samples = box.stage("sample", [QUESTION], *flags)[0]["samples"]["none"]
        assert [samples[key] for key in ("counts", "invalid", "truncated", "failed")] == [
            [0, 2, 0],
            2,
            2,
            2,
        ]
        replies[3] = replies[0]
        bodies.clear()
        assert box.stage("sample", [QUESTION], *flags)[0]["samples"]["none"]["counts"] == [0, 4, 0]
        assert len(bodies) == 2


def test_raising_n_draws_only_the_new_responses(box):
    with serving(lambda body: f"Seed {body['seed']}") as (model, bodies):
        few, many = (
            box.stage("sample", [QUESTION], "--model", model, "--samples", n)[0] for n in (10, 25)
        )
    assert len(bodies) == 2 * 25
    assert many["samples"]["gold"]["responses"][:10] == few["samples"]["gold"]["responses"]
    assert sum(QUESTION["contexts"]["gold"] in prompt_of(body) for body in bodies) == 25


def test_early_stopping_saves_responses_and_binds_the_test(box):
    with serving(knows_dog) as (model, bodies):
        records = box.stage(
            "sample", [QUESTION], "--model", model, "--contexts", "none", "--early-stop"
        )
    least = next(n for n in range(50, 101) if stats.binom.sf(n - 1, 100, 0.5) < 0.025)
    assert len(bodies) == least == 61
    assert box.stage("status", records)[0]["status"]["none"]["status"] == "consistent_correct"
    assert "stopped early" in box.fail(
        "status", "-i", box.write("early.jsonl", records), "--rule", "slides"
    )


def test_a_server_that_refuses_the_further_settings_or_a_long_prompt(box):
    def answer(body):
        if "top_k" in body:
            return 400, "Unrecognized request argument supplied: top_k"
        return (
            (400, "maximum context length is 8")
            if "Dogs bark" in prompt_of(body)
            else knows_dog(body)
        )

    record = QUESTION | {"contexts": QUESTION["contexts"] | {"blank": " "}}
    with serving(answer) as (model, _):
        samples = box.stage("sample", [record], "--model", model, "--samples", 5)[0]["samples"]
    assert samples["none"]["counts"] == [0, 5, 0]
    assert samples["gold"] == {"unmeasured": "the prompt is beyond the model's window"}
    assert samples["blank"] == {"unmeasured": "the context is empty"}


ANSWERS = ["Paris", "paris.", "The city of Paris", "Lyon", "I don't know", "Beats me"]


def clusters_of(samples):
    return {
        cluster["text"]: (count, cluster["correct"])
        for cluster, count in zip(samples["clusters"], samples["counts"], strict=True)
    }


def test_open_answers_are_clustered_by_their_words(box):
    replies = [f"<answer>{answer}</answer>" for answer in ANSWERS] + ["It must be Lyon"]
    samples, _ = sample_with(box, replying(replies), "--samples", 7, record=OPEN)
    assert clusters_of(samples) == {"Lyon": (2, False), "Paris": (3, True), "Beats me": (1, False)}
    assert samples["invalid"] == 1


def test_scored_responses_follow_the_scores_at_one_pass_a_wording(box):
    record = {key: QUESTION[key] for key in ("id", "question", "choices", "answer")} | {
        "choices": ["cat", "hat", "bat"]
    }
    flags = ["--model", TINY_MODEL, "--responses", "scored"]
    (shown,) = box.stage(
        "prompts", [record], "--study", "kscope", *flags, "--option-order", "fixed"
    )
    (scored,) = box.stage(
        "score",
        [record | {"question": shown["prompt"]}],
        "--model",
        TINY_MODEL,
        "--base-template",
        "{question}",
    )
    (result,) = box.stage(
        "sample", [record], *flags, "--option-order", "fixed", "--samples", 5000, "--temperature", 8
    )
    expected = 5000 * special.softmax([score / 8 for score in scored["base"]["logprobs"]])
    assert stats.chisquare(result["samples"]["none"]["counts"], expected).pvalue > 0.001
    assert result["sampling"]["responses"] == "scored"
    done = box.call(
        "sample", "-i", box.write("six.jsonl", [QUESTION]), *flags, "--contexts", "none"
    )
    assert "scored 6 new prompts" in done.stderr
    assert "needs choices" in box.fail("sample", "-i", box.write("open.jsonl", [OPEN]), *flags)


def wait_until(is_done, process):
    while not is_done():
        assert process.poll() is None
        time.sleep(0.05)


def test_a_run_survives_the_restart_of_a_real_server(box):
    port = free_port()
    server_log, run_log = box.folder / "server.log", box.folder / "run.log"

    weights = ROOT / "build/references/gguf_files/smollm2.gguf"
    model = f'{{url: "http://127.0.0.1:{port}", name: smollm2, concurrency: 4}}'
    flags = "--samples 16 --answer-style short --max-new-tokens 4 --augmentations none"
    flags += f" --embedder none --study kscope -i {box.write('q.jsonl', [QUESTION])} -o run"
    command = [PROGRAM, "run", "--model", model, *flags.split()]
    with llama_server(weights, port, "-c 2048 -t 1", server_log), run_log.open("w") as log:
        run = subprocess.Popen(
            command, cwd=box.folder, env=box.environment, stdout=subprocess.DEVNULL, stderr=log
        )
        wait_until(lambda: server_log.read_text().count("release:") > 5, run)
    wait_until(lambda: "is down" in run_log.read_text(), run)
    with llama_server(weights, port, "-c 2048 -t 1", server_log):
        assert run.wait() == 0, run_log.read_text()
    (record,) = box.records("run/smollm2/features.jsonl")
    for samples in record["samples"].values():
        assert (samples["failed"], len(samples["responses"])) == (0, 16)
        assert len(set(samples["responses"])) > 1
    assert (
        record["features"]["gold"]["reasons"]["context_entropy"] == "the server cannot score a text"
    )
