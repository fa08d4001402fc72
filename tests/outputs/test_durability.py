import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing

import pytest
from conftest import DEMO, PROGRAM, ROOT, TINY_MODEL, Sandbox

FIXTURES = ROOT / "tests/fixtures"
RUN = [
    "run",
    "-i",
    DEMO / "questions.jsonl",
    "--graph",
    DEMO / "graph.tsv",
    "--model",
    TINY_MODEL,
    "--limit",
    12,
    "-o",
    "run",
]
RESULTS = "run/untied_gated/intervene.jsonl"


@pytest.fixture(scope="module")
def undisturbed(module_box):
    """A run's records, and the seconds that it took."""
    start = time.perf_counter()
    module_box.succeed(*RUN)
    return module_box.read(RESULTS), time.perf_counter() - start


def start(box, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [PROGRAM, *map(str, RUN)], cwd=box.folder, env=box.environment, **quiet | options
    )


def test_kills_at_random_moments_lose_nothing(box, undisturbed):
    """KGPROBE_KILLS asks for more of them."""
    expected, seconds = undisturbed
    generator = random.Random(0)
    kills = 0
    while kills < int(os.environ.get("KGPROBE_KILLS", "12")):
        for name in ("cache", "run"):
            shutil.rmtree(box.folder / name, ignore_errors=True)
        for _ in range(4):
            with start(box) as run:
                time.sleep(seconds * generator.random() ** 2)
                run.send_signal(generator.choice([signal.SIGKILL] * 3 + [signal.SIGINT]))
                kills += run.wait() != 0
            assert not (box.folder / RESULTS).exists() or box.read(RESULTS) == expected
        box.succeed(*RUN)
        assert box.read(RESULTS) == expected


def test_two_runs_share_a_cache_and_a_folder(box, undisturbed):
    with start(box) as first, start(box) as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert box.read(RESULTS) == undisturbed[0]


@pytest.mark.parametrize("room", [20_000, 300_000])
def test_a_full_disk_leaves_no_output_and_a_rerun_mends_it(box, undisturbed, room):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with start(box, preexec_fn=limit) as run:
        assert run.stderr.read().count("kgprobe: error: ") == 1
        assert run.wait() == 1
    assert not (box.folder / "run").exists()
    box.succeed(*RUN)
    assert box.read(RESULTS) == undisturbed[0]


@pytest.mark.parametrize("damage", ["header", "cut", "pages", "bits"])
def test_a_damaged_cache_changes_no_result(box, module_box, undisturbed, damage):
    data = bytearray((module_box.folder / "cache/scores.sqlite").read_bytes())
    generator = random.Random(0)
    if damage == "header":
        data[:100] = generator.randbytes(100)
    elif damage == "cut":
        del data[len(data) // 2 :]
    elif damage == "pages":
        data[len(data) // 2 : len(data) // 2 + 9000] = generator.randbytes(9000)
    else:
        for _ in range(60):
            data[generator.randrange(len(data) // 4, len(data))] ^= 1
    (box.folder / "cache").mkdir()
    (box.folder / "cache/scores.sqlite").write_bytes(data)
    box.succeed(*RUN)
    assert box.read(RESULTS) == undisturbed[0]


def change_cache(box, sql):
    with closing(sqlite3.connect(box.folder / "cache/scores.sqlite")) as database, database:
        database.execute(sql)


def test_caches_are_listed_merged_and_pruned(box, tmp_path_factory):
    def score(where, model, limit):
        return where.call(
            "score", "-i", DEMO / "questions.jsonl", "--model", model, "--limit", limit
        ).stderr

    def listed(*flags):
        rows = [
            line.split() for line in box.succeed("cache", *flags).splitlines() if " day" in line
        ]
        return {row[-1]: int(row[0]) for row in rows}

    other = Sandbox(tmp_path_factory.mktemp("other"))
    score(other, TINY_MODEL, 5)
    other.succeed("cache", "--copy-to", box.folder / "copy")
    score(box, ROOT / "build/references/tiny_decoders/qwen3", 3)
    change_cache(box, "UPDATE scores SET day = day - 10")
    assert listed("--merge-from", "copy") == {"qwen3": 3, "untied_gated": 5}
    assert "scored 2 new prompts" in score(box, TINY_MODEL, 7)
    assert listed("--prune-older-than", 11) == {"qwen3": 3, "untied_gated": 7}
    assert listed("--prune-older-than", 10) == {"untied_gated": 7}
    assert "nothing of" in box.fail("cache", "--prune-model", "typo")
    assert listed("--prune-model", "untied_gated") == {}


def test_the_released_cache_opens_whole(box):
    (box.folder / "cache").mkdir()
    shutil.copy(FIXTURES / "cache-2.sqlite", box.folder / "cache/scores.sqlite")
    flags = [
        "score",
        "-i",
        DEMO / "questions.jsonl",
        "--limit",
        2,
        "--model",
        "google/flan-t5-small",
    ]
    assert "scored 0 new prompts; 2 cached" in box.call(*flags).stderr
    change_cache(box, "PRAGMA user_version = 99")
    assert "version 99" in box.fail(*flags)


def test_the_other_stored_formats_open_and_later_ones_are_refused(box):
    shutil.copytree(FIXTURES, box.folder, dirs_exist_ok=True)
    assert "Table 1" in box.succeed("report", "-i", "run-1", "--full")
    assert "consistent correct" in box.succeed("report", "-i", "kscope-records-1.jsonl", "--full")
    questions = ["-i", DEMO / "questions.jsonl", "--limit", 2]
    assert box.succeed("ground", *questions, "--graph", "graph-1.index") == box.succeed(
        "ground", *questions, "--graph", DEMO / "graph.tsv"
    )
    apply = ["policy", *questions, "--graph", "graph-1.index", "--apply", "policy-1.json"]
    assert '"prediction"' in box.succeed(*apply)

    for name, arguments in [
        ("run-1/manifest.json", ["report", "-i", "run-1"]),
        ("kscope-records-1.jsonl", ["report", "-i", "kscope-records-1.jsonl"]),
        ("policy-1.json", apply),
    ]:
        (box.folder / name).write_text(
            box.read(name).replace('"schema": 1', '"schema": 9').replace('"schema":1', '"schema":9')
        )
        assert "upgrade" in box.fail(*arguments)
    index = bytearray((box.folder / "graph-1.index").read_bytes())
    index[16] = 9
    (box.folder / "graph-1.index").write_bytes(index)
    assert "upgrade" in box.fail("ground", *questions, "--graph", "graph-1.index")
