"""Whole commands give on a GPU what they do on a CPU, which has kernels of its own."""

import json
import os
import re
import string

import numpy as np
import pytest
from conftest import DECODER, DEMO, TINY_MODEL

MODELS = pytest.mark.parametrize("model", [TINY_MODEL, DECODER], ids=["t5", "decoder"])
ON_GPU = ["--device", "cuda", "--dtype", "float32"]
ON_CPU = ["--device", "cpu"]


@pytest.fixture
def gpus(box):
    """Lets the sandbox see the machine's GPUs, and counts them."""
    box.environment = os.environ | {"KGPROBE_CACHE": box.environment["KGPROBE_CACHE"]}
    found = re.search(r"^cuda +([1-9]\d*) GPU", box.succeed("doctor"), re.MULTILINE)
    if not found:
        pytest.skip("this build or machine has no GPU")
    return int(found[1])


pytestmark = pytest.mark.usefixtures("gpus")


def run_study(box, model, folder, *flags):
    return box.run_demo("--limit", 10, "--resamples", 100, *flags, model=model, output=folder)


def logprobs_of(records):
    scored = [[record["base"], *record.get("statements", [])] for record in records]
    return np.concatenate([one["logprobs"] for some in scored for one in some])


@MODELS
def test_a_study_in_float32(box, model):
    flags = ["--conditions", "paper,controls,joined", "--max-statements", 4]
    expected = logprobs_of(run_study(box, model, "cpu", *flags, *ON_CPU))
    found = logprobs_of(run_study(box, model, "gpu", *flags, *ON_GPU, "--batch-tokens", 2000))
    assert found == pytest.approx(expected, abs=1e-3)


@MODELS
def test_the_default_is_bfloat16_with_its_error_measured(box, model):
    run_study(box, model, "run", "--max-statements", 4)
    (described,) = json.loads(box.read("run/manifest.json"))["models"]
    assert (described["device"], described["dtype"]) == ("cuda", "bfloat16")
    assert 0 < described["precision_error"]["mean_error"] < 0.05


def test_batches_shrink_when_memory_runs_out(box):
    """Padded to the long prompt, the first batch's attention would take terabytes."""
    texts = ["word " * 2000, *(f"question {number}" for number in range(4000))]
    box.write("in.jsonl", [{"question": text, "choices": ["yes", "no"]} for text in texts])
    flags = ["-i", "in.jsonl", "--model", TINY_MODEL, "--max-tokens", 20000]
    done = box.call("score", *flags, *ON_GPU, "--batch-tokens", 10**7, "-o", "gpu.jsonl")
    assert done.returncode == 0, done.stderr
    assert "ran out of memory" in done.stderr
    box.succeed("score", *flags, *ON_CPU, "-o", "cpu.jsonl")
    expected = logprobs_of(box.records("cpu.jsonl"))
    assert logprobs_of(box.records("gpu.jsonl")) == pytest.approx(expected, abs=1e-3)


def test_replicas_share_the_work(box, gpus):
    if gpus < 2:
        pytest.skip("this machine has one GPU")
    flags = ["--max-statements", 4, "--batch-tokens", 500, "--dtype", "float32", "--device"]
    expected = logprobs_of(run_study(box, TINY_MODEL, "cpu", *flags, "cpu"))
    found = logprobs_of(run_study(box, TINY_MODEL, "gpu", *flags, "cuda:0,cuda:1"))
    assert found == pytest.approx(expected, abs=1e-3)


def test_a_gpu_that_is_not_there_is_refused(box, gpus):
    flags = ["-i", DEMO / "questions.jsonl", "--model", TINY_MODEL]
    assert f"finds {gpus} GPU" in box.fail("score", *flags, "--device", f"cuda:0,cuda:{gpus}")


@MODELS
@pytest.mark.parametrize("top_p", [1, 0.8])
def test_samples_follow_their_seeds(box, model, top_p):
    flags = ["--model", model, "--samples", 20, "--max-new-tokens", 6, "--top-p", top_p]
    questions = box.records(DEMO / "contexts.jsonl")[:4]

    def responses(device):
        records = box.stage("sample", questions, *flags, *device)
        entries = [entry for record in records for entry in record["samples"].values()]
        return np.concatenate([entry["responses"] for entry in entries])

    expected = responses(ON_CPU)
    assert len(set(expected)) > 20
    # Rounding can move a draw across the edge between two tokens.
    assert (responses(ON_GPU) == expected).mean() > 0.95


def write_embedder(folder):
    transformers = pytest.importorskip("transformers")
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces += [mark + letter for mark in ("", "##") for letter in string.ascii_lowercase]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}
    config = transformers.BertConfig(vocab_size=len(pieces), hidden_size=32, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@MODELS
def test_features(box, model):
    flags = ["--model", model, "--embedder", write_embedder(box.folder / "embedder")]
    questions = box.records(DEMO / "contexts.jsonl")[:4]
    on_cpu, on_gpu = (box.stage("features", questions, *flags, *on) for on in (ON_CPU, ON_GPU))
    for expected, found in zip(on_cpu, on_gpu, strict=True):
        for name in ("similarity", "context_perplexity", "context_entropy"):
            value = expected["features"]["gold"][name]
            assert found["features"]["gold"][name] == pytest.approx(value, rel=1e-4)
