"""A later command on a run's folder has that run's numbers."""

import json

import pytest

CHOSEN = ["--aggregation", "product", "--no-skip-pathless", "--resamples", 200]
SMALL = ["--limit", 12, "--max-statements", 3, "--conditions", "rival@2,noise@3"]


@pytest.fixture(scope="module")
def runs(module_box):
    module_box.run_demo(*SMALL, *CHOSEN, output="chosen")
    module_box.run_demo(*SMALL, output="usual")
    return module_box


def table(box, folder):
    return box.read(f"{folder}/table1.json")


def test_a_report_takes_the_runs_settings(runs):
    assert table(runs, "chosen/report") != table(runs, "usual/report")
    (part,) = runs.folder.glob("chosen/*/intervene.jsonl")
    for source in "chosen", part.parent:
        runs.succeed("report", "-i", source, "-o", "again")
        assert table(runs, "again") == table(runs, "chosen/report")


def test_flags_and_a_config_come_first(runs):
    (runs.folder / "c.yaml").write_text("aggregation: mean\nresamples: 1000\n")
    runs.succeed("report", "-i", "chosen", "--config", "c.yaml", "--skip-pathless", "-o", "back")
    assert table(runs, "back") == table(runs, "usual/report")


def test_a_merge_takes_its_shards_settings(runs):
    demo = json.loads(runs.read("chosen/manifest.json"))["config"]
    inputs = ["-i", *demo["questions"], "--graph", demo["graph"], "--model", *demo["models"]]
    for shard in "0/2", "1/2":
        runs.succeed("run", *inputs, *SMALL, *CHOSEN, "--shard", shard, "-o", "parts")
    runs.succeed("merge", "-i", "parts")
    assert table(runs, "parts/report") == table(runs, "chosen/report")


def test_runs_that_differ_need_a_choice(runs):
    assert "choose one for both with --" in runs.fail("compare", "chosen", "usual")
    runs.succeed("compare", "chosen", "usual", *CHOSEN)


def test_the_first_releases_default_was_no_choice(box):
    box.run_demo(*SMALL)
    manifest = json.loads(box.read("run/manifest.json"))
    manifest["config"]["skip_pathless"] = False
    del manifest["config"]["digits"]
    (box.folder / "run/manifest.json").write_text(json.dumps(manifest))
    box.succeed("report", "-i", "run", "-o", "r")
    assert table(box, "r") == table(box, "run/report")
