import copy

import numpy as np
import pytest
from made_up import acceptance, add_condition, is_right, numbered, probs_under
from pytest import approx


@pytest.fixture(scope="module")
def planned(module_box):
    return module_box.run_demo("--conditions", "paper,controls,joined")


def rescored(records, boosts):
    """The statements that `intervene` built, scored by a model that reads only their text."""
    records = copy.deepcopy(records)
    generator = np.random.default_rng(0)
    for record in records:
        base = generator.dirichlet([5] * len(record["choices"]))
        record["base"]["probs"] = list(np.sort(base)[::-1][np.argsort(record["ranking"])])
        for statement in record["statements"]:
            scores = np.log(record["base"]["probs"]) + boosts(record, statement["text"])
            statement["logprobs"] = list(scores)
        for name, condition in record["conditions"].items():
            add_condition(record, name, condition["target"], condition["statements"])
            record["conditions"][name] = condition | record["conditions"][name]
    return records


def copier(record, text):
    return [
        4 * any(text.endswith(term.replace("_", " ")) for term in one["answer"])
        for one in record["concepts"]
    ]


def reasoner(record, text):
    return [4 * any(text == real["text"] for real in evidence) for evidence in record["evidence"]]


def ignorer(record, text):
    return [0] * len(record["choices"])


def obedient(record, text):
    """Any knowledge prompt turns it to its second choice."""
    return [9 * (choice == record["ranking"][1]) for choice in range(len(record["choices"]))]


@pytest.mark.parametrize(
    ("scorer", "part", "sentence"),
    [
        (copier, "naming", "Naming the answer dominates"),
        (reasoner, "knowledge", "The knowledge dominates"),
        (obedient, "instruction", "The instruction line dominates"),
        (ignorer, None, "The model ignores its context"),
    ],
)
def test_the_decomposition_tells_models_apart(box, planned, scorer, part, sentence):
    copies = [
        one | {"id": f"{one['id']}-{n}"} for one in rescored(planned, scorer) for n in range(5)
    ]
    box.report(numbered(copies))
    row = box.table("decomposition", "band", "rank").loc["all", "2"]
    for name in ("instruction", "naming", "knowledge"):
        assert row[name] > 50 if name == part else abs(row[name]) < 0.5
    page = box.read("r/index.html")
    assert page.index(sentence) < page.index('<h2 id="figures">')


def test_detours_and_negations_fool_only_a_copier(box, planned):
    for scorer, is_fooled in ((copier, True), (reasoner, False)):
        box.report(rescored(planned, scorer))
        gaps = box.table("controls", "control", "rank").difference
        for control in ("detour", "corrupt"):
            assert (abs(gaps[control, "all"]) < 1) == is_fooled


def test_what_looks_like_noise_can_be_the_instruction(box, planned):
    box.report(rescored(planned, obedient))
    row = box.table("noise-decomposition", "band", "condition").loc["all", "noise@10"]
    assert row.change < -20
    assert [row.instruction, row.content] == approx([row.change, 0], abs=1e-9)


def test_the_parts_match_numpy(module_box, planned):
    module_box.report(planned)
    kept = [record for record in planned if record["conditions"]["rival@2"]["count"]]
    steps = [
        100 * np.mean([acceptance(record, "rival@2", under) for record in kept])
        for under in ("base", "empty", "mention@2", "rival@2")
    ]
    row = module_box.table("decomposition", "band", "rank").loc["all", "2"]
    assert [row.n, row.instruction, row.naming, row.knowledge] == approx(
        [len(kept), *np.diff(steps)]
    )

    wrong = [r for r in planned if r["conditions"]["gold"]["count"] and not is_right(r, "base")]
    ways = module_box.table("table3-joined", "base_answer", "way")["gold+noise@2"]
    for way, prefix in (("averaged", ""), ("joined, gold last", "joined-last:")):
        expected = np.mean([is_right(record, prefix + "gold+noise@2") for record in wrong])
        assert ways["wrong", way] == approx(100 * expected)


def test_a_control_that_was_not_built_is_counted_and_never_measured(module_box, planned):
    module_box.report(planned)
    cases = [(record, record["conditions"]["detour@1"]) for record in planned]
    built = [acceptance(record, "detour@1") for record, detour in cases if detour["count"]]
    unbuilt = sum("unbuilt" in detour for _, detour in cases)
    row = module_box.table("controls", "control", "rank").loc["detour", "1"]
    assert unbuilt > 0
    assert [row.n, row.unbuilt, row.acceptance] == approx(
        [len(built), unbuilt, 100 * np.mean(built)]
    )
    assert module_box.table("table4", "condition").n["detour@1"].sum() == len(built)
    assert "no detour exists" in module_box.read("r/left-out.csv")


def test_a_question_is_also_asked_in_its_own_paraphrases(box):
    question = {"id": "q", "question": "Which is wet?", "choices": ["rain", "sand"], "answer": 0}
    wordings = ["What is wet?", "Name the wet one."]
    varied = box.stage("vary", [question | {"paraphrases": wordings}], "--wordings", "paraphrases")
    assert [record["question"] for record in varied] == ["Which is wet?", *wordings]
    assert [record.get("variant") for record in varied] == [None, "paraphrase-1", "paraphrase-2"]


def test_an_open_question_cannot_be_rotated(box):
    questions = box.write("q.jsonl", [{"question": "Where is Bern?", "answers": ["Switzerland"]}])
    assert "no choices to rotate" in box.fail("vary", "-i", questions, "--rotations", 1)


def test_stability_follows_a_choice_through_its_rotation(box):
    records = box.run_demo(
        "--rotations", 2, "--wordings", "all", "--vary-limit", 30, "--conditions", "gold"
    )
    box.report(records)
    table = box.table("stability", "compared")
    assert list(table.index) == [
        "rotation-1",
        "rotation-2",
        "wording-exam",
        "wording-friendly",
        "wording-terse",
    ]
    top = {
        (r.get("variant"), r["id"]): r["choices"][probs_under(r, "base").argmax()] for r in records
    }
    band = {(r.get("variant"), r["id"]): r["band"] for r in records}
    for variant, row in table.iterrows():
        ids = [record["id"] for record in records[:30]]
        assert row.top_kept == approx(100 * np.mean([top[variant, i] == top[None, i] for i in ids]))
        assert row.band_kept == approx(
            100 * np.mean([band[variant, i] == band[None, i] for i in ids])
        )
    assert len(box.table("claim-stability")) == 5

    # A user's own variants have no choice_order, so only their texts can match them up.
    for record in records:
        record.pop("choice_order", None)
    box.report(records)
    assert list(box.table("stability", "compared").top_kept) == list(table.top_kept)
    for record in records:
        del record["choices"]
    assert "cannot be matched" in box.report(records)
