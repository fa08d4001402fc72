"""Runs kgprobe, a peer or the limit on a workload, each in a process of its own."""

import json
import math
import re
import statistics
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import KGPROBE, measure
from own_kernel import Shapes
from workload import Workload

HERE = Path(__file__).parent
SUMMARY = r"scored (\d+) new prompts? in ([\d.]+) s \(([\d.]+)/s\)"
PEER_TITLES = {
    "study": "the study's method",
    "ctranslate2": "CTranslate2",
    "lm-eval": "lm-eval",
    "llama.cpp": "llama.cpp",
}


@dataclass(frozen=True)
class Result:
    title: str
    rate: float
    peak_megabytes: float
    scores: list[list[float]]
    build: str = ""


@dataclass(frozen=True)
class Limit:
    gigaflop: float
    rates: dict[str, float]
    shapes: Shapes

    @property
    def prompts_per_second(self) -> float:
        return max(self.rates.values()) / self.gigaflop


def score_command(workload: Workload, folder: Path) -> list[object]:
    """The program as users run it, with its cache in `folder`."""
    questions = folder / "questions.jsonl"
    rows = ({"question": row["prompt"], "choices": row["targets"]} for row in workload.prompts)
    questions.write_text("".join(json.dumps(row) + "\n" for row in rows))
    model = ["--model", workload.model, "--device", workload.device, "--dtype", workload.dtype]
    settings = ["--base-template", "{question}", "--format", "plain", "--check-prompts", 0]
    return [KGPROBE, "score", "-i", questions, *model, *settings, "--cache-dir", folder]


def scored_in(log: str) -> tuple[float, float] | None:
    """The prompts and the seconds, once kgprobe has said them."""
    found = re.search(SUMMARY, log)
    if found is None:
        return None
    count, seconds, rate = map(float, found.groups())
    # Both are printed to one decimal, so the larger is the more precise.
    return count, count / rate if rate > seconds else seconds


def run_kgprobe(workload: Workload, flags: Sequence[object] = ()) -> Result:
    """Tokenising, an empty cache and writing all count."""
    with tempfile.TemporaryDirectory() as name:
        run = measure([*score_command(workload, Path(name)), *flags])
    scores = [json.loads(line)["base"]["logprobs"] for line in run.stdout.splitlines()]
    scored = scored_in(run.stderr)
    if scored is None:
        raise SystemExit(f"kgprobe did not say how long it scored:\n{run.stderr}")
    count, seconds = scored
    return Result("kgprobe", count / seconds, run.peak_megabytes, scores)


def run_sampler(flags: Sequence[object]) -> tuple[float, int]:
    """The seconds without loading, and the tokens written."""
    run = measure([KGPROBE, "sample", *flags, "--no-cache", "--check-prompts", 0])
    tokens, seconds = re.findall(r"\((\d+) tokens?\) in ([\d.]+) s", run.stderr)[0]
    return float(seconds), int(tokens)


def run_peer(peer: str, workload: Workload, folder: Path) -> Result:
    """`folder` keeps converted models between calls."""
    workload.save(folder / "workload.json")
    command = [sys.executable, HERE / "peers.py", peer, folder / "workload.json"]
    setting = measure([*command, "sweep"]).stdout.splitlines()[-1]
    run = measure([*command, setting])
    result = json.loads(run.stdout.splitlines()[-1])
    return Result(
        PEER_TITLES[peer],
        result["rate"],
        run.peak_megabytes,
        result["scores"],
        result.get("build", ""),
    )


def run_limit(workload: Workload, folder: Path) -> Limit:
    workload.save(folder / "workload.json")
    measured = measure([sys.executable, HERE / "limit.py", folder / "workload.json"])
    return Limit(**json.loads(measured.stdout))


def probabilities(scores: list[float]) -> list[float]:
    powers = [math.exp(score - max(scores)) for score in scores]
    return [power / sum(powers) for power in powers]


def mean_error(result: Result, reference: Result) -> float:
    """A prompt's largest change in a choice's probability, over the prompts that both scored."""
    return statistics.mean(
        max(abs(p - q) for p, q in zip(probabilities(ours), probabilities(theirs), strict=True))
        for ours, theirs in zip(result.scores, reference.scores, strict=False)
    )
