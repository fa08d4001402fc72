"""Times attribution beside the same ablations in transformers, on Natural Questions with BM25."""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from measure import KGPROBE, ROOT, describe_machine, measure, print_table
from nq_bm25 import write_beir, write_lines

QUESTIONS = ROOT.parent / "shared/data/kscope/nq-open-oracle.jsonl.gz"
CASES = [("leave-one-out", "passages", 10), ("surrogate", "sentences", 2)]
AGREEMENT = 1e-3


def write_log(folder: Path, count: int) -> Path:
    """Each question's first answer stands in for a logged reply."""
    read = measure([KGPROBE, "vary", *write_beir(QUESTIONS, folder), "--limit", count]).stdout
    records = [json.loads(line) for line in read.splitlines()]
    write_lines(folder / "log.jsonl", (one | {"response": one["answers"][0]} for one in records))
    return folder / "log.jsonl"


def row_for(model: str, method: str, sources: str, count: int, folder: Path) -> list[str]:
    flags = ["-i", write_log(folder, count), "--model", model, "--device", "cpu", "--no-cache"]
    flags += ["--attribution", method, "--sources", sources]
    listed = map(json.loads, measure([KGPROBE, "prompts", *flags]).stdout.splitlines())
    prompts = [one for one in listed if "target_ids" in one]
    write_lines(folder / "prompts.jsonl", prompts)
    peer = [sys.executable, Path(__file__).with_name("ablation_peer.py"), model]
    theirs = json.loads(measure([*peer, folder / "prompts.jsonl"]).stdout.splitlines()[-1])
    done = measure([KGPROBE, "attribute", *flags])
    ours = float(re.findall(r"prompts in ([\d.]+) s", done.stderr)[-1])

    error = 0.0
    for record in map(json.loads, done.stdout.splitlines()):
        own = record["attribution"]["bm25"]
        ablated = [own["logprob"] - source["score"] for source in own["sources"]]
        scores = [
            own["logprob"],
            own["base_logprob"],
            own["empty_logprob"],
            *own.get("mask_logprobs", ablated),
        ]
        pairs = zip(prompts, theirs["scores"], strict=True)
        expected = [score for one, score in pairs if one["id"] == record["id"]]
        # Equal prompts are listed once.
        for one, other in zip(dict.fromkeys(scores), expected, strict=True):
            error = max(error, abs(one - other))
    if error > AGREEMENT:
        raise SystemExit(f"kgprobe's scores are up to {error} from transformers'")
    seconds = [f"{one / count:.2f}" for one in (theirs["seconds"], ours)]
    name = f"{Path(model).name}, {method} of {sources}"
    return [name, str(count), *seconds, f"{theirs['seconds'] / ours:.2f}", f"{error:.0e}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model",
        nargs="+",
        default=["HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"],
    )
    models = parser.parse_args().model
    if not QUESTIONS.exists():
        raise SystemExit(f"Natural Questions is not at {QUESTIONS}")
    print(f"In seconds a question; {describe_machine()}\n", flush=True)
    with tempfile.TemporaryDirectory() as name:
        rows = [row_for(model, *case, Path(name)) for model in models for case in CASES]
    print_table(["", "questions", "transformers", "kgprobe", "speed-up", "largest error"], rows)


if __name__ == "__main__":
    main()
