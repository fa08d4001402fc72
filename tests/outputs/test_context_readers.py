import csv
import gzip
import json

from conftest import SHARED, needs_shared


def read(box, path, *flags):
    return [
        json.loads(line)
        for line in box.succeed("paraphrase", "-i", path, "--paraphrases", 1, *flags).split("\n")[
            :-1
        ]
    ]


def original(name):
    return json.loads(gzip.decompress((SHARED / "data/kscope" / name).read_bytes()))


@needs_shared
def test_pubmedqa(box):
    rows = original("pubmedqa-ori_pqal.json.gz")
    for record, (name, row) in zip(
        read(box, SHARED / "data/kscope/pubmedqa-ori_pqal.json.gz"), rows.items(), strict=True
    ):
        assert (record["id"], record["question"], record["role"]) == (
            name,
            row["QUESTION"],
            "physician",
        )
        assert record["choices"][record["answer"]] == row["final_decision"]
        assert record["contexts"]["gold"]["text"] == "\n".join(row["CONTEXTS"])
        assert record["contexts"]["gold"]["sources"] == [
            f"PubMed article {name}" + (f" ({row['YEAR']})" if row["YEAR"] else "")
        ]
        assert row["LONG_ANSWER"] not in record.values()


@needs_shared
def test_hotpotqa(box):
    name = "hotpotqa-dev-distractor-500.json.gz"
    for record, row in zip(read(box, SHARED / "data/kscope" / name), original(name), strict=True):
        gold = {title for title, _ in row["supporting_facts"]}
        assert (record["id"], record["answers"]) == (row["_id"], [row["answer"]])
        for context, wanted in (("gold", [True]), ("noisy", [True, False]), ("unhelpful", [False])):
            paragraphs = [
                "".join(text).strip(" \n")
                for title, text in row["context"]
                if (title in gold) in wanted
            ]
            if len(row["context"]) > len(gold) or context == "gold":
                assert record["contexts"][context]["text"] == "\n".join(paragraphs)


@needs_shared
def test_natural_questions(box):
    path = SHARED / "data/kscope/nq-open-oracle.jsonl.gz"
    for record, row in zip(
        read(box, path),
        map(json.loads, gzip.decompress(path.read_bytes()).splitlines()),
        strict=True,
    ):
        assert record["answers"] == row["answers"]
        assert record["contexts"] == {
            "gold": {
                "text": row["ctxs"][0]["text"].strip(" \n"),
                "sources": ["Wikipedia: " + row["ctxs"][0]["title"]],
            }
        }


def test_hotpotqa_in_hugging_faces_layout_and_without_its_gold_paragraph(box):
    row = {
        "question": "Who?",
        "answer": "X",
        "supporting_facts": {"title": ["A", "Missing"], "sent_id": [0, 0]},
        "context": {"title": ["A", "B"], "sentences": [["One.", " Two."], ["Three."]]},
    }
    (record,) = read(box, box.write("hotpot.jsonl", [row]))
    assert {name: context["text"] for name, context in record["contexts"].items()} == {
        "noisy": "One. Two.\nThree.",
        "unhelpful": "Three.",
    }


def test_pubmedqa_in_hugging_faces_layout(box):
    row = {
        "pubid": 123,
        "question": "Does it help?",
        "context": {"contexts": ["Aim.", "Result."], "labels": ["AIM", "RESULTS"], "meshes": []},
        "long_answer": "It may.",
        "final_decision": "maybe",
    }
    (record,) = read(box, box.write("pubmedqa.jsonl", [row]))
    assert (record["id"], record["choices"][record["answer"]]) == ("123", "maybe")
    assert record["contexts"] == {
        "gold": {"text": "Aim.\nResult.", "sources": ["PubMed article 123"]}
    }
    assert "It may." not in json.dumps(record)


def test_natural_questions_in_dprs_layout(box):
    row = {
        "question": "who",
        "answers": ["X"],
        "positive_ctxs": [{"title": "A", "text": "X did."}],
        "hard_negative_ctxs": [{"title": "B", "text": "Y did not."}],
    }
    (record,) = read(box, box.write("dpr.json", [[row]]))
    assert record["contexts"] == {"gold": {"text": "A: X did.", "sources": ["Wikipedia: A"]}}


def test_hemonc(box):
    wordings = [f"Wording {number}, of twenty?" for number in range(1, 21)]
    options = ["superior", "inferior", "no difference"]
    with (box.folder / "hemonc.csv").open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(
            [
                "pmids",
                "evidence",
                *(f"question {n}" for n in range(1, 21)),
                "answer",
                "option 1",
                "option 2",
                "option 3",
            ]
        )
        writer.writerow(["['11', '22']", 'A "trial"\nof two.', *wordings, 2, *options])
    (record,) = read(box, "hemonc.csv")
    assert (record["question"], record["paraphrases"]) == (wordings[0], wordings)
    assert (record["choices"], record["answer"]) == (options, 1)
    assert record["contexts"] == {
        "gold": {
            "text": 'A "trial"\nof two.',
            "sources": ["PubMed article 11", "PubMed article 22"],
        }
    }
