"""Times one model on a GPU in bfloat16, warmed, beside transformers and the card's matrix rate.

Each figure is printed as a line of JSON as soon as it is known.
"""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import torch
from contenders import Result, mean_error, run_kgprobe
from limit import decoder_work, matrix_rates, t5_work
from measure import BUILD, measure
from study_method import StudyMethod
from transformers import AutoConfig
from workload import Workload, prepare

# Two bfloat16 passes through a random model differ by less.
AGREEMENT = 0.05


def report(figure: str, **values: object) -> None:
    print(json.dumps({"figure": figure, **values}), flush=True)


def run_warmed(workload: Workload, kernels: str) -> Result:
    with tempfile.TemporaryDirectory() as name:
        workload.save(Path(name) / "workload.json")
        run = measure([BUILD / "kgprobe_warm_rate", Path(name) / "workload.json", kernels])
    print(run.stderr, end="", file=sys.stderr)
    figures = json.loads(run.stdout)
    scores = figures.pop("scores")
    report(f"kgprobe, {kernels}", **figures)
    return Result(kernels, figures["prompts_per_second"], run.peak_megabytes, scores)


def run_transformers(workload: Workload) -> Result:
    """At the best of three batch sizes, each timed on its second pass."""
    method = StudyMethod(workload)
    prompts = workload.prompts[: max(8, len(workload.prompts) // 10)]
    results = []
    for batch in (256, 1024, 4096) if workload.is_t5 else (32, 64, 128):
        try:
            method.score(batch, prompts)
            start = time.perf_counter()
            scores = method.score(batch, prompts)
        except torch.OutOfMemoryError:
            break
        results.append(Result(str(batch), len(prompts) / (time.perf_counter() - start), 0, scores))
    return max(results, key=lambda result: result.rate)


def report_limit(workload: Workload, rate: float) -> None:
    work = t5_work if workload.is_t5 else decoder_work
    operations, shapes = work(AutoConfig.from_pretrained(workload.model), workload.prompts)
    rates = matrix_rates(workload, shapes)
    most = 1e9 * max(rates.values()) * len(workload.prompts) / operations
    report("limit", gigaflop_per_second=rates, prompts_per_second=most, share=rate / most)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--prompts", type=int, default=2000)
    options = parser.parse_args()
    dtype = "float32" if options.device == "cpu" else "bfloat16"
    workload = prepare(options.model, options.device, dtype, options.prompts)
    tokens = sum(len(row["prompt_ids"]) for row in workload.prompts) / len(workload.prompts)
    report("workload", prompts=len(workload.prompts), tokens_per_prompt=tokens)

    ours = run_warmed(workload, "tuned")
    peer = run_transformers(workload)
    error = mean_error(ours, peer)
    report(
        "transformers",
        prompts_per_second=peer.rate,
        batch=int(peer.title),
        kgprobe_ratio=ours.rate / peer.rate,
        mean_difference=error,
    )
    if options.device != "cpu":
        report_limit(workload, ours.rate)
        torch.cuda.empty_cache()
    # Only a small model can outrun the work around the scorer.
    if workload.is_t5:
        report("the score command", prompts_per_second=run_kgprobe(workload).rate)
        fewer = workload.prompts[: max(8, len(workload.prompts) // 4)]
        run_warmed(replace(workload, prompts=fewer), "plain")
    if error > AGREEMENT:
        raise SystemExit("kgprobe disagrees with transformers")


if __name__ == "__main__":
    main()
