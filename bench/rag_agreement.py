"""Sets the rag study beside two published references: a count of replies, and supporting facts."""

import argparse
import gzip
import json
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

from measure import KGPROBE, ROOT, measure, print_table
from nq_bm25 import words, write_lines

DATA = ROOT.parent / "shared" / "data"
HOTPOT_QUESTIONS = 100
DISTRACTORS = 2
STOP_WORDS = set((ROOT / "data/lexicon/stop-words.txt").read_text().split())


def redefinitions() -> None:
    """GPT-2's next token after each prompt of Competition of Mechanisms, as it is."""
    flags: list[object] = ["-i", DATA / "conflicts/competition-of-mechanisms-gpt2.json.gz"]
    flags += ["--model", "openai-community/gpt2", "--conditions", "top@1", "--max-new-tokens", 1]
    flags += ["--base-template", "{question}", "--knowledge-template", "{statement}"]
    records = map(json.loads, measure([KGPROBE, "answer", *flags]).stdout.splitlines())
    said = Counter(record["replies"]["redefined:top@1"]["says"] for record in records)
    ours = [said["gold"], said["counter"], said.total() - said["gold"] - said["counter"]]
    rows = [["The authors", "413", "9547", "40"], ["kgprobe", *map(str, ours)]]
    print_table(["", "the fact", "the counterfactual", "neither"], rows)


def logged(item: dict[str, Any], generator: random.Random) -> dict[str, Any]:
    """Its gold paragraphs and a few others, with its answer as the reply."""
    facts = {(title, place) for title, place in item["supporting_facts"]}
    titles = {title for title, _ in facts}
    others = [one for one in item["context"] if one[0] not in titles][:DISTRACTORS]
    kept = [one for one in item["context"] if one[0] in titles] + others
    generator.shuffle(kept)
    return {
        "question": item["question"],
        "response": item["answer"],
        "passages": [{"title": title, "text": "".join(parts)} for title, parts in kept],
        "supporting": [
            [part.strip() for place, part in enumerate(parts) if (title, place) in facts]
            for title, parts in kept
        ],
    }


def hits(record: dict[str, Any]) -> list[float]:
    """By attribution, by two kinds of word overlap, and by chance."""
    sources = record["attribution"]["retrieved"]["sources"]

    def supports(source: dict[str, Any]) -> bool:
        facts = record["supporting"][source["passage"]]
        return any(fact in source["text"] or source["text"] in fact for fact in facts)

    def by_overlap(text: str) -> bool:
        wanted = set(words(text)) - STOP_WORDS
        return supports(max(sources, key=lambda one: len(wanted & set(words(one["text"])))))

    return [
        supports(max(sources, key=lambda one: one["score"])),
        by_overlap(record["response"]),
        by_overlap(f"{record['question']} {record['response']}"),
        statistics.mean(map(supports, sources)),
    ]


def supporting_facts(model: str) -> None:
    items = json.loads(
        gzip.decompress((DATA / "kscope/hotpotqa-dev-distractor-500.json.gz").read_bytes())
    )
    items = [item for item in items if item["answer"] not in ("yes", "no")][:HOTPOT_QUESTIONS]
    generator = random.Random(0)
    with tempfile.TemporaryDirectory() as name:
        log = Path(name) / "hotpotqa.jsonl"
        write_lines(log, (logged(item, generator) for item in items))
        flags = ["-i", log, "--model", model, "--sources", "sentences", "--max-tokens", 1536]
        records = map(json.loads, measure([KGPROBE, "attribute", *flags]).stdout.splitlines())
    shares = [f"{statistics.mean(one):.0%}" for one in zip(*map(hits, records), strict=True)]
    columns = ["leave-one-out", "overlap with the reply", "with the question too", "chance"]
    print_table(["top sentence is a supporting one", *columns], [[model, *shares]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["redefinitions", "supporting-facts"])
    parser.add_argument("--model", default="google/flan-t5-small", help="for the supporting facts")
    options = parser.parse_args()
    if options.only != "supporting-facts":
        redefinitions()
    if options.only != "redefinitions":
        supporting_facts(options.model)


if __name__ == "__main__":
    main()
