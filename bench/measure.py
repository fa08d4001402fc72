"""What the benchmarks share: where things are, and how a command is measured."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("KGPROBE_BUILD", ROOT / "build" / "default"))
KGPROBE = BUILD / "kgprobe"
SIMULATE_GPU = ROOT / "scripts" / "simulate-gpu"
CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_megabytes: float
    stdout: str
    stderr: str


def measure(command: Sequence[object]) -> Measured:
    """Runs the command to its end.

    A child's peak memory starts from its parent's, so the caller must not import anything large.
    """
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=stdout, stderr=stderr)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        stdout.seek(0)
        stderr.seek(0)
        if child.returncode != 0:
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{stderr.read()}")
        return Measured(seconds, usage.ru_maxrss * 1024 / 1e6, stdout.read(), stderr.read())


def native_llama() -> Path | None:
    """The prefix of a llama.cpp that was built for this processor, if the build was given one."""
    noted = BUILD / "llama-prefix.txt"
    return Path(noted.read_text()) if noted.exists() else None


def study_inputs() -> tuple[Path, Path]:
    """CommonsenseQA and the partial ConceptNet if they are at hand, else the demo's data."""
    shared = ROOT.parent / "shared" / "data"
    if shared.exists():
        return (
            shared / "csqa" / "dev_rand_split.jsonl",
            shared / "conceptnet" / "conceptnet-en-partial.tsv.gz",
        )
    return ROOT / "data" / "demo" / "questions.jsonl", ROOT / "data" / "demo" / "graph.tsv"


def graph_flags(graph: Path) -> list[object]:
    """An edge list is pruned as in the study only if the preset is named."""
    return ["--graph", graph, "--graph-preset", "conceptnet"]


@cache
def doctor() -> dict[str, str]:
    lines = measure([KGPROBE, "doctor"]).stdout.splitlines()
    return {label: text.strip() for label, _, text in (line.partition("  ") for line in lines)}


def describe_machine() -> str:
    return f"{doctor()['processor']} with {doctor()['vector instructions']}, {CORES} cores"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in (header, ["---"] + ["--:"] * (len(header) - 1), *rows):
        print("| " + " | ".join(row) + " |")
