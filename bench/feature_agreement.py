"""Prints how far the features are from their references, for docs/contexts.md.

It needs the tests' references, and WordNet 3.0 from Debian's wordnet-base.
"""

import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from measure import KGPROBE, ROOT, measure

WORDNET = Path("/usr/share/wordnet")
MODELS = ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"]
# WordNet's rules for nouns, and the one that NLTK adds.
ENDINGS = "s: ses:s ves:f xes:x zes:z ches:ch shes:sh men:man ies:y"

Rows = list[dict[str, Any]]


class NounLemmas:
    def __init__(self) -> None:
        self.nouns = {
            line.split(" ")[0] for line in (WORDNET / "index.noun").read_text().splitlines()
        } - {""}
        lines = map(str.split, (WORDNET / "noun.exc").read_text().splitlines())
        self.exceptions = {words[0]: words[1:] for words in lines}
        self.endings = [rule.split(":") for rule in ENDINGS.split()]

    def of(self, word: str) -> str:
        regular = [word.removesuffix(old) + new for old, new in self.endings if word.endswith(old)]
        forms = [word, *self.exceptions.get(word, regular)]
        return min((form for form in forms if form in self.nouns), key=len, default=word)


def features_of(rows: Rows, *flags: str) -> Rows:
    with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
        for row in rows:
            print(
                json.dumps(
                    {"question": row["question"], "answers": ["a"], "context": row["context"]}
                ),
                file=file,
            )
        file.flush()
        printed = measure([KGPROBE, "features", "-i", file.name, "--no-cache", *flags]).stdout
    return [json.loads(line)["features"]["gold"] for line in printed.split("\n")[:-1]]


def compare(name: str, ours: Rows, expected: Rows) -> None:
    one, other = [row[name] for row in ours], [row[name] for row in expected]
    gaps = [abs(a - b) for a, b in zip(one, other, strict=True)]
    print(
        f"{name}: off by {statistics.mean(gaps):.2g} on average and {max(gaps):.2g} at most, "
        f"of {statistics.mean(other):.3g}; r = {statistics.correlation(one, other):.4f}"
    )


def main() -> None:
    lines = (ROOT / "build/references/real_models/features.jsonl").read_text().splitlines()
    rows = [json.loads(line) for line in lines]
    lemmas = NounLemmas()
    for row in rows:
        row["unique_tokens"] = len({lemmas.of(word).lower() for word in row["context"].split(" ")})
    ours = features_of(rows, "--embedder", "none")
    for name in ("readability", "unique_tokens", "rouge2_f1"):
        compare(name, ours, rows)
    few = [row for row in rows if "similarity" in row]
    for model in MODELS:
        print(model)
        ours = features_of(few, "--model", model)
        compare("similarity", ours, few)
        for name in few[0][model]:
            compare(name, ours, [row[model] for row in few])


if __name__ == "__main__":
    main()
