"""Writes the tests' expected values, from transformers and numpy.

make_references.py FOLDER [--offline]

With --offline it leaves out what needs a download, or a package beyond transformers.
"""

import shutil
import sys
from pathlib import Path

import jinja_cases
import tables
import tiny_decoders
import tiny_gguf
import tiny_t5
import token_ids
import transformers


def main(folder, is_offline):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    parts = [tiny_t5, tiny_decoders, jinja_cases, tables]
    for part in parts if is_offline else [*parts, token_ids, tiny_gguf]:
        target = folder / part.__name__
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        part.write(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--offline" in sys.argv)
