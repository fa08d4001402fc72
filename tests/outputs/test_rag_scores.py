"""The rag study's numbers from a local model, against transformers' and scikit-learn's."""

import json

import numpy as np
import pytest
from conftest import DECODER, DEMO, ROOT, TINY_MODEL, WIDE_DECODER, WIDE_T5
from sklearn.linear_model import Lasso
from sklearn.preprocessing import StandardScaler

RETRIEVED = ["-i", DEMO / "retrieved.jsonl", "--max-new-tokens", 4]


@pytest.fixture(params=[0, 1], ids=["t5", "decoder"])
def case(request):
    lines = (ROOT / "build/references/rag_scores/cases.jsonl").read_text().splitlines()
    return json.loads(lines[request.param])


def through(box, stage, case, *flags):
    base, knowledge = case["templates"]
    own = ["--model", case["model"], "--base-template", base, "--knowledge-template", knowledge]
    (record,) = box.stage(stage, [case["record"]], *own, *flags)
    return record


def test_replies_and_their_scores_are_those_of_transformers(box, case):
    flags = ["--conditions", "top@1,top@3", "--max-new-tokens", 12]
    replies = through(box, "answer", case, *flags)["replies"]
    assert list(replies) == list(case["replies"])
    for name, expected in case["replies"].items():
        assert {key: replies[name][key] for key in expected} == pytest.approx(expected, abs=1e-3)
    assert through(box, "answer", case, *flags)["replies"] == replies


@pytest.mark.parametrize("sources", ["passages", "sentences"])
def test_leaving_one_out_is_as_in_transformers(box, case, sources):
    record = through(box, "attribute", case, "--sources", sources, "--worth")
    own = record["attribution"]["retrieved"]
    first, second = own["sentences"]
    assert own["reply"] == case["record"]["response"]
    assert [one["score"] for one in own["sources"]] == pytest.approx(case[sources], abs=1e-3)
    for key, of_first in zip(
        ["logprob", "base_logprob", "empty_logprob"], case["first_sentence"], strict=True
    ):
        expected = [case[key], of_first, case[key] - of_first]
        assert [own[key], first[key], second[key]] == pytest.approx(expected, abs=1e-3)
    gains = [one["gain"] for one in record["passage_worth"]["retrieved"]]
    assert gains == pytest.approx(case["worth"], abs=1e-3)


def test_the_surrogates_weights_are_those_of_scikit_learn(box):
    flags = ["--model", DECODER, "--attribution", "surrogate", "--sources", "sentences"]
    for line in box.succeed("attribute", *RETRIEVED, "--limit", 4, *flags).splitlines():
        own = json.loads(line)["attribution"]["bm25"]
        masks = np.array([list(mask) for mask in own["masks"]], float)
        logprobs = np.array(own["mask_logprobs"])
        scaler = StandardScaler().fit(masks)
        logits = (logprobs - np.log1p(-np.exp(logprobs))) / own["tokens"]
        lasso = Lasso(0.01, tol=1e-12, max_iter=10**6).fit(scaler.transform(masks), logits)
        expected = lasso.coef_ / scaler.scale_ * own["tokens"]
        assert masks.shape == (64, 6)
        assert 0.4 < masks.mean() < 0.6
        assert np.abs(expected).max() > 0
        assert [one["score"] for one in own["sources"]] == pytest.approx(expected, abs=1e-6)


def last_records(box, folder):
    (file,) = box.folder.glob(f"{folder}/*/attribute.jsonl")
    return box.records(file)


def scores_in(records):
    return [
        score
        for record in records
        for score in [one["gold_logprob"] for one in record["replies"].values()]
        + [one["gain"] for one in record["passage_worth"]["bm25"]]
    ]


@pytest.mark.parametrize("model", [WIDE_T5, WIDE_DECODER])
def test_the_gpus_tuned_kernels_give_the_same(box, model):
    flags = [*RETRIEVED, "--limit", 1, "--model", model, "--conditions", "top@1,top@2", "--worth"]
    box.succeed("run", *flags, "-o", "cpu")
    box.use_simulated_card()
    box.succeed("run", *flags, "-o", "gpu", "--device", "cuda", "--dtype", "float32")
    (gpu,) = json.loads(box.read("gpu/manifest.json"))["models"][0]["gpus"]
    assert gpu["kernels"] == "tuned"
    expected = scores_in(last_records(box, "cpu"))
    assert scores_in(last_records(box, "gpu")) == pytest.approx(expected, abs=2e-3)


def test_shards_a_pipe_and_a_dry_run_agree_with_a_whole_run(box):
    flags = [*RETRIEVED, "--limit", 12, "--model", TINY_MODEL, "--worth"]
    assert ", 0 cached" in box.succeed("run", *flags, "--dry-run")
    box.succeed("run", *flags, "-o", "whole")
    assert box.succeed("run", *flags, "--dry-run").count(" 0 new") == 2
    for shard in "0/2", "1/2":
        box.succeed("run", *flags, "-o", "parts", "--shard", shard)
    box.succeed("merge", "-i", "parts")
    records = box.stage(
        "swap", box.records(DEMO / "retrieved.jsonl")[:12], "--dataset", "retrieved"
    )
    for stage, *own in ["answer"], ["attribute", "--worth"]:
        records = box.stage(stage, records, "--model", TINY_MODEL, "--max-new-tokens", 4, *own)
    assert last_records(box, "parts") == last_records(box, "whole") == records

    box.succeed("export", "-i", "whole", "-o", "scores.jsonl")
    assert "Austen" not in box.read("scores.jsonl")
    box.succeed("report", "-i", "scores.jsonl", "-o", "again")
    assert box.read("again/summary.json") == box.read("whole/report/summary.json")
    grades = {
        (record["id"], one["id"]): int(np.clip(one["gain"] // np.log(10), 0, 4))
        for record in records
        for one in record["passage_worth"]["bm25"]
    }
    lines = [line.split() for line in box.read("whole/report/worth.qrels").splitlines()]
    assert {(query, passage): int(grade) for query, _, passage, grade in lines} == grades


def test_a_log_with_no_key_is_attributed(box):
    log = [
        {"question": row["question"], "passages": row["passages"]["bm25"], "response": "In Paris."}
        for row in box.records(DEMO / "retrieved.jsonl")[:10]
    ]
    flags = ["--model", DECODER, "--max-new-tokens", 4]
    printed = box.succeed("run", "-i", box.write("log.jsonl", log), *flags, "-o", "out", "--full")
    assert "Of 10 logged replies" in printed
    assert "give the questions `answers`" in printed
    record = last_records(box, "out")[1]
    top = max(record["attribution"]["retrieved"]["sources"], key=lambda one: one["score"])
    table = box.succeed("explain", record["id"], "-i", "out").split("Source\n")[1]
    assert top["text"] in table.splitlines()[0]


def test_compared_conditions_drop_the_same_passages_and_never_the_gold(box):
    others = [f"Note {name}. " + "Owls hunt at night. " * 12 for name in "ABCD"]
    question = {"question": "Who wrote Emma?", "answers": ["Jane Austen"]}
    question |= {"passages": [*others, "Jane Austen wrote it."], "counter_answers": ["Ann Lee"]}
    flags = ["--model", "google/flan-t5-small", "--max-tokens", 230, "--attribution", "none"]
    prompts = box.stage(
        "prompts", [question], *flags, "--conditions", "top@5,gold-at,no-gold,swapped"
    )
    held = {
        one["condition"].partition(":")[2] or "base": [
            line[:6]
            for line in one["prompt"].split("\n")
            if line.startswith(("Note", "Jane", "Ann"))
        ]
        for one in prompts
        if "condition" in one and "swapped" not in one["condition"]
    }
    assert held == {
        "base": [],
        "top@5": ["Note A", "Note B"],
        "gold-at@1": ["Jane A", "Note A", "Note B"],
        "gold-at@2": ["Note A", "Jane A", "Note B"],
        "gold-at@3": ["Note A", "Note B", "Jane A"],
    }
    (swapped,) = [one["prompt"] for one in prompts if "swapped" in one.get("condition", "")]
    assert f"{others[1]}\nAnn Lee wrote it." in swapped


def test_questions_with_choices_take_the_same_conditions(box):
    rows = [
        {
            "question": f"Where is jar {number} kept?",
            "choices": ["oven", "fridge"],
            "answer": 1,
            "passages": {"bm25": ["Owls hunt at night.", "It is in the fridge."]},
        }
        for number in range(12)
    ]
    flags = ["-i", box.write("q.jsonl", rows), "--model", TINY_MODEL]
    box.succeed("run", *flags, "-o", "plain")
    box.succeed("run", *flags, "-o", "out", "--conditions", "rag")
    assert box.read("out/report/retrieval.csv") == box.read("plain/report/retrieval.csv")
    (file,) = box.folder.glob("out/*/intervene.jsonl")
    records = box.records(file)
    texts = {
        name: records[0]["statements"][one["statements"][0]]["text"]
        for name, one in records[0]["conditions"].items()
    }
    assert texts["bm25+swapped:top@3"] == "Owls hunt at night.\nIt is in the oven."
    assert texts["bm25:gold-at@1"] == "It is in the fridge.\nOwls hunt at night."
    assert (texts["bm25:no-gold"], texts["echo"]) == ("Owls hunt at night.", "oven")
    followed = [np.argmax(one["conditions"]["bm25+swapped:top@3"]["probs"]) == 0 for one in records]
    units = json.loads(box.read("out/report/summary.json"))["units"]
    assert [unit["study"] for unit in units] == ["acceptance", "rag"]
    assert units[1]["measures"]["followed"]["value"] == pytest.approx(100 * np.mean(followed))
    box.succeed("export", "-i", "out", "-o", "scores.jsonl")
    box.succeed("report", "-i", "scores.jsonl", "-o", "again")
    assert box.read("again/rag-conditions.csv") == box.read("out/report/rag-conditions.csv")


def test_a_rule_is_applied_as_it_was_fitted(box):
    box.succeed("run", *RETRIEVED, "--model", TINY_MODEL, "--conditions", "top@3", "-o", "out")
    records = last_records(box, "out")

    def confidence(record):
        base = record["replies"]["base"]
        return np.exp(base["logprob"] / base["tokens"])

    # Passages correct the least sure half, and break the rest.
    middle = np.median([confidence(record) for record in records])
    for record in records:
        said = ["other", "gold"] if confidence(record) < middle else ["gold", "other"]
        record["replies"]["base"]["says"], record["replies"]["bm25:top@3"]["says"] = said
    box.succeed("policy", "-i", box.write("edited.jsonl", records), "-o", "policy")
    done = box.call(
        "policy", "--apply", "policy", "-i", DEMO / "retrieved.jsonl", "--model", TINY_MODEL
    )
    assert "warning" not in done.stderr
    for record, line in zip(records, done.stdout.splitlines(), strict=True):
        name = "bm25:top@3" if confidence(record) < middle else "base"
        expected = {"retrieve": name != "base", "condition": name}
        assert json.loads(line)["prediction"] == expected | {
            "text": record["replies"][name]["text"]
        }


def test_a_reply_that_only_the_template_asks_for_relies_on_no_passage(box):
    rows = [
        {
            "question": f"What is the capital of {country}?",
            "response": "unknown",
            "passages": ["Owls hunt."],
        }
        for country in ("Peru", "Chad", "Laos")
    ]
    records = box.stage("attribute", rows, "--model", "google/flan-t5-small")
    for own in (record["attribution"]["retrieved"] for record in records):
        assert own["logprob"] > own["base_logprob"] + 1
    box.report(records)
    assert json.loads(box.read("r/summary.json"))["units"][0]["measures"]["relied"]["value"] == 0


def test_a_logged_reply_is_not_attributed_to_only_some_of_its_passages(box):
    passages = ["Owls hunt.", "Bees hum in the hive. " * 30 + "Jane Austen wrote Emma."]
    row = {"question": "Who wrote Emma?", "response": "Jane Austen", "passages": passages}
    for window, sources in (100, 0), (512, 2):
        flags = ["--model", "google/flan-t5-small", "--max-tokens", window]
        own = box.stage("attribute", [row], *flags)[0]["attribution"]["retrieved"]
        assert len(own["sources"]) == sources
        assert ("raise --max-tokens" in own.get("unmeasured", "")) == (sources == 0)
