"""What transformers replies from passages, and how each ablation moves a logged reply's score."""

import torch
from generation import REAL_MODELS, greedy, load
from sources import write_jsonl
from tiny_decoders import logprobs

BASE = "Question: {question}"
KNOWLEDGE = "Notes:\n{statement}\nQuestion: {question}"
RECORD = {
    "question": "Who wrote Emma?",
    "answers": ["Jane Austen"],
    "counter_answers": ["Mary Shelley"],
    "response": "Jane Austen wrote it. It is set in Highbury.",
}
SENTENCES = [
    ["Emma is set in Highbury.", "Mr. Knightley lives nearby."],
    ["Jane Austen wrote Emma.", "It was her fourth novel."],
    ["Mary Shelley wrote Frankenstein."],
]


class Oracle:
    def __init__(self, name):
        self.model, self.tokenizer = load(name)
        self.is_t5 = self.model.config.is_encoder_decoder

    def ids(self, passages):
        lines = "\n".join(" ".join(sentences) for sentences in passages or [] if sentences)
        text = (BASE if passages is None else KNOWLEDGE).format(statement=lines, **RECORD)
        if self.is_t5:
            return self.tokenizer(text).input_ids
        turn = [{"role": "user", "content": text}]
        return self.tokenizer.apply_chat_template(turn, add_generation_prompt=True)["input_ids"]

    def score(self, passages, reply, ends=True):
        target = self.tokenizer(reply, add_special_tokens=ends).input_ids
        if not self.is_t5:
            return next(logprobs(self.model, self.ids(passages), [target]))
        loss = self.model(torch.tensor([self.ids(passages)]), labels=torch.tensor([target])).loss
        return -loss.item() * len(target)

    def reply(self, passages):
        written = greedy(self.model, self.ids(passages), max_new_tokens=12)
        text = self.tokenizer.decode(written, skip_special_tokens=True).strip()
        return {
            "text": text,
            "logprob": self.score(passages, text),
            "gold_logprob": self.score(passages, RECORD["answers"][0]),
            "counter_logprob": self.score(passages, RECORD["counter_answers"][0]),
        }


def case(name):
    oracle = Oracle(name)
    response = RECORD["response"]
    whole = oracle.score(SENTENCES, response)
    first = response.partition(". ")[0] + "."

    def fall_without(removed):
        kept = [[one for one in passage if one not in removed] for passage in SENTENCES]
        return whole - oracle.score(kept, response)

    gold = RECORD["answers"][0]
    return {
        "model": name,
        "templates": [BASE, KNOWLEDGE],
        "record": RECORD | {"passages": [" ".join(passage) for passage in SENTENCES]},
        "replies": {
            "base": oracle.reply(None),
            "retrieved:top@1": oracle.reply(SENTENCES[:1]),
            "retrieved:top@3": oracle.reply(SENTENCES),
        },
        "logprob": whole,
        "base_logprob": oracle.score(None, response),
        "empty_logprob": oracle.score([], response),
        "first_sentence": [oracle.score(one, first, ends=False) for one in (SENTENCES, None, [])],
        "passages": [fall_without(passage) for passage in SENTENCES],
        "sentences": [fall_without([one]) for passage in SENTENCES for one in passage],
        "worth": [oracle.score([one], gold) - oracle.score(None, gold) for one in SENTENCES],
    }


@torch.no_grad()
def write(folder):
    write_jsonl(folder / "cases.jsonl", [case(name) for name in REAL_MODELS])
