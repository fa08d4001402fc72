import csv
import json
import random

import pytest
from test_layouts import keyed, read, save

FOUR = ["red", "green", "blue", "grey"]
WRITERS = {
    "0": lambda choices, right: right,
    "1": lambda choices, right: right + 1,
    "quoted": lambda choices, right: str(right + 1),
    "float": lambda choices, right: float(right),
    "letter": lambda choices, right: "ABCD"[right],
    "bracketed": lambda choices, right: f"({'abcd'[right]})",
    "text": lambda choices, right: choices[right],
}


def asked(*keys, choices=FOUR):
    return [{"question": f"Q{n}?", "choices": choices, "answer": key} for n, key in enumerate(keys)]


@pytest.mark.parametrize("style", WRITERS)
def test_keys_are_read_rightly_or_refused_whatever_the_limit(box, style):
    """Among choices that look like keys themselves."""
    generator = random.Random(style)
    pools = [FOUR, list("ABCD"), list("0123"), list("1234"), ["2", "C", "-1", "2.5"]]
    files, expected = [], []
    for form in ("jsonl", "csv", "parquet"):
        choices = [generator.sample(generator.choice(pools), 4) for _ in range(40)]
        rights = [generator.randrange(4) for _ in choices]
        rows = [
            {"question": f"Q{n}?", "choices": some, "answer": WRITERS[style](some, right)}
            for n, (some, right) in enumerate(zip(choices, rights, strict=True))
        ]
        files.append(save(box, [row | {"dataset": form} for row in rows], form))
        expected.append(rights)
    for limit in (1, 3, 40):
        answers = [one["answer"] for one in read(box, *files, "--limit", limit)]
        assert answers == [right for rights in expected for right in rights[:limit]]


COLUMNS = [{"question": "Q?", "opa": "x", "opb": "y", "opc": "z", "cop": 2}]


@pytest.mark.parametrize(
    ("rows", "readings"),
    [
        (COLUMNS, {"0": "z", "1": "y"}),
        (asked("1"), {"0": "green", "1": "red"}),
        (asked(2, choices=[2, 4, 8, 16]), {"0": "8", "1": "4", "text": "2"}),
        (asked("A", choices=["B", "A"]), {"letter": "B", "text": "A"}),
    ],
)
def test_what_stays_ambiguous_is_refused_until_a_setting_decides(box, rows, readings):
    assert "--answers-from " + " or ".join(readings) in box.fail(
        "vary", "-i", save(box, rows, "jsonl")
    )
    for style, choice in readings.items():
        records = read(box, "q.jsonl", "--answers-from", style)
        assert keyed(records) == [choice]
        # kgprobe's own records are never read by that setting, with their numbers or without.
        bare = [{k: v for k, v in one.items() if k not in ("index", "of")} for one in records]
        for own in (records, bare):
            assert keyed(box.stage("vary", own, "--answers-from", 1)) == [choice]


def test_keys_that_fit_no_one_count_name_both_rows(box):
    message = box.fail("vary", "-i", save(box, asked(1, 0, 4), "jsonl"))
    assert "line 2" in message
    assert "line 3" in message


def test_hidden_and_multiple_keys(box):
    done = box.call("vary", "-i", save(box, asked(-1, "", ["B"], ["A", "C"], "AD"), "jsonl"))
    assert [json.loads(line)["answer"] for line in done.stdout.splitlines()] == [None, None, 1]
    assert "skipped 2 questions with several right choices" in done.stderr


def test_a_label_is_the_key_if_it_names_choices(box):
    row = {"question": "Q?", "choices": FOUR}
    assert keyed(box.stage("vary", [row | {"label": "blue"}])) == ["blue"]
    box.write("typo.jsonl", [row | {"label": "blue"}, row | {"label": "bleu"}])
    assert 'line 2: `label` is "bleu"' in box.fail("vary", "-i", "typo.jsonl")


def test_choices_lose_their_marks_only_where_they_are_marks(box):
    species = ["A. thaliana", "B. subtilis"]
    records = box.stage(
        "vary", [*asked(0, choices=species), *asked(0, 0, choices=[" (A) x\u00a0", "(B)y"])]
    )
    assert [one["choices"] for one in records] == [species, ["x", "y"], ["x", "y"]]
    assert keyed(box.stage("vary", asked("B. y", "x", choices=["A. x", "B. y"]))) == ["y", "x"]
    assert box.stage("vary", asked(0, choices=["1.5", "2.5"]))[0]["choices"] == ["1.5", "2.5"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("question,Option A,Option B,Opiton C,answer\nq?,a,b,c,A", '"Opiton C"'),
        ("question,choice1,choice2,choice4,answer\nq?,a,b,c,A", '"choice4"'),
        ("question,A,B,Option C,answer\nq?,a,b,c,A", '"Option C"'),
        ("question,first,second,answer\nq?,a1,b1,a1\nr?,a2,b2,b2", "`choices` is missing"),
        ("question,first,second,answer\nq?,a1,b1,1\nr?,a2,b2,2", "`choices` is missing"),
    ],
)
def test_choices_are_never_dropped_unseen(box, table, cause):
    (box.folder / "q.csv").write_text(table)
    assert cause in box.fail("vary", "-i", "q.csv")


def test_a_choice_that_is_a_columns_name_makes_no_header(box):
    rows = [
        ["Which bears leaves?", "root", "stem", "key", "B"],
        ["Which opens?", "query", "key", "x", "B"],
    ]
    with (box.folder / "q.csv").open("w") as file:
        csv.writer(file).writerows(rows)
    assert keyed(read(box, "q.csv")) == ["stem", "key"]


def test_a_key_names_a_choices_own_letter_and_not_its_place(box):
    rows = asked("A", "B", choices=["B) green", "A) red", "C) blue"])
    assert keyed(read(box, save(box, rows, "jsonl"))) == ["red", "green"]


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [("Lösung", "B", "`Lösung` may be the answer key"), ("label", "art", "names no choice")],
)
def test_a_key_is_never_lost_unseen(box, column, value, cause):
    name = box.write("q.jsonl", [{"question": "Q?", "choices": FOUR, column: value}])
    assert cause in box.fail("vary", "-i", name)
    (keyless,) = read(box, name, "--columns", "{answer: []}")
    assert (keyless["answer"], keyless[column]) == (None, value)
