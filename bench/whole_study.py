"""Measures configs/quick.yaml: its time against the study's method, and its error against exact."""

import argparse
import csv
import json
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from contenders import run_peer
from measure import (
    BUILD,
    KGPROBE,
    ROOT,
    describe_machine,
    graph_flags,
    measure,
    print_table,
    study_inputs,
)
from workload import Workload

MODEL = "google/flan-t5-small"
PEER_PROMPTS = 256
NOT_MEASURES = {"model", "dataset", "variant", "band", "condition", "base_answer", "n", "no_path"}
EXACT = ["--dtype", "float32", "--tolerance", 0]


def kgprobe(command: str, cache: Path, *flags: object) -> list[object]:
    questions, graph = study_inputs()
    inputs = ["-i", questions, *graph_flags(graph), "--model", MODEL, "--cache-dir", cache]
    return [KGPROBE, command, "--config", ROOT / "configs" / "quick.yaml", *inputs, *flags]


def cells(table: Path) -> list[float | None]:
    with table.open() as file:
        return [
            float(text) if text else None
            for row in csv.DictReader(file)
            for column, text in row.items()
            if column not in NOT_MEASURES and "_ci_" not in column
        ]


def mean_differences(report: Path, exact: Path) -> list[str]:
    """For each table, and then for all their cells."""
    by_table = [
        [
            abs(ours - theirs)
            for ours, theirs in zip(cells(report / table.name), cells(table), strict=True)
            if ours is not None and theirs is not None
        ]
        for table in sorted(exact.glob("table?.csv"))
    ]
    pooled = [difference for table in by_table for difference in table]
    return [f"{statistics.mean(one):.2f}" for one in (*by_table, pooled)]


def conditions(run: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    (records,) = run.glob("*/intervene.jsonl")
    with records.open() as lines:
        for line in lines:
            yield from json.loads(line)["conditions"].items()


def print_coverage(sampled: Path, exact: Path) -> None:
    """Both runs have the same scores, so all of a difference is from sampling."""
    cases: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for (name, ours), (_, whole) in zip(conditions(sampled), conditions(exact), strict=True):
        if ours["count"] < ours["total"]:
            error = abs(ours["probs"][ours["target"]] - whole["probs"][ours["target"]])
            cases[name.partition("@")[0]].append((error, ours["error_bound"]))
    cases["all"] = [case for family in cases.values() for case in family]
    print_table(
        ["", "cases sampled", "mean error", "mean bound", "within the bound"],
        [
            [
                family,
                str(len(own)),
                f"{statistics.mean(error for error, _ in own):.3f}",
                f"{statistics.mean(bound for _, bound in own):.3f}",
                f"{statistics.mean(error <= bound for error, bound in own):.1%}",
            ]
            for family, own in cases.items()
        ],
    )


def study_rate(folder: Path, limit: Sequence[object]) -> float:
    listed = folder / "prompts.jsonl"
    measure(kgprobe("prompts", folder / "empty", *EXACT, *limit, "-o", listed))
    lines = listed.read_text().splitlines()
    spread = [json.loads(line) for line in lines[:: max(1, len(lines) // PEER_PROMPTS)]]
    return run_peer("study", Workload(MODEL, "cpu", "float32", True, spread), folder).rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--exact-cache", type=Path, default=BUILD / "exact-cache", help="keeps the exact scores"
    )
    parser.add_argument("--compared", type=int, default=200, help="questions of the exact run")
    parser.add_argument("--limit", type=int, help="time only the first N questions, and no fewer")
    arguments = parser.parse_args()
    kept = arguments.exact_cache
    timed = ["--limit", arguments.limit] if arguments.limit else []
    limit = ["--limit", arguments.compared]
    print(f"{study_inputs()[0].name}, {MODEL}; {describe_machine()}\n", flush=True)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        foretold = measure(kgprobe("run", folder / "empty", *timed, "--dry-run")).stdout
        quick = measure(kgprobe("run", folder / "cache", *timed, "-o", folder / "quick"))
        rate = study_rate(folder, limit)
        counted = measure(kgprobe("run", folder / "empty", *EXACT, *timed, "--dry-run")).stdout
        total = int(re.findall(r"(\d+) prompts", counted)[0])
        print(f"--dry-run says:\n{foretold}\n{quick.stderr.splitlines()[-2]}")
        print(f"quick.yaml, from start to exit with an empty cache: {quick.seconds:.0f} s")
        print(f"The study's method: {total} prompts at {rate:.2f}/s, or {total / rate:.0f} s")
        print(f"The ratio: {total / rate / quick.seconds:.1f}\n", flush=True)

        measure(kgprobe("run", kept, *EXACT, *limit, "-o", folder / "exact"))
        measure(kgprobe("run", kept, "--dtype", "float32", *limit, "-o", folder / "sampled"))
        measure([KGPROBE, "report", "-i", folder / "quick", *limit, "-o", folder / "first"])
        reports = {"quick.yaml": "first", "its tolerance alone": "sampled/report"}
        print(f"Points from the exact tables, on {arguments.compared} questions\n")
        print_table(
            ["", "table 1", "table 2", "table 3", "table 4", "all cells"],
            [
                [title, *mean_differences(folder / report, folder / "exact" / "report")]
                for title, report in reports.items()
            ],
        )
        print()
        print_coverage(folder / "sampled", folder / "exact")


if __name__ == "__main__":
    main()
