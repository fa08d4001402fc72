"""Tiny random decoder checkpoints, each with transformers' ids and log-probabilities."""

import json
import random
import re
from copy import deepcopy
from datetime import date

import torch
from chat_templates import CHATS
from sources import demo_questions, write_jsonl
from tiny_tokenizers import FAMILIES
from transformers import AutoConfig, AutoModelForCausalLM, Gemma3Config, PreTrainedTokenizerFast

SHAPE = {
    "vocab_size": 701,
    "hidden_size": 48,
    "intermediate_size": 70,
    "num_hidden_layers": 3,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 512,
}
SHORT = {"original_max_position_embeddings": 64}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
}
GEMMA = {"query_pre_attn_scalar": 20, "attn_logit_softcapping": 2.0, "final_logit_softcapping": 4.0}
WIDE = {"intermediate_size": 72, "num_hidden_layers": 2}
LONGROPE = {
    "rope_type": "longrope",
    "short_factor": [1.0, 1.3, 2.1, 3.0, 4.4, 6.0],
    "long_factor": [9.0] * 6,
    "partial_rotary_factor": 0.75,
}
GEMMA3 = {"query_pre_attn_scalar": 20, "head_dim": 14, "sliding_window": 9}
GEMMA3 |= {"sliding_window_pattern": 3, "rope_scaling": {"rope_type": "linear", "factor": 8.0}}
VISION = {
    "hidden_size": 8,
    "intermediate_size": 8,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
}
VISION |= {"image_size": 8, "patch_size": 2}
EXPERTS = {"num_experts": 6, "num_experts_per_tok": 3, "moe_intermediate_size": 22}

# The model type, the tokenizer, and how the config differs. Every window is shorter than a prompt.
CHECKPOINTS = {
    "llama2": ("llama", "llama2", {"num_key_value_heads": 4}),
    "llama2_biased": ("llama", "llama2", {"attention_bias": True, "mlp_bias": True}),
    "llama2_linear": (
        "llama",
        "llama2",
        {"rope_parameters": {"rope_type": "linear", "factor": 3.0}},
    ),
    "llama2_dynamic": (
        "llama",
        "llama2",
        {"rope_parameters": {"rope_type": "dynamic", "factor": 2.0}},
    ),
    "llama3": (
        "llama",
        "llama3",
        {
            "tie_word_embeddings": True,
            "head_dim": 32,
            "rope_parameters": LLAMA3_ROPE | SHORT | {"rope_theta": 500.0},
        },
    ),
    "mistral": ("mistral", "mistral", {"sliding_window": None, "head_dim": 10}),
    "mistral_window": ("mistral", "mistral", {"sliding_window": 7, "num_key_value_heads": 1}),
    "qwen2": ("qwen2", "qwen", {"sliding_window": 5, "tie_word_embeddings": True}),
    "qwen2_window": (
        "qwen2",
        "qwen",
        {"use_sliding_window": True, "sliding_window": 2, "max_window_layers": 1},
    ),
    "qwen2_yarn": (
        "qwen2",
        "qwen",
        {"rope_parameters": {"rope_type": "yarn", "factor": 8.0} | SHORT},
    ),
    "qwen3": ("qwen3", "qwen", {"head_dim": 18}),
    "gemma2": ("gemma2", "gemma2", GEMMA | {"head_dim": 14, "sliding_window": 9}),
    # Real models' heads, which take a GPU's aligned loads and its tensor cores' full width.
    "heads_64": ("mistral", "mistral", WIDE | {"head_dim": 64, "sliding_window": 40}),
    "heads_128": ("qwen3", "qwen", WIDE | {"head_dim": 128}),
    "gpt2": ("gpt2", "llama3", {}),
    "gpt2_by_layer": ("gpt2", "llama3", {"n_inner": 70, "scale_attn_by_inverse_layer_idx": True}),
    "gpt_neox": ("gpt_neox", "qwen", {"hidden_size": 64}),
    "gpt_neox_serial": ("gpt_neox", "qwen", {"use_parallel_residual": False, "rotary_pct": 1.0}),
    "phi3": ("phi3", "llama2", {"sliding_window": 11}),
    "phi4_mini": (
        "phi3",
        "llama3",
        {
            "hidden_size": 64,
            "tie_word_embeddings": True,
            "max_position_embeddings": 4096,
            "original_max_position_embeddings": 512,
            "rope_parameters": LONGROPE,
        },
    ),
    "gemma3_text": ("gemma3_text", "gemma2", GEMMA3 | {"final_logit_softcapping": 4.0}),
    "gemma3": ("gemma3", "gemma2", GEMMA3),
    "olmo2": ("olmo2", "llama3", {}),
    "qwen3_moe": ("qwen3_moe", "qwen", EXPERTS | {"norm_topk_prob": True}),
    "qwen3_moe_mixed": ("qwen3_moe", "qwen", EXPERTS | {"mlp_only_layers": [1]}),
    "mixtral": ("mixtral", "mistral", {"num_local_experts": 4}),
}

# Only the eager attention applies Gemma's soft cap, and only the eager experts take odd widths.
EAGER = {"attn_implementation": "eager", "experts_implementation": "eager"}
SYSTEM = "Answer in one word."
EXAMPLES = [("Is ice cold?", "yes"), ("Is a cow a bird?", "no")]


def build_config(model_type, differences):
    settings = deepcopy(SHAPE | differences)
    if model_type == "gemma3":
        return Gemma3Config(text_config=settings, vision_config=VISION, mm_tokens_per_image=4)
    if model_type == "phi3":
        settings |= {"pad_token_id": 0, "eos_token_id": 2}
    return AutoConfig.for_model(model_type, **settings)


def build_model(model_type, differences):
    config = build_config(model_type, differences)
    model = AutoModelForCausalLM.from_config(config, **EAGER).eval()
    for name, weight in model.named_parameters():
        if re.search(r"(norm|ln_).*weight", name):
            weight.uniform_(0.5, 1.5).sub_(1 if model_type.startswith("gemma") else 0)
        else:
            weight.normal_(std=0.15)
    return model


def logprobs(model, prompt_ids, target_ids):
    for ids in target_ids:
        logits = model(torch.tensor([prompt_ids + ids])).logits[0, len(prompt_ids) - 1 : -1]
        yield logits.log_softmax(-1)[range(len(ids)), ids].sum().item()


def chat_head(tokenizer, lead, prompt, in_context):
    turns = (
        [("system", SYSTEM)] if in_context and "system turn" not in tokenizer.chat_template else []
    )
    for question, reply in EXAMPLES if in_context else []:
        turns += [("user", question), ("assistant", reply)]
    messages = [{"role": role, "content": text} for role, text in [*turns, ("user", prompt)]]
    head = (
        tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False) + lead
    )
    if not in_context:
        whole = tokenizer.apply_chat_template(
            [*messages, {"role": "assistant", "content": "x"}], tokenize=False
        )
        assert whole.startswith(head + "x")
    return head, turns


def format_cases(tokenizer, lead):
    def ids(text, bos=False):
        return tokenizer.backend_tokenizer.encode(text, add_special_tokens=bos).ids

    def joined(head, targets, bos):
        start = ids(head.rstrip(" "), bos)
        wholes = [ids(head + target, bos) for target in targets]
        assert all(whole[: len(start)] == start for whole in wholes)
        return {"prompt_ids": start, "target_ids": [whole[len(start) :] for whole in wholes]}

    for row in demo_questions()[:3]:
        prompt, targets = f"Question: {row['question']}\nAnswer:", row["choices"]
        case = {"prompt": prompt, "targets": targets, "date": date.today().isoformat()}
        apart = {"prompt_ids": ids(prompt), "target_ids": [ids(" " + text) for text in targets]}
        yield case | {"format": "paper"} | apart
        yield case | {"format": "plain"} | joined(prompt + " ", targets, bos=True)
        for in_context in (False, True):
            head, turns = chat_head(tokenizer, lead, prompt, in_context)
            context = {"examples": EXAMPLES} if in_context else {}
            if ("system", SYSTEM) in turns:
                context["system_prompt"] = SYSTEM
            yield case | {"format": "chat"} | context | joined(head, targets, bos=False)


def overlapping_requests():
    """Prompts that share their starts, contain each other, and continue as another's targets do."""
    generator = random.Random(0)
    stem = generator.choices(range(3, 700), k=290)
    for _ in range(14):
        prompt = stem[: generator.choice([1, 4, 20, 21, 23, 290])]
        targets = [generator.choices(range(3, 6), k=generator.randint(1, 4)) for _ in range(3)]
        targets.append([*stem[len(prompt) : len(prompt) + 3], 5])
        prompt += generator.choices(range(3, 6), k=generator.choice([0, 0, 1, 9]))
        yield {"prompt_ids": prompt, "target_ids": targets}


def write_rope_as_transformers_4(config):
    scaling = config.pop("rope_parameters")
    config.pop("layer_types", None)
    if "sliding_attention" in scaling:
        config["rope_local_base_freq"] = scaling["sliding_attention"]["rope_theta"]
        config["sliding_window_pattern"] = GEMMA3["sliding_window_pattern"]
        scaling = scaling["full_attention"]
    is_neox = config["model_type"] == "gpt_neox"
    config["rotary_emb_base" if is_neox else "rope_theta"] = scaling.pop("rope_theta")
    if share := scaling.pop("partial_rotary_factor", None):
        config["rotary_pct" if is_neox else "partial_rotary_factor"] = share
    scaling["type"] = scaling.pop("rope_type")
    config["rope_scaling"] = None if scaling["type"] == "default" else scaling


def as_transformers_4_wrote(folder):
    config = json.loads((folder / "config.json").read_text())
    if config["model_type"] != "gpt2":
        write_rope_as_transformers_4(config.get("text_config", config))
    if config["model_type"] == "qwen3_moe" and "num_local_experts" in config:
        config["num_experts"] = config.pop("num_local_experts")
    (folder / "config-transformers-4.json").write_text(json.dumps(config))


@torch.no_grad()
def write(parent):
    for seed, (name, (model_type, family, differences)) in enumerate(CHECKPOINTS.items()):
        torch.manual_seed(seed)
        folder = parent / name
        template, bos, eos, lead = CHATS[family]
        tokenizer = PreTrainedTokenizerFast(
            tokenizer_object=FAMILIES[family](),
            chat_template=template,
            bos_token=bos,
            eos_token=eos,
        )
        tokenizer.save_pretrained(folder)
        model = build_model(model_type, differences)
        model.save_pretrained(folder)
        as_transformers_4_wrote(folder)

        rows = [*format_cases(tokenizer, lead), *overlapping_requests()]
        for row in rows:
            row["logprobs"] = list(logprobs(model, row["prompt_ids"], row["target_ids"]))
        write_jsonl(folder / "expected.jsonl", rows)
