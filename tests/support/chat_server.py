"""A stand-in for the language model: an OpenAI-compatible endpoint that follows a script."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Status:
    """A reply with this HTTP status, body and headers."""

    code: int
    body: str = "{}"
    headers: dict = field(default_factory=dict)


@dataclass
class CutOff:
    """A reply that the model's limit on length ended early."""

    text: str = '{"claims": [{"quote": "The'


# In a script: no reply until `released` is set.
HANG = object()


def sensible_reply(body):
    """What a good model might say: each sentence with `is` or `are` is a fact."""
    system, user = (message["content"] for message in body["messages"])
    if '"claims"' in system:
        text = user.partition("\n\n")[2]
        facts = re.findall(r"[A-Z][^.\n]* (?:is|are) [^.\n]*\.", text)
        return {"claims": [{"text": one, "quote": one, "confidence": 0.9} for one in facts]}
    for key, reply in {
        '"recommendation"': {"recommendation": "Hold", "reason": "Unsure.", "confidence": 0.5},
        '"keep"': {"keep": "second", "reason": "It is newer."},
        '"proposal"': {"proposal": "Read it yourself."},
        '"body"': {"description": "About it.", "body": "Some prose."},
    }.items():
        if key in system:
            return reply
    raise AssertionError(system)


class ChatServer(ThreadingHTTPServer):
    """Takes its replies from `script`, and from `otherwise` when that has run out."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.otherwise = [], sensible_reply
        self.requests, self.keys = [], set()
        self.listing = Status(200, json.dumps({"data": [{"id": "small:latest"}]}))
        # Gives a request's `usage.prompt_tokens`.
        self.count_tokens = None
        self.released = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.released.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that gave up waiting is what some tests are about."""

    @property
    def prompts(self):
        """The user's message of each request so far."""
        return [body["messages"][1]["content"] for body in self.requests]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(self.server.listing)

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.keys.add(self.headers.get("Authorization"))
        server.requests.append(body)
        reply = server.script.pop(0) if server.script else server.otherwise
        reply = reply(body) if callable(reply) else reply
        if reply is HANG:
            server.released.wait(120)
            reply = sensible_reply(body)
        if not isinstance(reply, Status):
            is_cut = isinstance(reply, CutOff)
            text = reply.text if is_cut else reply if isinstance(reply, str) else json.dumps(reply)
            choice = {"message": {"content": text}, "finish_reason": "length" if is_cut else "stop"}
            usage = server.count_tokens and {"prompt_tokens": server.count_tokens(body)}
            reply = Status(200, json.dumps({"choices": [choice], "usage": usage}))
        self._send(reply)

    def _send(self, reply):
        self.send_response(reply.code)
        for name, value in (reply.headers | {"Content-Length": len(reply.body.encode())}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply.body.encode())

    def log_message(self, *arguments):
        pass
