"""Starts llama.cpp's server on a loopback port, for the benchmark and the tests."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import ROOT

CONDA_LLAMA = ROOT / "tools/.pixi/envs/llama"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def llama_server(
    weights: Path, port: int, flags: str, log: Path, prefix: Path = CONDA_LLAMA
) -> Iterator[None]:
    """Waits until it listens, and ends it with SIGKILL."""
    options = f"--host 127.0.0.1 --port {port} --offline {flags}".split()
    command = [f"{prefix}/bin/llama-server", "-m", str(weights), *options]
    environment = os.environ | {"LD_LIBRARY_PATH": str(prefix / "lib")}
    with (
        log.open("w") as file,
        subprocess.Popen(command, env=environment, stdout=file, stderr=file) as server,
    ):
        try:
            while "listening on" not in log.read_text():
                if server.poll() is not None:
                    raise RuntimeError(log.read_text())
                time.sleep(0.05)
            yield
        finally:
            server.kill()
