"""Measures whether the tokenizer, the cache and the writer could keep up with a large machine."""

import json
import tempfile
from pathlib import Path

from measure import (
    BUILD,
    KGPROBE,
    describe_machine,
    graph_flags,
    measure,
    print_table,
    study_inputs,
)

MODELS = ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"]
QUESTIONS = 200
PARTS = {
    "tokenizer": "wording and tokenising",
    "cache": "the cache: a key, a miss and a store",
    "writer": "building and writing the records",
    "stage": "all of `intervene`, with a scorer that takes no time: 16 workers, 1,536 tokens",
    "gpu_stage": "the same in a GPU's shape: 2 workers, 16,384 tokens",
    "cached_stage": "the same with every score cached",
    "caller": "serial: the calling thread",
    "stores": "serial: storing batches of 250, up to 200,000 scores",
}


def rates_of(model: str, folder: Path) -> dict[str, float]:
    questions, graph = study_inputs()
    inputs = ["-i", questions, "--limit", QUESTIONS, *graph_flags(graph), "--model", model]
    # Any one condition will do, since only the stages before `intervene` are wanted.
    settings = ["--conditions", "noise@1", "--cache-dir", folder]
    measure([KGPROBE, "run", *inputs, *settings, "-o", folder / "run"])
    (records,) = folder.glob("run/*/stratify.jsonl")
    measured = measure([BUILD / "kgprobe_overhead", model, graph, records, folder])
    return dict(json.loads(measured.stdout))


def main() -> None:
    columns = []
    for model in MODELS:
        with tempfile.TemporaryDirectory() as name:
            columns.append(rates_of(model, Path(name)))
    print(f"Prompts a second, for {QUESTIONS} questions; {describe_machine()}\n")
    print_table(
        ["", *MODELS],
        [[title, *(f"{rates[part]:,.0f}" for rates in columns)] for part, title in PARTS.items()],
    )


if __name__ == "__main__":
    main()
