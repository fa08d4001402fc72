"""Writes the tests' expected values, from transformers and numpy, into the given folder."""

import shutil
import sys
from pathlib import Path

import tables
import tiny_t5
import token_ids
import transformers


def main(folder):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for part in (tiny_t5, token_ids, tables):
        target = folder / part.__name__
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        part.write(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
