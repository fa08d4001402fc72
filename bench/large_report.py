"""Measures `kgprobe report` on many questions, made by repeating a run's records under new ids."""

import argparse
import gzip
import json
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measure import KGPROBE, ROOT, describe_machine, measure

NUMBERING = ("id", "index", "of")


def bodies(source: Path) -> list[str]:
    """Each record's JSON after its opening brace, without its numbering."""
    with (gzip.open if source.suffix == ".gz" else open)(source, "rt") as lines:
        records = (json.loads(line) for line in lines)
        return [
            json.dumps(
                {k: v for k, v in record.items() if k not in NUMBERING}, separators=(",", ":")
            )[1:]
            for record in records
            if "variant" not in record
        ]


def write_repeated(source: Path, count: int, target: Path) -> None:
    with target.open("w") as file:
        for index, body in enumerate(islice(cycle(bodies(source)), count)):
            file.write(f'{{"id":"q{index}","index":{index},"of":{count},{body}\n')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--records", type=Path, default=ROOT / "data/results/flan-t5-small.jsonl.gz"
    )
    parser.add_argument("--questions", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        records = Path(name) / "records.jsonl"
        write_repeated(options.records, options.questions, records)
        taken = measure([KGPROBE, "report", "-i", records, "-o", Path(name) / "report"])
        print(describe_machine())
        print(
            f"{options.questions} questions in {records.stat().st_size / 1e9:.1f} GB: "
            f"{taken.seconds:.1f} s, and {taken.peak_megabytes:.0f} MB at the peak"
        )


if __name__ == "__main__":
    main()
