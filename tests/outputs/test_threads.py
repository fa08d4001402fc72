"""Every part that uses threads gives the results of one thread. `races` runs these under TSan."""

import json
import re
import subprocess
import threading

import pytest
from chat_server import serving
from conftest import DECODER, DEMO, PROGRAM, TINY_MODEL

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
BRIEF = "--max-new-tokens 4"


def run_with(box, threads, *flags):
    folder = f"run-{threads}"
    own = ["--threads", threads, "--cache-dir", f"cache-{threads}", "-o", folder]
    box.succeed("run", "--resamples", 100, *own, *flags)
    files = sorted(box.folder.glob(f"{folder}/*/*.jsonl"))
    assert files
    return [box.records(file) for file in files] + [box.succeed("report", "-i", folder)]


@pytest.mark.parametrize(
    ("model", "more"),
    [
        (TINY_MODEL, "--conditions paper,controls,joined --rotations 1"),
        (DECODER, "--dtype int8 --tolerance 0.1"),
    ],
)
def test_scoring(box, model, more):
    flags = ["-i", DEMO / "questions.jsonl", "--graph", DEMO / "graph.tsv", "--model", model]
    flags += f"--limit 3 --max-statements 4 --batch-tokens 300 {more}".split()
    assert run_with(box, 4, *flags) == run_with(box, 1, *flags)


def stratified(box, count, distinct=None):
    """Questions with six statements each, of which the first `distinct` questions then repeat."""
    questions = [
        {
            "id": f"q{i}",
            "question": f"Is it {i % (distinct or count)}?",
            "choices": ["ice", "tea"],
            "answer": 0,
            "evidence": [[f"cold {j}" for j in range(6)], []],
            "noise": ["a hat"],
        }
        for i in range(count)
    ]
    return box.stage("stratify", box.stage("score", questions, "--model", TINY_MODEL))


def intervene(threads, *flags):
    return ["intervene", "--model", TINY_MODEL, "--threads", threads, *flags]


@pytest.mark.parametrize("more", ["", "--tolerance 1e-9 --min-statements 3"])
@pytest.mark.parametrize("cache", ["--no-cache", "--cache-dir cache-{}"])
def test_repeated_questions_are_scored_once(box, cache, more):
    name = box.write("in.jsonl", stratified(box, 40, distinct=5))
    flags = f"-i {name} --conditions gold --batch-tokens 100 {cache} {more}"
    one, many = (box.call(*intervene(n, *flags.format(n).split())) for n in (1, 6))
    assert many.stdout == one.stdout
    assert [json.loads(line)["id"] for line in many.stdout.splitlines()] == [
        f"q{i}" for i in range(40)
    ]
    assert re.search(r"scored 30 new prompts.*; 210 cached", many.stderr)


@pytest.mark.parametrize("threads", [1, 6])
def test_warnings_and_the_first_error_come_in_the_records_order(box, threads):
    records = stratified(box, 20)
    flags = intervene(threads, "-i", "in.jsonl", "--conditions", "gold,support@1,noise@1")
    box.write("in.jsonl", records)
    box.succeed(*flags)
    for record in records[3:]:
        record["answer"] = None
    records[7]["evidence"] = "a feeder finds this"
    records[8]["noise"] = []
    records[9]["ranking"] = "the reading thread finds this"
    box.write("in.jsonl", records)
    done = box.call(*flags)
    warning, error = done.stderr.splitlines()
    assert "line 4, and any like it: a question without an answer key" in warning
    assert "line 8: `evidence` must be" in error
    assert [json.loads(line)["id"] for line in done.stdout.splitlines()] == [
        f"q{i}" for i in range(7)
    ]


def test_a_stalled_pipe_holds_back_no_cached_record(box):
    flags = intervene(6, "--conditions", "gold")
    box.write("in.jsonl", stratified(box, 12))
    expected = box.succeed(*flags, "-i", "in.jsonl").splitlines(keepends=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [PROGRAM, *map(str, flags)]
    with subprocess.Popen(command, cwd=box.folder, env=box.environment, **pipes) as run:
        watchdog = threading.Timer(60, run.kill)
        watchdog.start()
        # The reader waits for whole blocks, which the blank lines fill.
        run.stdin.write(box.read("in.jsonl") + "\n" * 200_000)
        run.stdin.flush()
        printed = [run.stdout.readline() for _ in expected]
        watchdog.cancel()
        run.stdin.close()
    assert printed == expected


@pytest.mark.parametrize(
    ("model", "more"),
    [
        (
            DECODER,
            f"--embedder {EMBEDDER} --augmentations credibility --contexts none,gold {BRIEF}",
        ),
        (TINY_MODEL, f"--embedder none --augmentations naive --answer-form open {BRIEF}"),
        (DECODER, "--embedder none --augmentations none --responses scored --dtype int8"),
    ],
)
def test_sampling(box, model, more):
    flags = ["--study", "kscope", "-i", DEMO / "contexts.jsonl", "--model", model]
    flags += f"--limit 3 --samples 8 --answer-style short {more}".split()
    assert run_with(box, 4, *flags) == run_with(box, 1, *flags)


def test_a_server(box):
    with serving(lambda body: f"<answer>Option {body['seed'] % 3}</answer>") as (model, _):
        flags = ["sample", "-i", DEMO / "contexts.jsonl", "--samples", 4, "--no-cache", "--model"]
        one_at_a_time = model.replace("{", '{"concurrency": 1, ')
        assert box.succeed(*flags, model) == box.succeed(*flags, one_at_a_time)
