"""Times each stage that needs no model, at the usual size and at ten times that.

The graph is synthetic: one block of two million edges, or ten such blocks, so that a question has
as many paths at either size. The scored and sampled records are the shipped ones, under new ids.
"""

import json
import random
import statistics
import string
import tempfile
from itertools import accumulate
from pathlib import Path

from large_report import write_repeated
from measure import KGPROBE, ROOT, Measured, describe_machine, measure, print_table

QUESTIONS = 1200
EDGES = 2_000_000
CONCEPTS = 400_000
RELATIONS = ("RelatedTo", "IsA", "AtLocation", "UsedFor", "PartOf")
FACTOR = 10
COMMANDS = {
    "`index`": "index --graph graph.tsv --graph-preset conceptnet -o graph.index",
    "`ground`": "ground -i questions.jsonl --graph graph.index -o grounded",
    "`extract-paths`": "extract-paths -i grounded --graph graph.index -o /dev/null",
    "`vary`": "vary -i questions.jsonl --rotations 4 --wordings all -o /dev/null",
    "`stratify`": "stratify -i scored -o /dev/null",
    "`merge`": "merge -i part-0 part-1 -o /dev/null",
    "`export`": "export -i scored -o /dev/null",
    "`policy`": "policy -i scored",
    "`compare`": "compare scored scored",
    "`report`": "report -i scored -o report",
    "`status`": "status -i drawn -o /dev/null",
    "`report`, for KScope": "report -i drawn -o kscope-report",
}


def write_block(number: int, folder: Path) -> None:
    generator = random.Random(number)
    terms = ["".join(generator.choices(string.ascii_lowercase, k=9)) for _ in range(CONCEPTS)]
    # As in ConceptNet, a few concepts have thousands of edges, and most have a few.
    weights = list(accumulate(1 / (rank + 100) for rank in range(CONCEPTS)))

    def draw(count: int) -> list[str]:
        return generator.choices(terms, cum_weights=weights, k=count)

    with (folder / "graph.tsv").open("a") as file:
        for row, (head, tail) in enumerate(zip(draw(EDGES), draw(EDGES), strict=True)):
            file.write(f"{RELATIONS[row % len(RELATIONS)]}\t{head}\t{tail}\n")
    with (folder / "questions.jsonl").open("a") as file:
        for _ in range(QUESTIONS):
            question = {"question": f"What is {' '.join(draw(6))}?", "choices": draw(5)}
            file.write(json.dumps(question) + "\n")


def kgprobe(words: str, folder: Path) -> Measured:
    return measure(["sh", "-c", f'cd "$1" && exec "$0" {words} --no-cache', KGPROBE, folder])


def write_inputs(blocks: int, folder: Path) -> None:
    folder.mkdir()
    for number in range(blocks):
        write_block(number, folder)
    results = ROOT / "data/results"
    write_repeated(results / "flan-t5-small.jsonl.gz", blocks * QUESTIONS, folder / "scored")
    write_repeated(
        results / "kscope/pubmedqa-scored.jsonl.gz", blocks * QUESTIONS, folder / "drawn"
    )
    for shard in range(2):
        kgprobe(f"stratify -i scored --shard {shard}/2 -o part-{shard}", folder)


def compare(words: str, usual_folder: Path, large_folder: Path) -> list[str]:
    """The usual runs surround the large one and take as long, so a machine's drift sways both."""
    usual = [kgprobe(words, usual_folder) for _ in range(FACTOR // 2)]
    large = kgprobe(words, large_folder)
    usual += [kgprobe(words, usual_folder) for _ in range(FACTOR // 2)]
    seconds = statistics.mean(run.seconds for run in usual)
    times = [f"{seconds:.2f}", f"{large.seconds:.2f}", f"{large.seconds / seconds:.1f}"]
    return [*times, f"{usual[0].peak_megabytes:.0f}", f"{large.peak_megabytes:.0f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        usual, large = Path(name, "usual"), Path(name, "large")
        write_inputs(1, usual)
        write_inputs(FACTOR, large)
        rows = [[title, *compare(words, usual, large)] for title, words in COMMANDS.items()]
    print(f"{QUESTIONS} questions and {EDGES} edges, then {FACTOR} times; {describe_machine()}\n")
    print_table(["", "Seconds", "Ten times", "Ratio", "Peak MB", "Ten times"], rows)


if __name__ == "__main__":
    main()
