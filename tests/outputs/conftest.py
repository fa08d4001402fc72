import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
PROGRAM = ROOT / os.environ.get("KGPROBE_BUILD", "build/default") / "kgprobe"
DEMO = ROOT / "data/demo"
TINY_MODEL = ROOT / "build/references/tiny_t5/untied_gated"
DECODER = ROOT / "build/references/tiny_decoders/qwen3"
# With heads as wide as real models'.
WIDE_T5 = ROOT / "build/references/tiny_t5/heads_64"
WIDE_DECODER = ROOT / "build/references/tiny_decoders/heads_128"
TINY_EMBEDDER = ROOT / "build/references/tiny_embedder"
SIMULATED_CARD = PROGRAM.parent / "simulated-card/libcuda.so.1"
SHARED = ROOT.parent / "shared"

needs_shared = pytest.mark.skipif(not SHARED.exists(), reason=f"the shared data is not at {SHARED}")


def require_programs(*names, path=None):
    """Skips the test if one is missing, but fails it in CI."""
    if missing := [name for name in names if not shutil.which(name, path=path)]:
        assert "KGPROBE_REQUIRE_TOOLS" not in os.environ, missing
        pytest.skip(f"not installed: {', '.join(missing)}")


def logprobs_of(records):
    scored = [[record["base"], *record.get("statements", [])] for record in records]
    return np.concatenate([one["logprobs"] for some in scored for one in some])


class Sandbox:
    """Runs kgprobe in a folder, with its own cache and no GPU."""

    def __init__(self, folder):
        self.folder = folder
        own = {"KGPROBE_CACHE": str(folder / "cache"), "CUDA_VISIBLE_DEVICES": ""}
        self.environment = os.environ | own

    def use_simulated_card(self, **settings):
        """Its passes are counted in counts.jsonl."""
        del self.environment["CUDA_VISIBLE_DEVICES"]
        self.environment["LD_PRELOAD"] = str(SIMULATED_CARD)
        self.environment["KGPROBE_DEVICE_COUNTS"] = str(self.folder / "counts.jsonl")
        for name, value in settings.items():
            self.environment[f"KGPROBE_SIMULATED_{name.upper()}"] = str(value)

    def call(self, *arguments):
        return subprocess.run(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )

    def succeed(self, *arguments):
        done = self.call(*arguments)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def fail(self, *arguments):
        done = self.call(*arguments)
        assert done.returncode == 2, done.stderr
        assert done.stderr.count("kgprobe: error: ") == 1
        return done.stderr

    def write(self, name, records):
        (self.folder / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return name

    def read(self, name):
        return (self.folder / name).read_text()

    def records(self, name):
        return [json.loads(line) for line in self.read(name).splitlines()]

    def stage(self, name, records, *flags):
        printed = self.succeed(name, "-i", self.write("stage-input.jsonl", records), *flags)
        return [json.loads(line) for line in printed.split("\n")[:-1]]

    def report(self, records, *flags):
        """Writes the folder r, and returns the tables and findings that were printed."""
        self.write("in.jsonl", records)
        return self.succeed("report", "-i", "in.jsonl", "-o", "r", "--full", *flags)

    def table(self, name, *index):
        rows = pd.DataFrame(json.loads(self.read(f"r/{name}.json"))["rows"])
        return rows.set_index(list(index)).sort_index() if index else rows

    def run_demo(self, *flags, model=TINY_MODEL, output="run"):
        """The demo's records from a tiny random model."""
        inputs = ["-i", DEMO / "questions.jsonl", "--graph", DEMO / "graph.tsv"]
        self.succeed("run", *inputs, "--model", model, "-o", output, *flags)
        (records,) = self.folder.glob(f"{output}/*/intervene.jsonl")
        return self.records(records)


@pytest.fixture
def box(tmp_path):
    return Sandbox(tmp_path)


@pytest.fixture(scope="module")
def module_box(tmp_path_factory):
    return Sandbox(tmp_path_factory.mktemp("module"))
