"""The knowledge prompts that every contender scores."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TypedDict

from measure import KGPROBE, graph_flags, measure, study_inputs


class Prompt(TypedDict):
    prompt: str
    targets: list[str]
    prompt_ids: list[int]
    target_ids: list[list[int]]


@dataclass(frozen=True)
class Workload:
    model: str
    device: str
    dtype: str
    is_t5: bool
    prompts: list[Prompt]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(asdict(self)))

    @staticmethod
    def load(path: Path) -> "Workload":
        return Workload(**json.loads(path.read_text()))


def knowledge_prompts(model: str, count: int) -> list[Prompt]:
    """A few for each question, evidence and noise, in the order of a run."""
    questions, graph = study_inputs()
    noise = max(4, count // len(questions.read_text().splitlines()) + 1)
    inputs = ["-i", questions, "--limit", count // noise + 1, *graph_flags(graph)]
    sampling = ["--max-statements", 1, "--conditions", f"support,rival,noise@{noise}"]
    listed = measure(
        [KGPROBE, "prompts", "--model", model, "--format", "plain", *inputs, *sampling]
    )
    rows = map(json.loads, listed.stdout.splitlines())
    return [row for row in rows if row["kind"] != "base"][:count]


def prepare(model: str, device: str, dtype: str, count: int) -> Workload:
    is_t5 = " t5, " in measure([KGPROBE, "doctor", "--model", model]).stdout
    return Workload(model, device, dtype, is_t5, knowledge_prompts(model, count))
