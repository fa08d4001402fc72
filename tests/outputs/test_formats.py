import csv
import io
import json

import pytest
from conftest import SHARED, needs_shared

QUESTIONS = [
    {"question": 'Où est le "café"; ici, ou là?', "choices": ["ici", "là, bas", "3"], "answer": 0},
    {"question": "Two\nlines?", "choices": ["yes", "no", "it's so"], "answer": 2},
    {"question": "Last?", "choices": ["x", "y", "z"], "answer": 1},
]


def read(box, content, name="q.csv", *flags):
    (box.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_path(box, name, *flags)


def read_path(box, path, *flags):
    return [
        json.loads(line)
        for line in box.succeed("vary", "-i", path, "--dataset", "q", *flags).split("\n")[:-1]
    ]


def table(header, key=lambda one: "ABC"[one["answer"]], before="", **dialect):
    text = io.StringIO()
    writer = csv.writer(text, **dialect)
    writer.writerows(
        [header] * bool(header)
        + [[one["question"], *one["choices"], key(one)] for one in QUESTIONS]
    )
    return before + text.getvalue()


HEADER = ["question", "A", "B", "C", "answer"]
LINES = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in QUESTIONS)
SAME_QUESTIONS = {
    "plain": table(HEADER),
    "headerless": table(None),
    "tabs": table(HEADER, delimiter="\t"),
    "semicolons": table(HEADER, delimiter=";", before="sep=;\r\n"),
    "all quoted": table(HEADER, quoting=csv.QUOTE_ALL),
    "other names": table([" Question Stem", "Option_1", "OPTION 2", "option3", "Answer Key"]),
    "title and blank rows": table(HEADER, before="My quiz, part 1\n,,,,\n\n") + ",,,,\n\n",
    "keys from 0": table(HEADER, key=lambda one: one["answer"]),
    "keys from 1": table(HEADER, key=lambda one: float(one["answer"] + 1)),
    "keys as text": table(HEADER, key=lambda one: one["choices"][one["answer"]]),
    "keys in lower case": table(HEADER, key=lambda one: "abc"[one["answer"]]),
    "byte-order mark": table(HEADER).encode("utf-8-sig"),
    "UTF-16": table(HEADER, delimiter="\t").encode("utf-16"),
    "UTF-32": table(HEADER).encode("utf-32"),
    "old Mac lines": table(HEADER, lineterminator="\r"),
    "array": json.dumps(QUESTIONS),
    "indented array": json.dumps(QUESTIONS, indent=2),
    "wrapped array": json.dumps({"version": 1, "data": QUESTIONS}),
    "indented objects": "\n".join(json.dumps(one, indent=1) for one in QUESTIONS),
}


@pytest.mark.parametrize("form", SAME_QUESTIONS)
def test_the_same_questions_give_the_same_records(box, form):
    records = read(box, SAME_QUESTIONS[form], "q.txt")
    assert [{key: one[key] for key in QUESTIONS[0]} for one in records] == QUESTIONS
    assert records == read(box, LINES, "q.jsonl")


def test_columns_in_another_order_in_one_cell_or_under_other_names(box):
    expected = [(["it's", "b"], 1, "q?")]

    def core(records):
        return [(one["choices"], one["answer"], one["question"]) for one in records]

    assert core(read(box, "answer,b,a,question,c\nB,b,it's,q?,\n")) == expected
    assert core(read(box, 'question,choices,answer\nq?,"[""it\'s"", \'b\']",B\n')) == expected
    mapping = ["--columns", "{question: Frage, choices: [X, Y], answer: Lösung}"]
    assert core(read(box, "Frage;X;Y;Lösung\nq?;it's;b;B\n", "q.csv", *mapping)) == expected
    assert (
        core(
            read(
                box,
                json.dumps({"Frage": "q?", "X": "it's", "Y": "b", "Lösung": "B"}),
                "q.jsonl",
                *mapping,
            )
        )
        == expected
    )
    assert (
        core(read(box, "question,A,B,answer\nq?,it's,b,1\n", "q.csv", "--answers-from", 0))
        == expected
    )
    assert read(box, "question,A,B,status\nq?,a,b,draft\n")[0]["column_status"] == "draft"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            "question,A,B,answer\nq?,a,b,1\n",
            "line 2: the answers are numbers that could count from 0 or from 1",
        ),
        ("question,A,B,answer\nq, really?,a,b,A\n", "line 2: the row has 5 cells"),
        ('question,A,B,answer\n"q\nq",a,b,A\n"open,a,b,A\n', "line 4: a quotation mark"),
        ("Frage,X,Y,Lösung\nq?,a,b,A\n", "name the columns with `columns`"),
        ("question,A,a,answer\nq?,a,b,A\n", "two columns"),
        ("question,X,Y,answer\nq?,a,b,A\n", "`choices` is missing"),
        ('[{"question": "q", "choices": ["a", "b"]},', "ends inside its array"),
        ("question,A,B\nшлюз,a,b\n".encode("cp1251"), "line 2: this is not UTF-8"),
        (
            '{"question": "q", "choices": ["a", "b"], "x": ' + "[" * 100_000 + "]" * 100_000 + "}",
            "nested over",
        ),
        (json.dumps({"question": "q", "choices": list(map(str, range(1001)))}), "at most 1000"),
        (b"PAR1 and no more", "not a whole Parquet file"),
        ('{"question": "q", "x": [' + "{}," * 5_000_000 + "{}]}", "over 10000000 values"),
        ("," * 20_000, "over 16384 cells"),
    ],
    ids=range(13),
)
def test_what_is_unclear_is_refused_with_its_cause(box, content, cause):
    (box.folder / "q.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
    assert cause in box.fail("vary", "-i", "q.txt")


@pytest.mark.parametrize(
    ("encoding", "question"),
    [
        ("windows-1252", "Où?"),
        ("windows-1250", "Żółć?"),
        ("macintosh", "Été?"),
        ("shift_jis", "猫の表?" * 20_000),
    ],
    ids=range(4),
)
def test_another_encoding_is_never_guessed(box, encoding, question):
    row = json.dumps({"question": question, "choices": ["x", "y"]}, ensure_ascii=False)
    for text in (f"question,A,B\n{question},x,y\n", row):
        records = read(box, text.encode(encoding), "q.txt", "--encoding", encoding)
        assert records[0]["question"] == question
        assert "--encoding windows-1252" in box.fail("vary", "-i", "q.txt")
    # A later stage of the pipe may have the same config.
    (box.folder / "own").write_text(box.succeed("vary", "-i", "q.txt", "--encoding", encoding))
    assert read_path(box, "own", "--encoding", encoding)[0]["question"] == question


def test_a_limit_reads_no_further_than_it_must(box):
    assert len(read(box, 'question,A,B,answer\nq?,a,b,A\n"damaged', "q.csv", "--limit", 1)) == 1


def test_an_endless_line_and_an_alias_bomb_are_refused(box):
    assert "line 1: it is over 128 MB" in box.fail("vary", "-i", "/dev/zero")
    levels = [f"k{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 20)}]" for n in range(1, 7)]
    (box.folder / "bomb.yaml").write_text("\n".join(["k0: &a0 x", *levels]))
    assert "aliases" in box.fail("run", "--config", "bomb.yaml")


@needs_shared
def test_real_files_match_their_twins(box):
    folder = SHARED / "data/questions"
    assert read_path(box, folder / "csqa-validation.hf.parquet") == read_path(
        box, folder / "csqa-validation.hf.jsonl"
    )
    for one, other in zip(
        *(read_path(box, folder / f"openbookqa-dev.{kind}") for kind in ("tsv", "jsonl")),
        strict=True,
    ):
        assert all(one[key] == other[key] for key in ("id", "choices", "answer"))
        assert one["question"] == other["question"].strip()
    with (folder / "mmlu-astronomy_test.csv").open() as file:
        for record, row in zip(read_path(box, file.name), csv.reader(file), strict=True):
            assert [record["question"], *record["choices"], "ABCD"[record["answer"]]] == [
                cell.strip() for cell in row
            ]


def test_a_graph_as_a_spreadsheet_saves_it(box):
    (box.folder / "clean.tsv").write_text("AtLocation\tcafé\ttown\t1.5\n")
    (box.folder / "saved.csv").write_bytes(
        "My graph\r\n\r\nHead\tRelation\tTail\tWeight\r\ncafé\tAtLocation\ttown\t1,5\r\n".encode(
            "cp1252"
        )
    )
    for name in ("clean.tsv", "saved.csv"):
        encoding = "windows-1252" if name == "saved.csv" else "utf-8"
        box.succeed("index", "--graph", name, "--encoding", encoding, "-o", f"{name}.index")
    assert (box.folder / "clean.tsv.index").read_bytes() == (
        box.folder / "saved.csv.index"
    ).read_bytes()
