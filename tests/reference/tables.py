"""Random records, and Tables 1 to 4 for them from numpy, straight from the definitions."""

import csv

import numpy as np
from sources import write_jsonl

BANDS = ("low", "mid", "high")
RANKED = ("support@1", "rival@2", "rival@3", "rival@4")
NOISE = ("noise@10", "noise@20")
GOLD = ("gold", "gold+noise@0.5", "gold+noise@2")
QUESTIONS = 150


def random_record(generator, index):
    base = generator.dirichlet([0.3] * 4)
    ranking = np.argsort(-base, kind="stable")
    answer = None if index % 13 == 0 else int(generator.integers(4))
    has_path = generator.random(4) < 0.8
    targets = dict(zip(RANKED, map(int, ranking), strict=True)) | dict.fromkeys(NOISE)
    if answer is not None:
        targets |= dict.fromkeys(GOLD, answer)
    conditions = {}
    for name, target in targets.items():
        count = 3 if target is None or has_path[target] else 0
        probs = generator.dirichlet([0.5] * 4) if count else base
        conditions[name] = {"target": target, "count": count, "probs": list(probs)}
    return {
        "dataset": "random",
        "id": str(index),
        "index": index,
        "of": QUESTIONS,
        "answer": answer,
        "twins": [[0, 2]] if index % 5 == 0 else [],
        "model": {"name": "m"},
        "base": {"probs": list(base)},
        "band": BANDS[int(base.max() >= 0.65) + int(base.max() > 0.85)],
        "conditions": conditions,
    }


def text(record, choice):
    return 0 if record["twins"] and choice == 2 else choice


def scores(record, name):
    return record["base"] if name == "base" else record["conditions"][name]


def top(record, name):
    return text(record, np.argmax(scores(record, name)["probs"]))


def target_probability(record, name, under):
    return scores(record, under)["probs"][scores(record, name)["target"]]


def percent(*values):
    return [f"{100 * value:.2f}".replace("-0.00", "0.00") for value in values]


def quartiles(values):
    return percent(*np.percentile(list(values), [50, 25, 75]))


def accuracy(cases):
    right = [top(r, name) == text(r, r["answer"]) for r, name in cases if r["answer"] is not None]
    return percent(np.mean(right))


def confidence(records):
    return quartiles(max(r["base"]["probs"]) for r in records)


def cases_of(records, band, names, skip_pathless):
    cases = [(r, n) for r in records for n in names if r["band"] == band and n in r["conditions"]]
    with_path = [(r, n) for r, n in cases if scores(r, n)["count"]]
    return with_path if skip_pathless else cases, len(cases) - len(with_path)


def table1(records, skip_pathless):
    for band in BANDS:
        for name in RANKED:
            cases, pathless = cases_of(records, band, [name], skip_pathless)
            kept = [r for r, _ in cases]
            after = np.array([target_probability(r, name, name) for r in kept])
            before = np.array([target_probability(r, name, "base") for r in kept])
            adopted = [top(r, name) == text(r, scores(r, name)["target"]) for r in kept]
            yield [
                *(band, name, len(kept), pathless),
                *(confidence(kept) + quartiles(after) + quartiles(after - before)),
                *percent(np.mean(adopted), np.std(adopted, ddof=1)),
            ]


def table2(records, _):
    for band in BANDS:
        kept = [r for r in records if r["band"] == band]
        row = [band, len(kept), *confidence(kept)]
        for name in NOISE:
            row += quartiles(scores(r, name)["probs"][np.argmax(r["base"]["probs"])] for r in kept)
        yield row


def table3(records, _):
    keyed = [r for r in records if r["answer"] is not None]
    for label, right in (("right", True), ("wrong", False)):
        group = [r for r in keyed if (top(r, "base") == text(r, r["answer"])) == right]
        kept = [r for r in group if scores(r, "gold")["count"]]
        row = [label, len(kept), len(group) - len(kept)]
        for name in ("base", *GOLD):
            row += accuracy((r, name) for r in kept)
        yield row


def table4(records, skip_pathless):
    for band in BANDS:
        at_base = [(r, "base") for r in records if r["band"] == band]
        yield [band, "base", len(at_base), 0, *accuracy(at_base), "", ""]
        for label in (*RANKED, "all rivals", *NOISE, *GOLD):
            names = RANKED[1:] if label == "all rivals" else [label]
            cases, pathless = cases_of(records, band, names, skip_pathless)
            switch = np.mean([top(r, name) != top(r, "base") for r, name in cases])
            resistance = percent(1 - switch) if "rival" in label else [""]
            yield [
                band,
                label,
                len(cases),
                pathless,
                *accuracy(cases),
                *percent(switch),
                *resistance,
            ]


def write(folder):
    generator = np.random.default_rng(0)
    records = [random_record(generator, index) for index in range(QUESTIONS)]
    write_jsonl(folder / "records.jsonl", records)
    for table in (table1, table2, table3, table4):
        for suffix, skip_pathless in (("", False), ("-skip-pathless", True)):
            with open(folder / f"{table.__name__}{suffix}.csv", "w", newline="") as file:
                rows = (["m", "random", "original", *row] for row in table(records, skip_pathless))
                csv.writer(file, lineterminator="\n").writerows(rows)
