"""What only shows on a terminal."""

import os
import select
import subprocess
import time
from contextlib import contextmanager

import pytest
from chat_server import serving
from conftest import DEMO, PROGRAM, require_programs


@contextmanager
def on_terminal(box, command, **variables):
    ours, theirs = os.openpty()
    with subprocess.Popen(
        list(map(str, command)),
        cwd=box.folder,
        env=box.environment | {"TERM": "xterm", "NO_COLOR": ""} | variables,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
    ) as process:
        try:
            yield ours
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def shown_until(terminal, text):
    shown = b""
    while text not in shown:
        assert select.select([terminal], [], [], 60)[0], shown
        shown += os.read(terminal, 4096)
    return shown


@pytest.mark.parametrize("no_color", ["", "1"])
def test_no_color_turns_off_the_status_line(box, no_color):
    with serving(lambda _: time.sleep(0.3) or "Option 1") as (model, _):
        flags = ["--model", model, "--samples", 1, "--limit", 2, "-o", "out"]
        command = ["sh", "-c", '"$@" && echo ended', "sh", PROGRAM, "sample", *flags, "-i"]
        with on_terminal(box, [*command, DEMO / "questions.jsonl"], NO_COLOR=no_color) as terminal:
            assert (b"\x1b" in shown_until(terminal, b"ended")) == (no_color == "")


def test_zsh_completes(box):
    require_programs("zsh")
    script = box.succeed("completion", "zsh") + "kgprobe() { echo \"<$*>\"; }; PROMPT='ready '\n"
    (box.folder / ".zshrc").write_text(script)
    with on_terminal(box, ["zsh", "--no-globalrcs"], ZDOTDIR=str(box.folder)) as terminal:
        shown_until(terminal, b"ready ")
        os.write(terminal, b"kgprobe stat\t--ru\tsl\t\n")
        assert b"<status --rule slides>" in shown_until(terminal, b">\r\n")
