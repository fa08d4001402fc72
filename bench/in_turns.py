"""kgprobe's share of the limit, with a shared machine's drift cancelled.

A neighbour on the same core can take a third of its speed, from one second to the next. The limit's
best moment then has no neighbour, and a run of a minute nearly always does. So here a run is paused
again and again for a short trial of the matrix product, and the means of both are compared.
"""

import math
import os
import signal
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

from contenders import Limit, score_command, scored_in
from measure import CORES
from own_kernel import OWN_KERNEL, own_rate, rate_of_layer
from workload import Workload

TURN_SECONDS = 0.3
ROWS = 192  # They stay in L2, as the limit's best case does.


def share_in_turns(
    workload: Workload, dtype: str, limit: Limit, loaded_after: float = math.inf
) -> float | None:
    """`dtype` is that of the products. None if the run ends before each shape has had a turn.

    The turns begin with the first record, or once the seconds `loaded_after` have passed.
    """
    trials: list[list[float]] = [[] for _ in limit.shapes]
    paused = 0.0
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(CORES) as pool:
        records, log = Path(name, "records"), Path(name, "log")
        command = [str(word) for word in score_command(workload, Path(name))]
        with records.open("w") as stdout, log.open("w") as stderr:
            child = subprocess.Popen(command, stdout=stdout, stderr=stderr)
        # Only pauses within the time that kgprobe reports may be taken off it.
        loaded = time.perf_counter() + loaded_after
        while child.poll() is None and records.stat().st_size == 0 and time.perf_counter() < loaded:
            time.sleep(0.01)
        for shape, own_trials in cycle(zip(limit.shapes, trials, strict=True)):
            time.sleep(TURN_SECONDS)
            if child.poll() is not None or scored_in(log.read_text()):
                break
            start = time.perf_counter()
            os.kill(child.pid, signal.SIGSTOP)
            try:
                cores = [pool.submit(own_rate, dtype, ROWS, *shape) for _ in range(CORES)]
                own_trials.append(sum(core.result() for core in cores))
            finally:
                os.kill(child.pid, signal.SIGCONT)
            paused += time.perf_counter() - start
        child.wait()
        scored = scored_in(log.read_text())
        if scored is None:
            raise SystemExit(f"kgprobe failed with status {child.returncode}:\n{log.read_text()}")
    if not all(trials):
        return None
    own = rate_of_layer(limit.shapes, [statistics.mean(rates) for rates in trials])
    best = own * max(limit.rates.values()) / limit.rates[OWN_KERNEL]
    count, seconds = scored
    return count / (seconds - paused) * limit.gigaflop / best
