"""Loopback servers with the habits of real ones, written from their sources and docs."""

import json
import math
import random
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

QUESTION = {"id": "q", "question": "Which pet barks?", "choices": ["cat", "dog"], "answer": 1}
DOG = "<answer>Option 2</answer>"
SAMPLE = ["--option-order", "fixed", "--answer-style", "reasoning"]


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def listening(respond):
    """`respond` takes a request, and gives a body, or a status, a body and perhaps headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
            request = SimpleNamespace(
                method=self.command,
                path=self.path,
                headers=self.headers,
                body=json.loads(sent or "null"),
            )
            requests.append(request)
            reply = respond(request)
            status, body, headers = (*reply, {})[:3] if type(reply) is tuple else (200, reply, {})
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            try:
                self.send_response(status)
                for name, value in (headers | {"Content-Length": len(data)}).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else data)
            except ConnectionError:
                pass  # The client stopped waiting.

        do_GET = do_HEAD = do_POST = answer

        def log_message(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield SimpleNamespace(
                url=url,
                requests=requests,
                model=lambda **more: json.dumps({"url": url, "name": "mock"} | more),
                work=lambda: [one.body for one in requests if not one.headers["X-Kgprobe-Probe"]],
            )
        finally:
            server.shutdown()


def serving(chat=None, completions=None, embeddings=None, **listing):
    """Each route takes a request's body. The rest is the model's entry in /models."""
    routes = {
        "/v1/chat/completions": chat,
        "/v1/completions": completions,
        "/v1/embeddings": embeddings,
        "/v1/models": listing and (lambda _: {"data": [{"id": "mock"} | listing]}),
    }
    return listening(lambda one: (routes.get(one.path) or (lambda _: (404, {})))(one.body))


def prompt_of(body):
    return body["messages"][-1]["content"]


def refusal(message, status=400, **more):
    return status, {"error": {"message": message} | more}


def choice(content, finish_reason="stop", odds=None, **message):
    """`odds` are the first token's probabilities, by its text."""
    one = {"message": {"content": content} | message, "finish_reason": finish_reason}
    if odds is not None:
        listed = [{"token": token, "logprob": math.log(p)} for token, p in odds.items()]
        one["logprobs"] = {"content": [{"token": content, "top_logprobs": listed}]}
    return one


def reply(*choices, **usage):
    choices = [choice(one) if isinstance(one, str) else one for one in choices]
    numbered = [one | {"index": index} for index, one in enumerate(choices)]
    return {"choices": numbered[::-1], "usage": usage}


def drawing(top_k=None):
    """A model of 500 words that lists its likeliest, and draws from its `top_k`."""
    weights = [1 / (rank + 30) for rank in range(500)]
    odds = {f"w{rank}": weight / sum(weights) for rank, weight in enumerate(weights[:20])}

    def chat(body):
        kept = weights[: 1 if body["temperature"] == 0 else top_k]
        ranks = [
            random.Random(body["seed"] + i).choices(range(len(kept)), kept)[0]
            for i in range(body["n"])
        ]
        return reply(*(choice(f"w{rank}", odds=odds) for rank in ranks))

    return chat


def echoing(window=math.inf, least_new_tokens=0, scale=1):
    """Echoed prompts, in which an id's log-probability is minus its last digit."""

    def completions(body):
        if body["max_tokens"] < least_new_tokens:
            return refusal("max_tokens must be positive")
        if max(map(len, body["prompt"])) + 1 > window:
            return refusal(f"This model's maximum context length is {window} tokens.")
        lists = [
            [None, *(-scale * (token % 10) for token in ids[1:]), *[-99] * body["max_tokens"]]
            for ids in body["prompt"]
        ]
        return reply(*({"logprobs": {"token_logprobs": one}} for one in lists))

    return completions


def sample(box, model, *flags, samples=1, record=QUESTION):
    (result,) = box.stage(
        "sample", [record], "--model", model, "--samples", samples, *SAMPLE, *flags
    )
    return result


def fail_to_sample(box, model, *flags, record=QUESTION):
    questions = box.write("questions.jsonl", [record])
    return box.fail("sample", "-i", questions, "--model", model, "--samples", 2, *SAMPLE, *flags)
