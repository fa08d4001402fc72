"""Runs the study with Flan-T5-small on the simulated card, and compares it with the CPU's run."""

import argparse
import json
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from contenders import probabilities
from measure import KGPROBE, SIMULATE_GPU, graph_flags, measure, print_table, study_inputs

# The most that float32 may move a table's share, and bfloat16 a probability on average.
FLOAT32_CELL = 1e-4
BFLOAT16_MEAN = 0.005


def run_study(program: Path, device: str, dtype: str, questions: int, folder: Path) -> Path:
    source, graph = study_inputs()
    inputs = ["-i", source, "--limit", questions, *graph_flags(graph), "--max-statements", 2]
    model = ["--model", "google/flan-t5-small", "--device", device, "--dtype", dtype]
    output = folder / f"{device}-{dtype}"
    measure([program, "run", *inputs, *model, "-o", output, "--cache-dir", folder / "cache"])
    (described,) = json.loads((output / "manifest.json").read_text())["models"]
    if any(gpu["kernels"] != "tuned" for gpu in described.get("gpus", [])):
        raise SystemExit(f"the tuned kernels did not run: {described['gpus']}")
    return output


def scores_by_prompt(run: Path) -> dict[tuple[str, str], list[float]]:
    (file,) = run.glob("*/intervene.jsonl")
    return {
        (record["id"], one.get("text", "")): probabilities(one["logprobs"])
        for record in map(json.loads, file.read_text().splitlines())
        for one in (record["base"], *record["statements"])
    }


def numbers_in(value: Any) -> Iterator[float]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from numbers_in(item)
    elif isinstance(value, int | float):
        yield value


def cells_of(run: Path) -> list[float]:
    tables = [json.loads(file.read_text()) for file in sorted(run.glob("report/table*.json"))]
    return list(numbers_in([table["rows"] for table in tables]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=100)
    questions = parser.parse_args().questions
    rows, means = [], {}
    with tempfile.TemporaryDirectory() as name:
        exact = run_study(KGPROBE, "cpu", "float32", questions, Path(name))
        expected = scores_by_prompt(exact)
        for dtype in ("float32", "bfloat16"):
            run = run_study(SIMULATE_GPU, "cuda", dtype, questions, Path(name))
            errors = [
                max(abs(p - q) for p, q in zip(found, expected[prompt], strict=True))
                for prompt, found in scores_by_prompt(run).items()
                if prompt in expected
            ]
            means[dtype] = statistics.mean(errors)
            rows.append([dtype, str(len(errors)), f"{means[dtype]:.2g}", f"{max(errors):.2g}"])
        pairs = zip(cells_of(exact), cells_of(Path(name) / "cuda-float32"), strict=True)
        moves = [abs(one - other) for one, other in pairs]
    print_table(["", "prompts", "mean error", "largest error"], rows)
    print(
        f"\nIn float32, the tables' {len(moves)} numbers differ by at most {max(moves):.2g} points"
    )
    if max(moves) / 100 > FLOAT32_CELL or means["bfloat16"] > BFLOAT16_MEAN:
        raise SystemExit("the simulated card disagrees with the CPU")


if __name__ == "__main__":
    main()
