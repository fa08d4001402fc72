"""Against llama.cpp's and Ollama's own servers, on loopback."""

import json
import os
import shutil
import subprocess

import pytest
from conftest import DEMO, ROOT
from llama_server import free_port, llama_server
from server_mocks import QUESTION, fail_to_sample, sample
from slurm_cluster import wait_for

WEIGHTS = ROOT / "build/references/gguf_files/smollm2.gguf"
LETTER = ["--target", "letter"]


def test_llama_cpp_scores_by_chat_as_the_local_scorer_does(box):
    port = free_port()
    model = json.dumps({"url": f"http://127.0.0.1:{port}", "name": "served", "concurrency": 1})
    limit = int(os.environ.get("KGPROBE_TEST_QUESTIONS", "6"))
    questions = box.records(DEMO / "questions.jsonl")[:limit]
    long = QUESTION | {"question": "Why? " * 600}
    with llama_server(WEIGHTS, port, "-c 512 -t 2", box.folder / "server.log"):
        *served, lost = box.stage("score", [*questions, long], "--model", model, *LETTER)
        again = box.call("score", "-i", "stage-input.jsonl", "--model", model, *LETTER)
        drawn = sample(box, model, "--max-new-tokens", 3, samples=6)["samples"]["none"]
    assert f"{len(questions)} cached" in again.stderr
    assert lost["base"] == {"unmeasured": "the prompt is beyond the model's window"}
    assert len(set(drawn["responses"])) > 1
    local = box.stage("score", questions, "--model", "HuggingFaceTB/SmolLM2-135M-Instruct", *LETTER)
    gaps = {True: [], False: []}
    for ours, theirs in zip(local, served, strict=True):
        pairs = zip(ours["base"]["probs"], theirs["base"]["probs"], strict=True)
        gap = max(abs(one - other) for one, other in pairs)
        gaps["unlisted" not in theirs["base"]].append(gap)
        assert gap <= theirs["base"].get("unlisted", {"bound": 0.02})["bound"]
    assert gaps[True]
    print({listed: (len(found), max(found, default=0)) for listed, found in gaps.items()})


@pytest.mark.skipif(not shutil.which("ollama"), reason="ollama is not on the PATH")
def test_ollamas_top_k_and_cut_prompts_are_caught(box):
    host = f"127.0.0.1:{free_port()}"
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(box.folder),
        "OLLAMA_HOST": host,
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": "256",
    }

    def create(name, *lines):
        (box.folder / "Modelfile").write_text("\n".join(lines))
        subprocess.run(
            ["ollama", "create", name],
            cwd=box.folder,
            env=environment,
            capture_output=True,
            check=True,
        )
        return {"url": f"http://{host}", "name": name}

    record = QUESTION | {"context": "Dogs bark. " * 150}
    brief = ["--max-new-tokens", 2]
    with (
        (box.folder / "server.log").open("w") as log,
        subprocess.Popen(["ollama", "serve"], env=environment, stdout=log, stderr=log) as server,
    ):
        try:
            wait_for(lambda: "Listening on" in box.read("server.log"), 30)
            stock = json.dumps(create("stock", f"FROM {WEIGHTS}", "PARAMETER num_thread 1"))
            assert "with top_k: 40" in fail_to_sample(box, stock, *brief)
            (scored,) = box.stage("score", [QUESTION], "--model", stock, *LETTER)
            assert min(scored["base"]["probs"]) > 0

            settings = ["top_k 0", "min_p 0", "repeat_penalty 1"]
            plain = create("plain", "FROM stock", *(f"PARAMETER {one}" for one in settings))
            message = fail_to_sample(box, json.dumps(plain), *brief, record=record)
            assert "cut a prompt" in message
            assert "OLLAMA_CONTEXT_LENGTH" in message
            skipping = json.dumps(plain | {"skip_cut_prompts": True})
            samples = sample(box, skipping, *brief, record=record)["samples"]
        finally:
            server.terminate()
    assert len(samples["none"]["responses"]) == 1
    assert samples["gold"] == {"unmeasured": "the prompt is beyond the model's window"}
