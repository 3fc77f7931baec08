"""Finding a model in the Hugging Face cache, and downloading one."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from brainconnect.core.system import models

COMMIT = "a" * 40
# The hub's client reads its address on import, so this runs in a process of its own.
DOWNLOAD = """
from brainconnect.core.system import models
models.require_reachable("acme/tiny", "model.onnx")
print(models.download_file("acme/tiny", ["small.onnx", "model.onnx"]).read_text())
try:
    models.download_file("acme/tiny", ["small.onnx"])
except models.NoSuchModelFile as error:
    print(error)
"""


class Hub(BaseHTTPRequestHandler):
    """A hub whose models have one file, model.onnx."""

    def do_HEAD(self):
        self.server.credentials.add(self.headers["Authorization"])
        if self.path.endswith("/model.onnx"):
            self.send_response(200)
            self.send_header("ETag", '"weights"')
        else:
            self.send_response(404)
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("Content-Length", "7")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"weights")


@pytest.fixture
def hub():
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.credentials = set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """A cache that holds one file of acme/tiny, with downloads switched off."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    model = tmp_path / "hub/models--acme--tiny"
    folder = model / "snapshots" / COMMIT
    folder.mkdir(parents=True)
    (folder / "config.json").write_text("{}")
    (model / "refs").mkdir()
    (model / "refs/main").write_text(COMMIT)
    return folder


def test_the_quick_look_up_agrees_with_the_hubs_client(snapshot):
    assert models.find_cached_folder("acme/tiny") == snapshot
    assert models.find_cached_file("acme/tiny", "config.json") == snapshot / "config.json"


def test_what_is_not_cached_is_not_found(snapshot):
    assert models.find_cached_folder("acme/other") is None
    assert models.find_cached_file("acme/tiny", "model.onnx") is None
    assert models.find_cached_file("acme/tiny", "config.json", revision="b" * 40) is None


def test_a_failed_download_names_only_the_kind_of_error(snapshot):
    assert models.is_offline()
    with pytest.raises(models.DownloadFailed, match=r"^LocalEntryNotFoundError$"):
        models.download_file("acme/tiny", ["model.onnx"])


def test_the_first_file_that_the_model_has_is_downloaded_without_a_token(hub, tmp_path):
    environment = os.environ | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": "0",
        "HF_TOKEN": "made-up-token",
        "no_proxy": "127.0.0.1",
    }
    printed = subprocess.check_output([sys.executable, "-c", DOWNLOAD], env=environment, text=True)
    assert printed.split() == ["weights", "RemoteEntryNotFoundError"]
    assert hub.credentials == {None}
