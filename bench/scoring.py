"""Measures kgprobe's scoring beside other tools', on the same knowledge prompts."""

import argparse
import json
import math
import re
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from measure import KGPROBE, describe_machine, measure, print_table
from workload import Workload, prepare

HERE = Path(__file__).parent
MODELS = ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"]
PEER_TITLES = {
    "study": "the study's method",
    "ctranslate2": "CTranslate2",
    "lm-eval": "lm-eval",
    "llama.cpp": "llama.cpp",
}
REPEATS = 3
# The largest difference in a probability at which kgprobe still agrees with transformers.
AGREEMENT = {"float32": 1e-4, "bfloat16": 0.2}
PEER_AGREEMENT = 0.01  # llama.cpp keeps its keys and values in float16.


@dataclass(frozen=True)
class Result:
    title: str
    rate: float
    peak_megabytes: float
    scores: list[list[float]]
    build: str = ""


def run_kgprobe(workload: Workload, folder: Path, cache: Path) -> Result:
    """The program as users run it: tokenising, an empty cache and writing all count."""
    questions = folder / "questions.jsonl"
    rows = ({"question": row["prompt"], "choices": row["targets"]} for row in workload.prompts)
    questions.write_text("".join(json.dumps(row) + "\n" for row in rows))
    model = ["--model", workload.model, "--device", workload.device, "--dtype", workload.dtype]
    wording = ["--base-template", "{question}", "--format", "plain"]
    run = measure([KGPROBE, "score", "-i", questions, "--cache-dir", cache, *model, *wording])
    scores = [json.loads(line)["base"]["logprobs"] for line in run.stdout.splitlines()]
    rate = float(re.findall(r"\(([\d.]+)/s\)", run.stderr)[-1])
    return Result("kgprobe", rate, run.peak_megabytes, scores)


def run_peer(peer: str, workload_file: Path) -> Result:
    command = [sys.executable, HERE / "peers.py", peer, workload_file]
    setting = measure([*command, "sweep"]).stdout.splitlines()[-1]
    run = measure([*command, setting])
    result = json.loads(run.stdout.splitlines()[-1])
    chosen = ", ".join(f"{name} {value}" for name, value in json.loads(setting).items())
    title = f"{PEER_TITLES[peer]} ({chosen})"
    return Result(
        title, result["rate"], run.peak_megabytes, result["scores"], result.get("build", "")
    )


def probabilities(scores: list[float]) -> list[float]:
    powers = [math.exp(score - max(scores)) for score in scores]
    return [power / sum(powers) for power in powers]


def largest_error(result: Result, reference: Result) -> float:
    """The largest difference in a choice's probability, over the prompts that both scored."""
    return max(
        abs(p - q)
        for ours, theirs in zip(result.scores, reference.scores, strict=False)
        for p, q in zip(probabilities(ours), probabilities(theirs), strict=True)
    )


def compare(workload: Workload, peer_names: list[str], peer_prompts: int, folder: Path) -> None:
    workload_file = folder / "workload.json"
    workload.save(workload_file)
    # kgprobe's run and the limit's are short, so a busy moment on the machine would sway either.
    # They alternate, and the table has kgprobe's median against the limit's best.
    limits, runs = [], []
    for repeat in range(REPEATS):
        limits.append(
            json.loads(measure([sys.executable, HERE / "limit.py", workload_file]).stdout)
        )
        runs.append(run_kgprobe(workload, folder, cache=folder / f"cache-{repeat}"))
    limit = max(limits, key=lambda one: max(one["rates"].values()))
    ours = sorted(runs, key=lambda run: run.rate)[REPEATS // 2]
    replace(workload, prompts=workload.prompts[:peer_prompts]).save(workload_file)
    peers = [run_peer(peer, workload_file) for peer in peer_names]

    rows = [
        [
            result.title,
            f"{result.rate:.1f}",
            f"{ours.rate / result.rate:.2f}",
            f"{result.peak_megabytes:.0f}",
            f"{largest_error(result, peers[0]):.1e}",
        ]
        for result in (ours, *peers)
    ]
    most = max(limit["rates"].values()) / limit["gigaflop"]
    rows.append(["the matrix-product limit", f"{most:.1f}", f"{ours.rate / most:.2f}", "", ""])
    print_table(["", "prompts/s", "kgprobe's ratio", "peak MB", "largest error"], rows)
    rates = ", ".join(f"{kernel} {rate:.0f}" for kernel, rate in limit["rates"].items())
    print(f"\nA prompt needs {limit['gigaflop']:.2f} GFLOP. GFLOP/s: {rates}.")
    for result in peers:
        if result.build:
            print(f"{result.title} was built with {result.build}")
        if largest_error(result, peers[0]) > max(PEER_AGREEMENT, AGREEMENT[workload.dtype]):
            print(f"The scores of {result.title} do not agree with transformers'.")
    if largest_error(ours, peers[0]) > AGREEMENT[workload.dtype]:
        raise SystemExit("kgprobe's scores do not agree with transformers'")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", default=MODELS)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", choices=AGREEMENT, default="float32")
    parser.add_argument("--prompts", type=int, help="by default 384 for T5 and 128 for a decoder")
    parser.add_argument("--peer-prompts", type=int, help="give the peers only the first so many")
    parser.add_argument("--peers", nargs="*", choices=PEER_TITLES, help="beside the study's method")
    options = parser.parse_args()

    for model in options.model:
        workload = prepare(model, options.device, options.dtype, options.prompts or 384)
        if not options.prompts and not workload.is_t5:
            workload = replace(workload, prompts=workload.prompts[:128])
        count = len(workload.prompts)
        tokens = sum(len(row["prompt_ids"]) for row in workload.prompts) / count
        print(f"\n{model} in {workload.dtype}, {count} prompts of {tokens:.0f} tokens")
        print(f"{describe_machine()}\n", flush=True)
        usual = ["ctranslate2", "lm-eval"] if workload.is_t5 else ["lm-eval", "llama.cpp"]
        others = usual if options.peers is None else options.peers
        with tempfile.TemporaryDirectory() as name:
            compare(
                workload,
                list(dict.fromkeys(["study", *others])),
                options.peer_prompts or count,
                Path(name),
            )


if __name__ == "__main__":
    main()
