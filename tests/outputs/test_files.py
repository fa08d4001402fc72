import csv
import os
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import PROGRAM, ROOT, require_programs
from made_up import make_records, numbered
from PIL import Image

FIGURES = ("figure1", "figure2", "figure3", "figure4", "lift", "adoption", "reliability")
HOSTILE = r"=1+1 <script>x</script> \input{x} 5% & a_b #1 $x^2~ [y] --z"


def hostile_records():
    records = make_records(30, model=HOSTILE)
    for record in records:
        record |= {"id": "@" + record["id"], "dataset": "-" + HOSTILE, "question": HOSTILE}
        record["conditions"][f"[{HOSTILE}:top@1"] = record["conditions"]["noise@10"]
        for statement in record["statements"]:
            statement |= {"text": HOSTILE + "\x1b[2J", "relations": [HOSTILE]}
    return records


@pytest.mark.parametrize(("models", "choices", "bands"), [(1, 2, "mid"), (8, 10, "low mid high")])
def test_figures_stay_within_their_page(box, models, choices, bands):
    records = []
    for i in range(models):
        own = make_records(40, choices, model=f"an-organisation/{'long-' * 3 * i}name", seed=i)
        records += numbered([record for record in own if record["band"] in bands])
    box.report(records)
    for name in FIGURES:
        assert (box.folder / f"r/{name}.pdf").read_bytes().startswith(b"%PDF-1.5")
        assert (
            "nan" not in box.read(f"r/{name}.svg").replace("</desc>", "<desc>").split("<desc>")[2]
        )
        with Image.open(box.folder / f"r/{name}.png") as image:
            inked = np.asarray(image.convert("L")) < 250
        assert inked.mean() > 0.02, name
        assert not (inked[[0, -1]].any() or inked[:, [0, -1]].any()), name


def test_text_stays_text_in_csv_svg_and_the_terminal(box):
    printed = box.report(hostile_records(), "--note", HOSTILE)
    for file in box.folder.glob("r/*.csv"):
        with file.open(newline="") as lines:
            header, *rows = csv.reader(lines)
        for row in rows:
            assert len(row) == len(header) and row[0] == "'" + HOSTILE
            assert not any(field.startswith(("=", "@", "+")) for field in row)
    for name in FIGURES:
        svg = ElementTree.parse(box.folder / f"r/{name}.svg")
        assert not svg.findall(".//{*}script")
        assert HOSTILE in svg.find("{*}desc").text
    assert box.table("table1").model[0] == HOSTILE
    explained = box.succeed("explain", "-i", "in.jsonl", "@q7")
    assert HOSTILE in explained and "\x1b" not in explained + printed


def compiled(folder, document):
    require_programs("pdflatex", "pdftotext")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", f"{document}.tex"]
    done = subprocess.run(latex, cwd=folder, capture_output=True, errors="replace")
    assert done.returncode == 0, done.stdout[-2000:]
    text = subprocess.check_output(
        ["pdftotext", "-raw", f"{document}.pdf", "-"], cwd=folder, text=True
    )
    return " ".join(text.split()), done.stdout


def test_the_latex_compiles_and_text_stays_text(box):
    box.report(hostile_records(), "--note", HOSTILE)
    text, log = compiled(box.folder / "r", "report")
    assert r"=1+1 <script>x</script> \input{x} 5% &" in text
    assert f"{box.table('table1').acceptance_median[0]:.2f}" in text
    assert "Float too large" not in log


def test_a_table_needs_only_booktabs_whatever_its_characters(box):
    letters = "猫😀" + "".join(map(chr, range(1, 0x250)))
    box.report(
        [
            r
            for i in range(0, len(letters), 100)
            for r in make_records(5, model=letters[i : i + 100])
        ]
    )
    document = (
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table3}\end{document}"
    )
    (box.folder / "r/paper.tex").write_text(document)
    assert "[U+732B]" in compiled(box.folder / "r", "paper")[0]


def test_explain_shows_how_each_statement_moved_the_question(box):
    records = make_records(12) + make_records(12, model="other", seed=1)
    box.write("in.jsonl", records)
    explained = box.succeed("explain", "q1", "-i", "in.jsonl")
    assert explained.count("Question number 1?") == 2 and "number 10" not in explained
    base = records[1]["base"]["probs"][0]
    scores = np.exp(records[1]["statements"][2]["logprobs"])
    moved = scores[0] / scores.sum()
    line = next(line for line in explained.splitlines() if line.endswith("statement 2 of q1"))
    assert f"{100 * moved:.1f} {100 * (moved - base):+6.1f}" in line
    assert "several ids" in box.fail("explain", "-i", "in.jsonl", "q")
    assert "no question has" in box.fail("explain", "-i", "in.jsonl", "z")


def test_the_shipped_results_are_small_free_of_text_and_rebuild(box):
    files = sorted(ROOT.glob("data/results/**/*.jsonl.gz"))
    assert sum(file.stat().st_size for file in files) < 10_000_000
    words = subprocess.run(
        ["zgrep", "-cE", '"(question|choices|text|concepts)":', *files], capture_output=True
    )
    assert words.returncode == 1, words.stdout
    environment = os.environ | {
        "KGPROBE": str(PROGRAM),
        "HF_HOME": str(box.folder / "none"),
        "HF_HUB_OFFLINE": "1",
    }
    script = [ROOT / "scripts/reproduce", "--against", "published"]
    subprocess.run(
        script, env=environment | {"OUTPUT": str(box.folder / "r")}, check=True, capture_output=True
    )
    questions = box.table("settings", "setting", "variant", "model").value["questions", "original"]
    assert questions["google/flan-t5-small"] == "1221"
    noise = box.table("controls/noise-decomposition", "band", "condition", "model")
    controlled = noise.n["all", "noise@10"]
    assert controlled["google/flan-t5-small"] >= 500 and controlled["google/flan-t5-large"] >= 100
    assert len(box.table("published")) == 2 * (15 * 12 + 3 * 13 + 2 * 8)
    assert len(box.table("policy")) >= 12
