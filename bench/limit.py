"""The matrix-product limit: how many prompts a second the products alone would allow.

They are those of the linear layers and of attention, without its masked half.

limit.py WORKLOAD    prints the work that a prompt needs and the kernels' rates, as JSON
"""

import json
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import torch
from measure import CORES
from own_kernel import OWN_KERNEL, SECONDS, Shapes, own_rate, rate_of_layer, size_of
from transformers import AutoConfig
from workload import Prompt, Workload

ROW_COUNTS = (192, 1536)
GPU_SIZE = 8192


def trie_rows(sequences: Iterable[list[int]]) -> list[int]:
    """For each distinct start of a sequence, its length: the keys that its last token sees."""
    rows, previous = list[int](), list[int]()
    for ids in sorted(sequences):
        shared = 0
        while shared < len(previous) and previous[shared] == ids[shared]:
            shared += 1
        rows += range(shared + 1, len(ids) + 1)
        previous = ids
    return rows


def target_rows(prompts: list[Prompt]) -> list[int]:
    """For each row that predicts a target's token, the keys that it sees, with the prompt's."""
    return [
        len(row["prompt_ids"]) + length
        for row in prompts
        for length in trie_rows([0, *ids[:-1]] for ids in row["target_ids"])
    ]


def t5_work(config: Any, prompts: list[Prompt]) -> tuple[float, Shapes]:
    """A prompt is encoded once, and cross-attention is projected on the decoder's side."""
    width, inner = config.d_model, config.num_heads * config.d_kv
    wide = config.d_ff * (2 if config.is_gated_act else 1)
    shapes = [(width, 3 * inner), (inner, width), (width, wide), (config.d_ff, width)]
    encoder = config.num_layers * size_of(shapes)
    decoder = (
        config.num_decoder_layers * (size_of(shapes) + 4 * width * inner)
        + width * config.vocab_size
    )
    lengths, targets = [len(row["prompt_ids"]) for row in prompts], target_rows(prompts)
    pairs = config.num_layers * sum(length**2 for length in lengths)
    pairs += config.num_decoder_layers * sum(targets)
    return 2.0 * (sum(lengths) * encoder + len(targets) * decoder + 2 * inner * pairs), shapes


def decoder_work(config: Any, prompts: list[Prompt]) -> tuple[float, Shapes]:
    """All the prompts are one trie, and only rows that predict a target finish the last layer."""
    width, hidden = config.hidden_size, config.intermediate_size
    head = getattr(config, "head_dim", width // config.num_attention_heads)
    queries, keys = head * config.num_attention_heads, head * config.num_key_value_heads
    shapes = [(width, queries + 2 * keys), (queries, width), (width, 2 * hidden), (hidden, width)]
    finish = size_of(shapes[1:])
    nodes = trie_rows(row["prompt_ids"] + ids[:-1] for row in prompts for ids in row["target_ids"])
    targets = target_rows(prompts)
    body = len(nodes) * (config.num_hidden_layers * size_of(shapes) - finish)
    head_work = len(targets) * (finish + width * config.vocab_size)
    pairs = (config.num_hidden_layers - 1) * sum(nodes) + sum(targets) - len(targets)
    return 2.0 * (body + head_work + 2 * queries * pairs), shapes


def calls_per_second(call: Callable[[], object]) -> float:
    call()
    start, calls = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS:
        call()
        calls += 1
    return calls / (time.perf_counter() - start)


def torch_rate(rows: int, inputs: int, outputs: int, dtype: torch.dtype, packed: bool) -> float:
    x, weights = torch.randn(rows, inputs, dtype=dtype), torch.randn(outputs, inputs, dtype=dtype)
    product: Callable[[], object] = partial(torch.nn.functional.linear, x, weights)
    if packed:
        weights = torch.ops.mkldnn._reorder_linear_weight(weights, rows)
        product = partial(torch.ops.mkldnn._linear_pointwise, x, weights, None, "none", [], "")
    return 2e-9 * rows * inputs * outputs * calls_per_second(product)


def onednn_int8_rate(rows: int, inputs: int, outputs: int) -> float:
    x = torch.randint(256, (rows, inputs), dtype=torch.uint8)
    weights = torch.randint(-127, 128, (outputs, inputs), dtype=torch.int8)
    packed = torch.ops.onednn.qlinear_prepack(weights, [rows, inputs])
    scaled_weights = (packed, torch.ones(outputs), torch.zeros(outputs, dtype=torch.long))
    plain_output = (None, 1.0, 0, torch.float32, "none", list[float](), "")
    product = partial(torch.ops.onednn.qlinear_pointwise, x, 1.0, 0, *scaled_weights, *plain_output)
    return 2e-9 * rows * inputs * outputs * calls_per_second(product)


def layer_rate(rate: Callable[[int, int, int], float], shapes: Shapes) -> float:
    """GFLOP/s over one layer's products, each at its best number of rows, with every core busy."""
    with ThreadPoolExecutor(CORES) as pool:
        best = [
            max(
                sum(pool.map(rate, [rows] * CORES, [inputs] * CORES, [outputs] * CORES))
                for rows in ROW_COUNTS
            )
            for inputs, outputs in shapes
        ]
    return rate_of_layer(shapes, best)


def matrix_rates(workload: Workload, shapes: Shapes) -> dict[str, float]:
    dtype = getattr(torch, workload.dtype)
    if workload.device != "cpu":
        x = torch.randn(GPU_SIZE, GPU_SIZE, dtype=dtype, device=workload.device)
        ten_products = calls_per_second(lambda: [x @ x for _ in range(10)][-1][0, 0].item())
        return {torch.cuda.get_device_name(x.device): 2e-9 * GPU_SIZE**3 * 10 * ten_products}
    torch.set_num_threads(1)
    kernels: dict[str, Callable[[int, int, int], float]] = {"oneDNN packed": onednn_int8_rate}
    if dtype != torch.int8:
        kernels = {
            "torch linear": partial(torch_rate, dtype=dtype, packed=False),
            "oneDNN packed": partial(torch_rate, dtype=dtype, packed=True),
        }
    kernels[OWN_KERNEL] = partial(own_rate, workload.dtype)
    return {name: layer_rate(rate, shapes) for name, rate in kernels.items()}


def main(workload: Workload) -> None:
    work = t5_work if workload.is_t5 else decoder_work
    operations, shapes = work(AutoConfig.from_pretrained(workload.model), workload.prompts)
    gigaflop = operations / len(workload.prompts) / 1e9
    rates = matrix_rates(workload, shapes)
    print(json.dumps({"gigaflop": gigaflop, "rates": rates, "shapes": shapes}))


if __name__ == "__main__":
    main(Workload.load(Path(sys.argv[1])))
