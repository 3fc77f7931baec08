"""Bringing the vault up to date: on request, for a digest, and after an erasure."""

import re
from pathlib import Path

from brainconnect.domain.actor import Actor
from brainconnect.domain.errors import BackendError, BrainError, StateConflict
from brainconnect.domain.reports import Progress
from brainconnect.domain.wiki import Digested, Rendered
from brainconnect.ledger.journal import Ledger
from brainconnect.views.wiki import prose, repository
from brainconnect.views.wiki.contents import Contents
from brainconnect.views.wiki.vault import FOLDER, LOCK, Vault, locked, owner, shown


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


def after_erase(ledger: Ledger, actor: Actor, home: Path, entry_id: int, text: str) -> list[str]:
    """Take an erased entry out of our pages and digests, and warn of where it may remain.

    `text` is what the entry said, or empty if it had been erased before. This makes no vault where
    there is none, and a failure is a warning: the erasure itself stands.
    """
    warnings = []
    try:
        _render_if_there(ledger, actor, home)
    except BrainError as error:
        warnings.append(f"The wiki was not updated; run `brainconnect render`. {error}")
    files = _holding(Vault(home), entry_id, text)
    warnings += [f"{path} in {home} may still hold it; edit or delete that." for path in files]
    warnings += [
        f"The git history in {folder} may still hold it; rewrite that history, and any clone's."
        for folder in repository.histories(home)
    ]
    return warnings


def _render_if_there(ledger: Ledger, actor: Actor, home: Path) -> None:
    # A first render may have read the entry and written nothing yet, so look under the lock.
    if not ((home / FOLDER).exists() or (home / LOCK).exists()):
        return
    with locked(home):
        if (vault := Vault(home)).has_pages():
            contents = Contents(ledger, actor, vault.digest_days(), lambda *_: None)
            vault.update(contents.pages(), rewrite=False)


def _holding(vault: Vault, entry_id: int, text: str) -> tuple[str, ...]:
    """The files that have the text, in any wrapping, or our line of its provenance."""
    ref = f"claim_{entry_id}"
    spellings = {_flat(text), _flat(prose.blocks(text, ""))} - {""}
    provenance = re.compile(rf"- {ref} \W+ \[\[|> Written by .* {ref}\b".encode())
    found = []
    for path in sorted(vault.files):
        try:
            content = vault.read(path)
        except OSError:
            found.append(shown(path))
            continue
        # An untouched page with the same words has them from another entry, which erase names.
        is_ours = owner(path, content) == "ours"
        flat = "" if is_ours else _flat(content.decode(errors="replace"))
        has_ref = ref.encode() in content and provenance.search(content)
        if has_ref or any(one in flat for one in spellings):
            found.append(shown(path))
    return tuple(found)


def _flat(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")
