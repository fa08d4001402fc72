"""Scores the prompts with one other tool, and prints the result as JSON.

peers.py PEER MODEL PROMPTS sweep      the fastest of the peer's settings
peers.py PEER MODEL PROMPTS SETTING    its rate and its scores with that one
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from measure import CORES
from workload import Prompt, load_prompts

Scores = list[list[float]]
Scorer = Callable[[list[Prompt]], Scores]
# A batch size, and for some peers a number of workers that share the cores.
Setting = tuple[int, int]

SWEEP_PROMPTS = 32


def regroup(flat: Sequence[float], prompts: list[Prompt]) -> Scores:
    values = iter(flat)
    return [[next(values) for _ in prompt["targets"]] for prompt in prompts]


def study_method(model_name: str, _: Path) -> Callable[[Setting], Scorer]:
    """The study's own way, in transformers: the encoder once a prompt, the decoder once a choice."""
    import torch
    from transformers import AutoModelForSeq2SeqLM

    model = AutoModelForSeq2SeqLM.from_pretrained(model_name, dtype=torch.float32).eval()

    def padded(rows: list[list[int]], value: int) -> torch.Tensor:
        return torch.tensor([row + [value] * (max(map(len, rows)) - len(row)) for row in rows])

    @torch.inference_mode()
    def score_batch(batch: list[Prompt]) -> Scores:
        ids = padded([prompt["prompt_ids"] for prompt in batch], -1)
        mask = ids >= 0
        encoded = model.get_encoder()(input_ids=ids.clamp(min=0), attention_mask=mask)
        columns = []
        for targets in zip(*(prompt["target_ids"] for prompt in batch), strict=True):
            labels = padded(list(targets), -100)
            inputs = model.prepare_decoder_input_ids_from_labels(labels)
            output = model(
                encoder_outputs=encoded,
                attention_mask=mask,
                decoder_input_ids=inputs,
                use_cache=False,
            )
            picked = output.logits.log_softmax(-1).gather(2, labels.clamp(min=0)[..., None])
            columns.append((picked[..., 0] * (labels >= 0)).sum(1))
        return torch.stack(columns, 1).tolist()

    def with_setting(setting: Setting) -> Scorer:
        def score(prompts: list[Prompt]) -> Scores:
            order = sorted(range(len(prompts)), key=lambda i: len(prompts[i]["prompt_ids"]))
            scores: dict[int, list[float]] = {}
            for start in range(0, len(order), setting[0]):
                indices = order[start : start + setting[0]]
                scores.update(zip(indices, score_batch([prompts[i] for i in indices]), strict=True))
            return [scores[i] for i in range(len(prompts))]

        return score

    return with_setting


def ctranslate2_scorer(model_name: str, folder: Path) -> Callable[[Setting], Scorer]:
    import ctranslate2

    converted = folder / "ctranslate2"
    if not converted.exists():
        ctranslate2.converters.TransformersConverter(model_name).convert(str(converted))
    pieces = json.loads((converted / "shared_vocabulary.json").read_text())

    def with_setting(setting: Setting) -> Scorer:
        batch, workers = setting
        translator = ctranslate2.Translator(
            str(converted),
            compute_type="float32",
            inter_threads=workers,
            intra_threads=CORES // workers,
        )

        def score(prompts: list[Prompt]) -> Scores:
            pairs = [(row["prompt_ids"], ids) for row in prompts for ids in row["target_ids"]]
            results = translator.score_batch(
                [[pieces[i] for i in source] for source, _ in pairs],
                [[pieces[i] for i in target[:-1]] for _, target in pairs],  # It adds the EOS.
                max_batch_size=batch,
            )
            return regroup([sum(result.log_probs) for result in results], prompts)

        return score

    return with_setting


def lm_eval_scorer(model_name: str, _: Path) -> Callable[[Setting], Scorer]:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    def with_setting(setting: Setting) -> Scorer:
        model = HFLM(model_name, batch_size=setting[0], device="cpu", dtype="float32")

        def score(prompts: list[Prompt]) -> Scores:
            requests = [
                Instance("loglikelihood", {}, (row["prompt"], " " + target), 0)
                for row in prompts
                for target in row["targets"]
            ]
            results = model.loglikelihood(requests, disable_tqdm=True)
            return regroup([logprob for logprob, _ in results], prompts)

        return score

    return with_setting


PEERS: dict[str, tuple[Callable[[str, Path], Callable[[Setting], Scorer]], list[Setting]]] = {
    "study": (study_method, [(batch, 1) for batch in (2, 4, 8, 16, 32)]),
    "ctranslate2": (ctranslate2_scorer, [(b, w) for b in (5, 10, 20, 40) for w in {1, CORES}]),
    "lm-eval": (lm_eval_scorer, [(batch, 1) for batch in (5, 10, 20, 40)]),
}


def timed(score: Scorer, prompts: list[Prompt]) -> dict[str, Any]:
    score(prompts[-2:])
    start = time.perf_counter()
    scores = score(prompts)
    return {"rate": len(prompts) / (time.perf_counter() - start), "scores": scores}


def main(peer: str, model_name: str, prompts_file: str, setting: str) -> None:
    load, settings = PEERS[peer]
    with_setting = load(model_name, Path(prompts_file).parent)
    prompts = load_prompts(Path(prompts_file))
    if setting == "sweep":
        sample = prompts[:SWEEP_PROMPTS]
        print(json.dumps(max(settings, key=lambda one: timed(with_setting(one), sample)["rate"])))
    else:
        print(json.dumps(timed(with_setting(json.loads(setting)), prompts)))


if __name__ == "__main__":
    main(*sys.argv[1:])
