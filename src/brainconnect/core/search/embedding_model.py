"""Loads the embedding model in the background, so that nothing waits on it for long."""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.model.errors import ModelChanged, ModelUnavailable
from brainconnect.core.search import model_files

if TYPE_CHECKING:
    from brainconnect.core.search.encoder import Encoder

# How long a search waits for a model on disk or behind an endpoint, before going by keyword.
DISK_WAIT_SECONDS = 8.0
ENDPOINT_WAIT_SECONDS = 3.0
# How long a model that has failed is left alone.
RETRY_SECONDS = 30.0


class EmbeddingModel:
    """Loads and holds the configured encoder. `encoder` is None until it is ready."""

    def __init__(self, settings: EmbedSettings) -> None:
        self.settings = settings
        self.encoder: Encoder | None = None
        self._lock = threading.Lock()
        self._loader: threading.Thread | None = None
        self._wait_until = 0.0
        self._retry_at = 0.0
        # The message for a caller who finds no encoder.
        self._problem = ""

    def start(self, *, download: bool = False) -> threading.Thread | None:
        """Begin loading, unless that is done, under way, or failed a moment ago."""
        with self._lock:
            is_loading = self._loader is not None and self._loader.is_alive()
            is_due = download or time.monotonic() >= self._retry_at
            if self.encoder is None and not is_loading and is_due:
                self._plan_wait()
                self._loader = threading.Thread(target=self._load, args=(download,), daemon=True)
                self._loader.start()
            return self._loader

    def wait_briefly(self) -> "Encoder":
        """Return the encoder within a few seconds, or raise `ModelUnavailable`. Never download."""
        loader = self.start()
        return self._wait_for(loader, max(0.0, self._wait_until - time.monotonic()))

    def wait_until_loaded(self, *, download: bool) -> "Encoder":
        """Return the encoder, however long it takes to load, or raise `ModelUnavailable`."""
        return self._wait_for(self.start(download=download), None)

    @contextmanager
    def back_off_on_failure(self) -> Iterator[None]:
        """If the model fails in the block, stop using it for a while, to spare later calls."""
        try:
            yield
        except ModelUnavailable as error:
            if not isinstance(error, ModelChanged):
                self._give_up(str(error))
            raise

    def _give_up(self, problem: str) -> None:
        self.encoder = None
        self._problem = problem
        self._retry_at = time.monotonic() + RETRY_SECONDS

    def _wait_for(self, loader: threading.Thread | None, seconds: float | None) -> "Encoder":
        if self.encoder is None and loader is not None:
            loader.join(seconds)
        encoder = self.encoder
        if encoder is None:
            raise ModelUnavailable(self._problem)
        return encoder

    def _plan_wait(self) -> None:
        """Decide how long callers will wait for this load, and what to tell them after that."""
        self._problem = "The embedding model is still loading; try again shortly."
        if not self.settings.enabled:
            wait = DISK_WAIT_SECONDS
        elif self.settings.base_url:
            wait = ENDPOINT_WAIT_SECONDS
        elif model_files.locate(self.settings):
            wait = DISK_WAIT_SECONDS
        else:
            wait = 0.0
            self._problem = model_files.explain_missing(self.settings)
        self._wait_until = time.monotonic() + wait

    def _load(self, download: bool) -> None:
        try:
            self.encoder = self._open(download)
        except ModelUnavailable as error:
            self._give_up(str(error))
        # This is the top of a thread, so whatever a damaged model file raises must be reported.
        except Exception as error:  # noqa: BLE001
            self._give_up(
                f"The embedding model could not be loaded ({type(error).__name__}); "
                "check its files and the [embed] settings."
            )

    def _open(self, download: bool) -> "Encoder":
        if not self.settings.enabled:
            raise ModelUnavailable("Embeddings are switched off by [embed] enabled = false.")
        # The encoders are imported here because NumPy and ONNX Runtime are slow to load.
        if self.settings.base_url:
            from brainconnect.core.search.endpoint_encoder import EndpointEncoder

            return EndpointEncoder(self.settings)
        if download:
            model_files.download(self.settings)
        files = model_files.locate(self.settings)
        if files is None:
            raise ModelUnavailable(model_files.explain_missing(self.settings))
        # A process that ends while a thread is inside ONNX Runtime aborts.
        wait_for_this_thread = threading.current_thread().join
        atexit.register(wait_for_this_thread)
        try:
            from brainconnect.core.search.onnx_encoder import OnnxEncoder

            return OnnxEncoder(files)
        finally:
            atexit.unregister(wait_for_this_thread)
