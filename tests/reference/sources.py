"""The texts that the references are computed on."""

import csv
import gzip
import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SHARED_DATA = ROOT.parent / "shared" / "data"


def read_jsonl(path):
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def demo_questions():
    return read_jsonl(ROOT / "data" / "demo" / "questions.jsonl")


def demo_corpus():
    """Enough text to train a tiny tokenizer that can spell the demo's prompts."""
    lines = [" ".join([row["question"], *row["choices"]]) for row in demo_questions()]
    lines += (ROOT / "data" / "demo" / "graph.tsv").read_text().lower().splitlines()
    lines += ["Question: Answer Choices: (A) (B) (C) (D) (E) Context: Reply with the text."] * 20
    return [*lines, "abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ 0123456789 +-'<>/_"]


def scoring_cases():
    """Prompts from a few tokens to several hundred, with targets that share prefixes or repeat."""
    questions = demo_questions()
    cases = [(row["question"], row["choices"]) for row in questions[:5]]
    long_prompt = " ".join(row["question"] for row in questions[:12])
    return [
        *cases,
        ("a", ["bank", "bank", "park"]),
        (long_prompt, ["alarm", "alarm clock", "alarm clock key", questions[0]["question"]]),
    ]


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from strings_in(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from strings_in(item)


def shared_texts():
    """Every question and choice in the shared data sets; nothing if they are absent."""
    if not SHARED_DATA.exists():
        return []
    rows = []
    for pattern in ("csqa/*.jsonl", "questions/*.jsonl", "kscope/*.jsonl.gz"):
        for path in sorted(SHARED_DATA.glob(pattern)):
            rows += read_jsonl(path)
    for path in sorted(SHARED_DATA.glob("kscope/*.json.gz")):
        items = json.loads(gzip.decompress(path.read_bytes()))
        rows += items.values() if isinstance(items, dict) else items
    fields = ("question", "QUESTION", "question_stem", "choices", "answer", "answers")
    texts = [row.get(field) for row in rows for field in fields]
    with open(SHARED_DATA / "questions" / "mmlu-astronomy_test.csv", encoding="utf-8") as file:
        texts += csv.reader(file)
    return sorted(set(strings_in(texts)))
