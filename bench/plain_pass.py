"""transformers at its best on long prompts, in float32. Prints the fastest way's result as JSON.

plain_pass.py WORKLOAD           scores one-token choices, with one pass a prompt
plain_pass.py WORKLOAD TOKENS    writes so many greedy tokens after each prompt
"""

import copy
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from measure import CORES
from transformers import AutoModelForCausalLM
from workload import Workload

LEAST_SHARED = 64


class PlainPass:
    def __init__(self, workload: Workload) -> None:
        self.model: Any = AutoModelForCausalLM.from_pretrained(workload.model, dtype=torch.float32)
        self.prompts = [row["prompt_ids"] for row in workload.prompts]
        self.choices = [only for (only,) in workload.prompts[0]["target_ids"]]
        common = len(os.path.commonprefix(self.prompts))
        self.shared = common if len(self.prompts) > 1 and common >= LEAST_SHARED else 0
        self.model(torch.tensor([self.prompts[0][:LEAST_SHARED]]))

    def opening(self, tokens: int) -> Any:
        if tokens == 0:
            return None
        ids = torch.tensor([self.prompts[0][:tokens]])
        return self.model(ids, logits_to_keep=1).past_key_values

    def score(self, shared: int) -> list[list[float]]:
        cache = self.opening(shared)
        outputs = (
            self.model(
                torch.tensor([ids[shared:]]),
                past_key_values=copy.deepcopy(cache),
                use_cache=shared > 0,
                logits_to_keep=1,
            )
            for ids in self.prompts
        )
        return [one.logits[0, -1].log_softmax(-1)[self.choices].tolist() for one in outputs]

    def generate(self, prompts: list[list[int]], tokens: int, cache: Any) -> list[list[int]]:
        longest = max(map(len, prompts))
        ids = torch.tensor([[-1] * (longest - len(row)) + row for row in prompts])
        written = self.model.generate(
            ids.clamp(min=0),
            attention_mask=(ids >= 0).long(),
            past_key_values=copy.deepcopy(cache),
            do_sample=False,
            max_new_tokens=tokens,
        )
        return list(written[:, longest:].tolist())

    def generate_each(self, tokens: int, shared: int) -> list[list[int]]:
        cache = self.opening(shared)
        return [self.generate([ids], tokens, cache)[0] for ids in self.prompts]


@torch.inference_mode()
def main(workload: Workload, tokens: int) -> None:
    torch.set_num_threads(CORES)
    peer = PlainPass(workload)
    ways: dict[str, Callable[[], object]] = {}
    if tokens == 0:
        ways["a pass each"] = lambda: peer.score(0)
        if peer.shared:
            ways["the opening cached"] = lambda: peer.score(peer.shared)
    else:
        ways["one at a time"] = lambda: peer.generate_each(tokens, peer.shared)
        if len(peer.prompts) > 1 and not peer.shared:
            ways["one batch"] = lambda: peer.generate(peer.prompts, tokens, None)
    results: list[dict[str, Any]] = []
    for way, run in ways.items():
        start = time.perf_counter()
        results.append({"way": way, "output": run(), "seconds": time.perf_counter() - start})
    print(json.dumps(min(results, key=lambda one: one["seconds"])))


if __name__ == "__main__":
    main(Workload.load(Path(sys.argv[1])), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
