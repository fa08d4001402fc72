"""What transformers generates greedily, and its distributions, for tiny and for real models."""

import random

import torch
from sources import write_jsonl
from tiny_decoders import EAGER
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM, AutoTokenizer

REAL_MODELS = ["google/flan-t5-small", "HuggingFaceTB/SmolLM2-135M-Instruct"]
PROMPTS = [
    "Describe a lighthouse in a few sentences.",
    "Describe a lighthouse keeper's day.",
    "Translate to German: The café serves crème brûlée.",
    "Name an animal.",
]


def load(source):
    is_t5 = AutoConfig.from_pretrained(source).is_encoder_decoder
    kind = AutoModelForSeq2SeqLM if is_t5 else AutoModelForCausalLM
    model = kind.from_pretrained(source, dtype=torch.float32, **EAGER)
    return model, AutoTokenizer.from_pretrained(source)


def greedy(model, ids, **options):
    whole = model.generate(torch.tensor([ids]), do_sample=False, **options)[0].tolist()
    return whole[1 if model.config.is_encoder_decoder else len(ids) :]


def surprise(model, first, rest):
    """The mean log-probability of `rest`, and the mean entropy up to and after its end."""
    if model.config.is_encoder_decoder:
        read = [model.config.decoder_start_token_id, *rest]
        logits = model(torch.tensor([[first]]), decoder_input_ids=torch.tensor([read])).logits[0]
    else:
        logits = model(torch.tensor([[first, *rest]])).logits[0]
    logprobs = logits.double().log_softmax(-1)
    entropy = -(logprobs.exp() * logprobs).sum(-1).mean()
    return logprobs[range(len(rest)), rest].mean().item(), entropy.item()


def tiny_cases(folder):
    """Prompts that share their starts and contain each other, and replies that outgrow a block."""
    model, _ = load(folder)
    generator = random.Random(0)
    size = 1100 if folder.name in ("gemma2", "untied_gated") else 150  # Beyond one pass.
    stem = generator.choices(range(3, 200), k=size)
    logprob, entropy = surprise(model, stem[0], stem)
    for length, own in [(1, 0), (21, 0), (20, 3), (size, 0), (size, 2), (4, 9)]:
        ids = stem[:length] + generator.choices(range(3, 200), k=own)
        written = greedy(
            model, ids, max_new_tokens=10 + 5 * own, eos_token_id=None, use_cache=False
        )

        yield {
            "folder": f"{folder.parent.name}/{folder.name}",
            "prompt_ids": ids,
            "written_ids": written,
            "measured_ids": stem,
            "mean_logprob": logprob,
            "mean_entropy": entropy,
        }


def real_cases(name):
    model, tokenizer = load(name)
    for prompt in PROMPTS:
        if model.config.is_encoder_decoder:
            ids = tokenizer(prompt).input_ids
        else:
            turn = [{"role": "user", "content": prompt}]
            ids = tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]
        written = greedy(model, ids, max_new_tokens=40)
        case = {
            "model": name,
            "prompt": prompt,
            "text": tokenizer.decode(
                written, skip_special_tokens=True, clean_up_tokenization_spaces=False
            ).strip(),
            "is_finished": written[-1] == tokenizer.eos_token_id,
        }
        if prompt == PROMPTS[-1]:
            case["first_tokens"] = [
                first_tokens(model, tokenizer, ids, *pair) for pair in [(1.0, 1.0), (1.4, 0.6)]
            ]
        yield case


def first_tokens(model, tokenizer, ids, temperature, top_p):
    """The probabilities that transformers samples from, by each token's trimmed text."""
    options = {"temperature": temperature, "top_p": top_p, "top_k": 0, "do_sample": True}
    result = model.generate(
        torch.tensor([ids]),
        max_new_tokens=1,
        output_scores=True,
        return_dict_in_generate=True,
        **options,
    )
    by_text = {}
    for token, probability in enumerate(result.scores[0][0].softmax(-1).tolist()):
        if probability > 1e-5:
            text = tokenizer.decode([token], skip_special_tokens=True).strip()
            by_text[text] = by_text.get(text, 0) + probability
    likely = {text: probability for text, probability in by_text.items() if probability > 0.005}
    return {"temperature": temperature, "top_p": top_p, "likely": likely}


@torch.no_grad()
def write(folder):
    tiny = [
        *sorted((folder.parent / "tiny_decoders").iterdir()),
        folder.parent / "tiny_t5/untied_gated",
    ]
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # On operations this small, threads only wait for each other.
    write_jsonl(folder / "tiny.jsonl", [case for one in tiny for case in tiny_cases(one)])
    torch.set_num_threads(threads)
