"""Writes Natural Questions as BEIR's files, with a BM25 run over all the questions' gold passages.

nq_bm25.py NQ_OPEN_ORACLE.jsonl.gz FOLDER
"""

import gzip
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

DEPTH = 5
K1, B = 0.9, 0.4  # Anserini's defaults.


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


class Bm25:
    def __init__(self, texts: list[str]) -> None:
        counts = [Counter(words(text)) for text in texts]
        usual = sum(one.total() for one in counts) / len(texts)
        self.size = len(texts)
        self.postings: dict[str, list[tuple[int, float]]] = defaultdict(list)
        for place, one in enumerate(counts):
            damping = K1 * (1 - B + B * one.total() / usual)
            for word, times in one.items():
                self.postings[word].append((place, times * (K1 + 1) / (times + damping)))

    def search(self, query: str, depth: int) -> list[tuple[int, float]]:
        scores: dict[int, float] = defaultdict(float)
        for found in map(self.postings.__getitem__, words(query)):
            rarity = math.log(1 + (self.size - len(found) + 0.5) / (len(found) + 0.5))
            for place, weight in found:
                scores[place] += rarity * weight
        return sorted(scores.items(), key=lambda hit: -hit[1])[:depth]


def write_lines(file: Path, rows: Iterable[dict[str, Any]]) -> None:
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def write_beir(source: Path, folder: Path) -> list[object]:
    """Returns the flags that read them."""
    with gzip.open(source, "rt") as lines:
        rows = [json.loads(line) for line in lines]
    passages = list(
        dict.fromkeys((row["ctxs"][0]["title"], row["ctxs"][0]["text"]) for row in rows)
    )
    folder.mkdir(parents=True, exist_ok=True)
    queries, corpus, run = (
        folder / name for name in ("queries.jsonl", "corpus.jsonl", "bm25.trec")
    )
    write_lines(
        corpus,
        (
            {"_id": f"d{i}", "title": title, "text": text}
            for i, (title, text) in enumerate(passages)
        ),
    )
    write_lines(
        queries,
        (
            {"_id": f"q{i}", "text": row["question"], "answers": row["answers"]}
            for i, row in enumerate(rows)
        ),
    )
    index = Bm25([f"{title} {text}" for title, text in passages])
    run.write_text(
        "".join(
            f"q{i} Q0 d{place} {rank} {score:.6f} bm25\n"
            for i, row in enumerate(rows)
            for rank, (place, score) in enumerate(index.search(row["question"], DEPTH), 1)
        )
    )
    return ["-i", queries, "--trec-run", run, "--corpus", corpus, "--dataset", "nq-open"]


if __name__ == "__main__":
    write_beir(Path(sys.argv[1]), Path(sys.argv[2]))
