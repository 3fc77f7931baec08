"""Logging in to the page without a browser."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

import httpx2

from brainconnect.server.logins import KEY_HEADER
from support import COMMAND


class Visitor:
    """Does what the page does, with the two halves of a login in hand."""

    def __init__(self, url):
        self.url, self.cookie, self.key = url.rstrip("/").removesuffix("/ui"), "", "none"

    def log_in(self, token, **headers):
        """Log in, keep the cookie and the key if that works, and return the response."""
        reply = self.post("login", headers, token=token)
        if reply.status_code == 200:
            self.cookie = reply.headers["set-cookie"].partition(";")[0]
            self.key = reply.json()["key"]
        return reply

    def post(self, path, headers=None, /, **fields):
        """Send a request as the page does. An empty header is left out."""
        headers = {"Cookie": self.cookie, KEY_HEADER: self.key} | (headers or {})
        given = {name: value for name, value in headers.items() if value}
        return httpx2.post(f"{self.url}/ui/{path}", headers=given, json=fields, trust_env=False)

    @property
    def is_in(self):
        """Whether the login still works."""
        return self.post("v1/scopes").status_code == 200


def logged_in(server, token):
    """Return a visitor who has logged in with the token."""
    visitor = Visitor(server.url)
    assert visitor.log_in(token).status_code == 200
    return visitor


@contextmanager
def run_ui_command(*flags, **variables):
    """Run `brainconnect ui`, give what it announces, and check that it stops cleanly."""
    with subprocess.Popen(
        [*COMMAND, "ui", "--json", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | variables,
    ) as process:
        try:
            yield json.loads(process.stdout.readline())
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 0)
