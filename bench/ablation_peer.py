"""transformers at its best on a file of ablated prompts, in float32. Prints the result as JSON.

ablation_peer.py MODEL PROMPTS
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import torch
from measure import CORES
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

BATCH_SIZES = (1, 4)
Row = tuple[list[int], list[int]]


def padded(rows: list[list[int]], on_left: bool) -> tuple[torch.Tensor, torch.Tensor]:
    ids = torch.nn.utils.rnn.pad_sequence(
        [torch.tensor(row) for row in rows], True, -1, "left" if on_left else "right"
    )
    return ids.clamp(min=0), (ids >= 0).long()


def score(model: Any, batch: list[Row]) -> list[float]:
    is_t5 = model.config.is_encoder_decoder
    targets, is_target = padded([target for _, target in batch], on_left=not is_t5)
    if is_t5:
        ids, mask = padded([prompt for prompt, _ in batch], on_left=False)
        logits = model(ids, attention_mask=mask, labels=targets, use_cache=False).logits
    else:
        ids, mask = padded([prompt + target[:-1] for prompt, target in batch], on_left=True)
        options = {"position_ids": (mask.cumsum(1) - 1).clamp(min=0), "use_cache": False}
        logits = model(ids, attention_mask=mask, logits_to_keep=targets.shape[1], **options).logits
    picked = logits.log_softmax(-1).gather(2, targets[..., None])[..., 0]
    return list((picked * is_target).sum(1).tolist())


@torch.inference_mode()
def main(name: str, file: Path) -> None:
    torch.set_num_threads(CORES)
    is_t5 = AutoConfig.from_pretrained(name).is_encoder_decoder
    kind: Any = AutoModelForSeq2SeqLM if is_t5 else AutoModelForCausalLM
    model = kind.from_pretrained(name, dtype=torch.float32)
    prompts = [json.loads(line) for line in file.read_text().splitlines()]
    rows = [(one["prompt_ids"], one["target_ids"][0]) for one in prompts]
    order = sorted(range(len(rows)), key=lambda i: len(rows[i][0]))
    score(model, rows[:1])
    results: list[dict[str, Any]] = []
    for size in BATCH_SIZES:
        start = time.perf_counter()
        scores: dict[int, float] = {}
        for first in range(0, len(rows), size):
            places = order[first : first + size]
            scores |= zip(places, score(model, [rows[i] for i in places]), strict=True)
        seconds = time.perf_counter() - start
        results.append({"seconds": seconds, "scores": [scores[i] for i in range(len(rows))]})
    print(json.dumps(min(results, key=lambda one: one["seconds"])))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
