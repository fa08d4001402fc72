"""Starts llama.cpp's server on a loopback port, for the benchmark and the tests."""

import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import ROOT

PROGRAM = ROOT / ".pixi/envs/llama/bin/llama-server"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def llama_server(weights: Path, port: int, flags: str, log: Path) -> Iterator[None]:
    """Waits until it listens, and ends it with SIGKILL."""
    options = f"--host 127.0.0.1 --port {port} --offline {flags}".split()
    with (
        log.open("w") as file,
        subprocess.Popen([PROGRAM, "-m", weights, *options], stdout=file, stderr=file) as server,
    ):
        try:
            while "is listening on" not in log.read_text():
                if server.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.05)
            yield
        finally:
            server.kill()
