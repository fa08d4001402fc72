"""A stand-in for an OpenAI-compatible server, on a free loopback port."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def prompt_of(body):
    return body["messages"][-1]["content"]


def number_of(option, prompt):
    return re.search(rf"^Option (\d+): {option}$", prompt, re.MULTILINE)[1]


def chat_reply(content, finish_reason="stop"):
    return {
        "choices": [{"index": 0, "message": {"content": content}, "finish_reason": finish_reason}]
    }


class Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serving(answer, name="mock"):
    """Yields the model's spec and the list of request bodies.

    `answer` takes a body, and gives a text, a whole reply, or a status and an error message.
    """
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if self.headers["X-Kgprobe-Probe"]:
                reply, status = chat_reply("Cat") | {"data": [{"embedding": [1, 0]}]}, 200
            else:
                bodies.append(body)
                reply, status = answer(body), 200
            if isinstance(reply, tuple):
                status, reply = reply[0], {"error": {"message": reply[1]}}
            data = json.dumps(chat_reply(reply) if isinstance(reply, str) else reply).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(data)))
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(data)

        def log_message(self, *_):
            pass

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield (
                json.dumps({"url": f"http://127.0.0.1:{server.server_port}/v1", "name": name}),
                bodies,
            )
        finally:
            server.shutdown()
