"""Nothing of the user's is overwritten, and no two runs are mixed."""

import json
import os
import shutil
import subprocess

import pytest
from conftest import DEMO, PROGRAM, ROOT, TINY_MODEL

ROWS = [
    {"id": n, "question": f"Who is {n}?", "choices": ["Ann", "Bob"], "answer": 1}
    | {"evidence": [["Ann is."], ["Bob is."]]}
    for n in "abcd"
]
RESULTS = "untied_gated/intervene.jsonl"


def run(box, *flags, output="run", rows=ROWS):
    arguments = ["-i", box.write("q.jsonl", rows), "--model", TINY_MODEL, "--resamples", 100]
    return box.call("run", *arguments, "-o", output, *flags)


def snapshot(folder):
    files = [path for path in folder.rglob("*") if path.is_file() and path.name != ".lock"]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def ran(box, finished):
    shutil.copytree(finished, box.folder, dirs_exist_ok=True)
    return box


@pytest.fixture(scope="module")
def finished(module_box):
    assert run(module_box).returncode == 0
    return module_box.folder


def test_an_input_is_never_replaced_by_any_name(ran):
    shutil.copy(ran.folder / "run" / RESULTS, ran.folder / "a.jsonl")
    os.link(ran.folder / "a.jsonl", ran.folder / "hard.jsonl")
    os.symlink("a.jsonl", ran.folder / "soft.jsonl")
    ran.succeed("index", "--graph", DEMO / "graph.tsv", "-o", "g.index")
    before = snapshot(ran.folder)
    for arguments in [
        ("export", "-i", "a.jsonl", "-o", "run/../a.jsonl"),
        ("stratify", "-i", "soft.jsonl", "-o", "hard.jsonl"),
        ("explain", "a", "-i", "a.jsonl", "-o", "soft.jsonl"),
        ("export", "-i", "run", "-o", f"run/{RESULTS}"),
        ("index", "--graph", "g.index", "-o", "g.index"),
        ("run", "-i", "run/untied_gated/score.jsonl", "--model", TINY_MODEL, "-o", "run"),
    ]:
        assert "is an input" in ran.fail(*arguments)
    for command in ("export -o a.jsonl < a.jsonl", "export -i a.jsonl >> a.jsonl"):
        done = subprocess.run(
            f"'{PROGRAM}' {command}", shell=True, cwd=ran.folder, capture_output=True
        )
        assert done.returncode == 2
    assert snapshot(ran.folder) == before


def test_a_stage_replaces_only_what_kgprobe_wrote(ran):
    assert "not a file that kgprobe wrote" in ran.fail("export", "-i", "run", "-o", "q.jsonl")
    (ran.folder / "out.gz").touch()
    for command in [
        ("export", "-i", "run"),
        ("explain", "a", "-i", "run"),
        ("prompts", "-i", "q.jsonl", "--model", TINY_MODEL),
        ("index", "--graph", DEMO / "graph.tsv"),
        ("vary", "-i", "q.jsonl"),
    ]:
        ran.succeed(*command, "-o", "out.gz")


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (["report", "-i", "run"], "table1.tex"),
        (["compare", "run", "run"], "compare.csv"),
    ],
)
def test_a_folders_own_and_edited_files_survive(ran, command, name):
    mine = ran.folder / "paper" / name
    mine.parent.mkdir()
    mine.write_text("mine")
    assert name in ran.fail(*command, "-o", "paper")
    assert snapshot(mine.parent) == {name: b"mine"}
    mine.unlink()
    ran.succeed(*command, "-o", "paper")
    ran.succeed(*command, "-o", "paper", "--band-edges", "0.1,0.2")
    mine.write_text("edited")
    assert "changed after" in ran.fail(*command, "-o", "paper")
    assert mine.read_text() == "edited"


def test_a_report_of_release_0_1_is_replaced(ran):
    (ran.folder / "old").mkdir()
    for name in ("index.html", "table1.csv", "gone.csv", "gone.txt"):
        (ran.folder / "old" / name).write_text("old")
    (ran.folder / "old/.kgprobe-report").write_text("gone\nindex.html\ntable1\n")
    ran.succeed("report", "-i", "run", "-o", "old")
    assert [k for k, v in snapshot(ran.folder / "old").items() if v == b"old"] == ["gone.txt"]


@pytest.mark.parametrize("name", ["manifest.json", "report/report.tex", "untied_gated/score.jsonl"])
def test_a_run_replaces_no_file_of_the_users(box, name):
    (box.folder / "run" / name).parent.mkdir(parents=True)
    (box.folder / "run" / name).write_text("{}")
    assert run(box).returncode == 2
    assert snapshot(box.folder / "run") == {name: b"{}"}


def test_a_run_with_other_settings_is_set_aside_whole(ran):
    assert run(ran, "--threads", 1).returncode == 0
    assert not (ran.folder / "run/earlier").exists()
    before = snapshot(ran.folder / "run")
    (ran.folder / "run/notes.txt").write_text("mine")
    done = run(
        ran, "--study", "kscope", "--responses", "scored", "--paraphrases", 1, "--no-features"
    )
    (aside,) = (ran.folder / "run/earlier").iterdir()
    assert f"run/earlier/{aside.name}" in done.stderr
    assert snapshot(aside) == before
    assert ran.read("run/notes.txt") == "mine"
    assert "Table 1" in ran.succeed("report", "-i", aside, "--full")
    # As release 0.1.0 left it.
    shutil.copy(aside / RESULTS, ran.folder / "run" / RESULTS)
    for folder in ("run", "run/untied_gated"):
        assert "Knowledge statuses" in ran.succeed("report", "-i", folder, "--full")


def test_new_shards_hide_the_older_run_until_they_are_merged(ran):
    assert run(ran, "--conditions", "gold", "--shard", "0/2").returncode == 0
    assert "merge any shards" in ran.fail("report", "-i", "run")
    assert len(list(ran.folder.glob(f"run/earlier/*/{RESULTS}"))) == 1


def test_other_questions_under_the_same_ids_are_not_paired(ran):
    others = [row | {"question": "Who else?"} for row in ROWS]
    assert run(ran, "--conditions", "gold", rows=others, output="other").returncode == 0
    ran.succeed("export", "-i", "other", "-o", "other.jsonl")
    for other in ("other", "other.jsonl"):
        assert "another text" in ran.fail("compare", "run", other)
        assert "another text" in ran.fail("report", "-i", "run", other)


def test_shards_of_other_conditions_or_questions_are_not_joined(ran):
    banded = ["intervene", "-i", "run/untied_gated/stratify.jsonl", "--model", TINY_MODEL]
    ran.succeed(*banded, "--shard", "0/2", "--conditions", "rival", "-o", "a.jsonl")
    ran.succeed(*banded, "--shard", "1/2", "--conditions", "gold", "-o", "b.jsonl")
    assert "`intervention` differs" in ran.fail("merge", "-i", "a.jsonl", "b.jsonl")
    assert "other settings" in ran.fail("report", "-i", "a.jsonl", "b.jsonl")
    ran.succeed("vary", "-i", "q.jsonl", "--shard", "0/2", "-o", "a.jsonl")
    ran.succeed("vary", "-i", "q.jsonl", "--shard", "1/2", "--answers-from", 1, "-o", "b.jsonl")
    assert "other questions" in ran.fail("merge", "-i", "a.jsonl", "b.jsonl")


def test_stages_share_one_graph(box):
    questions = ["-i", DEMO / "questions.jsonl", "--limit", 1]
    box.succeed("ground", *questions, "--graph", DEMO / "graph.tsv", "-o", "grounded.jsonl")
    (box.folder / "g.tsv").write_text("head\trelation\ttail\nmilk\tin\toven\n")
    assert "another graph" in box.fail("extract-paths", "-i", "grounded.jsonl", "--graph", "g.tsv")


@pytest.mark.parametrize(
    "fixture", ["run-1/google--flan-t5-small/intervene.jsonl", "kscope-records-1.jsonl"]
)
def test_export_keeps_no_field_of_the_users(box, fixture):
    lines = (ROOT / "tests/fixtures" / fixture).read_text().splitlines()
    names = json.loads(box.succeed("schema", "record"))["properties"].keys() | {"note", "digest"}
    names -= {"variant", "choice_order", "shard", "choices", "answers", "question"}
    # These would make it the other study's record.
    names -= {"conditions", "statements", "statements_check", "base_check"}
    records = [dict.fromkeys(names, "PRIVATE") | json.loads(line) for line in lines]
    assert "PRIVATE" not in json.dumps(box.stage("export", records))


def test_no_secret_reaches_a_manifest(box):
    secrets = ["--data-mirror", "https://me:SECRET@localhost/SECRET?token=SECRET"]
    assert run(box, *secrets, "--sbatch=--export=ALL,HF_TOKEN=SECRET").returncode == 0
    assert not any(b"SECRET" in content for content in snapshot(box.folder / "run").values())
    assert json.loads(box.read("run/manifest.json"))["config"]["data_mirror"] == "https://localhost"


def test_a_warm_read_only_cache_is_read(box):
    questions = ["-i", DEMO / "questions.jsonl", "--graph", DEMO / "graph.tsv"]
    command = [PROGRAM, "run", *questions, "--model", TINY_MODEL, "--conditions", "gold"]
    box.succeed(*command[1:], "--limit", 2, "-o", "first")
    subprocess.run(["chmod", "-R", "a-w", box.folder / "cache"], check=True)
    before = snapshot(box.folder / "cache")
    # Root writes anywhere, unless it gives that up.
    plain_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []

    def log_of(limit):
        arguments = [*plain_user, *map(str, command), f"--limit={limit}", "-o", "second"]
        done = subprocess.run(
            arguments, cwd=box.folder, env=box.environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stderr

    assert "scored 0 new prompts" in log_of(2)
    assert "read-only" in log_of(3)
    assert snapshot(box.folder / "cache") == before
    subprocess.run(["chmod", "-R", "u+w", box.folder / "cache"], check=True)
