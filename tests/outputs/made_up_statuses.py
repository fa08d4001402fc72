"""KScope's records with statuses and features drawn at random, for the tests of its report."""

import numpy as np

STATUSES = [
    "consistent_correct",
    "conflicting_correct",
    "absent",
    "conflicting_wrong",
    "consistent_wrong",
]
FEATURES = [
    "length",
    "readability",
    "unique_tokens",
    "similarity",
    "rouge2_recall",
    "rouge2_precision",
    "rouge2_f1",
    "question_perplexity",
    "context_perplexity",
    "question_entropy",
    "context_entropy",
]


def record(index, of, statuses, model="m", **sampling):
    return {
        "dataset": "pubmedqa",
        "id": f"q{index:04}",
        "index": index,
        "of": of,
        "sampling": {"name": model} | sampling,
        "status": {
            name: {"status": status, "rule": "stepdown"} for name, status in statuses.items()
        },
    }


def with_success(chances, count=400, model="m", seed=0, **sampling):
    """Each context succeeds with its own chance, and otherwise has any other status."""
    random = np.random.default_rng(seed)

    def draw(chance):
        return STATUSES[0] if random.random() < chance else STATUSES[random.integers(1, 5)]

    return [
        record(
            index,
            count,
            {name: draw(chance) for name, chance in chances.items()},
            model,
            **sampling,
        )
        for index in range(count)
    ]


def with_features(planted, count=150, model="m", seed=0):
    """For each starting status, `count` questions whose success depends on its planted features."""
    random = np.random.default_rng(seed)
    records = []
    for start, weights in planted.items():
        for _ in range(count):
            normal = dict(zip(FEATURES, random.normal(size=11), strict=True))
            normal["rouge2_f1"] = normal["rouge2_recall"] + 0.2 * normal["rouge2_f1"]
            succeeds = (
                sum(weight * normal[name] for name, weight in weights.items()) + 0.5
                > random.logistic()
            )
            made = record(
                len(records),
                count * len(planted),
                {"none": start, "gold": STATUSES[0 if succeeds else 2]},
                model,
            )
            made["features"] = {
                "gold": {
                    name: 100 * place + (place + 1) * normal[name]
                    for place, name in enumerate(FEATURES)
                }
            }
            records.append(made)
    return records
