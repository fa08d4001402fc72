"""Measures 100 samples of one PubMedQA question with its context, beside two other tools.

All get the same token ids, and sample in float32 at temperature 1 with no cut to the tail.
Loading the model is left out.
"""

import argparse
import json
import tempfile
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

from contenders import run_sampler
from llama_server import free_port, llama_server
from measure import CORES, KGPROBE, ROOT, describe_machine, measure, native_llama, print_table

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
SAMPLES = 100


@dataclass(frozen=True)
class Timing:
    title: str
    seconds: float
    tokens: int


def question_flags() -> list[object]:
    pubmedqa = ROOT.parent / "shared/data/kscope/pubmedqa-ori_pqal.json.gz"
    questions = pubmedqa if pubmedqa.exists() else ROOT / "data/demo/contexts.jsonl"
    one_prompt = ["--contexts", "gold", "--paraphrases", 1, "--option-order", "fixed"]
    return ["-i", questions, "--limit", 1, "--model", MODEL, "--device", "cpu", *one_prompt]


def time_kgprobe(new_tokens: int, dtype: str) -> Timing:
    flags = ["--samples", SAMPLES, "--max-new-tokens", new_tokens, "--dtype", dtype]
    return Timing(f"kgprobe, {dtype}", *run_sampler([*question_flags(), *flags]))


def time_transformers(ids: list[int], new_tokens: int, batch: int) -> Timing:
    """One batch alone: `generate` shares nothing between samples, so the others take as long."""
    import torch
    from transformers import AutoModelForCausalLM

    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    torch.set_num_threads(CORES)
    start = time.perf_counter()
    written = model.generate(
        torch.tensor([ids]),
        do_sample=True,
        top_k=0,
        max_new_tokens=new_tokens,
        num_return_sequences=batch,
    )[:, len(ids) :]
    seconds = time.perf_counter() - start
    ends = (written == model.config.eos_token_id).int()
    return Timing(
        f"transformers' generate, one batch of {batch}",
        seconds,
        int((ends.cumsum(1) - ends == 0).sum()),
    )


def time_llama_server(
    prefix: Path, weights: Path, ids: list[int], new_tokens: int, slots: int, flash: str
) -> Timing:
    """`slots` samples a request, which the server forks from one pass over the prompt."""
    port = free_port()
    window = 2 * len(ids) + slots * (new_tokens + 8)
    flags = f"-np {slots} --kv-unified -c {window} -t {CORES} -fa {flash}"
    with llama_server(weights, port, flags, weights.with_suffix(".log"), prefix):
        tokens = 0
        start = time.perf_counter()
        for first in range(0, SAMPLES, slots):
            body = {
                "prompt": ids,
                "n": slots,
                "seed": first,
                "max_tokens": new_tokens,
                "temperature": 1,
                "top_k": 0,
                "top_p": 1,
                "min_p": 0,
            }
            request = urllib.request.Request(
                f"http://127.0.0.1:{port}/completion", json.dumps(body).encode()
            )
            with urllib.request.urlopen(request) as reply:
                tokens += sum(one["tokens_predicted"] for one in json.load(reply))
        title = f"llama.cpp's server, {slots} slots, flash attention {flash}"
        return Timing(title, time.perf_counter() - start, tokens)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--new-tokens", type=int, default=64)
    parser.add_argument(
        "--slots", type=int, nargs="*", default=[25, 100], choices=[4, 10, 25, 50, 100]
    )
    parser.add_argument("--batches", type=int, nargs="*", default=[10, 25], help="for transformers")
    options = parser.parse_args()
    ids = json.loads(measure([KGPROBE, "prompts", "--study", "kscope", *question_flags()]).stdout)[
        "prompt_ids"
    ]
    print(f"\n{MODEL}: {SAMPLES} samples of up to {options.new_tokens} tokens, after {len(ids)}")
    print(f"{describe_machine()}\n", flush=True)
    timings = [time_kgprobe(options.new_tokens, dtype) for dtype in ("float32", "int8")]

    if prefix := native_llama():
        from huggingface_hub import hf_hub_download
        from llama_gguf import write_gguf

        with tempfile.TemporaryDirectory() as folder:
            weights = Path(folder) / "model.gguf"
            write_gguf(Path(hf_hub_download(MODEL, "model.safetensors")).parent, weights)
            timings += [
                time_llama_server(prefix, weights, ids, options.new_tokens, slots, flash)
                for slots in options.slots
                for flash in ("on", "off")
            ]
    timings += [time_transformers(ids, options.new_tokens, batch) for batch in options.batches]
    ours = timings[0].tokens / timings[0].seconds
    print_table(
        ["", "Seconds", "Tokens", "Tokens/s", "kgprobe's float32 is"],
        [
            [
                one.title,
                f"{one.seconds:.1f}",
                str(one.tokens),
                f"{one.tokens / one.seconds:.0f}",
                f"{ours * one.seconds / one.tokens:.1f}x",
            ]
            for one in timings
        ],
    )


if __name__ == "__main__":
    main()
