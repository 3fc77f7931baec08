"""The server on a loopback socket: in a thread of the test, or as the real command."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import httpx2
import uvicorn

from brainconnect import Brain
from brainconnect.cli.serve import collect_launch_tokens
from brainconnect.cli.server_app import create_app
from brainconnect.core import config


def eventually(condition, seconds=60):
    """Wait for what another thread or process will do, and return its first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class ToolClient:
    """An MCP client with no SDK: `tools.name(**arguments)` gives the reply, as JSON if it is."""

    def __init__(self, server, token, headers):
        self._url, self._http = f"{server.url}/mcp", server.http
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            **{name.replace("_", "-"): value for name, value in headers.items()},
        }

    def post(self, method, **params):
        """Send one JSON-RPC request, and return the HTTP response."""
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self._http.post(self._url, json=request, headers=self._headers)

    def listed(self):
        """Return the tools that are offered, by name."""
        return {one["name"]: one for one in self.post("tools/list").json()["result"]["tools"]}

    def result(self, tool, /, **arguments):
        """The reply, and whether it is a refusal."""
        result = self.post("tools/call", name=tool, arguments=arguments).json()["result"]
        [block] = result["content"]
        is_json = block["text"].startswith(("{", "["))
        return json.loads(block["text"]) if is_json else block["text"], result["isError"]

    def call(self, tool, /, **arguments):
        """Return the reply, even if it is a refusal."""
        return self.result(tool, **arguments)[0]

    def refusal(self, tool, /, **arguments):
        """Return the reply of a call that must be refused."""
        reply, is_error = self.result(tool, **arguments)
        assert is_error, reply
        return reply

    def __getattr__(self, tool):
        def call(**arguments):
            reply, is_error = self.result(tool, **arguments)
            assert not is_error, reply
            return reply

        return call


class _RunningServer:
    """The ways to call a server at `self.url`."""

    @cached_property
    def http(self):
        """An HTTP client that keeps its connections."""
        return httpx2.Client(verify=False, trust_env=False, timeout=120)

    def request(self, method, path, token=None, headers=None, **options):
        """Send a request on a new connection."""
        authorization = {"Authorization": f"Bearer {token}"} if token else {}
        with httpx2.Client(verify=False, trust_env=False, timeout=120) as client:
            headers = authorization | (headers or {})
            return client.request(method, self.url + path, headers=headers, **options)

    def get(self, path, token=None, **options):
        """Send a GET request."""
        return self.request("GET", path, token, **options)

    def post(self, path, token=None, headers=None, /, **fields):
        """Send the fields as JSON."""
        return self.request("POST", path, token, headers, json=fields)

    def tools(self, token, **headers):
        """Return an MCP client. An underscore in a header's name stands for a hyphen."""
        return ToolClient(self, token, headers)

    def brain(self, token="", **options):
        """Return a `Brain` that works through this server."""
        return Brain(url=self.url, token=token, **options)


class ServerThread(_RunningServer):
    """The server in a thread of the test. Use it in a `with`."""

    def __init__(self, *, bound_to="127.0.0.1", tokens=None, **limits):
        settings = config.load(None, None)
        settings = replace(settings, server=replace(settings.server, **limits))
        given = tokens or {}
        app = create_app(
            settings, bound_to, collect_launch_tokens(given.get("agent"), given.get("reviewer"))[0]
        )
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        self._socket = socket.create_server(("127.0.0.1", 0))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._thread = threading.Thread(target=self._server.run, args=([self._socket],))
        self.port = self._socket.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self._thread.start()
        eventually(lambda: self._server.started or not self._thread.is_alive())
        return self

    def __exit__(self, *exception):
        self.http.close()
        self._server.should_exit = True
        self._thread.join()


class ServeCommand(_RunningServer):
    """`brainconnect serve` in a process of its own. Use it in a `with`."""

    def __init__(self, *flags, env=None):
        self.process = subprocess.Popen(
            [sys.executable, "-m", "brainconnect", "serve", "--port", "0", "--json", *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | (env or {}),
            start_new_session=True,
        )
        self.log = ""

    def __enter__(self):
        while not (line := self.process.stdout.readline()).startswith("{"):
            assert line, self.log
            self.log += line
        self.listening = json.loads(line)
        self.url = self.listening["url"]
        eventually(self.answers)
        return self

    def __exit__(self, *exception):
        self.stop()
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def answers(self):
        """Return whether it answers a health check."""
        with suppress(httpx2.TransportError):
            return self.get("/health").status_code == 200
        return False

    def stop(self):
        """Stop it, and return all that it printed."""
        if not self.process.stdout.closed:
            self.process.terminate()
            self.log += self.process.communicate(timeout=120)[0]
        return self.log
