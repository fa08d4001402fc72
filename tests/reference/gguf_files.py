"""A tiny and a real decoder in llama.cpp's format, for the tests against its server."""

import sys
from pathlib import Path

from huggingface_hub import hf_hub_download
from sources import ROOT

sys.path.append(str(ROOT / "bench"))


def write(folder):
    from llama_gguf import write_gguf

    write_gguf(folder.parent / "tiny_decoders" / "llama3", folder / "tiny.gguf")
    weights = hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct", "model.safetensors")
    write_gguf(Path(weights).parent, folder / "smollm2.gguf")
