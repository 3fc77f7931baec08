"""Erasing an entry from the ledger, and from the files that were made from it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from brainconnect.core.ledger import access
from brainconnect.core.model import refs
from brainconnect.core.model.errors import BackendError, BrainError, InvalidRequest
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.erasure.records import Erased
from brainconnect.features.mirror.operations import has_mirror, run_sync
from brainconnect.features.sources import raw_files

if TYPE_CHECKING:
    from brainconnect.features.erasure.erasure_log import Erasure


@operation("administer", "upkeep")
def erase(
    session: Session, ref: refs.Ref, *, everywhere: bool = False, dry_run: bool = False
) -> Erased:
    """Remove an entry's text, and the stored sources that it came from. This cannot be undone.

    Other sources, notes and skills that quote it are listed, and go only with `everywhere`.
    A dry run says what would go. Any erasure that was interrupted is finished too.
    """
    from brainconnect.features import wiki
    from brainconnect.features.erasure import cited_sources, erasure_log
    from brainconnect.features.erasure.backup_search import find_backups_holding
    from brainconnect.features.erasure.removal import erase

    if not (isinstance(everywhere, bool) and isinstance(dry_run, bool)):
        raise InvalidRequest("`everywhere` and `dry_run` must be true or false.")
    store, home = session.ledger.store, session.settings.home
    with store.read() as tx:
        entry = access.get_entry(tx, session.actor, ref)
        words = cited_sources.own_words(tx, entry)
    pages = wiki.find_edited_pages(home, words)
    erased = erase(
        session.ledger, session.actor, entry.id, everywhere=everywhere, dry_run=dry_run, pages=pages
    )
    if dry_run:
        return erased
    with store.read() as tx:
        erasure = erasure_log.read_one(tx, entry.id)
        unfinished = erasure_log.read_unfinished(tx)
    warnings = _clean_up(session, entry.id, erasure_log.merge([erasure, *unfinished]))
    with store.write() as tx:
        erasure_log.mark_finished(tx, unfinished)
    return replace(
        erased,
        backups=(
            *store.find_backups_with_text(entry.id),
            *find_backups_holding(home, erasure),
        ),
        warnings=tuple(dict.fromkeys([*store.erasure_caveats, *erased.warnings, *warnings])),
    )


def _clean_up(session: Session, entry_id: int, unfinished: "list[Erasure]") -> list[str]:
    """Take erased text out of freed space and out of our files. Returns where it may remain."""
    from brainconnect.features import wiki
    from brainconnect.features.erasure.backup_search import clear_leftovers
    from brainconnect.features.erasure.erasure_log import COPY, append_to_copy
    from brainconnect.features.skills import files

    store, home = session.ledger.store, session.settings.home
    warnings = [
        f"{folder} has a copy of the ledger, from a backup or restore that may still be "
        "running; check the backup that it makes, or delete the folder."
        for folder in clear_leftovers(home)
    ]
    try:
        append_to_copy(home, unfinished)
    except OSError as error:
        warnings.append(
            f"{home / COPY} cannot be written ({error.strerror}), so a restore after "
            "the loss of the ledger would bring the entry back; mend that, and erase it again."
        )
    with store.read() as tx:
        warnings += raw_files.remove_erased_files(tx, home)
        changed = [f for one in unfinished for f in files.remove_erased(tx, home, one.entry_id)]
    warnings += [f"{file} may still hold it; edit or delete that." for file in changed]
    edited_pages = {one.entry_id: one.pages for one in unfinished}
    # The wiki is the whole ledger's, also when one user erases.
    renderer = replace(session.actor, is_one_user=False)
    warnings += wiki.after_erase(session.ledger, renderer, home, edited_pages)
    warnings += _erase_from_mirror(session)
    try:
        store.scrub()
    except BackendError as error:
        raise BackendError(
            f"Entry {entry_id} is erased, but traces may remain in the database, which is in "
            f"use or short of disk space; run `brainconnect erase {entry_id} --yes` again to "
            "finish."
        ) from error
    return warnings


def _erase_from_mirror(session: Session) -> Iterator[str]:
    if not has_mirror(session):
        return
    try:
        if error := run_sync(session).error:
            yield f"The remote may still have its file. {error}"
    except BrainError as refusal:
        yield f"The git mirror may still have its file; run `brainconnect sync`. {refusal}"
    yield (
        "If it was ever mirrored, the git history still has it, in the mirror, its remote and "
        "every clone. Rewrite that history, and replace any secret."
    )
