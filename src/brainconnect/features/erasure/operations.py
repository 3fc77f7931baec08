"""The `erase` operation: it erases an entry from the ledger, and then from the files made of it."""

from dataclasses import replace

from brainconnect.core.ledger import access
from brainconnect.core.model import refs
from brainconnect.core.model.errors import BackendError, BrainError, InvalidRequest
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.features.erasure import cited_sources, erasure_log
from brainconnect.features.erasure.backup_search import clear_leftovers, find_backups_holding
from brainconnect.features.erasure.erasure_log import Erasure
from brainconnect.features.erasure.records import Erased
from brainconnect.features.erasure.removal import erase_from_tables
from brainconnect.features.mirror.operations import has_mirror, run_sync
from brainconnect.features.skills.erasure import erase_from_skill_files
from brainconnect.features.sources import raw_files
from brainconnect.features.wiki.erasure import erase_from_wiki, find_edited_pages


@operation("administer", "upkeep")
def erase(
    session: Session, ref: refs.Ref, *, everywhere: bool = False, dry_run: bool = False
) -> Erased:
    """Remove an entry's text. This cannot be undone.

    Its passage is blacked out in the sources that it came from.
    Other sources, notes and skills that quote it are listed, and go only with `everywhere`.
    A dry run says what would go. Any erasure that was interrupted is finished too.
    """
    if not (isinstance(everywhere, bool) and isinstance(dry_run, bool)):
        raise InvalidRequest("`everywhere` and `dry_run` must be true or false.")
    store = session.ledger.store
    home = session.settings.home
    with store.read() as tx:
        entry = access.get_entry(tx, session.actor, ref)
        quotable_text = cited_sources.read_quotable_text(tx, entry)
    erased = erase_from_tables(
        session.ledger,
        session.actor,
        entry.id,
        everywhere=everywhere,
        dry_run=dry_run,
        edited_pages=find_edited_pages(home, quotable_text),
    )
    if dry_run:
        return erased

    with store.read() as tx:
        erasure = erasure_log.read_erasure(tx, entry.id)
        unfinished = erasure_log.read_unfinished(tx)
    warnings = _erase_from_files(session, erasure_log.merge_by_entry([erasure, *unfinished]))
    _scrub_database(session, entry.id)
    with store.write() as tx:
        erasure_log.mark_finished(tx, unfinished)
    return replace(
        erased,
        backups=(*store.find_backups_with_text(entry.id), *find_backups_holding(home, erasure)),
        warnings=tuple(dict.fromkeys([*store.erasure_caveats, *erased.warnings, *warnings])),
    )


def _erase_from_files(session: Session, erasures: list[Erasure]) -> list[str]:
    """Take erased text out of the files that we wrote. Return a warning wherever it may remain."""
    home = session.settings.home
    warnings = [
        f"{folder} has a copy of the ledger, from a backup or restore that may still be "
        "running; check the backup that it makes, or delete the folder."
        for folder in clear_leftovers(home)
    ]
    try:
        erasure_log.append_to_log_file(home, erasures)
    except OSError as error:
        warnings.append(
            f"{home / erasure_log.LOG_FILE} cannot be written ({error.strerror}), so a restore "
            "after the loss of the ledger would bring the entry back; mend that, and erase it "
            "again."
        )
    with session.ledger.store.read() as tx:
        warnings += raw_files.remove_erased_files(tx, home)
        for erasure in erasures:
            for file in erase_from_skill_files(tx, home, erasure.entry_id):
                warnings.append(f"{file} may still hold it; edit or delete that.")
    edited_pages = {erasure.entry_id: erasure.pages for erasure in erasures}
    # The wiki shows the whole ledger, even when the caller is limited to one user.
    renderer = replace(session.actor, is_one_user=False)
    warnings += erase_from_wiki(session.ledger, renderer, home, edited_pages)
    warnings += _erase_from_mirror(session)
    return warnings


def _erase_from_mirror(session: Session) -> list[str]:
    """Sync the git mirror, if there is one, and return warnings of what it may still hold."""
    if not has_mirror(session):
        return []
    warnings = []
    try:
        if error := run_sync(session).error:
            warnings.append(f"The remote may still have its file. {error}")
    except BrainError as refusal:
        warnings.append(
            f"The git mirror may still have its file; run `brainconnect sync`. {refusal}"
        )
    warnings.append(
        "If it was ever mirrored, the git history still has it, in the mirror, its remote and "
        "every clone. Rewrite that history, and replace any secret."
    )
    return warnings


def _scrub_database(session: Session, entry_id: int) -> None:
    """Clear the database's freed space, which keeps deleted text until it is overwritten."""
    try:
        session.ledger.store.scrub()
    except BackendError as error:
        raise BackendError(
            f"Entry {entry_id} is erased, but traces may remain in the database, which is in "
            f"use or short of disk space; run `brainconnect erase {entry_id} --yes` again to "
            "finish."
        ) from error
