"""Scores a workload with one other tool, and prints the result as JSON.

peers.py PEER WORKLOAD sweep      the fastest of the peer's settings
peers.py PEER WORKLOAD SETTING    its rate and its scores with that one
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from measure import BUILD, CORES, native_llama
from workload import Prompt, Workload

Scores = list[list[float]]
Setting = dict[str, int]
# Gives the "rate" and the "scores".
Trial = Callable[[Setting, list[Prompt]], dict[str, Any]]
Peer = tuple[Trial, list[Setting]]


def settings(**values: Sequence[int]) -> list[Setting]:
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def timed(score: Callable[[list[Prompt]], Scores], prompts: list[Prompt]) -> dict[str, Any]:
    score(prompts[-2:])
    start = time.perf_counter()
    scores = score(prompts)
    return {"rate": len(prompts) / (time.perf_counter() - start), "scores": scores}


def regroup(flat: Sequence[float], prompts: list[Prompt]) -> Scores:
    values = iter(flat)
    return [[next(values) for _ in prompt["targets"]] for prompt in prompts]


def study_method(workload: Workload, _: Path) -> Peer:
    from study_method import StudyMethod

    method = StudyMethod(workload)
    batches = (8, 16, 32, 64) if workload.is_t5 else (2, 4, 8, 16)
    return (
        lambda setting, prompts: timed(partial(method.score, setting["batch"]), prompts),
        settings(batch=batches if workload.device == "cpu" else [16 * size for size in batches]),
    )


def ctranslate2_peer(workload: Workload, folder: Path) -> Peer:
    import ctranslate2

    converted = folder / "ctranslate2"
    if not converted.exists():
        ctranslate2.converters.TransformersConverter(workload.model).convert(str(converted))
    (vocabulary,) = converted.glob("*vocabulary.json")
    pieces = json.loads(vocabulary.read_text())

    def spelt(ids: list[int]) -> list[str]:
        return [pieces[i] for i in ids]

    def trial(setting: Setting, prompts: list[Prompt]) -> dict[str, Any]:
        workers, batch = setting["workers"], setting["batch"]
        model = (ctranslate2.Translator if workload.is_t5 else ctranslate2.Generator)(
            str(converted),
            compute_type=workload.dtype,
            inter_threads=workers,
            intra_threads=CORES // workers,
        )

        def score(some: list[Prompt]) -> Scores:
            pairs = [(row["prompt_ids"], ids) for row in some for ids in row["target_ids"]]
            if workload.is_t5:
                sources = [spelt(source) for source, _ in pairs]
                # It adds the EOS.
                texts = [sources, [spelt(target[:-1]) for _, target in pairs]]
            else:
                texts = [[spelt(source + target) for source, target in pairs]]
            results = zip(model.score_batch(*texts, max_batch_size=batch), pairs, strict=True)
            return regroup([sum(one.log_probs[-len(pair[1]) :]) for one, pair in results], some)

        return timed(score, prompts)

    return trial, settings(batch=(5, 10, 20), workers=sorted({1, CORES}))


def lm_eval_peer(workload: Workload, _: Path) -> Peer:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    def trial(setting: Setting, prompts: list[Prompt]) -> dict[str, Any]:
        model = HFLM(
            workload.model,
            batch_size=setting["batch"],
            device=workload.device,
            dtype=workload.dtype,
        )

        def score(some: list[Prompt]) -> Scores:
            requests = [
                Instance("loglikelihood", {}, (row["prompt"], " " + target), 0)
                for row in some
                for target in row["targets"]
            ]
            results = model.loglikelihood(requests, disable_tqdm=True)
            return regroup([logprob for logprob, _ in results], some)

        return timed(score, prompts)

    return trial, settings(batch=(20, 40, 80) if workload.is_t5 else (4, 8, 16))


def llama_cpp_peer(workload: Workload, folder: Path) -> Peer:
    model, listed = folder / "model.gguf", folder / "llama-prompts.json"
    if not model.exists():
        from llama_gguf import write_gguf
        from transformers.utils.hub import cached_file

        write_gguf(Path(str(cached_file(workload.model, "model.safetensors"))).parent, model)
    libraries = {"LD_LIBRARY_PATH": f"{native_llama()}/lib"}

    def trial(setting: Setting, prompts: list[Prompt]) -> dict[str, Any]:
        listed.write_text(json.dumps(prompts))
        blas = "with-blas" if setting["blas"] else "without-blas"
        command = [BUILD / "kgprobe_llama_peer", model, listed, setting["batch"], CORES, blas]
        return dict(
            json.loads(subprocess.check_output(list(map(str, command)), env=os.environ | libraries))
        )

    return trial, settings(batch=(1, 2, 4), blas=(0, 1))


PEERS: dict[str, Callable[[Workload, Path], Peer]] = {
    "study": study_method,
    "ctranslate2": ctranslate2_peer,
    "lm-eval": lm_eval_peer,
    "llama.cpp": llama_cpp_peer,
}


def main(peer: str, workload_file: Path, setting: str) -> None:
    workload = Workload.load(workload_file)
    trial, candidates = PEERS[peer](workload, workload_file.parent)
    if setting == "sweep":
        sample = (
            workload.prompts
            if workload.device != "cpu"
            else workload.prompts[: min(64, max(8, len(workload.prompts) // 2))]
        )
        print(json.dumps(max(candidates, key=lambda one: trial(one, sample)["rate"])))
    else:
        print(json.dumps(trial(json.loads(setting), workload.prompts)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
