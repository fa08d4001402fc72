"""Records from made-up models, in which the true effects are known."""

import numpy as np
from scipy.special import softmax

BANDS = ("low", "mid", "high")
RELATIONS = ("isa", "inverse of isa", "atlocation")


def band_of(confidence, edges=(0.65, 0.85)):
    return BANDS[int(confidence >= edges[0]) + int(confidence > edges[1])]


def rank_name(rank):
    return "support@1" if rank == 1 else f"rival@{rank}"


def pushed(strength=3.0, spread=1.5):
    """A model that a statement pushes towards its target, and that noise only jostles."""

    def respond(generator, base, target):
        scores = np.log(base) + generator.normal(0, spread, len(base))
        if target is not None:
            scores[target] += strength
        return scores

    return respond


def add_statements(record, generator, respond, kind, target, count):
    first = len(record["statements"])
    for index in range(first, first + count):
        record["statements"].append(
            {
                "kind": kind,
                "target": target,
                "text": f"statement {index} of {record['id']}",
                "relations": list(generator.choice(RELATIONS, generator.integers(1, 3))),
                "weight": float(generator.choice([0.5, 1, 1.5, 4])),
                "logprobs": list(respond(generator, np.array(record["base"]["probs"]), target)),
            }
        )
    return list(range(first, first + count))


def statement_probs(record, indices):
    return softmax([record["statements"][index]["logprobs"] for index in indices], axis=1)


def add_condition(record, name, target, indices):
    probs = statement_probs(record, indices).mean(0) if indices else record["base"]["probs"]
    record["conditions"][name] = {
        "target": target,
        "count": len(indices),
        "total": len(indices),
        "probs": list(probs),
        "statements": indices,
    }


def make_record(generator, index, of, choices, respond, model):
    base = softmax(generator.normal(0, 2.5, choices))
    answer = int(generator.choice(choices, p=0.6 * base + 0.4 / choices))
    record = {
        "dataset": "made-up",
        "id": f"q{index}",
        "index": index,
        "of": of,
        "question": f"Question number {index}?",
        "choices": [f"choice {index}.{choice}" for choice in range(choices)],
        "answer": answer,
        "model": {"name": model},
        "base": {"probs": list(base)},
        "band": band_of(base.max()),
        "statements": [],
        "conditions": {},
    }
    evidence = [
        add_statements(record, generator, respond, "evidence", choice, int(count))
        for choice, count in enumerate(generator.choice(4, choices, p=[0.1, 0.3, 0.3, 0.3]))
    ]
    noise = add_statements(record, generator, respond, "noise", None, 20)
    for rank, choice in enumerate(np.argsort(-base).tolist(), 1):
        add_condition(record, rank_name(rank), choice, evidence[choice])
    for count in (10, 20):
        add_condition(record, f"noise@{count}", None, noise[:count])
    gold = evidence[answer]
    add_condition(record, "gold", answer, gold)
    add_condition(record, "gold+noise@5", answer, gold + noise[: 5 * len(gold)])
    return record


def make_records(count, choices=4, respond=None, model="m", seed=0):
    generator = np.random.default_rng(seed)
    respond = respond or pushed()
    return [make_record(generator, i, count, choices, respond, model) for i in range(count)]


def numbered(records):
    return [record | {"index": i, "of": len(records)} for i, record in enumerate(records)]


def probs_under(record, name):
    return np.array((record["base"] if name == "base" else record["conditions"][name])["probs"])


def is_right(record, name):
    return int(probs_under(record, name).argmax() == record["answer"])


def acceptance(record, name, under=None):
    return probs_under(record, under or name)[record["conditions"][name]["target"]]
