"""Hugging Face's token ids, on awkward text, on random text and on the shared data."""

import random

from sources import shared_texts, write_jsonl
from tiny_tokenizers import FAMILIES
from tokenizers import Tokenizer
from transformers import AutoTokenizer

T5_MODELS = ("google/flan-t5-small", "google-t5/t5-small")
DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"

AWKWARD = [
    *("a  b", " a", "a ", "a\nb", "a\tb", "a\r\nb", "a\u00a0b", "a\u0085b", "", " ", "\n"),
    *("{", "}", "猫", "猫 狗", "café", "cafe\u0301", "ﬁne", "½", "x²", "😀", "It's 3.14%"),
]
FRAGMENTS = [*AWKWARD, "bank", "oven", "The", "'ll", "'S", "1234", "(A)", "?!", "--", "..", "__"]
CONTROLS = ["<s>", "</s>", "<|im_end|>", "<|eot_id|>", "<end_of_turn>", "[INST]", "<think>", "<b>"]
# Long-settled blocks, which every library's version of Unicode agrees on.
BLOCKS = [(0, 0x250), (0x300, 0x370), (0x400, 0x500), (0x180E, 0x180F), (0x2000, 0x2060)]
BLOCKS += [(0x2580, 0x2582), (0x3000, 0x3003), (0x4E00, 0x4F00), (0xFDD0, 0xFDD2)]
BLOCKS += [(0x1F600, 0x1F640)]


def fuzzed(fragments, blocks=(), count=4000):
    generator = random.Random(0)

    def part():
        if blocks and generator.random() < 0.3:
            return chr(generator.randrange(*generator.choice(blocks)))
        return generator.choice(fragments)

    return AWKWARD + ["".join(part() for _ in range(generator.randint(2, 9))) for _ in range(count)]


def write_t5_ids(folder, shared):
    for model in T5_MODELS:
        tokenizer = AutoTokenizer.from_pretrained(model)
        for name, texts in (("fuzzed", fuzzed(FRAGMENTS)), ("shared", shared)):
            ids = tokenizer(texts, add_special_tokens=False).input_ids if texts else []
            rows = ({"text": text, "ids": row} for text, row in zip(texts, ids, strict=True))
            write_jsonl(folder / f"{model.split('/')[1]}.{name}.jsonl", rows)


def write_decoder_ids(path, tokenizer, texts):
    """`ids` reads control tokens as text, and `markup_ids` as themselves."""
    rows = [{"text": text} for text in texts]
    for field, as_text in (("markup_ids", False), ("ids", True)):
        tokenizer.encode_special_tokens = as_text
        for row in rows:
            row[field] = tokenizer.encode(row["text"], add_special_tokens=False).ids
    write_jsonl(path, rows)


def write(folder):
    shared = shared_texts()
    texts = fuzzed(FRAGMENTS + CONTROLS, BLOCKS)
    write_t5_ids(folder, shared)
    published = Tokenizer.from_pretrained(DECODER)
    for name, some in (("fuzzed", texts), ("shared", shared)):
        write_decoder_ids(folder / f"{DECODER.split('/')[1]}.{name}.jsonl", published, some)
    for family, build in FAMILIES.items():
        tokenizer = build()
        tokenizer.save(str(folder / f"{family}.json"))
        write_decoder_ids(folder / f"{family}.fuzzed.jsonl", tokenizer, texts)
