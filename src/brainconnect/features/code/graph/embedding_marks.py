"""Says what text is embedded for a concept, and under which name its vector is stored.

Each vector is stored under a hash of the model's name and the concept's text, which the tables call
its `mark`. A concept that has not changed therefore keeps its vector from one `learn` to the next.
"""

import hashlib
import re

from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search import model_files
from brainconnect.core.search.embedding_model import EmbeddingModel
from brainconnect.core.store.base import Store
from brainconnect.features.code.graph import parsed_code
from brainconnect.features.code.graph.code_index import (
    CodeIndex,
    ConceptRow,
    file_stem,
    load_code_index,
)

_WORD_BOUNDARY = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def text_to_embed(row: ConceptRow) -> str:
    """Return a concept's text for the model, which knows words far better than identifiers."""
    name, kind, path, _, _, doc = row
    # The model may be another party's, and a map stores names and paths without masking them.
    name = mask_secrets(name)
    stem = file_stem(mask_secrets(path))
    identifier = stem if kind in ("File", "Folder") else f"{stem} {name}"
    words = _WORD_BOUNDARY.sub(" ", identifier).strip().lower()
    return f"{words or name}. {doc}".strip()


def load_index_to_embed(
    store: Store, model: EmbeddingModel, key: parsed_code.MapKey
) -> CodeIndex | None:
    """Return a map's index, unless there is no such map or this model has embedded all of it."""
    with store.read() as tx:
        maps = tx.rows("code_embedded", **key._asdict())
        if not maps:
            return None
        [(version, embedded)] = maps
        if embedded == hash_with_model(model, version):
            return None
        return load_code_index(tx, key, version, "")


def mark_of(model: EmbeddingModel, row: ConceptRow) -> str:
    """Hash all that `text_to_embed` depends on, which is far quicker than making that text."""
    name, _, path, _, _, doc = row
    return hash_with_model(model, f"{path.rpartition('/')[2]} {name} {doc}")


def hash_with_model(model: EmbeddingModel, text: str) -> str:
    """Return a short hash of a text and of the model's name."""
    model_name = model.settings.folder or model_files.name_of(model.settings)
    return hashlib.blake2b(f"{model_name}\0{text}".encode(), digest_size=10).hexdigest()
