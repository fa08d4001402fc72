"""A tiny decoder in llama.cpp's format, for the test against its server."""

import sys

from sources import ROOT

sys.path.append(str(ROOT / "bench"))


def write(folder):
    from llama_gguf import write_gguf

    write_gguf(folder.parent / "tiny_decoders" / "llama3", folder / "model.gguf")
