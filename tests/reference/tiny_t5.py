"""Tiny random T5 checkpoints, each with transformers' log-probabilities in expected.jsonl."""

import io
import json

import sentencepiece
import torch
from sources import demo_corpus, scoring_cases, write_jsonl
from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

# No size is a multiple of a vector, and the heads together are not as wide as the model.
SHAPE = {
    "vocab_size": 421,
    "d_model": 44,
    "d_kv": 10,
    "num_heads": 3,
    "d_ff": 70,
    "num_layers": 2,
    "num_decoder_layers": 3,
    "decoder_start_token_id": 0,
}

CHECKPOINTS = {
    "untied_gated": {"tied": False, "feed_forward": "gated-gelu"},
    "untied_plain": {"tied": False, "feed_forward": "relu"},
    "tied_gated": {"tied": True, "feed_forward": "gated-silu"},
    "tied_plain": {"tied": True, "feed_forward": "relu"},
    "exact_gelu": {"tied": True, "feed_forward": "gelu"},
    "sharded": {"tied": False, "feed_forward": "gated-gelu", "shard": "100KB"},
    "stored_bfloat16": {"tied": False, "feed_forward": "gated-gelu", "stored": torch.bfloat16},
    "stored_float16": {"tied": True, "feed_forward": "relu", "stored": torch.float16},
    "stored_float64": {"tied": True, "feed_forward": "relu", "stored": torch.float64},
    "old_untied": {"tied": False, "feed_forward": "gated-gelu", "old_files": True},
    "old_tied": {"tied": True, "feed_forward": "relu", "old_files": True},
    # Real models' heads, which take a GPU's aligned loads and its tensor cores' full width.
    "heads_64": {"tied": False, "feed_forward": "gated-gelu", "shape": {"d_kv": 64}},
    "heads_128": {"tied": True, "feed_forward": "relu", "shape": {"d_kv": 128, "num_heads": 2}},
}


def train_pieces():
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(demo_corpus()),
        model_writer=proto,
        vocab_size=400,
        character_coverage=1.0,
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    return proto.getvalue()


def build_model(tied, feed_forward, stored, shape):
    config = T5Config(**shape, feed_forward_proj=feed_forward, tie_word_embeddings=tied)
    model = T5ForConditionalGeneration(config).eval()
    if not tied:
        model.lm_head.weight = torch.nn.Parameter(torch.empty_like(model.shared.weight))
    for name, weight in model.named_parameters():
        if "layer_norm" in name:
            weight.uniform_(0.5, 1.5)
        else:
            weight.normal_(std=1.0 if "shared" in name or "bias" in name else 0.15)
        if name.endswith((".q.weight", ".o.weight")):
            # T5 does not scale its scores, which would otherwise grow with the heads.
            weight.mul_((SHAPE["d_kv"] / shape["d_kv"]) ** 0.5)
        weight.copy_(weight.to(stored))
    return model


def as_transformers_4_wrote(folder, tied):
    config = json.loads((folder / "config.json").read_text())
    for key in ("scale_decoder_outputs", "dense_act_fn", "is_gated_act"):
        config.pop(key, None)
    (folder / "config.json").write_text(json.dumps(config | {"tie_word_embeddings": tied}))
    (folder / "tokenizer.json").unlink()


def expected_scores(model, tokenizer):
    for prompt, targets in scoring_cases():
        prompt_ids = tokenizer(prompt).input_ids
        target_ids = [tokenizer(target).input_ids for target in targets]
        logprobs = []
        for ids in target_ids:
            logits = model(torch.tensor([prompt_ids]), labels=torch.tensor([ids])).logits[0]
            logprobs.append(logits.log_softmax(-1)[range(len(ids)), ids].sum().item())
        yield {
            "prompt": prompt,
            "targets": targets,
            "prompt_ids": prompt_ids,
            "target_ids": target_ids,
            "logprobs": logprobs,
        }


@torch.no_grad()
def write(parent):
    pieces = train_pieces()
    for seed, (name, options) in enumerate(CHECKPOINTS.items()):
        torch.manual_seed(seed)
        folder = parent / name
        folder.mkdir()
        (folder / "spiece.model").write_bytes(pieces)
        tokenizer = T5Tokenizer.from_pretrained(folder, extra_ids=4)
        tokenizer.save_pretrained(folder)

        stored = options.get("stored", torch.float32)
        shape = SHAPE | options.get("shape", {})
        model = build_model(options["tied"], options["feed_forward"], stored, shape)
        write_jsonl(folder / "expected.jsonl", expected_scores(model, tokenizer))
        model.to(stored).save_pretrained(folder, max_shard_size=options.get("shard", "1GB"))
        if options.get("old_files"):
            as_transformers_4_wrote(folder, options["tied"])
