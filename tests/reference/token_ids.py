"""transformers' token ids from published tokenizers, on awkward text and on the shared data."""

import random

from sources import shared_texts, write_jsonl
from transformers import AutoTokenizer

MODELS = ("google/flan-t5-small", "google-t5/t5-small")

AWKWARD = [
    *("a  b", " a", "a ", "a\nb", "a\tb", "a\r\nb", "a\u00a0b", "a\u0085b", "", " ", "\n"),
    *("{", "}", "猫", "猫 狗", "café", "cafe\u0301", "ﬁne", "½", "x²", "😀", "It's 3.14%"),
]


def shuffled_fragments(count):
    generator = random.Random(0)
    fragments = [*AWKWARD, "bank", "The", "'ll", "1234", "(A)", "?!", "--"]
    return ["".join(generator.choices(fragments, k=generator.randint(2, 8))) for _ in range(count)]


def write(folder):
    text_sets = {"awkward": AWKWARD + shuffled_fragments(2000), "shared": shared_texts()}
    for model in MODELS:
        tokenizer = AutoTokenizer.from_pretrained(model)
        for name, texts in text_sets.items():
            if not texts:
                continue
            ids = tokenizer(texts, add_special_tokens=False).input_ids
            rows = ({"text": text, "ids": row} for text, row in zip(texts, ids, strict=True))
            write_jsonl(folder / f"{model.split('/')[1]}.{name}.jsonl", rows)
