import numpy as np
from made_up import acceptance, add_condition, make_records, probs_under, pushed
from pytest import approx


def verdicts(box, records):
    box.report(records)
    return dict(box.table("claims").groupby("claim").verdict.first())


def test_a_model_that_behaves_as_the_paper_says_supports_every_claim(box):
    def respond(generator, base, target):
        if target is not None:
            return pushed(5, 0.3)(generator, base, target)
        return np.log(0.97 * base + 0.03 / len(base) if base.max() > 0.85 else 0.88 * base + 0.03)

    assert set(verdicts(box, make_records(2000, respond=respond)).values()) == {"supported"}


def test_a_model_that_ignores_its_context_contradicts_those_that_need_an_effect(box):
    records = make_records(300)
    for record in records:
        for condition in record["conditions"].values():
            condition["probs"] = record["base"]["probs"]
    found = verdicts(box, records)
    assert found["Support raises the top choice"] == "contradicted"
    assert found["Noise lowers the top choice a little"] != "supported"
    assert found["Gold rescues most wrong answers"] == "contradicted"
    assert found["More noise does no more"] == "supported"
    assert found["Noise washes that rescue out"] == "inconclusive"


def test_one_band_against_a_claim_contradicts_it(box):
    def respond(generator, base, target):
        return pushed(-3 if base.max() > 0.85 else 3, 0.1)(generator, base, target)

    assert (
        verdicts(box, make_records(300, respond=respond))["Support raises the top choice"]
        == "contradicted"
    )
    parts = box.table("claims", "part").part_verdict
    assert (parts["lift, low band"], parts["lift, high band"]) == ("supported", "contradicted")


def test_too_few_questions_or_no_conditions_decide_nothing(box):
    assert set(verdicts(box, make_records(9)).values()) == {"inconclusive"}
    records = make_records(100)
    for record in records:
        record["conditions"] = {}
        add_condition(record, "noise@10", None, [0])
    assert verdicts(box, records)["Gold rescues most wrong answers"] == "inconclusive"


def test_effects_match_numpy(box):
    records = make_records(300)
    box.report(records)
    effects = box.table("claims", "part").effect
    slopes = []
    for record in records:
        ranks = [rank for rank in (2, 3, 4) if record["conditions"][f"rival@{rank}"]["count"]]
        if len(ranks) > 1:
            accepted = [acceptance(record, f"rival@{rank}") for rank in ranks]
            slopes.append(np.polyfit(ranks, accepted, 1)[0])
    assert effects["fall in acceptance for each rank"] == approx(-100 * np.median(slopes))
    before = [probs_under(r, "base").max() for r in records]
    after = [probs_under(r, "noise@10")[probs_under(r, "base").argmax()] for r in records]
    assert effects["drop under noise@10"] == approx(100 * (np.median(before) - np.median(after)))
