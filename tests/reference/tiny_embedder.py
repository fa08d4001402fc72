"""A tiny random BERT, which spells every word by its letters."""

import string

import torch
from transformers import BertConfig, BertModel, BertTokenizer


def write(folder):
    torch.manual_seed(0)
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces += [mark + letter for mark in ("", "##") for letter in string.ascii_lowercase]
    vocabulary = {piece: number for number, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.3}
    BertModel(BertConfig(vocab_size=len(pieces), hidden_size=32, **sizes)).save_pretrained(folder)
