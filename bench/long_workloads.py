"""Prompts as long as a retrieval system's, cut from PubMedQA's abstracts or the demo's contexts."""

import gzip
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from measure import KGPROBE, ROOT, measure
from workload import Prompt, Workload

QUESTION = "\n\nDo these passages report a trial?\nAnswer:"
# A start that a model goes on with for a while.
SUMMARY = "\n\nHere is a long summary of these passages. The first of them describes"
# One token each, so that one plain pass scores them all.
CHOICES = ["yes", "no", "maybe"]
PLAIN = ["--base-template", "{question}", "--format", "plain"]
WORDS_PER_TOKEN = 0.66


@dataclass(frozen=True)
class Case:
    title: str
    prompts: int
    tokens: int
    system_tokens: int = 0


CASES = {
    "1500": Case("1,500 tokens", 8, 1500),
    "6000": Case("6,000 tokens", 2, 6000),
    "single": Case("A single prompt", 1, 4900),
    "system": Case("Ten passages behind a system prompt", 8, 1000, 1500),
}
PASSAGES = 10


def words() -> Iterator[str]:
    pubmedqa = ROOT.parent / "shared/data/kscope/pubmedqa-ori_pqal.json.gz"
    if pubmedqa.exists():
        rows = json.loads(gzip.decompress(pubmedqa.read_bytes())).values()
        texts = [text for row in rows for text in row["CONTEXTS"]]
    else:
        lines = (ROOT / "data/demo/contexts.jsonl").read_text().splitlines()
        texts = [text for line in lines for text in json.loads(line)["contexts"].values()]
    return cycle(" ".join(texts).split())


def write_questions(texts: list[str], path: Path) -> None:
    rows = ({"question": text, "choices": CHOICES, "answer": "yes"} for text in texts)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def tokenised(
    case: Case, model: str, ending: str, words_per_token: float, folder: Path
) -> list[Prompt]:
    source = words()

    def text(tokens: float) -> str:
        return " ".join(islice(source, round(tokens * words_per_token)))

    system = text(case.system_tokens)
    texts = [
        "\n\n".join([system, *(text(case.tokens / PASSAGES) for _ in range(PASSAGES))]).lstrip()
        + ending
        for _ in range(case.prompts)
    ]
    write_questions(texts, folder / "long.jsonl")
    listed = measure([KGPROBE, "prompts", "--model", model, *PLAIN, "-i", folder / "long.jsonl"])
    return [json.loads(line) for line in listed.stdout.splitlines()]


def mean_tokens(prompts: list[Prompt]) -> float:
    return sum(len(row["prompt_ids"]) for row in prompts) / len(prompts)


def prepare_long(case: Case, model: str, folder: Path, ending: str = QUESTION) -> Workload:
    """A first try shows how many words make a token."""
    tried = mean_tokens(tokenised(case, model, ending, WORDS_PER_TOKEN, folder))
    ratio = WORDS_PER_TOKEN * (case.tokens + case.system_tokens) / tried
    return Workload(model, "cpu", "float32", False, tokenised(case, model, ending, ratio, folder))
