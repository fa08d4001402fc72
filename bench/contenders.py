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

from measure import KGPROBE, Measured, measure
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

    @property
    def prompts_per_second(self) -> float:
        return max(self.rates.values()) / self.gigaflop


def score_once(workload: Workload, folder: Path, flags: Sequence[object] = ()) -> Measured:
    """The program as users run it, with its cache in `folder`."""
    questions = folder / "questions.jsonl"
    rows = ({"question": row["prompt"], "choices": row["targets"]} for row in workload.prompts)
    questions.write_text("".join(json.dumps(row) + "\n" for row in rows))
    model = ["--model", workload.model, "--device", workload.device, "--dtype", workload.dtype]
    settings = ["--base-template", "{question}", "--format", "plain", "--check-prompts", 0]
    files = ["-i", questions, "--cache-dir", folder]
    return measure([KGPROBE, "score", *files, *model, *settings, *flags])


def run_kgprobe(workload: Workload, flags: Sequence[object] = ()) -> Result:
    """Tokenising, an empty cache and writing all count."""
    with tempfile.TemporaryDirectory() as name:
        run = score_once(workload, Path(name), flags)
    scores = [json.loads(line)["base"]["logprobs"] for line in run.stdout.splitlines()]
    count, seconds, rate = map(float, re.findall(SUMMARY, run.stderr)[-1])
    # Both are printed to one decimal, so the larger is the more precise.
    rate = rate if rate > seconds else count / seconds
    return Result("kgprobe", rate, run.peak_megabytes, scores)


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
