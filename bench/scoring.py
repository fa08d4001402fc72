"""Measures kgprobe's scoring beside other tools', on the same knowledge prompts."""

import argparse
import json
import math
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from measure import KGPROBE, describe_machine, measure, print_table
from workload import Prompt, knowledge_prompts

HERE = Path(__file__).parent
PEER_TITLES = {"study": "the study's method", "ctranslate2": "CTranslate2", "lm-eval": "lm-eval"}
AGREEMENT = 1e-3


@dataclass(frozen=True)
class Result:
    title: str
    rate: float
    peak_megabytes: float
    scores: list[list[float]]


def run_kgprobe(model: str, prompts: list[Prompt], folder: Path) -> Result:
    """The program as users run it: tokenising, an empty cache and writing all count."""
    questions = folder / "questions.jsonl"
    rows = ({"question": row["prompt"], "choices": row["targets"]} for row in prompts)
    questions.write_text("".join(json.dumps(row) + "\n" for row in rows))
    flags = ["--base-template", "{question}", "--format", "plain", "--device", "cpu"]
    run = measure(
        [KGPROBE, "score", "-i", questions, "--model", model, "--cache-dir", folder, *flags]
    )
    scores = [json.loads(line)["base"]["logprobs"] for line in run.stdout.splitlines()]
    rate = float(re.findall(r"\(([\d.]+)/s\)", run.stderr)[-1])
    return Result("kgprobe", rate, run.peak_megabytes, scores)


def run_peer(peer: str, model: str, prompts_file: Path) -> Result:
    command = [sys.executable, HERE / "peers.py", peer, model, prompts_file]
    setting = measure([*command, "sweep"]).stdout.splitlines()[-1]
    run = measure([*command, setting])
    result = json.loads(run.stdout.splitlines()[-1])
    batch, workers = json.loads(setting)
    title = f"{PEER_TITLES[peer]} (batch {batch}{f', {workers} workers' if workers > 1 else ''})"
    return Result(title, result["rate"], run.peak_megabytes, result["scores"])


def probabilities(scores: list[float]) -> list[float]:
    powers = [math.exp(score - max(scores)) for score in scores]
    return [power / sum(powers) for power in powers]


def errors(result: Result, reference: Result) -> list[float]:
    """For each prompt, the largest difference in a choice's probability."""
    return [
        max(abs(p - q) for p, q in zip(probabilities(ours), probabilities(theirs), strict=True))
        for ours, theirs in zip(result.scores, reference.scores, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="google/flan-t5-small")
    parser.add_argument("--prompts", type=int, default=384)
    options = parser.parse_args()

    prompts = knowledge_prompts(options.model, options.prompts)
    tokens = sum(len(row["prompt_ids"]) for row in prompts) / len(prompts)
    print(f"{options.model}, {len(prompts)} prompts of {tokens:.0f} tokens; {describe_machine()}\n")
    with tempfile.TemporaryDirectory() as name:
        prompts_file = Path(name) / "prompts.json"
        prompts_file.write_text(json.dumps(prompts))
        limit = json.loads(
            measure([sys.executable, HERE / "limit.py", options.model, prompts_file]).stdout
        )
        ours = run_kgprobe(options.model, prompts, Path(name))
        peers = [run_peer(peer, options.model, prompts_file) for peer in PEER_TITLES]

    rows = [
        [
            result.title,
            f"{result.rate:.1f}",
            f"{ours.rate / result.rate:.2f}",
            f"{result.peak_megabytes:.0f}",
            f"{max(errors(result, peers[0])):.1e}",
        ]
        for result in (ours, *peers)
    ]
    most = max(limit["rates"].values()) / limit["gigaflop"]
    rows.append(["the matrix-product limit", f"{most:.1f}", f"{ours.rate / most:.2f}", "", ""])
    print_table(["", "prompts/s", "kgprobe's ratio", "peak MB", "largest error"], rows)
    rates = ", ".join(f"{kernel} {rate:.0f}" for kernel, rate in limit["rates"].items())
    print(f"\nA prompt needs {limit['gigaflop']:.2f} GFLOP. GFLOP/s: {rates}.")
    for result in peers:
        if max(errors(result, peers[0])) > AGREEMENT:
            print(f"The scores of {result.title} do not agree with transformers'.")
    if max(errors(ours, peers[0])) > AGREEMENT:
        raise SystemExit("kgprobe's scores do not agree with transformers'")


if __name__ == "__main__":
    main()
