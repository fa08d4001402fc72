"""The steps of scripts/check-gpu. Each one's outcome is on disk before the next begins."""

import argparse
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
ARCHIVE = ROOT / "build/kgprobe-prefix.tar.xz"
PREFIX = ROOT / "build/prefix"
BUILD = Path(os.environ.get("KGPROBE_BUILD", ROOT / "build/wheel")).resolve()
STEPS = ("build", "test", "bench")
DEVICE = os.environ.get("DEVICE", "cuda")
SHAPES = os.environ.get("SHAPES", "flan-t5-small:40000 mistral-7b:2000").split()
# Each test is a process with a CUDA context of its own, which takes half a gigabyte.
TEST_JOBS = min(8, len(os.sched_getaffinity(0)))
# So that tests which hang leave time for the benchmark.
TESTS_SHARE_OF_TIME = 0.3


class Check:
    """Runs commands against one deadline, into log.txt and results.json."""

    def __init__(self, folder: Path, seconds: float) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.seconds = seconds
        self.start = time.monotonic()
        self.lock = threading.Lock()
        self.results: dict[str, Any] = {"passed": False, "steps": {}, "figures": {}}
        (folder / "log.txt").write_text("")
        self.record("device", DEVICE)

    def elapsed(self) -> float:
        return time.monotonic() - self.start

    def say(self, name: str, line: str) -> None:
        text = f"{self.elapsed():4.0f} s  {name}: {line}\n"
        with self.lock, open(self.folder / "log.txt", "a") as log:
            log.write(text)
            print(text, end="", flush=True)

    def record(self, key: str, value: object, section: str | None = None) -> None:
        with self.lock:
            (self.results[section] if section else self.results)[key] = value
            partial = self.folder / "results.partial"
            partial.write_text(json.dumps(self.results, indent=2) + "\n")
            partial.replace(self.folder / "results.json")

    def run(self, name: str, command: Sequence[object], share_of_time: float = 1) -> bool:
        """A line of output that is a JSON object goes among the figures."""
        began = self.elapsed()
        allowed = min(self.seconds - began, share_of_time * self.seconds)
        self.record(name, {"outcome": "running"}, "steps")
        outcome = self.outcome_of(name, command, allowed) if allowed > 0 else "not started"
        self.record(name, {"outcome": outcome, "seconds": round(self.elapsed() - began)}, "steps")
        self.say(name, outcome)
        return outcome == "passed"

    def outcome_of(self, name: str, command: Sequence[object], allowed: float) -> str:
        try:
            child = subprocess.Popen(
                [str(word) for word in command],
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                start_new_session=True,
            )
        except OSError as error:
            self.say(name, str(error))
            return "failed"
        end = self.elapsed() + allowed
        timer = threading.Timer(allowed, os.killpg, [child.pid, signal.SIGKILL])
        timer.start()
        figures: dict[str, Any] = {}
        try:
            for line in child.stdout or []:
                self.say(name, line.rstrip())
                if line.startswith('{"figure"'):
                    figure = json.loads(line)
                    figures[figure.pop("figure")] = figure
                    self.record(name, dict(figures), "figures")
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        if child.wait() == 0:
            return "passed"
        return "out of time" if self.elapsed() >= end else "failed"


def build(check: Check) -> bool:
    torch = importlib.util.find_spec("torch")
    if torch is None or torch.origin is None:
        check.say("build", f"{sys.executable} has no PyTorch; name another Python in $PYTHON")
        return False
    if not ARCHIVE.exists():
        check.say("build", f"{ARCHIVE} is missing; make it with `scripts/pixi run pack-prefix`")
        return False
    shutil.rmtree(PREFIX, ignore_errors=True)
    PREFIX.mkdir()
    # An old-style rpath also serves the libraries' own dependencies, and the prefix's C++ runtime
    # is newer than most compilers'.
    settings = [
        "-DCMAKE_BUILD_TYPE=Release",
        "-DKGPROBE_LLAMA_PREFIX=",
        f"-DCMAKE_PREFIX_PATH={PREFIX};{Path(torch.origin).parent}",
        f"-DCMAKE_BUILD_RPATH={PREFIX}/lib",
        f"-DCMAKE_EXE_LINKER_FLAGS=-L{PREFIX}/lib -Wl,--disable-new-dtags",
    ]
    targets = ["kgprobe_cli", "kgprobe_tests", "kgprobe_warm_rate"]
    return (
        check.run("unpack", ["tar", "-C", PREFIX, "-xJf", ARCHIVE])
        and check.run("configure", ["cmake", "-S", ROOT, "-B", BUILD, "-G", "Ninja", *settings])
        and check.run("compile", ["cmake", "--build", BUILD, "--target", *targets])
    )


def write_references(check: Check) -> None:
    command = [sys.executable, "tests/reference/make_references.py", "build/references"]
    check.run("references", [*command, "--offline"])


def write_checkpoints(check: Check, folder: Path) -> None:
    for shape in (entry.split(":")[0] for entry in SHAPES):
        command = [sys.executable, "bench/random_checkpoint.py", shape, folder / shape]
        check.run(f"{shape} checkpoint", command)


def test(check: Check) -> None:
    chosen = "cuda|Cuda" if DEVICE != "cpu" else "cpu_float32|CudaSource"
    ctest = ["ctest", "--test-dir", BUILD, "--output-on-failure", "--no-tests=error"]
    pytest = [sys.executable, "-m", "pytest", "-q", "-rs", "-p", "no:cacheprovider"]
    commands = {
        "kernel tests": [*ctest, "--parallel", TEST_JOBS, "--tests-regex", chosen],
        "command tests": [*pytest, "-n", TEST_JOBS, "tests/outputs/test_gpu.py"],
    }
    with ThreadPoolExecutor() as pool:
        for name, command in commands.items():
            pool.submit(check.run, name, command, TESTS_SHARE_OF_TIME)


def bench(check: Check, checkpoints: Path) -> None:
    for entry in SHAPES:
        shape, prompts = entry.split(":")
        command = [sys.executable, "bench/gpu_speed.py", checkpoints / shape, "--device", DEVICE]
        check.run(shape, [*command, "--prompts", prompts])


def run_steps(check: Check, steps: Sequence[str], checkpoints: Path) -> bool:
    # What needs only Python is made while the program compiles.
    with ThreadPoolExecutor() as pool:
        if "test" in steps:
            pool.submit(write_references, check)
        if "bench" in steps:
            pool.submit(write_checkpoints, check, checkpoints)
        if "build" in steps and not build(check):
            return False
    check.run("doctor", [BUILD / "kgprobe", "doctor"])
    if "test" in steps:
        test(check)
    if "bench" in steps:
        bench(check, checkpoints)
    return all(step["outcome"] == "passed" for step in check.results["steps"].values())


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/check-gpu")
    parser.add_argument("words", nargs="*", metavar="FOLDER|build|test|bench")
    parser.add_argument("--seconds", type=float, default=525, help="stop after so long")
    options = parser.parse_intermixed_args()
    folders = [word for word in options.words if word not in STEPS]
    if len(folders) > 1:
        parser.error(f"name one folder, and any of the steps {', '.join(STEPS)}")
    steps = [word for word in options.words if word in STEPS] or STEPS

    os.environ.update(KGPROBE_BUILD=str(BUILD), HF_HUB_OFFLINE="1", PYTHONUNBUFFERED="1")
    if DEVICE != "cpu":
        os.environ["KGPROBE_REQUIRE_TOOLS"] = "1"  # So that tests which find no GPU fail.
    (ROOT / "build").mkdir(exist_ok=True)
    check = Check(Path(folders[0]) if folders else ROOT / "build/gpu-check", options.seconds)
    with tempfile.TemporaryDirectory(prefix="random-", dir=ROOT / "build") as checkpoints:
        passed = run_steps(check, steps, Path(checkpoints))
    check.record("passed", passed)
    for name, step in check.results["steps"].items():
        if step["outcome"] != "passed":
            check.say("check-gpu", f"{name}: {step['outcome']}")
    check.say("check-gpu", f"{'passed' if passed else 'FAILED'}; see {check.folder}")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
