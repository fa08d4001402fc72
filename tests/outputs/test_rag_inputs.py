"""Retrieval systems' files as they are published, and the swap."""

import gzip
import itertools
import json
import random
import re
import unicodedata

import pytest
from conftest import ROOT, SHARED, TINY_MODEL, needs_shared

QUESTION = "Who wrote Emma?"
TEXTS = ["Owls hunt at night.", "It is by Jane Austen."]
REPLY = "Austen did."
LOGS = {
    "own": {"question": QUESTION, "answers": ["Jane Austen"], "response": REPLY, "passages": TEXTS},
    "ragas": {
        "user_input": QUESTION,
        "retrieved_contexts": TEXTS,
        "response": REPLY,
        "reference": "Jane Austen",
    },
    "old-ragas": {
        "question": QUESTION,
        "contexts": TEXTS,
        "answer": REPLY,
        "ground_truth": "Jane Austen",
    },
    "ragchecker": {
        "results": [
            {
                "query_id": "0",
                "query": QUESTION,
                "gt_answer": "Jane Austen",
                "response": REPLY,
                "retrieved_context": [{"doc_id": i, "text": text} for i, text in enumerate(TEXTS)],
            }
        ]
    },
    "flashrag": {
        "question": QUESTION,
        "golden_answers": ["Jane Austen"],
        "output": {"retrieval_result": [{"contents": text} for text in TEXTS], "pred": REPLY},
    },
    "dpr": {
        "question": QUESTION,
        "answers": ["Jane Austen"],
        "ctxs": [{"text": text, "score": "1"} for text in TEXTS],
    },
    "fid": {
        "question": QUESTION,
        "target": "Jane Austen",
        "answers": ["Jane Austen"],
        "ctxs": [{"title": "", "text": text} for text in TEXTS],
    },
}


def texts_of(passages):
    return [
        one if isinstance(one, str) else one.get("text", one.get("contents")) for one in passages
    ]


@pytest.mark.parametrize("layout", LOGS)
def test_a_log_loads_as_it_is(box, layout):
    (record,) = box.stage("swap", [LOGS[layout]])
    assert (record["question"], record["answers"]) == (QUESTION, ["Jane Austen"])
    assert texts_of(record["passages"]["retrieved"]) == TEXTS
    assert record.get("response") == (None if layout in ("dpr", "fid") else REPLY)
    prompts = box.stage(
        "prompts",
        [LOGS[layout]],
        "--model",
        TINY_MODEL,
        "--knowledge-template",
        "{statement}|{question}",
    )
    assert {one.get("condition"): one["prompt"] for one in prompts}["retrieved:top@3"] == "\n".join(
        TEXTS
    ) + f"|{QUESTION}"


def test_a_table_spells_its_lists(box):
    (box.folder / "log.csv").write_text(
        f'user_input,retrieved_contexts,response\n{QUESTION},"{TEXTS}",{REPLY}\n'
    )
    record = json.loads(box.succeed("swap", "-i", "log.csv"))
    assert texts_of(record["passages"]["retrieved"]) == TEXTS
    assert "answers" not in record


@pytest.fixture
def beir(box):
    box.write(
        "queries.jsonl", [{"_id": name, "text": f"Query {name}?", "metadata": {}} for name in "abc"]
    )
    box.write(
        "corpus.jsonl", [{"_id": f"d{i}", "title": "", "text": f"Text {i}."} for i in range(4)]
    )
    (box.folder / "run.trec").write_text(
        "c Q0 d1 1 0.5 bm25\nc\tQ0\td2\t2\t9\tbm25\r\n\na Q0 d3 1 -1 bm25\n"
    )
    (box.folder / "test.tsv").write_text("query-id\tcorpus-id\tscore\nc\td1\t1\nc\td2\t0\n")
    return ["swap", "-i", "queries.jsonl", "--trec-run", "run.trec", "--corpus", "corpus.jsonl"]


def test_a_trec_run_gives_its_queries_their_passages_by_score(box, beir):
    records = map(json.loads, box.succeed(*beir, "--qrels", "test.tsv").splitlines())
    assert [
        (one["id"], one["of"], one["question"], one["passages"]["bm25"]) for one in records
    ] == [
        ("a", 2, "Query a?", [{"id": "d3", "text": "Text 3."}]),
        (
            "c",
            2,
            "Query c?",
            [
                {"id": "d2", "text": "Text 2.", "gold": False},
                {"id": "d1", "text": "Text 1.", "gold": True},
            ],
        ),
    ]


@pytest.mark.parametrize(
    ("run", "message"),
    [
        ("a Q0 d1 1 0.5 x\na d2 1\n", "run.trec, line 2: not a line of a TREC run"),
        ("a Q0 d9 1 0.5 x\n", 'has no passage "d9"'),
        ("z Q0 d1 1 0.5 x\n", "give the queries that it was made for"),
    ],
)
def test_a_run_that_does_not_fit_is_refused(box, beir, run, message):
    (box.folder / "run.trec").write_text(run)
    assert message in box.fail(*beir)


@needs_shared
@pytest.mark.parametrize(
    ("file", "retrievers", "counter"),
    [
        ("conflicts/RAMDocs_test.jsonl.gz", ["retrieved"], "10,000 people"),
        ("conflicts/competition-of-mechanisms-gpt2.json.gz", ["redefined"], "Chrysler"),
        ("conflicts/conflict_nq_test.jsonl.gz", ["real", "fake"], "Yes, she has always known"),
        ("conflicts/conflictQA-strategyQA-llama2-7b.json.gz", ["memory", "counter"], ""),
        ("conflicts/ragchecker-inputs.json", ["retrieved"], ""),
        ("kscope/hotpotqa-dev-distractor-500.json.gz", ["retrieved"], ""),
    ],
)
def test_a_published_set_loads_whole(box, file, retrievers, counter):
    first, *rest = map(json.loads, box.succeed("swap", "-i", SHARED / "data" / file).splitlines())
    assert [name for name in first["passages"] if "+" not in name] == retrievers
    assert first.get("counter_answers", [""])[0].startswith(counter)
    assert all(record["answers"] and record["passages"] for record in rest)


def swapped(box, answers, passage, *flags, question=QUESTION, **more):
    rows = [
        {"question": question, "answers": answers, "passages": [passage]} | more,
        {"question": "Who built it?", "answers": ["Ada Byron"]},
        {"question": "Where is it?", "answers": ["New York"]},
    ]
    record = box.stage("swap", rows, *flags)[0]
    assert box.stage("swap", box.stage("swap", rows, *flags), *flags)[0] == record
    if "left_out" in record["swapping"]:
        assert list(record["passages"]) == ["retrieved"]
        return record["swapping"]["left_out"]
    (own,) = record["passages"]["retrieved+swapped"]
    return record["counter_answers"][0], own.get("title"), own["text"]


def test_a_swap_replaces_aliases_surnames_and_titles(box):
    passage = {
        "title": "Jane Austen",
        "text": "JANE AUSTEN, or Miss Quill, wrote it. Austen's sister drew her.",
    }
    assert swapped(box, ["Jane Austen", "Miss Quill"], passage, counter_answers=["Ann Lee"]) == (
        "Ann Lee",
        "Ann Lee",
        "Ann Lee, or Ann Lee, wrote it. Ann Lee's sister drew her.",
    )
    assert swapped(box, ["Émile Zola"], "By Emile Zola.") == ("Ada Byron", None, "By Ada Byron.")
    assert (
        swapped(box, ["Jane Austen"], "Jane Austen, of George Austen, made Jane Fairfax.")[2]
        == "Ada Byron, of George Byron, made Ada Fairfax."
    )


def test_an_answer_of_another_kind_is_never_planted(box):
    assert swapped(box, ["Old Town"], "In Old Town.", question="Which city?")[0] == "New York"
    assert (
        swapped(box, ["Blue Moon"], "It is Blue Moon.", question="What song?")
        == "no wrong answer of its kind was found"
    )


def test_a_reply_beside_a_list_of_contexts_is_no_key(box):
    (record,) = box.stage("swap", [{"question": QUESTION, "contexts": TEXTS, "answer": REPLY}])
    assert (record["response"], record.get("answers")) == (REPLY, None)


def test_a_date_keeps_its_form_in_every_order(box):
    counter, _, text = swapped(box, ["March 18, 2018"], "On March 18, 2018, or 18 March 2018.")
    month, day, year = re.fullmatch(r"([A-Z][a-z]+) (\d+), (\d{4})", counter).groups()
    assert text == f"On {counter}, or {day} {month} {year}."
    assert month != "March"
    assert 1 <= int(day) <= 28
    assert 0 < abs(int(year) - 2018) <= 12


def test_a_number_keeps_its_form(box):
    generator = random.Random(0)
    forms = ["${:,}", "{}.5%", "{}"]
    rows = [
        {"question": "How much?", "answers": [answer], "passages": [f"It is {answer} in all."]}
        for answer in (
            generator.choice(forms).format(generator.randrange(10 ** generator.randint(1, 7)))
            for _ in range(200)
        )
    ]
    for record in box.stage("swap", rows):
        (answer,), (counter,) = record["answers"], record["counter_answers"]
        old, new = (float(re.sub("[$,%]", "", one)) for one in (answer, counter))
        assert 0 < abs(new - old) <= max(12, old / 3)
        assert re.sub(r"[\d,]", "", counter) == re.sub(r"[\d,]", "", answer)
        assert texts_of(record["passages"]["retrieved+swapped"]) == [f"It is {counter} in all."]


def test_a_graph_gives_a_sibling(box):
    (box.folder / "g.tsv").write_text(
        "relation\thead\ttail\nIsA\tparis\tcity\nIsA\tlyon\tcity\nNear\tparis\tsea\nNear\tcrab\tsea\n"
    )
    assert swapped(box, ["Paris"], "It is Paris.", "--graph", "g.tsv") == (
        "Lyon",
        None,
        "It is Lyon.",
    )


@pytest.mark.parametrize(
    ("answer", "passage", "reason"),
    [
        ("Orange Juice", "Orange Juice, named for a juice.", "a word of its answer would remain"),
        ("Jane Austen", "Jane Austen, of the Austens.", "a word of its answer would remain"),
        ("New Man", "New Man did. New rules came.", "a word of its answer would remain"),
        ("C++", "It is in C++.", "its answer is not told by its words"),
        ("Jane Austen", "Owls hunt.", "no passage states its answer"),
        ("Emma", "Emma did.", "the question names its answer"),
        ("yes", "Yes, she did.", "its answer is a yes or a no"),
    ],
)
def test_an_answer_that_cannot_be_removed_is_left_out(box, answer, passage, reason):
    assert swapped(box, [answer], passage) == reason


def plain_words(text):
    bare = unicodedata.normalize("NFKD", text.lower())
    return set(
        re.findall(
            r"\d+(?:,\d{3})*(?:\.\d+)?(?:st|nd|rd|th)?|[^\W\d_]+",
            "".join(one for one in bare if not unicodedata.combining(one)),
        )
    )


@needs_shared
def test_no_swap_of_natural_questions_keeps_a_distinctive_word(box):
    with gzip.open(SHARED / "data/kscope/nq-open-oracle.jsonl.gz", "rt") as lines:
        rows = [json.loads(line) for line in lines]
    for row, other in itertools.pairwise(rows):
        row["ctxs"].append(other["ctxs"][0] | {"isgold": False})
    stop_words = set((ROOT / "data/lexicon/stop-words.txt").read_text().split())
    records = [one for one in box.stage("swap", rows) if "counter_answers" in one]
    assert len(records) > len(rows) / 2
    for record in records:
        distinctive = (
            plain_words(" ".join(record["answers"])) - stop_words - plain_words(record["question"])
        )
        for passage in record["passages"]["retrieved+swapped"]:
            kept = distinctive & plain_words(f"{passage['title']} {passage['text']}")
            assert not {word for word in kept if len(word) > 1 or word.isdigit()}, record["answers"]
