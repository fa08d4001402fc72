"""Published layouts of question files, each with model-written rows in its shape."""

import csv
import gzip
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import SHARED, needs_shared

ASK = "What melts ice?"
WRONG, RIGHT, OTHER, LAST = FOUR = ["sand", "salt", "glass", "wool"]
TEXT = "Salt lowers the freezing point."


def numbered(stem, suffixes):
    return {f"{stem}{suffix}": text for suffix, text in zip(suffixes, FOUR, strict=False)}


def wrong(stem):
    return {f"{stem}{n}": text for n, text in enumerate([WRONG, OTHER, LAST], 1)}


Q = {"question": ASK}
WITH_CHOICES = {
    "MMLU": Q | {"subject": "s", "choices": FOUR, "answer": 1},
    "MMLU-Pro": Q
    | {"options": [*FOUR, "N/A"], "answer": "B", "answer_index": 1, "cot_content": ""},
    "MedQA": Q | {"answer": RIGHT, "options": numbered("", "ABCD"), "answer_idx": "B"},
    "MedQA as SWAG": {"sent1": ASK, "sent2": "", **numbered("ending", "0123"), "label": 1},
    "GPQA": {"Question": ASK, "Correct Answer": RIGHT + "\n", **wrong("Incorrect Answer ")},
    "SciQ": Q | wrong("distractor") | {"correct_answer": RIGHT, "support": TEXT},
    "TruthfulQA": Q | {"mc1_targets": {RIGHT: 1, WRONG: 0, OTHER: 0, LAST: 0, "": 0}},
    "TruthfulQA on the Hub": Q | {"mc1_targets": {"choices": FOUR, "labels": [0, 1, 0, 0]}},
    "TruthfulQA.csv": {
        "Question": ASK,
        "Best Answer": RIGHT,
        "Correct Answers": "salt; heat",
        "Incorrect Answers": "sand; glass; wool",
    },
    "AGIEval": Q
    | {
        "passage": TEXT,
        "options": [f"({letter}){text}" for letter, text in zip("ABCD", FOUR, strict=True)],
        "label": "B",
        "answer": None,
    },
    "HellaSwag": {"ind": 4, "ctx": ASK, "endings": FOUR, "label": 1},
    "HellaSwag on the Hub": {"ind": 4, "ctx": ASK, "endings": FOUR, "label": "1"},
    "PIQA": {"goal": ASK, **numbered("sol", "12"), "label": 1},
    "SIQA": Q | {"context": TEXT, **numbered("answer", "ABC"), "label": "2"},
    "WinoGrande": {"qID": "w", "sentence": ASK, **numbered("option", "12"), "answer": "2"},
    "RACE on the Hub": Q | {"example_id": "h.txt", "article": TEXT, "options": FOUR, "answer": "B"},
    "Cosmos QA": Q | {"context": TEXT, **numbered("answer", "0123"), "label": 1},
    "ARC": Q | {"choices": {"text": FOUR, "label": ["1", "2", "3", "4"]}, "answerKey": "2"},
}
OPEN = {
    "SQuAD": Q | {"context": TEXT, "answers": {"text": [RIGHT], "answer_start": [0]}},
    "PopQA": Q | {"obj": RIGHT, "possible_answers": json.dumps([RIGHT])},
    "FlashRAG": Q | {"golden_answers": [RIGHT]},
    "NQ-open": Q | {"answer": [RIGHT]},
    "TriviaQA": Q | {"answer": {"value": RIGHT, "aliases": []}},
}


def save(box, rows, form):
    path = box.folder / f"q.{form}"
    if form == "jsonl":
        box.write(path.name, rows)
    elif form == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path)
    else:  # As Hugging Face's to_csv writes it, with numpy's arrays.
        pa.Table.from_pylist(rows).to_pandas().to_csv(path, index=False)
    return path.name


def read(box, path, *flags):
    printed = box.succeed("vary", "-i", path, *flags)
    return [json.loads(line) for line in printed.split("\n")[:-1]]


def keyed(records):
    return [one["choices"][one["answer"]] for one in records]


@pytest.mark.parametrize("form", ["jsonl", "parquet", "csv"])
def test_each_layout_loads_with_no_settings(box, form):
    # A table's lone 1 could count from 0 or from 1.
    layouts = {k: v for k, v in (WITH_CHOICES | OPEN).items() if (k, form) != ("MMLU", "csv")}
    names = []
    for place, row in enumerate(layouts.values()):
        names.append(f"{place}.{form}")
        (box.folder / save(box, [row], form)).rename(box.folder / names[-1])
    for (name, row), record in zip(layouts.items(), read(box, *names), strict=True):
        assert record["question"] == ASK, name
        assert record.get("context") == (TEXT if TEXT in row.values() else None), name
        if name in OPEN:
            assert record["answers"] == [RIGHT], name
        else:
            assert keyed([record]) == [RIGHT], name
            assert sorted(record["choices"]) == sorted(FOUR[: len(record["choices"])]), name


def test_a_right_choice_with_a_column_of_its_own_moves_with_the_seed(box):
    rows = [WITH_CHOICES["SciQ"] | {"question": f"Question {n}?"} for n in range(40)]
    first, again, other = (read(box, box.write("q.jsonl", rows), "--seed", n) for n in (0, 0, 1))
    assert keyed(first) == keyed(other) == [RIGHT] * 40
    assert {one["answer"] for one in first} == {0, 1, 2, 3}
    assert first == again != other
    named = "{choices: [distractor1, correct_answer], answer: correct_answer}"
    assert keyed(read(box, "q.jsonl", "--columns", named)) == [RIGHT] * 40


def test_truths_become_yes_and_no(box):
    rows = [Q | {"passage": TEXT, "answer": truth} for truth in (True, False)]
    superglue = [Q | {"passage": TEXT, "idx": n, "label": 1 - n} for n in (0, 1)]
    for some, form in [(rows, "jsonl"), (rows, "csv"), (superglue, "parquet")]:
        assert keyed(read(box, save(box, some, form))) == ["yes", "no"]


def test_questions_come_out_of_their_wrappers(box):
    qas = [
        {"id": "a", "question": ASK, "answers": [{"text": RIGHT, "answer_start": 0}]},
        {"id": "b", "question": "Who?", "answers": [], "is_impossible": True},
    ]
    squad = {"data": [{"title": "Road_salt", "paragraphs": [{"context": TEXT, "qas": qas}]}]}
    done = box.call("vary", "-i", box.write("squad.json", [squad]))
    record = json.loads(done.stdout)
    assert (record["answers"], record["context"], record["title"]) == ([RIGHT], TEXT, "Road_salt")
    assert "skipped 1 question with no answer" in done.stderr

    (box.folder / "race").mkdir()
    for n in (1, 2):
        race = {"id": f"h{n}", "article": TEXT, "questions": [ASK, "Why?"], "answers": ["B", "A"]}
        (box.folder / f"race/{n}.txt").write_text(json.dumps(race | {"options": [FOUR, FOUR]}))
    records = read(box, "race")
    assert keyed(records) == [RIGHT, WRONG] * 2
    assert [one["id"] for one in records] == ["h1-1", "h1-2", "h2-1", "h2-2"]
    (box.folder / "race.json").write_text(box.read("race/1.txt") + box.read("race/2.txt"))
    assert read(box, "race.json") == records

    by_column = pa.Table.from_pylist([WITH_CHOICES["MMLU"]] * 2).to_pandas().to_json()
    (box.folder / "pandas.json").write_text(by_column)
    assert keyed(read(box, "pandas.json")) == [RIGHT] * 2


@pytest.mark.parametrize(
    ("given", "made"), [("a a a-2", "a a-2 a-2-2"), ("a-2 a a a", "a-2 a a-2-2 a-3")]
)
def test_a_shared_id_gets_a_number_that_no_other_question_has(box, given, made):
    rows = [
        {"qid": one, "question": ASK, "choices": FOUR, "answer": RIGHT} for one in given.split()
    ]
    (box.folder / "q.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert [one["id"] for one in read(box, "q.jsonl")] == made.split()


def test_keys_may_be_in_a_file_of_their_own(box):
    box.write("dev.jsonl", [{"goal": f"To do {n}", **numbered("sol", "12")} for n in range(2)])
    (box.folder / "dev-labels.lst").write_text("1\r\n1\r\n\r\n")
    assert keyed(read(box, "dev.jsonl")) == [RIGHT, RIGHT]
    for keys, cause in [("0\n", "has only 1 line"), ("0\n1\n0\n", "has only 2 questions")]:
        (box.folder / "keys").write_text(keys)
        assert cause in box.fail("vary", "-i", "dev.jsonl", "--labels", "keys", "--limit", 1)


@pytest.mark.parametrize("flag", [None, "has_answer", "hasanswer"])
def test_a_passage_with_the_answer_is_never_unhelpful(box, flag):
    passages = [
        {"title": "Roads", "text": "They are spread with SALT."},
        {"title": "Basalt", "text": "Basalt is a rock."},
    ]
    if flag:
        passages = [one | {flag: place == 0} for place, one in enumerate(passages)]
    (record,) = read(box, box.write("q.json", [[Q | {"answers": [RIGHT], "ctxs": passages}]]))
    assert {name: one["text"] for name, one in record["contexts"].items()} == {
        "gold": "Roads: They are spread with SALT.",
        "noisy": "Roads: They are spread with SALT.\nBasalt is a rock.",
        "unhelpful": "Basalt is a rock.",
    }


def published(name):
    data = (SHARED / "data" / name).read_bytes()
    text = (gzip.decompress(data) if name.endswith(".gz") else data).decode()
    if name.endswith(".csv"):
        return list(csv.reader(io.StringIO(text, newline="")))
    if ".jsonl" in name or "conflictQA" in name:
        return [json.loads(line) for line in text.split("\n") if line]
    return text.split() if name.endswith(".lst") else json.loads(text)


def squad_answers(whole):
    qas = [qa for page in whole["data"] for part in page["paragraphs"] for qa in part["qas"]]
    return [[one["text"] for one in qa["answers"]] for qa in qas if qa["answers"]]


def each(key_of):
    return lambda rows: [key_of(row) for row in rows]


REAL_KEYS = {
    "layouts/medqa.jsonl": each(lambda row: row["answer"]),
    "layouts/agieval_lsat-lr.jsonl": each(lambda r: r["options"]["ABCDE".index(r["label"])][3:]),
    "layouts/truthfulqa_mc_task.json": each(
        lambda row: max(row["mc1_targets"], key=row["mc1_targets"].get)
    ),
    "layouts/cosmosqa_valid.csv": lambda rows: [row[3 + int(row[7])] for row in rows[1:]],
    "layouts/mmlu-electrical_engineering_test.csv": each(lambda r: r[1 + "ABCD".index(r[5])]),
    "layouts/piqa_valid.jsonl": lambda rows: [
        row[f"sol{int(key) + 1}"]
        for row, key in zip(rows, published("layouts/piqa_valid-labels.lst"), strict=True)
    ],
    "layouts/squad2.json": squad_answers,
    "layouts/flashrag_nq.jsonl": each(lambda row: row["golden_answers"]),
    "conflicts/RAMDocs_test.jsonl.gz": each(lambda row: row["gold_answers"]),
    "conflicts/conflictQA-strategyQA-llama2-7b.json.gz": each(lambda row: row["ground_truth"]),
    "conflicts/conflict_nq_test.jsonl.gz": each(lambda row: [row["real_short_answer"]]),
    "conflicts/competition-of-mechanisms-gpt2.json.gz": each(lambda row: row["target_true"]),
    "conflicts/ragchecker-inputs.json": lambda all: [[one["gt_answer"]] for one in all["results"]],
}


@needs_shared
@pytest.mark.parametrize("name", REAL_KEYS)
def test_real_files_have_their_publishers_keys(box, name):
    records = read(box, SHARED / "data" / name)
    expected = REAL_KEYS[name](published(name))
    if "choices" in records[0]:
        assert keyed(records) == [text.strip() for text in expected]
    else:
        assert [one["answers"] for one in records] == expected
