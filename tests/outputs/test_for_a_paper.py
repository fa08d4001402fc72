"""Labels, the overview, the methods and one screen."""

import json
import re
import subprocess
import unicodedata

import numpy as np
import pandas as pd
import pytest
from conftest import DECODER, DEMO, ROOT, TINY_MODEL, require_programs
from made_up import acceptance, is_right, make_records, probs_under
from made_up_statuses import with_success
from test_files import HOSTILE, compiled

RECORDS = make_records(120, model="owner/first") + make_records(120, model="owner/second", seed=1)


def overview(box, folder="r"):
    lines = [line for line in box.read(f"{folder}/overview.md").splitlines() if line[:1] == "|"]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    return pd.DataFrame(rows[2:], columns=rows[0]).set_index("")


def width(line):
    return sum(2 if unicodedata.east_asian_width(one) in "WF" else 1 for one in line)


def test_default_labels_are_words_and_data_files_keep_the_names(box):
    box.report(RECORDS)
    described = re.search("<desc>(.*)</desc>", box.read("r/figure1.svg"))[1]
    assert "2nd choice" in described and "first" in described
    assert "@" not in described and "owner/" not in described
    assert "rival@2" not in box.read("r/table1.tex")
    assert set(box.table("table1").model) == {"owner/first", "owner/second"}
    assert "rival@2" in set(pd.read_csv(box.folder / "r/table1.csv").condition)


def test_models_that_would_look_alike_are_told_apart(box):
    box.report(make_records(20, model="a/m") + make_records(20, model="b/m"))
    assert list(overview(box)) == ["m (a/m)", "m (b/m)"]


def test_the_overview_has_the_chosen_measures_and_digits(box):
    box.report(RECORDS, "--measures", "accuracy,acceptance rival@3 low", "--digits", 3)
    table = overview(box)
    assert len(table) == 3
    for name, records in ("first", RECORDS[:120]), ("second", RECORDS[120:]):
        low = [r for r in records if r["band"] == "low" and r["conditions"]["rival@3"]["count"]]
        expected = [
            np.mean([is_right(record, "base") for record in records]),
            np.median([acceptance(record, "rival@3") for record in low]),
        ]
        shown = [cell.split()[0] for cell in table[name][1:]]
        assert shown == [f"{100 * value:.3f}" for value in expected]
        assert all(value in box.read("r/overview.tex") for value in shown)


def test_the_overview_withholds_what_rests_on_too_few_questions(box):
    box.report(make_records(5), "--measures", "accuracy")
    assert overview(box).m["Right with no knowledge"] == "-"


def test_a_slip_in_a_measure_or_a_name_is_named(box):
    flags = ["report", "-i", box.write("in.jsonl", RECORDS)]
    assert "did you mean adoption?" in box.fail(*flags, "--measures", "adoptoin")
    done = box.call(*flags, "--measures", "lift rival@9", "--display-names", "{owner/frist: A}")
    assert '"lift rival@9"' in done.stderr and "did you mean owner/first?" in done.stderr
    assert "one condition" in box.fail("run", "--conditions", "{name: rival, label: R}")
    assert "{name: NAME, label: LABEL}" in box.fail("run", "--model", "{name: m, lable: M}")


def test_a_runs_labels_last_through_shards_and_later_reports(box):
    config = {
        "questions": {"name": str(DEMO / "questions.jsonl"), "label": "Kitchen"},
        "graph": str(DEMO / "graph.tsv"),
        "models": [
            {"name": str(TINY_MODEL), "label": "Small"},
            {"name": str(DECODER), "label": "Other"},
        ],
        "conditions": [{"name": "rival@2", "label": "runner-up"}, "gold"],
        "max_statements": 1,
        "output": "run",
    }
    (box.folder / "c.yaml").write_text(json.dumps(config))
    box.succeed("run", "--config", "c.yaml")
    for shard in "0/2", "1/2":
        box.succeed("run", "--config", "c.yaml", "--shard", shard, "-o", "parts")
    box.succeed("merge", "-i", "parts")
    box.succeed("report", "-i", "run", "-o", "r")
    for folder in "run/report", "parts/report", "r":
        table = overview(box, folder)
        assert list(table) == ["Small", "Other"]
        assert "Follows evidence for its runner-up" in table.index
        methods = box.read(f"{folder}/methods.md")
        assert "40 questions of Kitchen" in methods and "in graph.tsv" in methods
        assert "at most 1 statement" in methods and str(DEMO.parent.parent) not in methods

    box.succeed("report", "-i", "run", "-o", "r", "--display-names", "{rival@2: second}")
    assert "Follows evidence for its second" in overview(box).index


def test_the_methods_name_joined_conditions_and_the_evidence_among_noise(box):
    box.run_demo("--limit", 2, "--conditions", "joined:gold,joined:rival@2", output="joined")
    methods = box.read("joined/report/methods.md")
    assert "2nd choice, in one prompt; gold evidence, in one prompt" in methods
    assert "prompt of its own" not in methods
    box.run_demo("--limit", 2, "--conditions", "rival@2,gold+noise@1")
    methods = box.read("run/report/methods.md")
    assert "rank 2; evidence for the right answer, with" in methods
    assert "Each statement had a prompt of its own" in methods and "came with" not in methods


def test_the_methods_count_the_questions_with_their_own_statements(box):
    questions = box.records(DEMO / "questions.jsonl")[:4]
    questions[0]["evidence"] = [[f"It is {choice}."] for choice in questions[0]["choices"]]
    for question in questions[:2]:
        question["noise"] = ["Rain is wet.", "Snow is white."]
    inputs = ["-i", box.write("q.jsonl", questions), "--graph", DEMO / "graph.tsv"]
    box.succeed("run", *inputs, "--model", TINY_MODEL, "--conditions", "gold,noise@2", "-o", "run")
    methods = box.read("run/report/methods.md")
    assert "For 1 question, it came with the question instead." in methods
    assert "For 2 questions, the random statements were from a list" in methods


def test_the_methods_say_what_the_rewrites_are_and_who_wrote_them(box):
    box.succeed("report", "-i", ROOT / "data/results/kscope/pubmedqa-scored.jsonl.gz", "-o", "r")
    methods = box.read("r/methods.md")
    assert "naive is a summary written without the question" in methods
    assert "The rewrites were written by flan-t5-base." in methods


def test_the_methods_tell_of_variants_and_of_short_lists_of_passages(box):
    question = {"question": "Which barks?", "choices": ["cat", "dog"], "passages": ["Dogs do."]}
    inputs = ["-i", box.write("q.jsonl", [question]), "--model", DECODER, "--rotations", 1]
    for depth, is_short in (1, False), (3, True):
        box.succeed("run", *inputs, "--conditions", f"top@{depth}", "-o", f"top{depth}")
        methods = box.read(f"top{depth}/report/methods.md")
        assert "these variants of q: rotation-1 (1 question)." in methods
        assert ("fewer passages got all that it had" in methods) == is_short


def test_a_condition_has_one_row_though_only_one_run_labels_it(box):
    labelled = json.dumps({"name": "rival@2", "label": "runner-up"})
    box.run_demo("--conditions", labelled, "--max-statements", 1, output="a")
    box.run_demo("--conditions", "rival@2", "--max-statements", 1, model=DECODER, output="b")
    box.succeed("report", "-i", "a", "b", "-o", "r", "--measures", "adoption rival@2")
    table = overview(box)
    assert list(table.index) == ["Questions", "Follows evidence for its runner-up"]
    assert "-" not in table.to_numpy()


def test_a_name_in_words_is_its_own_label(box):
    box.report(make_records(20, model="T5 w/ examples"))
    assert list(overview(box)) == ["T5 w/ examples"]


def test_two_runs_of_one_model_keep_their_own_labels(box):
    for dtype in "float32", "int8":
        model = json.dumps({"name": str(TINY_MODEL), "label": f"T5 in {dtype}"})
        box.run_demo("--dtype", dtype, "--conditions", "empty", model=model, output=dtype)
    box.succeed("report", "-i", "float32", "int8", "-o", "r")
    assert list(overview(box)) == ["T5 in float32", "T5 in int8"]


def test_the_methods_have_the_settings_and_compile_with_their_citations(box):
    records = [one | {"dataset": "commonsenseqa/dev"} for one in make_records(30)]
    names = json.dumps({"m": HOSTILE[:100], "rival@2": "50% & $x$"})
    box.report(records, "--band-edges", "0.4,0.7", "--no-skip-pathless", "--display-names", names)
    (box.folder / "r/paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{methods}"
        r"\input{overview}\bibliographystyle{plain}\bibliography{methods}\end{document}"
    )
    compiled(box.folder / "r", "paper")
    subprocess.run(["bibtex", "paper"], cwd=box.folder / "r", check=True, capture_output=True)
    compiled(box.folder / "r", "paper")
    text, log = compiled(box.folder / "r", "paper")
    assert "undefined" not in log
    for part in "below 0.4", "above 0.7", "kept its probability", "50% & $x$", "Talmor", "Dividino":
        assert part in text
    assert "Xiao" not in text


@pytest.mark.parametrize("text", ["知识模型", "ちしきモデル", "지식모델"])
def test_figures_draw_other_scripts_in_a_font_that_has_them(box, text):
    require_programs("pdftotext", "pdffonts", "fc-list")
    if not subprocess.check_output(["fc-list", f":charset={ord(text[0]):x}"]):
        pytest.skip("the system has no font with this script")
    box.report(make_records(12, model=f"T5 {text}"))
    figure = box.folder / "r/figure1.pdf"
    assert text in subprocess.check_output(["pdftotext", figure, "-"], text=True)
    fonts = subprocess.check_output(["pdffonts", figure], text=True).splitlines()[2:]
    assert any("DejaVu" not in font for font in fonts)


@pytest.mark.parametrize("seed", range(6))
def test_any_report_fits_one_screen(box, seed):
    generator = np.random.default_rng(seed)
    records = with_success({"none": 0.3, "gold": 0.7}, 20, model="sampled") if seed % 2 else []
    for model in range([1, 1, 2, 3, 8, 25][seed]):
        name = "".join(generator.choice(list("ab-知 "), generator.integers(3, 120)))
        records += make_records(20, model=f"{model}{name}", seed=model)
    note = "A note. " * (4 * seed**3)
    printed = box.succeed("report", "-i", box.write("in.jsonl", records), "--note", note)
    lines = printed.splitlines()
    assert len(lines) <= 35 and max(map(width, lines)) <= 100
    assert "On its own" in printed and "--full" in lines[-1]


def test_the_tidy_file_has_ranks_and_probabilities_and_groups_by_variant(box):
    records = make_records(15, choices=3, model="three") + make_records(15, choices=4, model="four")
    for record in records:
        record["dataset"] = record["model"]["name"]
    box.report(records)
    tidy = pd.read_csv(box.folder / "r/tidy.csv")
    assert tidy.groupby(["model", "variant"]).size().sum() == len(tidy)
    rows = tidy.set_index(["model", "id", "condition"])
    for record in records:
        order = list(np.argsort(record["base"]["probs"])[::-1])
        for name, condition in record["conditions"].items():
            row = rows.loc[record["model"]["name"], record["id"], name]
            target = condition["target"]
            assert (
                np.isnan(row["rank"]) if target is None else row["rank"] == order.index(target) + 1
            )
            probs = row.filter(like="prob_").dropna().tolist()
            assert probs == pytest.approx(probs_under(record, name) if condition["count"] else [])


@pytest.mark.parametrize("study", ["acceptance", "kscope", "rag"])
def test_init_starts_one_study_and_says_how_to_run_it(box, study):
    (command,) = re.findall("kgprobe (run .*)", box.succeed("init", "--study", study, "mine"))
    assert len(list(box.folder.glob("mine/*.yaml"))) == 1
    box.succeed(*command.split(), "--model", TINY_MODEL, "--limit", 1, "--dry-run")


def test_every_flag_of_run_is_in_a_small_group(box):
    groups = re.split(r"\n\n(?=\S)", box.succeed("run", "--help"))
    sizes = [len(re.findall(r"^ {2,10}(?:-\w, +)?--\w", one, re.MULTILINE)) for one in groups]
    assert sum(sizes) > 80 and max(sizes) <= 26
