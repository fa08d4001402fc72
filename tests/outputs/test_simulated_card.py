"""What kgprobe does on cards that are old, small, shared or faulty, and what it asks of any."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from conftest import DEMO, ROOT, SIMULATED_CARD, WIDE_DECODER, WIDE_T5, logprobs_of

pytestmark = pytest.mark.skipif(not SIMULATED_CARD.exists(), reason="this build has no such card")
MODELS = pytest.mark.parametrize("model", [WIDE_T5, WIDE_DECODER], ids=["t5", "decoder"])
STUDY = ["--limit", 2, "--resamples", 100, "--max-statements", 2]
QUESTIONS = ["-i", DEMO / "questions.jsonl"]
IN_FLOAT32 = ["--device", "cuda", "--dtype", "float32"]


def passes(box, kind=None):
    return [one for one in box.records("counts.jsonl") if kind in (None, one["kind"])]


def described(box, run="run"):
    (model,) = json.loads(box.read(f"{run}/manifest.json"))["models"]
    return model


def scored(box, *flags):
    done = box.call("score", *flags, "--no-cache")
    assert done.returncode == 0, done.stderr
    return logprobs_of(map(json.loads, done.stdout.splitlines())), done.stderr


def expect_the_cpus_scores(box, model, records):
    expected = box.run_demo(*STUDY, "--device", "cpu", model=model, output="cpu")
    assert logprobs_of(records) == pytest.approx(logprobs_of(expected), abs=1e-3)


@MODELS
def test_a_run_loads_once_and_waits_once_a_batch(box, model):
    box.use_simulated_card()
    inputs = [*QUESTIONS, "--graph", DEMO / "graph.tsv", "--model", model, "--batch-tokens", 2000]
    done = box.call("run", *inputs, *STUDY, "-o", "run")
    assert done.stderr.count("loading ") == 1
    assert done.stderr.count("the tuned kernels passed") == 1
    assert described(box)["gpus"] == [
        {"device": "cuda:0", "name": "Simulated card", "compute_capability": 9, "kernels": "tuned"}
    ]
    assert described(box)["precision_error"]["prompts"] == 2 + 32
    assert len(passes(box, "batch")) > 2
    assert {one["waits"] for one in passes(box, "batch")} == {1}


def test_the_counts_agree_with_the_models_sizes(box):
    """Two layers, of which only the rows that predict a target need all."""
    box.use_simulated_card()
    box.write("in.jsonl", [{"question": "a b c", "choices": ["x", "y"]}])
    flags = ["-i", "in.jsonl", "--model", WIDE_DECODER, "--base-template", "{question}"]
    flags += ["--format", "paper"]
    (prompt,) = map(json.loads, box.succeed("prompts", *flags).splitlines())
    box.succeed("score", *flags, "--check-prompts", 0)
    heads = {tuple(ids[:end]) for ids in prompt["target_ids"] for end in range(len(ids))}
    rows = len(prompt["prompt_ids"]) + len(heads) - 1
    projections, rest = 48 * (4 + 2 + 2) * 128, 48 * (4 * 128 + 3 * 72)
    products = rows * (2 * projections + rest) + len(heads) * (rest + 48 * 701)
    (batch,) = passes(box)
    assert (batch["tokens"], batch["matrix_flop"]) == (len(prompt["prompt_ids"]), 2 * products)


@pytest.mark.parametrize(
    ("card", "reason"),
    [
        ({"fault": "Norm"}, "the feed-forward block differs"),
        ({"fault": "Activate"}, "the feed-forward block differs"),
        ({"fault": "Rotate"}, "RoPE differs"),
        ({"fault": "Attend"}, "attention within prompts differs"),
        ({"fault": "Store"}, "the KV cache differs"),
        ({"fault": "Pick"}, "the log-softmax differs"),
        ({"fault": "launch"}, "too many resources requested for launch"),
        ({"sm": 70}, "NVRTC cannot compile for sm_70"),
    ],
)
def test_tuned_kernels_that_fail_their_check_give_way_to_the_plain_ones(box, card, reason):
    box.use_simulated_card(**card)
    flags = [*QUESTIONS, "--limit", 2, "--model", WIDE_DECODER]
    found, log = scored(box, *flags, *IN_FLOAT32)
    assert reason in log
    assert found == pytest.approx(scored(box, *flags, "--device", "cpu")[0], abs=1e-3)


def test_the_manifest_says_why_the_kernels_are_plain(box):
    box.use_simulated_card(fault="Attend")
    for _ in ("scored", "all cached"):
        box.run_demo(*STUDY, model=WIDE_T5)
        (gpu,) = described(box)["gpus"]
        assert gpu["kernels"] == "plain"
        assert "attention within prompts differs" in gpu["reason"]


def test_shards_from_unlike_cards(box):
    box.use_simulated_card()
    inputs = [*QUESTIONS, "--graph", DEMO / "graph.tsv", "--model", WIDE_T5, *STUDY, "-o", "run"]

    def run_shard(index, capability, *flags):
        box.environment["KGPROBE_SIMULATED_SM"] = str(capability)
        box.succeed("run", *inputs, "--shard", f"{index}/2", "--check-prompts", 0, *flags)

    run_shard(0, 70)
    run_shard(1, 80)
    assert "make every shard with the same --dtype" in box.fail("merge", "-i", "run")
    run_shard(0, 70, "--dtype", "float32")
    run_shard(1, 80, "--dtype", "float32")
    box.succeed("merge", "-i", "run")
    assert [gpu["kernels"] for gpu in described(box)["gpus"]] == ["plain", "tuned"]


def test_a_kernel_that_breaks_the_card_names_the_way_around(box):
    box.use_simulated_card(fault="illegal-address")
    flags = [*QUESTIONS, "--limit", 2, "--model", WIDE_T5]
    done = box.call("score", *flags)
    assert (done.returncode, done.stdout) == (1, "")
    assert "run again with --stock-kernels" in done.stderr
    assert "using the plain kernels" not in done.stderr
    assert "run again with --stock-kernels" in box.call("doctor", "--model", WIDE_T5).stdout
    assert len(box.succeed("score", *flags, "--stock-kernels").splitlines()) == 2


def test_the_real_compilers_output_has_every_kernel(box):
    box.use_simulated_card()
    nvrtc = ROOT / "tools/.pixi/envs/nvrtc/lib/libnvrtc.so.13"
    box.environment["LD_PRELOAD"] = f"{nvrtc}:{SIMULATED_CARD}"
    assert "tuned on cuda:0" in box.succeed("doctor", "--model", WIDE_DECODER)


@MODELS
def test_a_card_without_bfloat16_gets_float32(box, model):
    box.use_simulated_card(sm=75)
    records = box.run_demo(*STUDY, model=model)
    assert (described(box)["dtype"], described(box)["gpus"][0]["kernels"]) == ("float32", "tuned")
    expect_the_cpus_scores(box, model, records)


@pytest.mark.parametrize("kernels", [[], ["--stock-kernels"]], ids=["tuned", "plain"])
def test_such_a_card_can_still_hold_the_weights_in_bfloat16(box, kernels):
    box.use_simulated_card(sm=75)
    box.run_demo(*STUDY, "--dtype", "bfloat16", *kernels, model=WIDE_DECODER)
    assert described(box)["products"] == "float32"
    assert 0 < described(box)["precision_error"]["mean_error"] < 0.01


def test_a_tied_head_is_uploaded_once(box):
    folder = shutil.copytree(ROOT / "build/references/tiny_decoders/qwen2", box.folder / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"vocab_size": 200_000}))
    stored = (folder / "model.safetensors").read_bytes()
    end = 8 + int.from_bytes(stored[:8], "little")
    header, body, table = json.loads(stored[8:end]), stored[end:], 200_000 * 48 * 4
    header["model.embed_tokens.weight"].update(
        shape=[200_000, 48], data_offsets=[len(body), len(body) + table]
    )
    text = json.dumps(header).encode().ljust(2**14)
    parts = [len(text).to_bytes(8, "little"), text, body, bytes(table)]
    (folder / "model.safetensors").write_bytes(b"".join(parts))
    box.use_simulated_card()
    box.write("in.jsonl", [{"question": "a", "choices": ["a", "the"]}])
    box.succeed("score", "-i", "in.jsonl", "--model", folder, *IN_FLOAT32)
    assert table < passes(box)[0]["peak_bytes"] < 1.5 * table


@MODELS
def test_batches_are_planned_to_fit_a_small_card(box, model):
    box.use_simulated_card(gb=0.02)
    expected, _ = scored(box, *QUESTIONS, "--model", model, "--device", "cpu")
    found, log = scored(box, *QUESTIONS, "--model", model, *IN_FLOAT32)
    assert "out of memory" not in log
    assert len(passes(box)) > 3
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(("device", "fault"), [("cuda", "cublas-memory"), ("cuda:0,cuda:1", "")])
def test_batches_shrink_while_another_program_has_the_memory_and_then_recover(box, device, fault):
    box.use_simulated_card(gpus=2, gb=1, taken_gb=0.997, taken_passes=16, fault=fault)
    rows = [{"question": f"{number} is a number", "choices": ["a", "b"]} for number in range(700)]
    flags = ["-i", box.write("in.jsonl", rows), "--model", WIDE_T5, "--dtype", "float32"]
    expected, _ = scored(box, *flags, "--device", "cpu")
    found, log = scored(box, *flags, "--device", device, "--batch-tokens", 1000)
    assert "ran out of memory" in log
    assert found == pytest.approx(expected, abs=1e-3)
    sizes = [one["tokens"] for one in passes(box)]
    assert sizes[0] < 500 < 900 < max(sizes)
    assert len({one["device"] for one in passes(box)}) == device.count("cuda")


@MODELS
@pytest.mark.parametrize(
    ("card", "runs_out"), [({"gb": 0.012}, False), ({"gb": 1, "taken_gb": 0.992}, True)]
)
def test_sampling_fits_its_cache_to_the_memory(box, model, card, runs_out):
    box.use_simulated_card(**card)
    flags = ["-i", DEMO / "contexts.jsonl", "--limit", 2, "--model", model, "--contexts", "none"]
    flags += [
        "--samples",
        60,
        "--paraphrases",
        1,
        "--max-new-tokens",
        10,
        "--no-cache",
        "--dtype",
        "float32",
    ]

    def responses(device):
        done = box.call("sample", *flags, "--device", device)
        assert done.returncode == 0, done.stderr
        assert ("ran out of memory" in done.stderr) == (runs_out and device == "cuda")
        records = map(json.loads, done.stdout.splitlines())
        return np.concatenate([record["samples"]["none"]["responses"] for record in records])

    assert (responses("cuda") == responses("cpu")).mean() > 0.95
    assert 1 < max(one["tokens"] for one in passes(box, "step")) < 120
    assert {one["waits"] for one in passes(box, "step")} == {1}


@pytest.mark.parametrize(
    ("command", "card", "message"),
    [
        ("score", {"gb": 0.0002}, "the weights do not fit in the free memory of cuda:0"),
        ("score", {"taken_gb": 80}, "too little free memory for one prompt"),
        ("sample", {"taken_gb": 80}, "too little free memory for even one response"),
    ],
)
def test_what_can_never_fit_gets_one_message(box, command, card, message):
    box.use_simulated_card(**card)
    done = box.call(command, *QUESTIONS, "--model", WIDE_DECODER, "-o", "out.jsonl")
    assert done.returncode == 1
    assert done.stderr.count("kgprobe: error: ") == 1
    assert message in done.stderr
    assert not (box.folder / "out.jsonl").exists()


@pytest.mark.parametrize(
    ("gigabytes", "dtype", "verdict"),
    [
        (80, "bfloat16", "; it fits in the 80.0 GB that is free"),
        (16, "bfloat16", "; it fits, with smaller batches, in the 16.0 GB that is free"),
        (24, "float32", "more than the GPU's 24.0 GB; --dtype bfloat16 halves the weights"),
    ],
)
def test_doctor_compares_a_model_with_the_card(box, gigabytes, dtype, verdict):
    """Mistral-7B's sizes, whose 7.2 billion weights take 14.5 GB in bfloat16."""
    folder = shutil.copytree(WIDE_DECODER.with_name("mistral"), box.folder / "model")
    config = {"model_type": "mistral", "vocab_size": 32768, "hidden_size": 4096}
    config |= {"intermediate_size": 14336, "num_hidden_layers": 32}
    config |= {"num_attention_heads": 32, "num_key_value_heads": 8}
    (folder / "config.json").write_text(json.dumps(config))
    box.use_simulated_card(gb=gigabytes)
    printed = box.succeed("doctor", "--model", folder, "--dtype", dtype)
    assert f"Simulated card, compute capability 9.0, {gigabytes}.0 GB" in printed
    assert verdict in printed


def test_kscope_loads_its_model_once_for_every_stage(box):
    box.use_simulated_card()
    inputs = ["-i", DEMO / "contexts.jsonl", "--limit", 1, "--model", WIDE_T5]
    flags = ["--samples", 6, "--paraphrases", 2, "--max-new-tokens", 4, "--answer-form", "both"]
    done = box.call("run", "--study", "kscope", *inputs, *flags, "--resamples", 100, "-o", "run")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("loading ") == done.stderr.count("the tuned kernels passed") == 1
    checking = {"batch", "streamed batch"}
    assert {one["kind"] for one in passes(box)} == {"prefill", "step", "text"} | checking
    for model in json.loads(box.read("run/manifest.json"))["models"]:
        assert model["gpus"][0]["kernels"] == "tuned"


def test_a_dry_cards_scores_never_reach_the_users_cache(box):
    command = [ROOT / "scripts/simulate-gpu", "score", *QUESTIONS, "--model", WIDE_T5]
    environment = os.environ | {"KGPROBE_CACHE": str(box.folder / "cache")}
    environment.pop("CUDA_VISIBLE_DEVICES", None)
    for is_dry in (True, False):
        environment["KGPROBE_SIMULATED_DRY"] = str(int(is_dry))
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        assert "on cuda in bfloat16" in done.stderr
        assert (box.folder / "cache").exists() != is_dry
