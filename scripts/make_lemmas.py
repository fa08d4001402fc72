"""Builds data/lexicon/lemmas.tsv from WordNet 3.0's database folder.

    python scripts/make_lemmas.py /usr/share/wordnet > data/lexicon/lemmas.tsv

The table lists only the words for which the plural rule in src/graph/lexicon.cc is wrong.
"""

import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

PARTS_OF_SPEECH = ("noun", "verb", "adj")
SENSE_KEY_TYPES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}

# A lemma has about this many forms, which share its count in the tagged corpus.
FORMS_PER_LEMMA = {"noun": 2, "verb": 4, "adj": 3}

# WordNet has no function words, and reads "has" as the plural of "ha".
FUNCTION_WORDS = {
    **{word: word for word in ["always", "hers", "its", "ours", "perhaps", "theirs", "yours"]},
    **{word: word for word in ["as", "besides", "sometimes", "towards", "whereas"]},
    "does": "do",
    "has": "have",
    "is": "be",
    "was": "be",
    "might": "may",
}


def plural_rule(word: str) -> str:
    if len(word) <= 3 or not word.endswith("s") or word.endswith(("ss", "us", "is")):
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "xes", "ches", "shes")) else word[:-1]


def regular_forms(lemma: str, part: str) -> list[str]:
    ends_in_consonant_y = re.search("[^aeiou]y$", lemma) is not None
    stem = lemma[:-1] + "i" if ends_in_consonant_y else lemma.removesuffix("e")
    if part == "adj":
        return [stem + "er", stem + "est"]
    takes_es = ends_in_consonant_y or lemma.endswith(("s", "x", "z", "ch", "sh"))
    forms = [stem + "es" if takes_es else lemma + "s"]
    if lemma.endswith("o"):
        forms.append(lemma + "es")
    if part == "verb":
        keeps_e = len(lemma) == 2 or lemma.endswith(("ee", "oe", "ye"))
        forms += [stem + "ed", (lemma if keeps_e else lemma.removesuffix("e")) + "ing"]
    return forms


def is_plain(word: str) -> bool:
    return re.fullmatch("[a-z]{2,}", word) is not None


def read_lemmas(folder: Path, part: str) -> list[str]:
    lines = (folder / f"index.{part}").read_text().splitlines()
    return [word for line in lines if is_plain(word := line.split(" ")[0])]


def read_counts(folder: Path) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for line in (folder / "cntlist.rev").read_text().splitlines():
        key, _, count = line.split()
        lemma, sense = key.split("%")
        counts[lemma, SENSE_KEY_TYPES[sense[0]]] += int(count)
    return counts


def weigh_readings(folder: Path) -> dict[str, dict[str, float]]:
    """For each word, how often it is likely to stand for each lemma."""
    counts = read_counts(folder)
    readings: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for part in (*PARTS_OF_SPEECH, "adv"):
        for lemma in read_lemmas(folder, part):
            readings[lemma][lemma] += counts[lemma, part] + 1
    for part in PARTS_OF_SPEECH:
        rows = [line.split() for line in (folder / f"{part}.exc").read_text().splitlines()]
        irregular = {row[0]: row[1] for row in rows if is_plain(row[0]) and is_plain(row[1])}
        doubles_its_end = {
            lemma for form, lemma in irregular.items() if form.startswith(lemma + lemma[-1])
        }
        pairs = set(irregular.items())
        for lemma in read_lemmas(folder, part):
            # Only short, common adjectives take -er and -est.
            if part == "adj" and (len(lemma) > 6 or counts[lemma, part] < 3):
                continue
            for form in regular_forms(lemma, part):
                is_possible = form.endswith("s") or (len(form) > 3 and lemma not in doubles_its_end)
                if is_possible and form not in irregular and len(form) > 3:
                    pairs.add((form, lemma))
        for form, lemma in sorted(pairs):
            readings[form][lemma] += (counts[lemma, part] + 1) / FORMS_PER_LEMMA[part]
    return readings


def main() -> None:
    readings = weigh_readings(Path(sys.argv[1]))
    lemmas = {word: max(weights, key=weights.__getitem__) for word, weights in readings.items()}
    for word, lemma in sorted((lemmas | FUNCTION_WORDS).items()):
        if lemma != plural_rule(word):
            print(f"{word}\t{lemma}")


if __name__ == "__main__":
    main()
