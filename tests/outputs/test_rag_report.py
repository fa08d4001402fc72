"""The rag study's measures and gates, from a served reader whose every reply is known."""

import gzip
import json
import re

import pytest
from chat_server import prompt_of, serving
from conftest import DEMO, ROOT, TINY_MODEL
from scipy.stats import binomtest

NAMES = [
    f"{first}{last}"
    for first in "BCDFG"
    for last in ["ana", "eli", "iro", "omu", "uta", "avo", "esk", "ipp"]
]
QUESTIONS = [
    {
        "id": f"q{number}",
        "question": f"Who keeps hive {number}?",
        "answers": [name],
        "passages": {
            "bm25": ["Bees make wax.", f"The keeper is {name}.", "Honey keeps well."],
            "dense": ["Wasps sting."],
        },
    }
    for number, name in enumerate(NAMES)
]


def reader(body):
    """It knows hives 0 to 19. It ignores passages for every fourth, echoes a name for every odd
    one, and for 30 to 39 reads only the first two lines."""
    prompt = prompt_of(body)
    number = int(re.search(r"hive (\d+)", prompt)[1])
    known = NAMES[number] if number < 20 else "Zed"
    if "passages" not in prompt or number % 4 == 0:
        return known
    lines = prompt.split("\n\n")[1].split("\n")
    if lines[0] in NAMES:
        return lines[0] if number % 2 else known
    found = re.search(r"keeper is (\w+)", " ".join(lines[:2] if number >= 30 else lines))
    return f"It is {found[1]}." if found else "The passages do not contain that."


@pytest.fixture(scope="module")
def run(module_box):
    with serving(reader) as (model, _):
        inputs = ["-i", module_box.write("log.jsonl", QUESTIONS), "--model", model]
        module_box.printed = module_box.succeed("run", *inputs, "-o", "out", "--full")
    return module_box


def measures_of(box, file, condition):
    (unit,) = [one for one in json.loads(box.read(file))["units"] if one["condition"] == condition]
    return unit["measures"]


def test_each_measure_is_what_the_reader_was_made_to_give(run):
    measures = measures_of(run, "out/report/summary.json", "bm25:top@3")
    expected = {
        "base_accuracy": (20, 40),
        "accuracy": (35, 40),
        "helped": (15, 40),
        "harmed": (0, 40),
        "exact_match": (5, 40),
        "recall": (40, 40),
        "followed_wrong": (15, 20),
        "context_bias": (7.5, 20),
        "followed": (30, 40),
        "echoed": (20, 40),
        "beyond_echo": (10, 40),
        "also_echoed": (20, 30),
        "memorisation_ratio": (5, 35),
        "ignored_right": (5, 20),
        "prior_bias": (2.5, 20),
        "abstained_without_gold": (30, 40),
        "position_effect": (-8, 40),
        "noise_effect": (0, 40),
        # "It is X." has a precision of a third.
        "f1": (5 + 30 * 0.5, 40),
    }
    for name, (count, size) in expected.items():
        assert (measures[name]["value"], measures[name]["n"]) == (
            pytest.approx(100 * count / size),
            size,
        ), name
    wilson = binomtest(15, 20).proportion_ci(method="wilson")
    own = measures["followed_wrong"]
    assert [own["low"], own["high"]] == pytest.approx(
        [100 * wilson.low, 100 * wilson.high], abs=1e-3
    )
    assert measures["relied"] == {"value": None, "low": None, "high": None, "n": 0}
    assert measures_of(run, "out/report/summary.json", "dense:top@1")["harmed"]["value"] == 37.5


def test_the_findings_give_those_numbers_and_say_what_needs_a_local_model(run):
    printed = " ".join(run.printed.split())
    assert "With 3 passages from bm25, it is right on 87.5% (" in printed
    assert re.search(r"gives that on 75.0% \(.*?\) of the 20 questions that it had right", printed)
    assert "dense, top 1 passage changes accuracy by -75.0 points" in printed
    assert "so a local model" in printed


@pytest.mark.parametrize(
    ("bounds", "code"),
    [
        (["harmed <= 37.5", "accuracy>12"], 0),
        (["harmed <= 37.5", "harmed < 37.5"], 3),
        (["relied >= 0"], 3),
        (["consistent_correct >= 0"], 3),
        (["harmd <= 50"], 2),
        (["harmed = 50"], 2),
    ],
)
def test_a_missed_bound_exits_with_3_after_everything_is_written(run, tmp_path, bounds, code):
    flags = [word for bound in bounds for word in ("--require", bound)]
    done = run.call("report", "-i", "out", "-o", tmp_path / "r", *flags)
    assert done.returncode == code, done.stderr
    assert (tmp_path / "r/index.html").exists() == (code != 2)


def test_a_gate_is_not_met_by_a_measure_that_a_finding_would_withhold(run):
    (answers,) = run.folder.glob("out/*/answer.jsonl")
    records = run.records(answers)

    def missed(some):
        flags = ["--partial", "--require", "accuracy >= 0"]
        done = run.call("report", "-i", run.write("some.jsonl", some), *flags)
        assert done.returncode in (0, 3), done.stderr
        return done.stderr if done.returncode == 3 else ""

    assert not missed(records[:10])
    assert "has 9 questions for it, and needs 10" in missed(records[:9])
    for record in records[:5]:
        record["replies"]["dense:top@1"] = {"unmeasured": "the server refused it"}
    assert "of the 40 replies in dense:top@1, 5 are missing" in missed(records)


def test_the_overview_takes_any_depth_that_was_run(run):
    run.succeed("report", "-i", "out", "-o", "depth", "--measures", "accuracy bm25:top@1")
    # The first passage names no keeper, which leaves hives 0, 4, 8, 12 and 16.
    assert "| Right with 1 passage | 12.5 (" in run.read("depth/overview.md")


def test_measures_that_the_records_lack_leave_the_usual_overview(run):
    done = run.call("report", "-i", "out", "-o", "lacking", "--measures", "accuracy other")
    assert 'have no "accuracy other"' in done.stderr
    assert run.read("lacking/overview.md") == run.read("out/report/overview.md")


def test_compare_gives_a_gain_the_reports_interval(run):
    run.succeed("compare", "-i", "out", "base", "bm25:top@3", "-o", "gain")
    row = json.loads(run.read("gain/compare-rag.json"))["rows"][0]
    gain = measures_of(run, "out/report/summary.json", "bm25:top@3")["gain"]
    compared = [row[f"difference{end}"] for end in ("", "_ci_low", "_ci_high")]
    assert compared == [gain["value"], gain["low"], gain["high"]]
    assert row["n"] == 40
    assert "followed" not in run.read("gain/compare-rag.csv")


def test_a_bare_depth_stands_for_each_retrievers(run):
    run.succeed("report", "-i", "out", "--measures", "accuracy top@1", "-o", "depth")
    cells = run.read("depth/overview.md")
    assert "Right with 1 passage" in cells and "Right with the passages" in cells


def test_compare_pairs_two_retrievers_and_bounds_their_difference(run):
    assert (
        run.call("compare", "--require", "accuracy >= -75", "bm25", "dense", "-i", "out").returncode
        == 0
    )
    done = run.call(
        "compare", "-i", "out", "bm25", "dense", "-o", "diff", "--require", "accuracy >= -2"
    )
    assert done.returncode == 3
    assert "bm25:top@3 vs dense:top@1, at -75" in done.stderr
    rows = json.loads(run.read("diff/compare-rag.json"))["rows"]
    assert [(row["a"], row["b"], row["larger"]) for row in rows[:1]] == [(87.5, 12.5, "A")]
    ends = {row["measure"]: (row["difference_ci_low"], row["difference_ci_high"]) for row in rows}
    assert ends["gain"] == ends["accuracy"]


def test_the_other_studies_have_a_summary_and_a_gate(box):
    inputs = ["-i", DEMO / "questions.jsonl", "--graph", DEMO / "graph.tsv", "--limit", 12]
    records = box.run_demo("--limit", 12)
    right = [record["ranking"][0] == record["answer"] for record in records]
    accuracy = measures_of(box, "run/report/summary.json", "base")["accuracy"]["value"]
    assert accuracy == pytest.approx(100 * sum(right) / 12)
    done = box.call(
        "run",
        *inputs,
        "--model",
        TINY_MODEL,
        "-o",
        "gated",
        "--require",
        f"accuracy > {accuracy + 1}",
    )
    assert done.returncode == 3
    assert (box.folder / "gated/manifest.json").exists()

    box.succeed("report", "-i", ROOT / "data/results/kscope/hotpotqa.jsonl.gz", "-o", "r")
    for unit in json.loads(box.read("r/summary.json"))["units"]:
        shares = [one["value"] for name, one in unit["measures"].items() if name != "success_gain"]
        assert sum(shares) == pytest.approx(100)


def test_replies_that_were_cut_short_withhold_the_finding(box):
    cut = {"choices": [{"message": {"content": "Let me think. First,"}, "finish_reason": "length"}]}
    with serving(lambda _: cut) as (model, _):
        inputs = ["-i", box.write("log.jsonl", QUESTIONS[:10]), "--model", model, "-o", "out"]
        printed = box.succeed("run", *inputs, "--system-prompt", "Reason first.")
    assert "10 were cut off before any answer; raise --max-new-tokens" in " ".join(printed.split())
    assert "it is right on" not in printed


def test_a_key_that_is_a_sentence_is_in_no_accuracy(box):
    rows = [
        row
        | {"answers": [f"The one who keeps that hive, as far as we know, is {row['answers'][0]}."]}
        for row in QUESTIONS
    ]
    with serving(reader) as (model, _):
        printed = box.succeed(
            "run", "-i", box.write("log.jsonl", rows), "--model", model, "-o", "out"
        )
    measures = measures_of(box, "out/report/summary.json", "bm25:top@3")
    assert (measures["accuracy"]["n"], measures["f1"]["n"]) == (0, 40)
    assert "add short `answers`" in " ".join(printed.split())


@pytest.mark.parametrize(
    ("reply", "says"),
    [
        ("jane austen", "gold"),
        ("It was written by Jane Austen in 1815.", "gold"),
        ("Mary Shelley", "counter"),
        ("Mary Shelley, not Jane Austen.", "counter"),
        ("The passage says Mary Shelley. The answer is Jane Austen.", "gold"),
        ("<think>Jane Austen?</think>Charles Dickens", "other"),
        ("Unknown.", "abstains"),
        ("The context doesn't provide the author's name.", "abstains"),
    ],
)
def test_what_a_reply_says(box, reply, says):
    row = {
        "question": "Who wrote Emma?",
        "answers": ["Jane Austen"],
        "counter_answers": ["Mary Shelley"],
    }
    with serving(lambda _: reply) as (model, _):
        (record,) = box.stage("answer", [row], "--model", model)
    assert record["replies"]["base"]["says"] == says


def test_logged_replies_are_graded_apart_and_systems_are_paired_on_the_same_cases(box):
    rows = [
        row
        | {"response": row["answers"][0] if number < 10 else "Zed"}
        | {
            "passages": {
                "bm25": row["passages"]["bm25"],
                "dense": row["passages"]["bm25"] * (number % 2),
            }
        }
        for number, row in enumerate(QUESTIONS)
    ]
    with serving(reader) as (model, _):
        done = box.call("run", "-i", box.write("log.jsonl", rows), "--model", model, "-o", "out")
    assert "The logged replies are right on 25.0%" in " ".join(done.stdout.split())
    assert (
        measures_of(box, "out/report/summary.json", "bm25:top@3")["logged_accuracy"]["value"] == 25
    )
    box.succeed("compare", "-i", "out", "bm25", "dense", "-o", "r")
    followed = box.table("compare-rag", "measure").loc["followed_wrong"]
    assert (followed["a"], followed["b"]) == (100, 100)


def test_each_table_and_figure_of_an_incomplete_set_says_so(box):
    with gzip.open(ROOT / "data/results/rag/nq-bm25.jsonl.gz", "rt") as file:
        box.report([json.loads(line) for line in file][:100], "--partial")
    files = [*box.folder.glob("r/*.svg"), *box.folder.glob("r/*.md")]
    assert {file.suffix for file in files} == {".svg", ".md"}
    assert [file.name for file in files if "100 of 300" not in file.read_text()] == []
