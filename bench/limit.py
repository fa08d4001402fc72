"""The matrix-product limit: how many prompts a second the linear layers alone would allow.

limit.py MODEL PROMPTS    prints it as JSON
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import torch
from measure import BUILD, CORES
from transformers import AutoConfig
from workload import Prompt, load_prompts

SECONDS = 0.5
ROW_COUNTS = (192, 1536)


def trie_rows(sequences: Iterable[list[int]]) -> int:
    return len({tuple(ids[: end + 1]) for ids in sequences for end in range(len(ids))})


def t5_work(config: Any, prompts: list[Prompt]) -> tuple[float, list[tuple[int, int]]]:
    """The operations for all the prompts, and the (inputs, outputs) of one layer's products.

    A prompt is encoded once, its targets share their prefixes, and cross-attention's keys and values
    are projected on the decoder's side.
    """
    width, inner = config.d_model, config.num_heads * config.d_kv
    wide = config.d_ff * (2 if config.is_gated_act else 1)
    shapes = [(width, 3 * inner), (inner, width), (width, wide), (config.d_ff, width)]
    layer = sum(inputs * outputs for inputs, outputs in shapes)
    encoder = config.num_layers * layer
    decoder = config.num_decoder_layers * (layer + 4 * width * inner) + width * config.vocab_size
    tokens = sum(len(row["prompt_ids"]) for row in prompts)
    nodes = sum(trie_rows([0, *ids[:-1]] for ids in row["target_ids"]) for row in prompts)
    return 2.0 * (tokens * encoder + nodes * decoder), shapes


def own_rate(rows: int, inputs: int, outputs: int) -> float:
    words = map(str, (BUILD / "kgprobe_matrix_rate", rows, inputs, outputs, SECONDS))
    return float(subprocess.check_output(list(words)))


def torch_rate(rows: int, inputs: int, outputs: int, packed: bool) -> float:
    x, weights = torch.randn(rows, inputs), torch.randn(outputs, inputs)
    product: Callable[[], object] = partial(torch.nn.functional.linear, x, weights)
    if packed:
        weights = torch.ops.mkldnn._reorder_linear_weight(weights, rows)
        product = partial(torch.ops.mkldnn._linear_pointwise, x, weights, None, "none", [], "")
    product()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        product()
        calls += 1
    return 2e-9 * rows * inputs * outputs * calls / (time.perf_counter() - start)


def layer_rate(rate: Callable[[int, int, int], float], shapes: list[tuple[int, int]]) -> float:
    """GFLOP/s over one layer's products, each at its best number of rows, with every core busy."""
    seconds = 0.0
    with ThreadPoolExecutor(CORES) as pool:
        for inputs, outputs in shapes:
            best = max(
                sum(pool.map(rate, [rows] * CORES, [inputs] * CORES, [outputs] * CORES))
                for rows in ROW_COUNTS
            )
            seconds += inputs * outputs / best
    return sum(inputs * outputs for inputs, outputs in shapes) / seconds


def main(model_name: str, prompts_file: str) -> None:
    torch.set_num_threads(1)
    prompts = load_prompts(Path(prompts_file))
    operations, shapes = t5_work(AutoConfig.from_pretrained(model_name), prompts)
    rates = {
        "torch linear": layer_rate(partial(torch_rate, packed=False), shapes),
        "oneDNN packed": layer_rate(partial(torch_rate, packed=True), shapes),
        "kgprobe's kernel": layer_rate(own_rate, shapes),
    }
    print(json.dumps({"gigaflop": operations / len(prompts) / 1e9, "rates": rates}))


if __name__ == "__main__":
    main(*sys.argv[1:])
