"""Real models' replies, and the features of real contexts from the libraries that define them."""

import gzip
import json
import math

import textstat
import torch
from generation import REAL_MODELS, load, real_cases, surprise
from rouge_score.rouge_scorer import RougeScorer
from sentence_transformers import SentenceTransformer
from sources import ROOT, SHARED_DATA, demo_questions, read_jsonl, write_jsonl
from tiny_decoders import logprobs

MODEL_TEXTS = 6
BASE_MODELS = ["openai-community/gpt2", "EleutherAI/pythia-70m"]


def pairs():
    """An odd question and context, and then the public sets' or else the demo's."""
    found = [
        (row["question"], row["contexts"]["noisy"])
        for row in read_jsonl(ROOT / "data/demo/contexts.jsonl")
    ]
    found.insert(
        0,
        (
            "Où est le café?",
            "Le CAFÉ «Zoë» 東京 costs 3.50\u00a0€ — naïve\u200b, isn't it?\nYes it is.",
        ),
    )
    if not SHARED_DATA.exists():
        return found

    def read(name):
        return json.loads(gzip.decompress((SHARED_DATA / "kscope" / name).read_bytes()))

    pubmedqa = [
        (row["QUESTION"], "\n".join(row["CONTEXTS"]))
        for row in read("pubmedqa-ori_pqal.json.gz").values()
    ]
    hotpotqa = [
        (row["question"], "\n".join("".join(text) for _, text in row["context"][:3]))
        for row in read("hotpotqa-dev-distractor-500.json.gz")
    ]
    return [
        found[0],
        *(pair for both in zip(pubmedqa[:500], hotpotqa, strict=True) for pair in both),
    ]


def embed_in_chunks(encoder, text):
    ids = encoder.tokenizer(text, add_special_tokens=False).input_ids
    size = encoder.max_seq_length - 2
    if len(ids) <= size:
        return encoder.encode(text, convert_to_tensor=True)
    vectors = []
    for first in range(0, len(ids), size):
        chunk = torch.tensor(
            [
                [
                    encoder.tokenizer.cls_token_id,
                    *ids[first : first + size],
                    encoder.tokenizer.sep_token_id,
                ]
            ]
        )
        vectors.append(
            encoder({"input_ids": chunk, "attention_mask": torch.ones_like(chunk)})[
                "sentence_embedding"
            ][0]
        )
    return torch.stack(vectors).mean(0)


def model_features(name, rows):
    model, tokenizer = load(name)
    for row in rows:
        for part in ("question", "context"):
            ids = tokenizer(row[part]).input_ids
            if model.config.is_encoder_decoder:
                ids = [ids[-1], *ids[:-1]][:512]
            logprob, entropy = surprise(model, ids[0], ids[1:])
            row.setdefault(name, {}).update(
                {f"{part}_perplexity": math.exp(-logprob), f"{part}_entropy": entropy}
            )


def base_model_scores(name):
    """Some of the demo's questions, and the last again after a few hundred tokens of contexts."""
    model, tokenizer = load(name)
    # Pythia's attention scores pass 100,000, so transformers' float32 is itself 2e-3 off.
    if "pythia" in name:
        model.double().set_attn_implementation("sdpa")
    contexts = read_jsonl(ROOT / "data/demo/contexts.jsonl")[:8]
    passages = "\n\n".join(row["contexts"]["noisy"] for row in contexts) + "\n\n"
    for opening, row in zip(["", "", "", passages], demo_questions(), strict=False):
        prompt = f"{opening}Question: {row['question']}\nAnswer:"
        ids = tokenizer(prompt).input_ids
        targets = tokenizer([" " + choice for choice in row["choices"]]).input_ids
        yield {
            "model": name,
            "template": "{question}",
            "format": "plain",
            "question": prompt,
            "choices": row["choices"],
            "prompt_ids": ids,
            "target_ids": targets,
            "logprobs": list(logprobs(model, ids, targets)),
        }


@torch.no_grad()
def write(folder):
    write_jsonl(
        folder / "logprobs.jsonl", [row for name in BASE_MODELS for row in base_model_scores(name)]
    )
    write_jsonl(
        folder / "replies.jsonl", [case for name in REAL_MODELS for case in real_cases(name)]
    )

    scorer = RougeScorer(["rouge2"], use_stemmer=True)
    rows = []
    for question, context in pairs():
        rouge = scorer.score(question, context)["rouge2"]
        rows.append(
            {
                "question": question,
                "context": context,
                "rouge2_recall": rouge.recall,
                "rouge2_precision": rouge.precision,
                "rouge2_f1": rouge.fmeasure,
                "readability": textstat.flesch_kincaid_grade(context),
            }
        )
    encoder = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
    for row in rows[:MODEL_TEXTS]:
        vectors = [embed_in_chunks(encoder, row[part]) for part in ("question", "context")]
        row["similarity"] = torch.cosine_similarity(*vectors, dim=0).item()
    for name in REAL_MODELS:
        model_features(name, rows[:MODEL_TEXTS])
    write_jsonl(folder / "features.jsonl", rows)
