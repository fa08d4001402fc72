"""Counts what published shapes cost on the simulated card, and fails if one is over its budget."""

import argparse
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from contenders import score_command
from hollow_checkpoint import write_hollow_checkpoint
from measure import SIMULATE_GPU, graph_flags, measure, print_table, study_inputs
from overhead import rates_of
from workload import Prompt, Workload, prepare

Pass = dict[str, Any]
FULL_BATCH = 16_000
FED_PROMPTS_PER_SECOND = 25_000


@dataclass(frozen=True)
class Count:
    title: str
    value: float
    budget: float

    def row(self) -> list[str]:
        value = f"{self.value:,.0f}" if self.value % 1 == 0 else f"{self.value:.2f}"
        return [self.title, value, f"{self.budget:,}", "met" if self.is_met() else "MISSED"]

    def is_met(self) -> bool:
        return self.value <= self.budget


def passes_of(arguments: Sequence[object]) -> list[Pass]:
    with tempfile.NamedTemporaryFile("r") as counts:
        settings = ["KGPROBE_SIMULATED_DRY=1", f"KGPROBE_DEVICE_COUNTS={counts.name}"]
        log = measure(["env", *settings, SIMULATE_GPU, *arguments]).stderr
        if "the tuned kernels passed" not in log:
            raise SystemExit(f"the tuned kernels did not run:\n{log}")
        return [json.loads(line) for line in counts]


def worst(passes: Sequence[Pass]) -> Pass:
    keys = ("launches", "waits", "other_bytes", "peak_bytes")
    return {key: max(one[key] for one in passes) for key in keys}


def full_batches(workload: Workload) -> list[Pass]:
    with tempfile.TemporaryDirectory() as name:
        # Without the program, and without the cache, which a dry card has its own of.
        passes = passes_of(score_command(workload, Path(name))[1:-2])
    return [one for one in passes if one["tokens"] >= FULL_BATCH]


def filler(tokens: int) -> str:
    return " ".join(["the"] * tokens)


def with_text(prompt: Prompt, text: str) -> Prompt:
    return {**prompt, "prompt": text}


def scoring_counts(title: str, batch: Pass, launches: int, gigabytes: int) -> Iterator[Count]:
    yield Count(f"{title}: launches", batch["launches"], launches)
    yield Count(f"{title}: other traffic, GB", batch["other_bytes"] / 1e9, gigabytes)
    yield Count(f"{title}: waits", batch["waits"], 1)


def workload_for(shape: str, folder: Path) -> Workload:
    return prepare(str(write_hollow_checkpoint(shape, folder / shape)), "cuda", "bfloat16", 900)


def t5_counts(folder: Path) -> Iterator[Count]:
    small = workload_for("flan-t5-small", folder)
    usual = worst(full_batches(small))
    yield from scoring_counts("Flan-T5-small", usual, 250, 5)
    prompts = [
        with_text(prompt, f"{filler(378)} {place // 150}") if place % 150 == 0 else prompt
        for place, prompt in enumerate(small.prompts)
    ]
    ratio = (
        worst(full_batches(replace(small, prompts=prompts)))["other_bytes"] / usual["other_bytes"]
    )
    yield Count("The same with a 380-token prompt in each batch: times the traffic", ratio, 1.1)
    large = worst(full_batches(workload_for("flan-t5-large", folder)))
    yield from scoring_counts("Flan-T5-large", large, 750, 35)


def sampling_counts(model: str, folder: Path) -> Iterator[Count]:
    questions = folder / "long.jsonl"
    questions.write_text(json.dumps({"question": filler(464), "answers": ["yes"]}) + "\n")
    flags = ["--samples", 50, "--paraphrases", 1, "--max-new-tokens", 32, "--answer-style", "short"]
    flags += ["--answer-form", "open"]
    passes = passes_of(["sample", "-i", questions, "--model", model, "--device", "cuda", *flags])
    prompt = sum(one["tokens"] for one in passes if one["kind"] == "prefill")
    step = worst([one for one in passes if one["kind"] == "step" and one["tokens"] == 50])
    title = f"One sampling step, 7B, 50 replies to a prompt of {prompt} tokens"
    yield Count(f"{title}: other traffic, GB", step["other_bytes"] / 1e9, 2)
    yield Count("The same: waits", step["waits"], 1)


def decoder_counts(folder: Path) -> Iterator[Count]:
    workload = workload_for("mistral-7b", folder)
    yield from scoring_counts("Mistral-7B shapes", worst(full_batches(workload)), 500, 150)
    prompts = [with_text(one, f"{filler(900)}\n{one['prompt']}") for one in workload.prompts]
    opened = worst(full_batches(replace(workload, prompts=prompts)))
    yield from scoring_counts("The same behind a shared opening of 900 tokens", opened, 500, 200)
    yield Count("The same: peak, GB", opened["peak_bytes"] / 1e9, 20)
    yield from sampling_counts(workload.model, folder)

    questions, graph = study_inputs()
    inputs = ["-i", questions, "--limit", 40, *graph_flags(graph), "--max-statements", 4]
    model = ["--model", workload.model, "--device", "cuda"]
    passes = passes_of(["run", *inputs, *model, "-o", folder / "run"])
    if not any(one["kind"] == "streamed batch" for one in passes):
        raise SystemExit("the float32 check did not run")
    peak = worst(passes)["peak_bytes"] / 1e9
    yield Count("A whole run of 7B shapes, with its float32 checks: peak, GB", peak, 22)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts-only", action="store_true", help="leave out what is timed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        os.environ["KGPROBE_CACHE"] = name
        counts = [*t5_counts(Path(name)), *decoder_counts(Path(name))]
        rows = [count.row() for count in counts]
        if not options.counts_only:
            rate = rates_of("google/flan-t5-small", Path(name))["stage"]
            verdict = "met" if rate >= FED_PROMPTS_PER_SECOND else "MISSED"
            title = "Prompts/s that `intervene` can feed, at least"
            rows.append([title, f"{rate:,.0f}", f"{FED_PROMPTS_PER_SECOND:,}", verdict])
    print_table(["", "count", "budget", ""], rows)
    if not all(count.is_met() for count in counts):
        raise SystemExit("a count is over its budget")


if __name__ == "__main__":
    main()
