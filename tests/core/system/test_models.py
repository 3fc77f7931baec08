"""Finding a model in the Hugging Face cache."""

import pytest

from brainconnect.system import models

COMMIT = "a" * 40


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
