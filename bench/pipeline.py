"""Measures what surrounds scoring: importing a graph, finding paths, and memory over a long run."""

import gzip
import random
import string
import tempfile
from pathlib import Path

from measure import KGPROBE, ROOT, describe_machine, graph_flags, measure, print_table, study_inputs

MODEL = "google/flan-t5-small"
DUMP_ROWS = 30_000_000
RELATIONS = ("RelatedTo",) * 5 + ("Synonym", "FormOf", "DerivedFrom", "IsA", "HasContext")
LANGUAGES = ("fr", "de", "it", "es", "ja", "ru", "pt", "nl", "fi")


def write_dump(path: Path) -> None:
    """Rows shaped like ConceptNet's and, like its, sorted by their start; a tenth are English."""
    generator = random.Random(0)
    terms = sorted(
        "".join(generator.choices(string.ascii_lowercase, k=generator.randint(4, 14)))
        for _ in range(1_000_000)
    )
    partial = path.with_suffix(".partial")
    with gzip.open(partial, "wt", compresslevel=6) as file:
        for row in range(DUMP_ROWS):
            language = "en" if row % 10 == 0 else LANGUAGES[row // 1000 % len(LANGUAGES)]
            relation = "/r/" + RELATIONS[row // 10 % len(RELATIONS)]
            head = f"/c/{language}/{terms[row * len(terms) // DUMP_ROWS]}/n"
            tail = f"/c/{language}/{generator.choice(terms)}"
            file.write(
                f"/a/[{relation}/,{head}/,{tail}/]\t{relation}\t{head}\t{tail}\t"
                f'{{"dataset": "/d/wiktionary/{language}", "license": "cc:by-sa/4.0", "sources": '
                f'[{{"contributor": "/s/resource/wiktionary/{language}", "process": '
                f'"/s/process/wikiparsec/1"}}], "weight": {1 + row % 4}.0}}\n'
            )
    partial.rename(path)


def main() -> None:
    dump = ROOT / "build" / "synthetic-conceptnet.csv.gz"
    if not dump.exists():
        print(f"Writing {dump}, once", flush=True)
        write_dump(dump)
    questions, graph = study_inputs()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def kgprobe(stage: str, *flags: object, output: str = "/dev/null") -> list[object]:
            return [KGPROBE, stage, *flags, "--cache-dir", folder, "-o", folder / output]

        def run(limit: int) -> list[object]:
            inputs = ["-i", questions, *graph_flags(graph), "--model", MODEL, "--limit", limit]
            return kgprobe(
                "run", *inputs, "--max-statements", 2, "--conditions", "gold,noise@3", output="run"
            )

        commands = {
            "`zcat` on the synthetic dump": ["sh", "-c", 'zcat "$0" > /dev/null', dump],
            "`index` on the synthetic dump": kgprobe("index", "--graph", dump),
            f"`index` on {graph.name}": kgprobe("index", *graph_flags(graph)),
            "`ground`": kgprobe("ground", "-i", questions, *graph_flags(graph), output="grounded"),
            "`extract-paths`": kgprobe(
                "extract-paths", "-i", folder / "grounded", *graph_flags(graph)
            ),
            "`score`": kgprobe("score", "-i", questions, "--model", MODEL),
            "`run`, 100 questions": run(100),
            "`run`, 1,000 questions": run(1000),
        }
        results = {title: measure(command) for title, command in commands.items()}
    print(f"{questions.name}, {MODEL}; {describe_machine()}\n")
    print_table(
        ["", "seconds", "peak MB"],
        [
            [title, f"{one.seconds:.1f}", f"{one.peak_megabytes:.0f}"]
            for title, one in results.items()
        ],
    )


if __name__ == "__main__":
    main()
