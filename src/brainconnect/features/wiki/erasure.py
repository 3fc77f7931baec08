"""Takes erased entries out of our pages, and finds the wiki's files that may still hold them."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BrainError
from brainconnect.core.model.quotation import Quotation
from brainconnect.core.model.text import sha256
from brainconnect.core.operations.arguments import ignore_progress
from brainconnect.core.system.locks import lock_path
from brainconnect.features.wiki import markdown
from brainconnect.features.wiki.cache import delete_cache
from brainconnect.features.wiki.rendering import render_vault
from brainconnect.features.wiki.repository import find_git_histories
from brainconnect.features.wiki.vault import (
    LOCK_NAME,
    WIKI_FOLDER,
    Vault,
    detect_owner,
    display_path,
    lock_wiki,
)


def find_edited_pages(home: Path, text: str) -> list[str]:
    """Return hashes of the paths of files that a person wrote or changed, and that quote a text.

    They are found before the text is erased, and kept as hashes since a name may give it away.
    """
    vault = Vault(home)
    quotations = [Quotation(text), Quotation(markdown.escape_blocks(text, ""))]
    path_hashes = []
    for path in sorted(vault.files):
        try:
            content = vault.read(path)
        except OSError:
            continue
        # An untouched page with the same words has them from another entry, which erase names.
        if detect_owner(path, content) != "ours":
            page = content.decode(errors="replace")
            if any(quotation.is_in(page) for quotation in quotations):
                path_hashes.append(_hash_path(path))
    return path_hashes


def erase_from_wiki(
    ledger: Ledger, actor: Actor, home: Path, edited_pages: Mapping[int, Sequence[str]]
) -> list[str]:
    """Render our pages and digests again, and return warnings of where erased entries may remain.

    `edited_pages` has what `find_edited_pages` gave for each entry's id. This makes no vault where
    there is none, and a failure is a warning: the erasure itself stands.
    """
    warnings = [f"{file} may still hold names from it; delete that." for file in delete_cache(home)]
    try:
        _render_existing_vault(ledger, actor, home)
    except BrainError as error:
        warnings.append(f"The wiki was not updated; run `brainconnect render`. {error}")
    for path in _find_remaining_files(Vault(home), edited_pages):
        warnings.append(f"{path} in {home} may still hold it; edit or delete that.")
    for folder in find_git_histories(home):
        warnings.append(
            f"The git history in {folder} may still hold it; rewrite that history, and any clone's."
        )
    return warnings


def _render_existing_vault(ledger: Ledger, actor: Actor, home: Path) -> None:
    # A first render may have read the entry and written nothing yet, so look under the lock.
    if not ((home / WIKI_FOLDER).exists() or lock_path(home, LOCK_NAME).exists()):
        return
    with lock_wiki(home):
        # A render that held the lock may have saved it again.
        delete_cache(home)
        if Vault(home).has_pages():
            render_vault(ledger, actor, home, ignore_progress)


def _find_remaining_files(vault: Vault, edited_pages: Mapping[int, Sequence[str]]) -> list[str]:
    """Return the files that quoted an erased entry, have its provenance line, or cannot be read."""
    refs = "|".join(f"claim_{entry_id}" for entry_id in edited_pages)
    # The line that we write under a fact, or above a draft that was made from it.
    provenance = re.compile(rf"- (?:{refs}) \W+ \[\[|> Written by .* (?:{refs})\b".encode())
    edited_hashes = {path_hash for hashes in edited_pages.values() for path_hash in hashes}

    def may_hold_it(path: str) -> bool:
        try:
            return _hash_path(path) in edited_hashes or bool(provenance.search(vault.read(path)))
        except OSError:
            return True

    return [display_path(path) for path in sorted(vault.files) if may_hold_it(path)]


def _hash_path(path: str) -> str:
    return sha256(ascii(path))[:8]
