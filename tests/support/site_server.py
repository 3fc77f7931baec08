"""A web site on loopback whose pages a test sets."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Site(ThreadingHTTPServer):
    """Use it in a `with`. `requests` lists each path asked for, with its query."""

    def __init__(self, address="127.0.0.1"):
        super().__init__((address, 0), _Handler)
        self.url = f"http://{address}:{self.server_port}"
        self.pages = {}
        self.requests = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client that hangs up is what some tests are about."""

    def serve(self, path, body="", content_type="text/html", *, status=200, headers=None):
        """Returns the page's URL. The body is text, bytes, or an iterator of bytes to stream."""
        body = body.encode() if isinstance(body, str) else body
        length = {"Content-Length": len(body)} if isinstance(body, bytes) else {}
        self.pages[path] = status, {"Content-Type": content_type, **length, **(headers or {})}, body
        return self.url + path

    def redirect(self, path, location):
        """Make a path redirect to `location`, and return its URL."""
        return self.serve(path, status=302, headers={"Location": location})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        status, headers, body = self.server.pages.get(self.path.partition("?")[0], (404, {}, b""))
        self.send_response(status)
        for name, value in headers.items():
            if value:
                self.send_header(name, value)
        self.end_headers()
        for chunk in [body] if isinstance(body, bytes) else body:
            self.wfile.write(chunk)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.do_GET()

    def log_message(self, *arguments):
        pass
