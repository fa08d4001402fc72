"""The study's own way of scoring, in transformers, with prompts of like length batched together."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoModelForSeq2SeqLM
from workload import Prompt, Workload

IGNORED = -100


class StudyMethod:
    def __init__(self, workload: Workload) -> None:
        kind = AutoModelForSeq2SeqLM if workload.is_t5 else AutoModelForCausalLM
        model: Any = kind.from_pretrained(workload.model, dtype=getattr(torch, workload.dtype))
        self.model = model.to(workload.device).eval()
        self.score_batch = self.score_with_t5 if workload.is_t5 else self.score_with_decoder

    def padded(self, rows: list[list[int]]) -> torch.Tensor:
        longest = max(map(len, rows))
        return torch.tensor(
            [row + [IGNORED] * (longest - len(row)) for row in rows], device=self.model.device
        )

    @staticmethod
    def summed(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        is_scored = labels >= 0
        picked = torch.zeros(labels.shape, device=labels.device)
        logprobs = logits[is_scored].float().log_softmax(-1)
        picked[is_scored] = logprobs.gather(1, labels[is_scored][:, None])[:, 0]
        return picked.sum(1)

    def score_with_t5(
        self, prompts: list[list[int]], choices: list[list[list[int]]]
    ) -> list[torch.Tensor]:
        """The encoder once a prompt, the decoder once a choice."""
        ids = self.padded(prompts)
        encoded = self.model.get_encoder()(input_ids=ids.clamp(min=0), attention_mask=ids >= 0)
        columns = []
        for targets in choices:
            labels = self.padded(targets)
            inputs = self.model.prepare_decoder_input_ids_from_labels(labels)
            output = self.model(
                encoder_outputs=encoded,
                attention_mask=ids >= 0,
                decoder_input_ids=inputs,
                use_cache=False,
            )
            columns.append(self.summed(output.logits, labels))
        return columns

    def score_with_decoder(
        self, prompts: list[list[int]], choices: list[list[list[int]]]
    ) -> list[torch.Tensor]:
        """One sequence a choice."""
        columns = []
        for targets in choices:
            pairs = list(zip(prompts, targets, strict=True))
            ids = self.padded([prompt + target[:-1] for prompt, target in pairs])
            labels = self.padded(
                [[IGNORED] * (len(prompt) - 1) + target for prompt, target in pairs]
            )
            columns.append(
                self.summed(self.model(ids.clamp(min=0), use_cache=False).logits, labels)
            )
        return columns

    @torch.inference_mode()
    def score(self, batch_size: int, prompts: list[Prompt]) -> list[list[float]]:
        order = sorted(range(len(prompts)), key=lambda i: len(prompts[i]["prompt_ids"]))
        scores: dict[int, list[float]] = {}
        for start in range(0, len(order), batch_size):
            indices = order[start : start + batch_size]
            choices = zip(*(prompts[i]["target_ids"] for i in indices), strict=True)
            columns = self.score_batch(
                [prompts[i]["prompt_ids"] for i in indices], list(map(list, choices))
            )
            scores.update(zip(indices, torch.stack(columns, 1).tolist(), strict=True))
        return [scores[i] for i in range(len(prompts))]
