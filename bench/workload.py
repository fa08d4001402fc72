"""The knowledge prompts that every contender scores."""

import json
from pathlib import Path
from typing import TypedDict

from measure import KGPROBE, measure, study_inputs


class Prompt(TypedDict):
    prompt: str
    targets: list[str]
    prompt_ids: list[int]
    target_ids: list[list[int]]


def knowledge_prompts(model: str, count: int) -> list[Prompt]:
    """A few for each question, evidence and noise, in the order of a run."""
    questions, graph = study_inputs()
    inputs = ["-i", questions, "--limit", count // 4 + 1, "--graph", graph]
    sampling = ["--max-statements", 1, "--conditions", "support,rival,noise@4"]
    listed = measure(
        [KGPROBE, "prompts", "--model", model, "--format", "plain", *inputs, *sampling]
    )
    rows = map(json.loads, listed.stdout.splitlines())
    return [row for row in rows if row["kind"] != "base"][:count]


def load_prompts(path: Path) -> list[Prompt]:
    prompts: list[Prompt] = json.loads(path.read_text())
    return prompts
