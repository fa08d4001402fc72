"""The Hugging Face Hub's habits, and its client's."""

import hashlib
from contextlib import contextmanager

import pytest
from conftest import DECODER
from server_mocks import QUESTION, listening

COMMIT = "c" * 40
REPOSITORY = "hf/hub/models--owner--tiny"


@contextmanager
def hub(box, faults):
    """`faults` has, by a file's name, the replies to give first."""

    def respond(request):
        file = DECODER / request.path.rpartition("/")[2]
        if faults.get(file.name):
            return faults[file.name].pop(0)
        if not file.exists():
            return 404, b"", {"X-Repo-Commit": COMMIT, "X-Error-Code": "EntryNotFound"}
        data = file.read_bytes()
        return 200, data, {"X-Repo-Commit": COMMIT, "ETag": hashlib.sha256(data).hexdigest()}

    with listening(respond) as server:
        kept = {key: value for key, value in box.environment.items() if not key.startswith("HF_")}
        box.environment = kept | {"HOME": str(box.folder), "HF_HOME": "~/hf"}
        box.environment["HF_ENDPOINT"] = server.url
        yield server


def format_of(box):
    return box.stage("score", [QUESTION], "--model", "owner/tiny")[0]["model"]["format"]


def markers(box):
    return {file.name for file in box.folder.glob(f"{REPOSITORY}/.no_exist/*/*")}


@pytest.mark.parametrize("name", ["tokenizer_config.json", "chat_template.jinja"])
def test_one_bare_404_changes_no_format(box, name):
    with hub(box, {name: [(404, b"")]}):
        assert format_of(box) == "chat"
    assert markers(box) == {"special_tokens_map.json"}


def test_a_tokenizer_config_is_never_assumed_absent(box):
    with hub(box, {"tokenizer_config.json": [(404, b"")] * 2}):
        done = box.call("score", "-i", box.write("q.jsonl", [QUESTION]), "--model", "owner/tiny")
        assert done.returncode == 1
        assert "gave no tokenizer_config.json" in done.stderr
        assert "tokenizer_config.json" not in markers(box)
        (box.folder / REPOSITORY / ".no_exist" / COMMIT / "tokenizer_config.json").touch()
        assert format_of(box) == "chat"
    assert (box.folder / REPOSITORY / "snapshots" / COMMIT / "tokenizer_config.json").exists()
    assert "tokenizer_config.json" not in markers(box)


def test_a_rate_limit_a_saved_token_and_a_cache_that_takes_no_marker(box):
    (box.folder / "login").write_text("secret\n")
    (box.folder / REPOSITORY).mkdir(parents=True)
    (box.folder / REPOSITORY / ".no_exist").touch()  # Unlike a permission, this stops root too.
    limits = [(429, b"", {"Retry-After": 0}), (429, b"", {"RateLimit": '"api";r=0;t=0'})]
    with hub(box, {"config.json": [*limits], "model.safetensors": limits * 2}) as server:
        box.environment["HF_TOKEN_PATH"] = "~/login"
        assert format_of(box) == "chat"
    assert {one.headers["Authorization"] for one in server.requests} == {"Bearer secret"}


def test_another_process_s_partial_file_is_never_written_to(box):
    weights = (DECODER / "model.safetensors").read_bytes()
    blobs = box.folder / REPOSITORY / "blobs"
    blobs.mkdir(parents=True)
    blob = blobs / hashlib.sha256(weights).hexdigest()
    with blob.with_suffix(".incomplete").open("w+b", buffering=0) as other, hub(box, {}) as server:
        other.write(weights[:100])
        format_of(box)
        other.seek(0)
        assert other.read() == weights[:100]
    assert server.requests[-1].headers["Range"] == "bytes=100-"
    assert blob.read_bytes() == weights
    assert not list(blobs.glob("*.incomplete"))
