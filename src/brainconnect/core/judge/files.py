"""Finds the files of the published model under the judge, and downloads them once."""

from pathlib import Path

from brainconnect.core.config.settings import EmbedSettings, JudgeSettings
from brainconnect.core.model.errors import ModelUnavailable
from brainconnect.core.search.model_files import may_download
from brainconnect.core.system import models

MODEL = "cross-encoder/nli-deberta-v3-xsmall"
# The layer was trained on these weights, and means nothing on any others.
REVISION = "a150876415327c80daeff35ca6f68f5ed8cf5c24"
WEIGHTS_BYTES = 283_353_172
WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"


def locate(settings: JudgeSettings) -> Path | None:
    """Return the folder with both files, if they are on disk. This never touches the network."""
    folder = settings.folder or models.find_cached_folder(MODEL, revision=REVISION)
    if folder and (folder / WEIGHTS).is_file() and (folder / TOKENIZER).is_file():
        return folder
    return None


def explain_missing(settings: JudgeSettings, embed: EmbedSettings) -> str:
    """Return a message that says why the model is not on disk, and how to get it."""
    if settings.folder:
        return (
            f"The folder {settings.folder} lacks {TOKENIZER} or {WEIGHTS}; correct [judge] folder."
        )
    if not may_download(embed):
        return (
            "The judge's model is not on this machine and downloading is switched off; "
            "allow it, or name a copy in [judge] folder."
        )
    return "The judge's model is not downloaded yet; run `brainconnect init` to fetch it."


def download(settings: JudgeSettings, embed: EmbedSettings) -> None:
    """Fetch the model into the Hugging Face cache, if it is missing and that is allowed."""
    if settings.folder or locate(settings) or not may_download(embed):
        return
    models.announce_download(
        f"Downloading {MODEL} (290 MB) from Hugging Face, once. It notices outdated facts. "
        "To go without, set enabled = false under [judge]."
    )
    try:
        models.require_reachable(MODEL, TOKENIZER)
        for name in (TOKENIZER, WEIGHTS):
            models.download_file(MODEL, [name], revision=REVISION)
    except models.DownloadFailed as error:
        raise ModelUnavailable(
            f"The judge's model could not be downloaded ({error}); "
            "check the network and run `brainconnect init` again."
        ) from error
