"""Bringing the vault up to date: on request, for a digest, and after an erasure."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError, BrainError, StateConflict
from brainconnect.core.model.quotation import Quotation
from brainconnect.core.model.reports import Progress
from brainconnect.core.model.text import sha256
from brainconnect.core.system.locks import lock_path
from brainconnect.features.wiki import markdown, repository
from brainconnect.features.wiki.contents import Contents
from brainconnect.features.wiki.records import Digested, Rendered
from brainconnect.features.wiki.vault import FOLDER, LOCK_NAME, Vault, locked, owner, shown


def render(
    ledger: Ledger, actor: Actor, home: Path, *, rewrite: bool, progress: Progress
) -> Rendered:
    with locked(home):
        vault = Vault(home)
        contents = Contents(ledger, actor, vault.digest_days(), progress)
        outcome = vault.update(contents.pages(), rewrite=rewrite)
    is_stale = {f"{FOLDER}/{one.page.path}.md": one.writeup.stale for one in contents.drafts}
    return Rendered(
        rendered=tuple(sorted(outcome.written)),
        changed=outcome.changed,
        needs_synthesis_review=tuple(path for path in is_stale if is_stale[path]),
        fresh=tuple(path for path in is_stale if not is_stale[path]),
        removed=tuple(outcome.removed),
        kept=tuple(outcome.kept),
        failed=tuple(outcome.failed),
        vault=str(vault.root),
        pages=outcome.pages,
        facts=len(contents.facts.all),
    )


def digest(ledger: Ledger, actor: Actor, home: Path, day: str, progress: Progress) -> Digested:
    """The rest is rendered too, so that the digest's links resolve and the index lists it."""
    with locked(home):
        vault = Vault(home)
        contents = Contents(ledger, actor, {day, *vault.digest_days()}, progress)
        outcome = vault.update(contents.pages(), rewrite=False)
    path = f"{FOLDER}/digests/{day}.md"
    for problems, refusal in ((outcome.kept, StateConflict), (outcome.failed, BackendError)):
        for one in problems:
            if f"{path}/".startswith(f"{one.path.lower()}/"):
                raise refusal(f"{one.path}: {one.reason}")
    return Digested(day=day, path=path, facts=len(contents.digests[day].facts))


def find_edited_pages(home: Path, text: str) -> list[str]:
    """Hashes of the paths of pages that a person has written or changed, and that quote a text.

    They are found before the text is erased, and kept as hashes since a name may give it away.
    """
    vault, quotations = Vault(home), [Quotation(text), Quotation(markdown.blocks(text, ""))]
    found = []
    for path in sorted(vault.files):
        with suppress(OSError):
            content = vault.read(path)
            # An untouched page with the same words has them from another entry, which erase names.
            if owner(path, content) != "ours":
                page = content.decode(errors="replace")
                if any(quotation.is_in(page) for quotation in quotations):
                    found.append(_hash_path(path))
    return found


def after_erase(
    ledger: Ledger, actor: Actor, home: Path, edited_pages: Mapping[int, Sequence[str]]
) -> list[str]:
    """Take erased entries out of our pages and digests, and warn of where they may remain.

    `edited_pages` has what `find_edited_pages` gave for each entry's id. This makes no vault where
    there is none, and a failure is a warning: the erasure itself stands.
    """
    warnings = []
    try:
        _render_if_there(ledger, actor, home)
    except BrainError as error:
        warnings.append(f"The wiki was not updated; run `brainconnect render`. {error}")
    files = _holding(Vault(home), edited_pages)
    warnings += [f"{path} in {home} may still hold it; edit or delete that." for path in files]
    warnings += [
        f"The git history in {folder} may still hold it; rewrite that history, and any clone's."
        for folder in repository.histories(home)
    ]
    return warnings


def _render_if_there(ledger: Ledger, actor: Actor, home: Path) -> None:
    # A first render may have read the entry and written nothing yet, so look under the lock.
    if not ((home / FOLDER).exists() or lock_path(home, LOCK_NAME).exists()):
        return
    with locked(home):
        if (vault := Vault(home)).has_pages():
            contents = Contents(ledger, actor, vault.digest_days(), lambda *_: None)
            vault.update(contents.pages(), rewrite=False)


def _holding(vault: Vault, edited_pages: Mapping[int, Sequence[str]]) -> list[str]:
    """The files that quoted an erased entry, have our line of its provenance, or cannot be read."""
    refs = "|".join(f"claim_{entry_id}" for entry_id in edited_pages)
    provenance = re.compile(rf"- (?:{refs}) \W+ \[\[|> Written by .* (?:{refs})\b".encode())
    hashes = {one for pages in edited_pages.values() for one in pages}
    found = []
    for path in sorted(vault.files):
        with suppress(OSError):
            if _hash_path(path) not in hashes and not provenance.search(vault.read(path)):
                continue
        found.append(shown(path))
    return found


def _hash_path(path: str) -> str:
    return sha256(ascii(path))[:8]
