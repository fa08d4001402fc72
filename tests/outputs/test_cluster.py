import os
import subprocess
import threading

import pytest
from chat_server import prompt_of, serving
from conftest import DEMO, ROOT, TINY_MODEL
from slurm_cluster import slurm_cluster, wait_for

ACCEPTANCE = [
    "-i",
    DEMO / "questions.jsonl",
    "--graph",
    DEMO / "graph.tsv",
    "--limit",
    7,
    "--rotations",
    1,
    "--vary-limit",
    2,
]
KSCOPE = [
    "--config",
    ROOT / "configs/kscope-demo.yaml",
    "--limit",
    4,
    "--samples",
    6,
    "--max-new-tokens",
    3,
    "--embedder",
    "none",
    "--augmentations",
    "credibility",
]


def files_in(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for path in [*folder.glob("*/*.jsonl"), *folder.glob("report/*.csv")]
    }


@pytest.mark.parametrize("study", [ACCEPTANCE, KSCOPE], ids=["acceptance", "kscope"])
def test_merged_shards_equal_the_whole_run(box, study):
    run = ["run", *study, "--model", TINY_MODEL, "--no-cache"]
    box.succeed(*run, "-o", "whole")
    for shard in ("1/3", "2/3"):
        box.succeed(*run, "-o", "parts", "--shard", shard)
    assert "shard 0/3 is missing" in box.fail("merge", "-i", "parts")
    box.succeed(*run, "-o", "parts", "--shard", "3/3", "--seed", 1)
    assert "`seed`" in box.fail("merge", "-i", "parts")
    box.succeed(*run, "-o", "parts", "--shard", "3/3")
    box.succeed("merge", "-i", "parts")
    assert len(files_in(box.folder / "whole")) > 10
    assert files_in(box.folder / "parts") == files_in(box.folder / "whole")
    assert box.succeed("report", "-i", "parts") == box.succeed("report", "-i", "whole")


def test_a_stages_shards_are_checked(box):
    score = ["score", "-i", DEMO / "questions.jsonl", "--limit", 6, "--model", TINY_MODEL]
    for name, flags in {
        "a": ["0/2"],
        "b": ["1/2"],
        "mean": ["1/2", "--reduce", "mean"],
        "third": ["1/3"],
    }.items():
        box.succeed(*score, "-o", name, "--shard", *flags)
    assert box.succeed("merge", "-i", "b", "a") == box.succeed(*score)
    box.write("short", box.records("b")[:-1])
    box.write(
        "edited.jsonl",
        [one | {"question": "Other?"} for one in box.records(DEMO / "questions.jsonl")],
    )
    box.succeed("score", "-i", "edited.jsonl", *score[3:], "--shard", "1/2", "-o", "edited")
    causes = {
        "a": "is also at",
        "mean": "`model` differs",
        "third": "another number",
        "short": "lacks record 5",
        "edited": "other questions",
    }
    for name, cause in causes.items():
        assert cause in box.fail("merge", "-i", "a", name, "-o", "merged")
    assert not (box.folder / "merged").exists()
    assert "already shard 0/2" in box.fail("stratify", "-i", "a", "--shard", "1/2")
    assert "cannot fill" in box.fail(*score, "--shard", "0/7")
    assert "each GPU once" in box.fail(*score, "--device", "cpu,cpu")


@pytest.mark.parametrize("needs_gpu", [False, True])
def test_a_sites_banner_its_gpus_and_its_shared_disk(box, needs_gpu):
    sbatch = box.folder / "sbatch"
    sbatch.write_text(f"""#!/bin/sh
echo "$SBATCH_GPUS $*" >> calls
{'case "$*" in *gres*) ;; *) exit 1 ;; esac' if needs_gpu else ""}
printf 'Welcome; 3 notices\\n2026\\n\\n4711;west\\nBye\\n'
""")
    sbatch.chmod(0o755)
    box.environment |= {"PATH": f"{box.folder}:{os.environ['PATH']}", "SBATCH_GPUS": "9"}
    options = "--gres gpu:1 --time=5 -G2 --mem-per-gpu=1G --dependency=afterok:1 -p gpu"
    models = ["--model", TINY_MODEL, "--writer", TINY_MODEL]
    printed = box.succeed("run", *KSCOPE, *models, "-o", "run", "--slurm", 2, "--sbatch", options)
    assert "shards as job 4711," in printed
    shards, merge, *retried = box.read("calls").splitlines()
    assert shards.startswith("9 ")
    assert options in shards
    assert merge.startswith(" --parsable")
    assert "merge.log --time=5 --dependency=afterok:1 -p gpu --dependency=afterok:4711 " in merge
    assert [options in call for call in retried] == [True] * needs_gpu
    assert not list(box.folder.rglob("*.sqlite*"))
    assert (box.folder / "run/slurm/shard.sh").stat().st_mode & 0o077 == 0

    (box.folder / "run/slurm/merge.sh").write_text("echo mine")
    assert "merge.sh" in box.call("run", *KSCOPE, *models, "-o", "run", "--slurm", 2).stderr
    assert box.read("run/slurm/merge.sh") == "echo mine"


def test_a_slurm_run_survives_pre_emption(box, tmp_path_factory):
    may_go_on = threading.Event()
    answered = []

    def answer(body):
        if "Question:" not in prompt_of(body):
            return "Cat"
        if len(answered) >= 20:
            may_go_on.wait()
        answered.append(body["seed"])
        return f"<answer>Option {1 + body['seed'] % 3}</answer>"

    def slurm(*command):
        return subprocess.run(
            command, env=box.environment, capture_output=True, text=True, check=True
        ).stdout

    with (
        slurm_cluster(tmp_path_factory.mktemp("slurm")) as variables,
        serving(answer) as (model, bodies),
    ):
        box.environment |= variables
        questions = [
            "-i",
            DEMO / "contexts.jsonl",
            "--limit",
            4,
            "--contexts",
            "none",
            "--samples",
            20,
        ]
        run = [
            "run",
            "--study",
            "kscope",
            *questions,
            "--model",
            model,
            "--no-features",
            "--note",
            "It's $(mine)",
        ]
        try:
            array = (
                box.succeed(
                    *run, "-o", "my run", "--slurm", 2, "--sbatch", "--time=5 --cpus-per-task=2"
                )
                .split()[5]
                .rstrip(",")
            )
            wait_for(
                lambda: (
                    sum("Question:" in prompt_of(body) for body in bodies) >= len(answered) + 8
                    and len(answered) >= 20
                )
            )
            finished = set(answered)
            slurm("scontrol", "requeue", f"{array}_0")
            wait_for((box.folder / "my run/slurm/cache-0/scores.sqlite").exists)
        finally:
            may_go_on.set()
        wait_for(lambda: not slurm("squeue", "-h"))
        assert all(answered.count(seed) == 1 for seed in finished)
        box.succeed(*run, "-o", "whole")
    assert files_in(box.folder / "my run") == files_in(box.folder / "whole")
    assert "$(mine)" in box.read("my run/report/index.html")
