"""Decides whether a ledger moves to the configured model, and wakes the process that moves it.

That process, `reembedding_worker`, deletes the old vectors and makes new ones, newest entry first.
Meanwhile an entry without a vector matches by its words. The queue is in the ledger, so if the
process is killed, the next search starts another that carries on.
"""

import json
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.config.settings import DEFAULT_MODEL, FAST_MODEL, Settings
from brainconnect.core.search import model_files
from brainconnect.core.search.named_models import NAMED_MODELS
from brainconnect.core.store.transaction import Transaction

IN_BACKGROUND = (
    "The embedding model has changed, so the entries are being embedded again in the background."
)

# Rows of `meta`. The first holds a model's name and probe vector, and the last exists only while
# the process has work left.
MODEL_ROW = "embedder"
_HISTORY_ROW = "embedder_history"
UNFINISHED_ROW = "reembedding"
_WORKER = "brainconnect.core.operations.reembedding_worker"
# A process that fails at once is not started again by every search.
_SECONDS_BETWEEN_WAKES = 5.0


class ModelHistory(NamedTuple):
    """How a ledger came by its model."""

    # When it took the model, in seconds since the epoch.
    since: float
    # Whether the model was the default one then, and so nobody's choice.
    was_default: bool
    # The earlier values of `MODEL_ROW`.
    former: list[str]


def read_history(tx: Transaction) -> ModelHistory:
    """Return how the ledger came by its model."""
    if stored := tx.value("get_meta", name=_HISTORY_ROW):
        return ModelHistory(**json.loads(stored))
    # The first release kept no history, and the fast model was its default.
    return ModelHistory(0.0, read_model_name(tx) == FAST_MODEL, [])


def read_model_name(tx: Transaction) -> str | None:
    """Return the name of the model that made the ledger's vectors, if it has any."""
    stored = tx.value("get_meta", name=MODEL_ROW)
    return json.loads(stored)[0] if stored else None


def record_model(tx: Transaction, name: str, probe: bytes) -> None:
    """Note in the ledger which model its vectors come from, and add the last one to its history."""
    former = read_history(tx).former
    last = tx.value("get_meta", name=MODEL_ROW)
    if last and last not in former:
        former.append(last)
    history = ModelHistory(time.time(), _is_default(name), former)
    tx.run("set_meta", name=_HISTORY_ROW, value=json.dumps(history._asdict()))
    tx.run("set_meta", name=MODEL_ROW, value=json.dumps([name, probe.hex()]))


def is_unfinished(tx: Transaction) -> bool:
    """Return whether the ledger has changed its model, and some entries still lack new vectors."""
    return tx.value("get_meta", name=UNFINISHED_ROW) is not None


class Reembedding:
    """One process's part in a change of model. Make it when the settings have just been read."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._saved_at = self._read_time_saved()
        self._next_wake = 0.0

    def is_allowed(self, history: ModelHistory, *, is_former_model: bool) -> bool:
        """Return whether this process's model may replace the ledger's, without `reindex`.

        A model that the ledger has left comes back only if the configuration was saved since. So
        two processes with different settings cannot take turns, and one that was started before a
        change cannot undo it.
        """
        is_shared = not isinstance(self._settings.database, Path)
        is_default = _is_default(model_files.name_of(self._settings.embed))
        # A newcomer to a team's database, who has set nothing, must not undo the team's choice.
        if is_shared and is_default and not history.was_default:
            return False
        return not is_former_model or history.since < self._saved_at <= time.time()

    def needs_download(self, tx: Transaction) -> bool:
        """Return whether the model has changed to one that is missing and may be fetched."""
        embed = self._settings.embed
        if embed.base_url or not model_files.may_download(embed):
            return False
        has_changed = read_model_name(tx) not in (None, model_files.name_of(embed))
        return has_changed and model_files.locate(embed) is None

    def is_outdated(self) -> bool:
        """Return whether the configuration has been saved since this process read it."""
        return self._read_time_saved() != self._saved_at

    def is_ledger_deleted(self) -> bool:
        """Return whether the ledger's file has gone, so that work on it would be wasted."""
        database = self._settings.database
        return isinstance(database, Path) and not database.exists()

    def wake(self) -> None:
        """See to it that the process runs, and return at once. This never fails a search."""
        from brainconnect.core.system.ledger_worker import LedgerWorker  # Seldom needed.

        if time.monotonic() < self._next_wake:
            return
        self._next_wake = time.monotonic() + _SECONDS_BETWEEN_WAKES
        settings = self._settings
        with suppress(OSError):
            LedgerWorker("embed", settings.home, settings.database).wake(_WORKER)

    def _read_time_saved(self) -> float:
        file = self._settings.config_file
        return file.stat().st_mtime if file.exists() else 0.0


def _is_default(name: str) -> bool:
    return name == NAMED_MODELS[DEFAULT_MODEL].repository
