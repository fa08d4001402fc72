"""Every part that uses threads gives the results of one thread. `races` runs these under TSan."""

import pytest
from chat_server import serving
from conftest import DECODER, DEMO, TINY_MODEL

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"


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


@pytest.mark.parametrize(
    ("model", "more"),
    [
        (DECODER, f"--embedder {EMBEDDER} --augmentations credibility --contexts none,gold"),
        (TINY_MODEL, "--embedder none --augmentations naive --answer-form open"),
        (DECODER, "--embedder none --augmentations none --responses scored"),
    ],
)
def test_sampling(box, model, more):
    flags = ["--study", "kscope", "-i", DEMO / "contexts.jsonl", "--model", model]
    flags += f"--limit 3 --samples 8 --answer-style short --max-new-tokens 4 {more}".split()
    assert run_with(box, 4, *flags) == run_with(box, 1, *flags)


def test_a_server(box):
    with serving(lambda body: f"<answer>Option {body['seed'] % 3}</answer>") as (model, _):
        flags = ["sample", "-i", DEMO / "contexts.jsonl", "--samples", 4, "--no-cache", "--model"]
        one_at_a_time = model.replace("{", '{"concurrency": 1, ')
        assert box.succeed(*flags, model) == box.succeed(*flags, one_at_a_time)
