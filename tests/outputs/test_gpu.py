"""Whole commands give on a GPU what they do on a CPU, which has kernels of its own.

A build without CUDA runs them on the simulated card.
"""

import json
import os
import re

import numpy as np
import pytest
from conftest import DEMO, SIMULATED_CARD, TINY_EMBEDDER, WIDE_DECODER, WIDE_T5, logprobs_of

MODELS = pytest.mark.parametrize("model", [WIDE_T5, WIDE_DECODER], ids=["t5", "decoder"])
ON_GPU = ["--device", "cuda", "--dtype", "float32"]
ON_CPU = ["--device", "cpu"]


@pytest.fixture
def gpus(box):
    """Lets the sandbox see the machine's GPUs, and counts them."""
    if SIMULATED_CARD.exists():
        box.use_simulated_card(gpus=2)
    else:
        box.environment = os.environ | {"KGPROBE_CACHE": box.environment["KGPROBE_CACHE"]}
    found = re.search(r"^cuda +([1-9]\d*) GPU", box.succeed("doctor"), re.MULTILINE)
    if not found:
        assert "KGPROBE_REQUIRE_TOOLS" not in os.environ
        pytest.skip("this build or machine has no GPU")
    return int(found[1])


pytestmark = pytest.mark.usefixtures("gpus")


def run_study(box, model, folder, *flags):
    return box.run_demo("--limit", 3, "--resamples", 100, *flags, model=model, output=folder)


@MODELS
def test_a_study_in_float32(box, model):
    flags = ["--conditions", "paper,controls,joined", "--max-statements", 2]
    expected = logprobs_of(run_study(box, model, "cpu", *flags, *ON_CPU))
    found = logprobs_of(run_study(box, model, "gpu", *flags, *ON_GPU, "--batch-tokens", 2000))
    assert found == pytest.approx(expected, abs=1e-3)


@MODELS
def test_the_default_is_bfloat16_with_its_error_measured(box, model):
    run_study(box, model, "run", "--max-statements", 2)
    (described,) = json.loads(box.read("run/manifest.json"))["models"]
    assert (described["device"], described["dtype"]) == ("cuda", "bfloat16")
    assert [gpu["kernels"] for gpu in described["gpus"]] == ["tuned"], described["gpus"]
    assert 0 < described["precision_error"]["mean_error"] < 0.05


@MODELS
@pytest.mark.parametrize("kernels", [[], ["--stock-kernels"]], ids=["tuned", "plain"])
def test_one_long_prompt_among_many_short_ones(box, model, kernels):
    """Padded to the long prompt, the batch's attention would take gigabytes."""
    texts = ["word " * 400, *(f"question {number}" for number in range(300))]
    box.write("in.jsonl", [{"question": text, "choices": ["yes", "no"]} for text in texts])
    flags = ["-i", "in.jsonl", "--model", model, "--max-tokens", 20000]
    done = box.call("score", *flags, *ON_GPU, *kernels, "--batch-tokens", 10**7, "-o", "gpu.jsonl")
    assert done.returncode == 0, done.stderr
    assert "ran out of memory" not in done.stderr
    box.succeed("score", *flags, *ON_CPU, "-o", "cpu.jsonl")
    expected = logprobs_of(box.records("cpu.jsonl"))
    assert logprobs_of(box.records("gpu.jsonl")) == pytest.approx(expected, abs=1e-3)


def test_replicas_share_the_work(box, gpus):
    if gpus < 2:
        pytest.skip("this machine has one GPU")
    flags = ["--max-statements", 2, "--batch-tokens", 500, "--dtype", "float32", "--device"]
    expected = logprobs_of(run_study(box, WIDE_T5, "cpu", *flags, "cpu"))
    found = logprobs_of(run_study(box, WIDE_T5, "gpu", *flags, "cuda:0,cuda:1"))
    (described,) = json.loads(box.read("gpu/manifest.json"))["models"]
    assert [gpu["device"] for gpu in described["gpus"]] == ["cuda:0", "cuda:1"]
    assert found == pytest.approx(expected, abs=1e-3)


def test_a_gpu_that_is_not_there_is_refused(box, gpus):
    flags = ["-i", DEMO / "questions.jsonl", "--model", WIDE_T5]
    assert f"finds {gpus} GPU" in box.fail("score", *flags, "--device", f"cuda:0,cuda:{gpus}")


@pytest.mark.parametrize(
    ("model", "top_p"), [(WIDE_T5, 1), (WIDE_DECODER, 0.8)], ids=["t5", "decoder"]
)
def test_samples_follow_their_seeds(box, model, top_p):
    flags = ["--model", model, "--samples", 20, "--max-new-tokens", 6, "--top-p", top_p]
    flags += ["--paraphrases", 1]
    questions = box.records(DEMO / "contexts.jsonl")[:1]

    def responses(device):
        records = box.stage("sample", questions, *flags, *device)
        entries = [entry for record in records for entry in record["samples"].values()]
        return np.concatenate([entry["responses"] for entry in entries])

    expected = responses(ON_CPU)
    assert len(set(expected)) > 20
    # Rounding can move a draw across the edge between two tokens.
    assert (responses(ON_GPU) == expected).mean() > 0.95


@MODELS
def test_features(box, model):
    flags = ["--model", model, "--embedder", TINY_EMBEDDER]
    questions = box.records(DEMO / "contexts.jsonl")[:4]
    on_cpu, on_gpu = (box.stage("features", questions, *flags, *on) for on in (ON_CPU, ON_GPU))
    for expected, found in zip(on_cpu, on_gpu, strict=True):
        for name in ("similarity", "context_perplexity", "context_entropy"):
            value = expected["features"]["gold"][name]
            assert found["features"]["gold"][name] == pytest.approx(value, rel=1e-4)
