"""Tiny tokenizers with each decoder family's pipeline, trained by Hugging Face's tokenizers."""

import json

from sources import demo_corpus
from tokenizers import AddedToken, Regex, Tokenizer, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as splitters

WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|%s| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def corpus():
    # Runs, digits and the insides of control tokens, so that there are merges for them.
    return demo_corpus() + ["a   b    c ---- .... 1000 2024 <s> </s> <b> <s s> é", "\n\n  \n"] * 30


def with_bos(tokenizer, bos):
    return processors.TemplateProcessing(
        single=f"{bos} $A", special_tokens=[(bos, tokenizer.token_to_id(bos))]
    )


def byte_level(digits, controls, **options):
    tokenizer = Tokenizer(models.BPE(**options))
    tokenizer.pre_tokenizer = splitters.Sequence(
        [
            splitters.Split(Regex(WORDS % digits), "isolated"),
            splitters.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    trainer = trainers.BpeTrainer(
        vocab_size=640, initial_alphabet=splitters.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator(corpus(), trainer)
    tokenizer.add_special_tokens(controls)
    return tokenizer


def byte_fallback(controls):
    trained = Tokenizer(models.BPE())
    trained.pre_tokenizer = splitters.Metaspace()
    trained.train_from_iterator(corpus(), trainers.BpeTrainer(vocab_size=400, show_progress=False))
    learnt = json.loads(trained.to_str())["model"]
    pieces = [
        "<unk>",
        *controls,
        *(f"<0x{byte:02X}>" for byte in range(256)),
        *learnt["vocab"],
        "▁▁",
    ]
    vocab = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    merges = [*map(tuple, learnt["merges"]), ("▁", "▁")]
    # As in the published files, no merge makes a control token out of text.
    merges = [pair for pair in merges if not {"".join(pair), *pair} & set(controls)]
    tokenizer = Tokenizer(
        models.BPE(vocab, merges, unk_token="<unk>", fuse_unk=True, byte_fallback=True)
    )
    tokenizer.add_special_tokens(["<unk>", *controls])
    tokenizer.post_processor = with_bos(tokenizer, controls[0])
    return tokenizer


def llama2():
    tokenizer = byte_fallback(["<s>", "</s>"])
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    tokenizer.add_tokens([AddedToken("oven", normalized=True)])
    return tokenizer


def mistral():
    tokenizer = byte_fallback(["<s>", "</s>", "[INST]", "[/INST]"])
    tokenizer.pre_tokenizer = splitters.Metaspace(prepend_scheme="first", split=False)
    tokenizer.add_tokens([AddedToken("½", lstrip=True, rstrip=True, normalized=False)])
    return tokenizer


def gemma2():
    tokenizer = byte_fallback(["<bos>", "<eos>", "<start_of_turn>", "<end_of_turn>"])
    tokenizer.normalizer = normalizers.Replace(" ", "▁")
    tokenizer.pre_tokenizer = splitters.Split(" ", "merged_with_previous")
    tokenizer.add_tokens([AddedToken(text, normalized=False) for text in ("\n", "\n\n", "<b>")])
    return tokenizer


def llama3():
    controls = ["<|begin_of_text|>", "<|eot_id|>", "<|start_header_id|>", "<|end_header_id|>"]
    tokenizer = byte_level(r"\p{N}{1,3}", controls, ignore_merges=True)
    tokenizer.post_processor = processors.Sequence(
        [processors.ByteLevel(), with_bos(tokenizer, controls[0])]
    )
    return tokenizer


def qwen():
    tokenizer = byte_level(r"\p{N}", ["<|im_start|>", "<|im_end|>"])
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.add_tokens([AddedToken(text, normalized=False) for text in ("<think>", "</think>")])
    return tokenizer


FAMILIES = {build.__name__: build for build in (llama2, mistral, gemma2, llama3, qwen)}
