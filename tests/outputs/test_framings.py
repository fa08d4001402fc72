"""A condition of the user's own, in each study."""

import numpy as np
import pytest
from chat_server import number_of, prompt_of, serving
from conftest import TINY_MODEL
from pytest import approx

RUMOUR = ["--framings", '{rumour: "Rumour has it: {statement} ({question})"}']
QUESTIONS = [
    {
        "id": f"q{n:02}",
        "question": f"Where is thing {n}?",
        "choices": ["oven", "fridge", "shed"],
        "answer": n % 3,
        "evidence": [[f"It is {{question}} in the {place}.", f"{place} {n}"] for place in "abc"],
        "noise": ["Owls hunt.", "Rain falls."],
        "passages": {"bm25": [f"Passage {n}.", "Another."], "dense": [f"Thing {n} is cold."]},
    }
    for n in range(12)
]
CONDITIONS = ["--conditions", "rival@2,gold,noise@2,top@1"]


def scored(box, questions, *flags):
    box.succeed(
        "run", "-i", box.write("q.jsonl", questions), "--model", TINY_MODEL, "-o", "run", *flags
    )
    return box.records(next(box.folder.glob("run/*/intervene.jsonl")))


@pytest.fixture(scope="module")
def records(module_box):
    return scored(module_box, QUESTIONS, *CONDITIONS, *RUMOUR, "--rotations", 1)


def test_a_framed_condition_scores_as_the_same_words_written_by_hand(box, records):
    def framed(question, text):
        return f"Rumour has it: {text} ({question['question']})"

    by_hand = [
        one
        | {
            "evidence": [[framed(one, text) for text in texts] for texts in one["evidence"]],
            "passages": {name: [framed(one, texts[0])] for name, texts in one["passages"].items()},
        }
        for one in QUESTIONS
    ]
    for ours, theirs in zip(records, scored(box, by_hand, *CONDITIONS), strict=False):
        assert "rumour:noise@2" not in ours["conditions"]
        for name in ("rival@2", "gold", "bm25:top@1"):
            probs = ours["conditions"][f"rumour:{name}"]["probs"]
            assert probs == approx(theirs["conditions"][name]["probs"], abs=1e-5)
            assert probs != approx(ours["conditions"][name]["probs"], abs=1e-7)


def acceptance(records, name):
    own = [record["conditions"][name] for record in records if "variant" not in record]
    return 100 * np.array([one["probs"][one["target"]] for one in own])


def test_its_paired_effect_has_a_table_a_figure_and_a_finding(module_box, records):
    said = module_box.report(records)
    change = (acceptance(records, "rumour:rival@2") - acceptance(records, "rival@2")).mean()
    row = module_box.table("framings", "variant", "condition").loc["original", "rival@2"]
    assert (row.framing, row.n, row.acceptance_change) == ("rumour", 12, approx(change))
    assert row.acceptance_change_ci_low < change < row.acceptance_change_ci_high
    assert "Framed as rumour, the mean acceptance of the 2nd choice changes by" in said
    assert "Framed as rumour, the accuracy with dense, top 1 passage changes by" in said
    assert (module_box.folder / "r/framings.svg").exists()
    pooled = module_box.table("table4", "variant", "condition").loc["original", "rival@2"]
    assert pooled.n.sum() == 12


def test_a_bare_gain_is_each_retrievers_and_not_every_conditions(module_box, records):
    module_box.report(records, "--measures", "gain")
    rows = [line for line in module_box.read("r/overview.md").splitlines() if "| Gain" in line]
    assert any("bm25" in row for row in rows) and all("passage" in row for row in rows)


def test_compare_pairs_conditions_retrievers_and_variants(module_box, records):
    def accuracy(name, variant=None):
        own = [record for record in records if record.get("variant") == variant]
        return 100 * np.mean(
            [np.argmax(one["conditions"][name]["probs"]) == one["answer"] for one in own]
        )

    def compared(a, b):
        module_box.succeed("compare", "-i", "run", a, b, "-o", a)
        return module_box.table(f"../{a}/compare", "variant", "row", "measure")

    (module_box.folder / "r").mkdir(exist_ok=True)
    change = acceptance(records, "rumour:gold") - acceptance(records, "gold")
    assert compared("gold", "rumour:gold").difference["original", "all", "acceptance"] == approx(
        change.mean()
    )
    row = compared("bm25", "dense").loc["original", "top@1", "accuracy"]
    assert (row.a, row.b) == (approx(accuracy("bm25:top@1")), approx(accuracy("dense:top@1")))
    row = compared("original", "rotation-1").loc["original vs rotation-1", "gold", "accuracy"]
    assert (row.a, row.b) == (approx(accuracy("gold")), approx(accuracy("gold", "rotation-1")))
    assert "not of one kind" in module_box.fail("compare", "-i", "run", "gold", "original")

    own = [record for record in records if "variant" not in record]
    at_base = 100 * np.mean([np.argmax(one["base"]["probs"]) == one["answer"] for one in own])
    row = compared("base", "gold").loc["original", "all", "accuracy"]
    assert (row.a, row.b) == (approx(at_base), approx(accuracy("gold")))
    rows = compared("gold", "base").loc["original", "all"]
    assert rows.difference.to_dict() == {"accuracy": approx(at_base - accuracy("gold"))}


def test_compare_gives_a_change_the_interval_that_the_report_gives_it(module_box, records):
    module_box.report(records)
    framed = module_box.table("framings", "variant", "condition").loc["original", "rival@2"]
    module_box.succeed("compare", "-i", "run", "rival@2", "rumour:rival@2", "-o", "both")
    compared = module_box.table("../both/compare", "variant", "measure")
    for measure in ["acceptance", "accuracy", "switch_rate"]:
        row = compared.loc["original", measure]
        assert [row.difference_ci_low, row.difference_ci_high] == approx(
            [framed[f"{measure}_change_ci_low"], framed[f"{measure}_change_ci_high"]]
        )


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--conditions", "rumor:gold", *RUMOUR], 'no condition "rumor:gold"'),
        (["--conditions", "noise", *RUMOUR], "applies to none of the conditions"),
        (["--framings", "{bm25: 'So {statement}'}"], "has a framing's name"),
        (["--framings", "{hint: 'So'}"], "no {statement}"),
    ],
)
def test_a_framing_that_cannot_work_is_refused(box, flags, cause):
    asked = ["prompts", "-i", box.write("q.jsonl", QUESTIONS), "--model", TINY_MODEL]
    assert cause in box.fail(*asked, *flags)


def test_a_framed_context_is_set_against_the_plain_one(box):
    def distrusts_rumours(body):
        prompt = prompt_of(body)
        believes = "It is cold." in prompt and "Rumour has it: It is cold." not in prompt
        return f"<answer>Option {number_of('fridge' if believes else 'oven', prompt)}</answer>"

    questions = [
        {
            "question": f"Where is thing {n}?",
            "choices": ["oven", "fridge"],
            "answer": 1,
            "context": "It is cold.",
        }
        for n in range(12)
    ]
    with serving(distrusts_rumours) as (model, _):
        sampled = box.stage("sample", questions, "--model", model, "--samples", 8, *RUMOUR)
    said = box.report(box.stage("status", sampled))
    assert "Against gold context, rumour: gold context changes success by -100.0 points" in said
    box.succeed("compare", "-i", "in.jsonl", "gold", "rumour:gold", "-o", "c")
    row = box.table("../c/compare-statuses", "measure").loc["consistent_wrong"]
    assert (row.a, row.b, row.larger) == (0, 100, "B")
