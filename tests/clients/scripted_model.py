"""A language model on loopback that follows a script, in the three protocols that clients speak."""

import json
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Call(NamedTuple):
    """A step of a script that calls a tool. Any other step is the text of a reply."""

    tool: str
    arguments: dict


class ScriptedModel(ThreadingHTTPServer):
    """Answers each of an agent's requests with the next step, and keeps the requests.

    It is the clients' proxy too. It forwards nothing, and notes what was asked of it in `refused`.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = []
        self.requests = []
        self.refused = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        self.server_close()

    def take_step(self, request):
        # A request without tools is the client's own, as for a conversation's title.
        if not request.get("tools"):
            return "A title"
        self.requests.append(request)
        return self.steps.pop(0) if self.steps else "The script has ended."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        stream = next((each for end, each in _PROTOCOLS.items() if path.endswith(end)), None)
        if stream is None or not path.startswith("/"):
            self.refuse()
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in stream(self.server.take_step(request)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def refuse(self):
        if not self.path.startswith("/"):
            self.server.refused.append(self.path)
        self.send_error(404)

    do_GET = do_HEAD = do_CONNECT = refuse

    def log_message(self, *_arguments):
        pass


def _stream_anthropic_message(step):
    if isinstance(step, Call):
        block = {"type": "tool_use", "id": _make_id("toolu"), "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": _make_id("msg"), "type": "message", "role": "assistant", "model": "scripted"}
    reason = "tool_use" if isinstance(step, Call) else "end_turn"
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _stream_openai_response(step):
    if isinstance(step, Call):
        namespace, _, name = step.tool.rpartition(".")
        item = {"type": "function_call", "call_id": _make_id("call"), "name": name}
        item |= {"namespace": namespace or None, "arguments": json.dumps(step.arguments)}
    else:
        content = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": _make_id("msg"), "role": "assistant", "content": content}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    response = {"id": _make_id("resp"), "usage": usage}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def _stream_gemini_content(step):
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    else:
        part = {"text": step}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _make_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


# By the end of the request's path.
_PROTOCOLS = {
    "/messages": _stream_anthropic_message,
    "/responses": _stream_openai_response,
    ":streamGenerateContent": _stream_gemini_content,
}
