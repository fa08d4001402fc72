"""Measures kgprobe's scoring in each precision beside other tools', on the same prompts."""

import argparse
import statistics
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

from contenders import (
    PEER_TITLES,
    Limit,
    Result,
    mean_error,
    run_kgprobe,
    run_limit,
    run_peer,
    score_command,
)
from in_turns import share_in_turns
from measure import CORES, describe_machine, doctor, measure, native_llama, print_table
from workload import Workload, prepare

# How many prompts kgprobe scores, and how many of those the peers do.
SIZES = {
    "google/flan-t5-small": (1536, 128),
    "google/flan-t5-large": (108, 16),
    "HuggingFaceTB/SmolLM2-135M-Instruct": (256, 24),
}
OTHER_SIZES = (256, 256)
# The mean error beyond which a contender's scores are wrong, rather than rounded.
AGREEMENT = {"float32": 1e-4, "bfloat16": 0.05, "int8": 0.05}


@dataclass
class Precision:
    workload: Workload
    limits: list[Limit] = field(default_factory=list)
    runs: list[Result] = field(default_factory=list)
    peers: dict[str, Result] = field(default_factory=dict)
    share_in_turns: float | None = None

    @property
    def ours(self) -> Result:
        return sorted(self.runs, key=lambda run: run.rate)[len(self.runs) // 2]

    @property
    def limit(self) -> Limit:
        return max(self.limits, key=lambda one: one.prompts_per_second)


def is_emulated(workload: Workload) -> bool:
    on_cpu = workload.device == "cpu" and workload.dtype == "bfloat16"
    return on_cpu and doctor()["bfloat16"].endswith("float32")


def products(workload: Workload) -> str:
    return "float32" if is_emulated(workload) else workload.dtype


def usual_peers(workload: Workload) -> list[str]:
    if workload.device != "cpu":
        return ["study"]
    if workload.dtype == "float32":
        if workload.is_t5:
            return ["study", "lm-eval", "ctranslate2"]
        return ["study", "lm-eval", "llama.cpp"] if native_llama() else ["study", "lm-eval"]
    if workload.dtype == "int8":
        return ["ctranslate2"]
    return [] if is_emulated(workload) else ["study"]


def print_results(precisions: list[Precision], study: Result) -> None:
    """Errors are against the first precision, whose own is against transformers."""
    rows = []
    first = precisions[0].ours
    for precision in precisions:
        ours, most = precision.ours, precision.limit.prompts_per_second
        dtype = precision.workload.dtype + (", emulated" if is_emulated(precision.workload) else "")
        in_turns = precision.share_in_turns
        for result in (ours, *precision.peers.values()):
            rows.append(
                [
                    f"{result.title}, {dtype}",
                    f"{result.rate:.2f}",
                    f"{ours.rate / most:.0%} of {most:.1f}" if result is ours else "",
                    f"{in_turns:.0%}" if result is ours and in_turns else "",
                    f"{result.rate / study.rate:.1f}",
                    f"{mean_error(result, study if result is first else first):.1e}",
                    f"{result.peak_megabytes:.0f}",
                ]
            )
    header = ["", "prompts/s", "limit", "in turns", "times the study's", "mean error", "peak MB"]
    print_table(header, rows)
    print(f"\nA prompt needs {precisions[0].limit.gigaflop:.2f} GFLOP. Matrix rates, in GFLOP/s:")
    for precision in precisions:
        rates = ", ".join(f"{kernel} {rate:.0f}" for kernel, rate in precision.limit.rates.items())
        print(f"  {precision.workload.dtype}: {rates}")
        for peer in precision.peers.values():
            if peer.build:
                print(f"  {peer.title} was built with {peer.build}")


def print_starts(precisions: list[Precision]) -> None:
    """Each run has a new prompt. The first of all also checksums the weights, which is kept."""
    with tempfile.TemporaryDirectory() as name:
        for precision in precisions:
            own = precision.workload
            seconds = statistics.median(
                measure(score_command(replace(own, prompts=[prompt]), Path(name))).seconds
                for prompt in own.prompts[:3]
            )
            print(f"Start to exit, for one new prompt in {own.dtype}: {seconds:.2f} s")


def compare(workload: Workload, peer_prompts: int, options: argparse.Namespace) -> None:
    precisions = [Precision(replace(workload, dtype=dtype)) for dtype in options.dtype]
    half = replace(precisions[0].workload, prompts=workload.prompts[: len(workload.prompts) // 2])
    single_rates = []
    with tempfile.TemporaryDirectory() as name:
        # These runs are short, so a busy moment on the machine would sway any one. They alternate,
        # and the table has kgprobe's median against the limit's best.
        for _ in range(options.repeats):
            for precision in precisions:
                own = precision.workload
                precision.limits.append(run_limit(replace(own, dtype=products(own)), Path(name)))
                precision.runs.append(run_kgprobe(own))
            if workload.device == "cpu":
                single_rates.append(run_kgprobe(half, ["--threads", 1]).rate)
        for precision in precisions if workload.device == "cpu" else []:
            own = precision.workload
            precision.share_in_turns = share_in_turns(own, products(own), precision.limit)
        for precision in precisions:
            fewer = replace(precision.workload, prompts=workload.prompts[:peer_prompts])
            for peer in usual_peers(fewer):
                if peer == "study" or f"{peer}:{fewer.dtype}" not in options.skip:
                    precision.peers[peer] = run_peer(peer, fewer, Path(name))
        fewer = replace(workload, dtype="float32", prompts=workload.prompts[:peer_prompts])
        study = precisions[0].peers.get("study") or run_peer("study", fewer, Path(name))

    print_results(precisions, study)
    if single_rates:
        gain = precisions[0].ours.rate / statistics.median(single_rates)
        print(f"{CORES} threads give {gain:.2f} times one, in {half.dtype}")
    print_starts(precisions)
    for precision in precisions:
        if mean_error(precision.ours, study) > AGREEMENT[precision.workload.dtype]:
            raise SystemExit(f"kgprobe's {precision.workload.dtype} disagrees with transformers")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", nargs="+", default=list(SIZES))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", nargs="+", choices=AGREEMENT, help="by default all the device's")
    parser.add_argument("--prompts", type=int, help="by default, chosen for the model")
    parser.add_argument("--peer-prompts", type=int, help="give the peers only the first so many")
    parser.add_argument("--repeats", type=int, default=3)
    rows = [f"{peer}:{dtype}" for peer in PEER_TITLES if peer != "study" for dtype in AGREEMENT]
    parser.add_argument("--skip", nargs="+", default=[], choices=rows, metavar="PEER:DTYPE")
    options = parser.parse_args()
    if not options.dtype:
        options.dtype = [one for one in AGREEMENT if one != "int8" or options.device == "cpu"]

    for model in options.model:
        count, peer_count = SIZES.get(model, OTHER_SIZES)
        workload = prepare(model, options.device, "float32", options.prompts or count)
        count = len(workload.prompts)
        peer_count = min(count, options.peer_prompts or options.prompts or peer_count)
        tokens = sum(len(row["prompt_ids"]) for row in workload.prompts) / count
        print(f"\n{model}: {count} prompts of {tokens:.0f} tokens, {peer_count} for the peers")
        print(f"{describe_machine()}\n", flush=True)
        compare(workload, peer_count, options)


if __name__ == "__main__":
    main()
