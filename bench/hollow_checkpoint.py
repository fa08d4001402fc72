"""A checkpoint of a published model's shapes for a dry card: its tensors all share some zeros."""

import json
import shutil
from pathlib import Path

from random_checkpoint import write_config
from transformers.utils.hub import cached_file


def write_real_tokenizer(folder: Path, is_t5: bool, size: int) -> None:
    """Mistral's is gated, so the first tokens of SmolLM2's stand in for it."""
    source = "google/flan-t5-small" if is_t5 else "HuggingFaceTB/SmolLM2-135M-Instruct"
    target = Path(shutil.copy(str(cached_file(source, "tokenizer.json")), folder))
    if is_t5:
        return
    tokenizer = json.loads(target.read_text())
    model = tokenizer["model"]
    model["vocab"] = {token: index for token, index in model["vocab"].items() if index < size}
    model["merges"] = [pair for pair in model["merges"] if pair.replace(" ", "") in model["vocab"]]
    target.unlink()
    target.write_text(json.dumps(tokenizer))


def write_hollow_checkpoint(shape: str, folder: Path) -> Path:
    config, shapes = write_config(shape, folder)
    header = {
        name: {"dtype": "BF16", "shape": list(sizes), "data_offsets": [0, 2 * sizes.numel()]}
        for name, sizes in shapes.items()
    }
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with open(folder / "model.safetensors", "wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        file.truncate(file.tell() + 2 * max(sizes.numel() for sizes in shapes.values()))
    write_real_tokenizer(folder, config.is_encoder_decoder, config.vocab_size)
    return folder
