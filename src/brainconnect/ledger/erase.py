"""Removes an entry's text for good. Its id and its events stay, so the chain still verifies."""

from brainconnect.domain.actor import Actor
from brainconnect.domain.entry import Entry
from brainconnect.domain.errors import BackendError
from brainconnect.domain.reports import Erased
from brainconnect.domain.text import fingerprint
from brainconnect.ledger import review, state, versions
from brainconnect.ledger.journal import Journal, Ledger

AFTER_BLANKING_SOURCES = (
    "erase_passage_terms",
    "erase_passages",
    "erase_originals",
    "erase_escalations",
    "erase_documents",
    "mark_erased_sources",
)


def erase(ledger: Ledger, actor: Actor, entry_id: int) -> Erased:
    """Erasing twice is harmless, and finishes an erasure that was interrupted."""
    from brainconnect.ledger.skills.erasing import resting_on

    others = []
    with ledger.writing(actor) as journal:
        tx = journal.tx
        entry = tx.entry(entry_id)
        files = {citation.location for citation in tx.citations([entry.id])[entry.id]} - {""}
        if entry.status != "erased":
            values = {"id": entry.id, "text": entry.text}
            others = tx.entries("entries_holding", **values, fingerprint=fingerprint(entry.text))
            others += versions.family(tx, entry)
            blank(journal, entry)
        skills = [
            f"The skill {name} held it; rebuild and read it. On each machine but the ledger's own, "
            f"`brainconnect skill uninstall {name}` removes its files."
            for name in resting_on(tx, entry.id)
        ]
    try:
        ledger.store.scrub()
    except BackendError as error:
        raise BackendError(
            f"{entry.ref} is erased, but traces may remain in the database, which is in use or "
            f"short of disk space; run `brainconnect erase {entry.id} --yes` again to finish."
        ) from error
    return Erased(
        id=entry.ref,
        status="erased",
        backups=tuple(ledger.store.backups_holding(entry.id)),
        files=tuple(sorted(files)),
        other_entries=tuple(dict.fromkeys(one.ref for one in others if one.status != "erased")),
        warnings=(*ledger.store.residue, *skills),
    )


def blank(journal: Journal, entry: Entry) -> None:
    """Take the text out of every table. Freed space keeps it until the store is scrubbed."""
    from brainconnect.ledger.skills.erasing import erase_from_skills

    tx = journal.tx
    review.release_predecessors(journal, entry)
    state.change(journal, entry, "erased", status="erased")
    erase_from_skills(tx, entry)
    for statement in (
        "blank_sources_of",
        "blank_pointers",
        "delete_notes_of",
        "forget_imports_of",
        "blank_replies",
        *AFTER_BLANKING_SOURCES,
        "erase_writeups",
        "erase_adjudications",
        "erase_sightings",
        "erase_anchors",
        "blank_entry",
    ):
        tx.run(statement, id=entry.id, text=entry.text)
    tx.run("take_from_embedding_queue", ids=[entry.id])
    journal.ledger.store.index.erase(tx, entry.id)
