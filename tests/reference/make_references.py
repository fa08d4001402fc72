"""Writes the tests' expected values, from transformers and numpy.

make_references.py FOLDER [--offline]

With --offline it leaves out what needs a download, or a package beyond transformers.
"""

import shutil
import sys
from pathlib import Path

import generation
import gguf_files
import jinja_cases
import tables
import tiny_decoders
import tiny_embedder
import tiny_t5
import token_ids
import transformers


def main(folder, is_offline):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    parts = [tiny_t5, tiny_decoders, tiny_embedder, generation, jinja_cases, tables]
    if not is_offline:
        import rag_scores
        import real_models

        parts += [token_ids, real_models, rag_scores, gguf_files]
    for part in parts:
        target = folder / part.__name__
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        part.write(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--offline" in sys.argv)
