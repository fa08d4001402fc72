import json
import os
import re
import shlex
import subprocess

import jsonschema
import pytest
import yaml
from conftest import DEMO, PROGRAM, ROOT, TINY_MODEL


def test_each_command_has_an_example_and_those_of_the_stages_run_in_turn(box):
    names = re.findall(r"^  ([a-z-]+)  ", box.succeed("--help"), re.MULTILINE)
    examples = {
        name: shlex.split(box.succeed(name, "--help").split("Example:")[1])[1:] for name in names
    }
    assert all(words[0] == name for name, words in examples.items())
    box.succeed("init")
    assert "already there" in box.fail("init")
    for name in names[names.index("vary") : names.index("attribute") + 1]:
        words = [TINY_MODEL if word.startswith("google/") else word for word in examples[name]]
        box.succeed(
            *words,
            "--limit",
            2,
            *{"features": ["--embedder", "none"], "sample": ["--samples", 6]}.get(name, []),
        )

    schema = json.loads(box.succeed("schema", "record"))
    files = ["results.jsonl", "features.jsonl", "attributed.jsonl"]
    for record in [one for file in files for one in box.records(file)]:
        jsonschema.validate(record, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(record | {"band": "middling"}, schema)


def test_every_config_fits_the_schema(box):
    schema = json.loads(box.succeed("schema", "config"))
    for path in [*ROOT.glob("configs/*.yaml"), *ROOT.glob("data/starter/*.yaml")]:
        jsonschema.validate(
            yaml.safe_load(re.sub(r"^# (\w+: )", r"\1", path.read_text(), flags=re.MULTILINE)),
            schema,
        )
    for wrong in ({"modles": "x"}, {"rule": "strict"}, {"samples": "many"}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)


def test_the_settings_page_is_current(box):
    assert (ROOT / "docs/settings.md").read_text() == box.succeed("schema", "settings")


def test_quiet_leaves_stderr_empty(box):
    done = box.call("score", "-q", "-i", DEMO / "questions.jsonl", "--model", TINY_MODEL)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("line", "offers"),
    [("str", "stratify"), ("status --ru", "--rule"), ("status --rule s", "stepdown slides")],
)
def test_bash_completes(box, line, offers):
    script = (
        box.succeed("completion", "bash")
        + f"COMP_WORDS=(kgprobe {line}); COMP_CWORD={len(line.split())}\n"
        + "_kgprobe; echo ${COMPREPLY[*]}"
    )
    assert (
        subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.strip()
        == offers
    )


def test_an_installed_program_and_library_work_outside_the_checkout(box):
    def in_build_environment(*command):
        variables = {
            key: value for key, value in os.environ.items() if not key.startswith(("PIXI", "CONDA"))
        }
        subprocess.run(
            [ROOT / "scripts/pixi", "run", "-e", "default", *command],
            cwd=ROOT,
            env=variables,
            check=True,
        )

    prefix, build = box.folder / "prefix", box.folder / "build"
    in_build_environment("cmake", "--install", PROGRAM.parent, "--prefix", prefix)
    for command in (
        ["init", "study"],
        ["run", "--config", "study/experiment.yaml", "--limit", "2", "--model", TINY_MODEL],
    ):
        subprocess.run(
            [prefix / "bin/kgprobe", *command], cwd=box.folder, env=box.environment, check=True
        )
    assert (box.folder / "study/runs/first/report/index.html").exists()

    in_build_environment(
        "cmake",
        "-G",
        "Ninja",
        "-S",
        "examples/score",
        "-B",
        build,
        f"-DCMAKE_PREFIX_PATH={prefix};{ROOT}/.pixi/envs/default",
    )
    in_build_environment("cmake", "--build", build)
    printed = subprocess.run(
        [build / "score", TINY_MODEL], capture_output=True, text=True, check=True
    ).stdout
    question = {"question": "Is ice cold?", "choices": ["yes", "no"]}
    (scored,) = box.stage(
        "score", [question], "--model", TINY_MODEL, "--base-template", "{question}"
    )
    assert list(map(float, printed.split())) == pytest.approx(scored["base"]["logprobs"], rel=1e-4)
