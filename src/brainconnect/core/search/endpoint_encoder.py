"""An encoder behind an OpenAI-compatible `/v1/embeddings` endpoint."""

import os
import textwrap
import time
from collections.abc import Sequence
from urllib.parse import urlsplit

import httpx2
import numpy as np

from brainconnect.core.config.settings import EmbedSettings
from brainconnect.core.model.errors import ModelUnavailable
from brainconnect.core.search.arrays import Floats, to_unit_length
from brainconnect.core.search.encoder import PROBE, Encoded
from brainconnect.core.system.network import is_loopback, parse_retry_after

# Small enough for the 512 tokens that most embedding models read.
_WINDOW_CHARACTERS = 1_000
_TEXTS_PER_REQUEST = 31
_FIRST_CONTACT_SECONDS = 120.0
# The pause doubles each time, so all add up to just over a minute, the period of most quotas.
_RETRIES = 8
_FIRST_PAUSE_SECONDS = 0.25


class EndpointEncoder:
    """An `Encoder` that calls an endpoint. Creating one makes a first request, as a check."""

    def __init__(self, settings: EmbedSettings) -> None:
        headers = {}
        if settings.api_key_env:
            key = os.environ.get(settings.api_key_env, "").strip()
            if not key:
                raise ModelUnavailable(
                    "The variable that [embed] api_key_env names is not set; "
                    "export your key under that name."
                )
            headers["Authorization"] = f"Bearer {key}"
        self.name = settings.model
        self._url = settings.base_url.rstrip("/").removesuffix("/embeddings") + "/embeddings"
        # What is meant for a model on this machine must not leave it through a proxy.
        is_local = is_loopback(urlsplit(self._url).hostname or "")
        direct = httpx2.HTTPTransport() if is_local else None
        self._client = httpx2.Client(headers=headers, transport=direct)
        # Every request sets this.
        self.probe: Floats
        self._request([], _FIRST_CONTACT_SECONDS)

    def encode(self, texts: Sequence[str], patience: float) -> list[Encoded]:
        """Split the texts into windows, and embed those in batches."""
        windows_by_text = [textwrap.wrap(text, _WINDOW_CHARACTERS) or [text] for text in texts]
        all_windows = [window for windows in windows_by_text for window in windows]
        batches = [
            self._request(all_windows[start : start + _TEXTS_PER_REQUEST], patience)
            for start in range(0, len(all_windows), _TEXTS_PER_REQUEST)
        ]
        ends = np.cumsum([len(windows) for windows in windows_by_text])
        return [Encoded(vectors) for vectors in np.split(np.concatenate(batches), ends[:-1])]

    def token_counts(self, pieces: Sequence[str]) -> list[int]:
        """Return zeros, since an endpoint gives no vectors for tokens."""
        return [0] * len(pieces)

    def _request(self, texts: list[str], patience: float) -> Floats:
        # The probe is sent each time, since the endpoint's model can be swapped while we run.
        body = {"model": self.name, "input": [*texts, PROBE]}
        try:
            response = self._post(body, patience)
            response.raise_for_status()
            rows = sorted(response.json()["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], dtype=np.float32)
            if vectors.ndim != 2 or len(vectors) != len(texts) + 1:
                raise ValueError("not one vector for each text")
            np.asarray_chkfinite(vectors)
        except httpx2.HTTPStatusError as error:
            if error.response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
                raise ModelUnavailable(
                    "The embedding endpoint keeps answering 429; try later, or check your quota."
                ) from error
            raise self._endpoint_error(f"answered {error.response.status_code}") from error
        except httpx2.HTTPError as error:
            raise self._endpoint_error(f"did not answer ({type(error).__name__})") from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise self._endpoint_error("sent something other than embeddings") from error
        vectors = to_unit_length(vectors)
        self.probe = vectors[-1]
        return vectors[:-1]

    def _post(self, body: object, patience: float) -> httpx2.Response:
        """Send a request, and again after a 429, as long as the wait is within `patience`."""
        deadline = time.monotonic() + patience
        response = self._client.post(self._url, json=body, timeout=patience)
        for attempt in range(_RETRIES):
            if response.status_code != httpx2.codes.TOO_MANY_REQUESTS:
                break
            pause = parse_retry_after(response.headers.get("Retry-After", ""))
            if pause is None:
                pause = _FIRST_PAUSE_SECONDS * 2**attempt
            seconds_left = deadline - time.monotonic() - pause
            if seconds_left <= 0:
                break
            time.sleep(pause)
            response = self._client.post(self._url, json=body, timeout=seconds_left)
        return response

    def _endpoint_error(self, how: str) -> ModelUnavailable:
        return ModelUnavailable(
            f"The embedding endpoint {how}; check that it runs, and [embed] base_url and model."
        )
