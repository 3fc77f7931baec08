"""A stand-in for an endpoint that makes embeddings."""

import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class EmbeddingServer(ThreadingHTTPServer):
    """An OpenAI-compatible endpoint on loopback whose vectors are sums of random word vectors."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _EmbeddingHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.dimensions, self.seed, self.status = 384, 0, 200
        self.synonyms = {}
        self.requests = []
        self.answering = threading.Event()
        self.answering.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.answering.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that gave up waiting is what some tests are about."""

    def embed(self, text):
        """Return the vector of a text. The same words always give the same vector."""
        words = [self.synonyms.get(word, word) for word in text.lower().strip(".?").split()]
        sources = [random.Random(f"{self.seed} {word}") for word in words]
        return [sum(one.gauss(0, 1) for one in sources) for _ in range(self.dimensions)]


class _EmbeddingHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers.get("Authorization"), body))
        self.server.answering.wait(120)
        data = [
            {"index": n, "embedding": self.server.embed(t)} for n, t in enumerate(body["input"])
        ]
        reply = json.dumps({"data": data[::-1]}).encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *arguments):
        pass
