"""Runs each tutorial's commands, which must print the lines that it shows."""

import os
import re
import subprocess

import pytest
from conftest import DEMO, PROGRAM, ROOT, SHARED

# The tests download no data sets, so the names become files.
STAND_INS = {
    "commonsenseqa/dev": (SHARED / "data/csqa/dev_rand_split.jsonl", DEMO / "questions.jsonl"),
    "conceptnet/5.6": (SHARED / "data/conceptnet/conceptnet-en-partial.tsv.gz", DEMO / "graph.tsv"),
}


def blocks(text, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


@pytest.mark.parametrize("name", ["paper", "own-graph", "retrieval-audit"])
def test_a_tutorial_prints_what_it_shows(box, name):
    text = (ROOT / f"docs/tutorials/{name}.md").read_text()
    script = blocks(text, "sh")
    for data, (real, demo) in STAND_INS.items():
        script = script.replace(data, str(real if SHARED.exists() else demo))
    for folder in "configs", "data":
        (box.folder / folder).symlink_to(ROOT / folder)
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=box.folder,
        env=box.environment | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    shown = blocks(text, "text").splitlines()
    assert shown and [line for line in shown if line not in done.stdout.splitlines()] == []
