"""Writes a checkpoint with a published model's shapes and random bfloat16 weights, without network.

random_checkpoint.py flan-t5-small|flan-t5-large|mistral-7b FOLDER
"""

import json
import re
import sys
from pathlib import Path
from typing import Any

import torch
from measure import ROOT
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

FLAN_T5 = {"model_type": "t5", "feed_forward_proj": "gated-gelu", "decoder_start_token_id": 0}
SHAPES: dict[str, dict[str, Any]] = {
    "flan-t5-small": {**FLAN_T5, "d_ff": 1024, "num_heads": 6, "num_layers": 8},
    "flan-t5-large": {**FLAN_T5, "d_model": 1024, "d_ff": 2816, "num_heads": 16, "num_layers": 24},
    "mistral-7b": {"model_type": "mistral", "vocab_size": 32768, "sliding_window": None},
}
SHARD_BYTES = 2**30


def write_tokenizer(folder: Path, is_t5: bool) -> None:
    """Trained on the demo's words, so that its prompts have about as many tokens as real ones."""
    sources = [
        "data/demo/questions.jsonl",
        "data/demo/graph.tsv",
        "data/styles/phrases.yaml",
        "docs/method.md",
    ]
    text = " ".join((ROOT / name).read_text().replace("_", " ") for name in sources)
    words = [mark + word for word in re.findall(r"[A-Za-z]{2,}|\(", text) for mark in ("▁", "")]
    controls = ["<pad>", "</s>", "<unk>"]
    if is_t5:
        pieces = [*controls, "▁", *sorted({*map(chr, range(33, 127)), *words})]
        tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], 2))
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.add_special_tokens(controls)
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(
            special_tokens=controls, initial_alphabet=alphabet, show_progress=False
        )
        tokenizer.train_from_iterator([word.replace("▁", " ") for word in words], trainer)
    tokenizer.save(str(folder / "tokenizer.json"))


def random_like(name: str, shape: torch.Size, pool: torch.Tensor) -> torch.Tensor:
    """A window on one pool of random numbers, since drawing billions would take minutes."""
    if "norm" in name:
        return torch.ones(shape, dtype=pool.dtype)
    start = int(torch.randint(len(pool) - shape.numel(), ()))
    # T5 leaves the scaling of attention to its query weights.
    scale = shape[-1] ** -0.5 / (8 if name.endswith(".q.weight") else 1)
    return pool[start : start + shape.numel()].mul(scale).view(shape)


def write_weights(folder: Path, shapes: dict[str, torch.Size]) -> None:
    torch.manual_seed(0)
    pool = torch.randn(max(shape.numel() for shape in shapes.values()) + 2**24).bfloat16()
    shards: dict[str, list[str]] = {}
    size = 0
    for name, shape in shapes.items():
        shards.setdefault(f"model-{size // SHARD_BYTES:05}.safetensors", []).append(name)
        size += 2 * shape.numel()
    for file, names in shards.items():
        tensors = {name: random_like(name, shapes[name], pool) for name in names}
        save_file(tensors, folder / file, {"format": "pt"})
    places = {name: file for file, names in shards.items() for name in names}
    index = {"metadata": {"total_size": size}, "weight_map": places}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))


def write_config(shape: str, folder: Path) -> tuple[Any, dict[str, torch.Size]]:
    """Returns it, and the shapes of its tensors."""
    config = AutoConfig.for_model(**SHAPES[shape])
    config.save_pretrained(folder)
    kind = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
    with torch.device("meta"):
        model = kind.from_config(config)
    return config, {name: weight.shape for name, weight in model.named_parameters()}


def main(shape: str, folder: Path) -> None:
    config, shapes = write_config(shape, folder)
    write_weights(folder, shapes)
    write_tokenizer(folder, config.is_encoder_decoder)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
