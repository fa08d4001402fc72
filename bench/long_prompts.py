"""Measures scoring and greedy decoding on long prompts, beside transformers in float32."""

import argparse
import json
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from contenders import HERE, Result, mean_error, run_kgprobe, run_limit, run_sampler, score_command
from in_turns import share_in_turns
from long_workloads import CASES, PLAIN, SUMMARY, mean_tokens, prepare_long, write_questions
from measure import describe_machine, measure, print_table
from workload import Workload

DTYPES = ("float32", "int8")
NEW_TOKENS = 32
FLOAT32_AGREEMENT = 1e-4


def run_plain(workload: Workload, folder: Path, new_tokens: int = 0) -> dict[str, Any]:
    workload.save(folder / "workload.json")
    command = [sys.executable, HERE / "plain_pass.py", folder / "workload.json", new_tokens]
    return dict(json.loads(measure(command).stdout.splitlines()[-1]))


def scoring_cells(workload: Workload, folder: Path, repeats: int) -> list[str]:
    """The contenders take turns. Each has its median, and the limit its best."""
    limits = []
    ours: dict[str, list[Result]] = {dtype: [] for dtype in DTYPES}
    plain = []
    for _ in range(repeats):
        limits.append(run_limit(workload, folder))
        for dtype, runs in ours.items():
            runs.append(run_kgprobe(replace(workload, dtype=dtype)))
        plain.append(run_plain(workload, folder))
    limit = max(limits, key=lambda one: one.prompts_per_second)
    # A long prompt's first record comes late, but a run on one word shows how long loading takes.
    word = replace(workload, prompts=[{**workload.prompts[0], "prompt": "Ready?"}])
    with tempfile.TemporaryDirectory() as cache:
        loading = measure(score_command(word, Path(cache))).seconds
    in_turns = share_in_turns(workload, "float32", limit, 1.5 * loading)
    theirs = statistics.median(run["seconds"] for run in plain) / len(workload.prompts)
    exact, rounded = (1 / statistics.median(run.rate for run in ours[dtype]) for dtype in DTYPES)
    reference = Result("transformers", 1 / theirs, 0, plain[0]["output"])
    if mean_error(ours["float32"][0], reference) > FLOAT32_AGREEMENT:
        raise SystemExit("kgprobe's float32 disagrees with transformers")
    return [
        f"{theirs:.2f}",
        f"{exact:.2f}",
        f"{1 / exact / limit.prompts_per_second:.0%}",
        f"{in_turns:.0%}" if in_turns else "",
        f"{theirs / exact:.2f}",
        f"{rounded:.2f}",
        f"{theirs / rounded:.2f}",
        f"{mean_error(ours['int8'][0], reference):.3f}",
    ]


def greedy_cells(workload: Workload, folder: Path) -> list[str]:
    """The prompts' own time counts too."""
    questions = folder / "greedy.jsonl"
    write_questions([row["prompt"] for row in workload.prompts], questions)
    flags = "--device cpu --contexts none --paraphrases 1 --samples 1 --temperature 0"
    flags += f" --answer-form open --allow-invalid --max-new-tokens {NEW_TOKENS}"
    inputs = ["-i", questions, "--model", workload.model, *PLAIN, *flags.split()]
    count = len(workload.prompts)
    theirs = run_plain(workload, folder, NEW_TOKENS)["seconds"] / count
    cells = [f"{theirs:.2f}"]
    for dtype in DTYPES:
        seconds, tokens = run_sampler([*inputs, "--dtype", dtype])
        if tokens != count * NEW_TOKENS:
            print(f"In {dtype}, {count} responses ended after {tokens} tokens in all")
        cells += [f"{seconds / count:.2f}", f"{theirs * count / seconds:.2f}"]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-greedy", action="store_true")
    options = parser.parse_args()
    print(f"\n{options.model}, in seconds a prompt\n{describe_machine()}\n", flush=True)
    scoring, greedy = [], []
    with tempfile.TemporaryDirectory() as name:
        for case in map(CASES.__getitem__, options.cases):
            workload = prepare_long(case, options.model, Path(name))
            size = f"{case.prompts} of {mean_tokens(workload.prompts):,.0f}"
            scoring.append(
                [case.title, size, *scoring_cells(workload, Path(name), options.repeats)]
            )
            if not options.no_greedy:
                workload = prepare_long(case, options.model, Path(name), SUMMARY)
                greedy.append([case.title, *greedy_cells(workload, Path(name))])
    columns = [
        "transformers",
        "float32",
        "of the limit",
        "in turns",
        "speed-up",
        "int8",
        "speed-up",
    ]
    print_table(["", "prompts", *columns, "error"], scoring)
    if greedy:
        print(f"\nWith {NEW_TOKENS} greedy tokens after each:\n")
        print_table(["", "transformers", "float32", "speed-up", "int8", "speed-up"], greedy)


if __name__ == "__main__":
    main()
