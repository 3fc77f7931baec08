"""The checks that `doctor` makes of an installation."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Literal

from brainconnect.core.ledger.history_check import find_history_problems
from brainconnect.core.ledger.indexes import describe_keyword_only
from brainconnect.core.ledger.journal import Ledger, read_chain_head
from brainconnect.core.ledger.sources import hash_content, page_source_ids
from brainconnect.core.model.document import Document
from brainconnect.core.model.errors import (
    BackendError,
    ModelChanged,
    ModelUnavailable,
    Unresponsive,
)
from brainconnect.core.model.reports import Check
from brainconnect.core.safety.inspection import current_inspector
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.sources import passages
from brainconnect.features.sources.documents import hash_bytes


def checks(ledger: Ledger, home: Path | None = None) -> list[Check]:
    results = []
    for name, check in (
        ("database", _check_database),
        ("history", _check_history),
        ("sources", _check_sources),
        ("leftovers", partial(_check_leftovers, home=home)),
        ("index", _check_index),
        ("model", _check_model),
    ):
        try:
            results.append(check(ledger))
        except BackendError as error:
            results.append(Check(name, "failed", str(error)))
            # Every later check would wait as long, to say the same.
            if isinstance(error, Unresponsive):
                break
    return results + _check_safety_engines()


def _check_database(ledger: Ledger) -> Check:
    store = ledger.store
    if problems := store.integrity_problems():
        return Check("database", "failed", f"{'; '.join(problems)}. Restore it from a backup.")
    return Check("database", "ok", f"{store.location} is intact, at schema {store.schema_version}.")


def _check_history(ledger: Ledger) -> Check:
    with ledger.store.read() as tx:
        problems = list(islice(find_history_problems(tx), 5))
        seq, head = read_chain_head(tx)
    if problems:
        return _changed_outside("history", problems)
    told = f"The hash chain of {seq} events holds; its head is {head[:16] or 'empty'}."
    return Check("history", "ok", told)


def _check_sources(ledger: Ledger) -> Check:

    with ledger.store.read() as tx:
        problems = list(islice(source_problems(tx), 5))
    if problems:
        return _changed_outside("sources", problems)
    return Check("sources", "ok", "Every stored text and file matches its hash.")


def _changed_outside(name: str, problems: list[str]) -> Check:
    advice = "The database was changed outside BrainConnect; compare it with a backup."
    return Check(name, "failed", f"Found that {'; '.join(problems)}. {advice}")


def _check_leftovers(ledger: Ledger, home: Path | None) -> Check:
    """What a killed `erase`, `backup` or `restore` left. Any of it may hold erased text."""
    from brainconnect.features.erasure.backup_search import find_leftovers
    from brainconnect.features.erasure.erasure_log import read_unfinished

    with ledger.store.read() as tx:
        unfinished = [
            f"The erasure of entry {one.entry_id} is not finished, so traces of it may remain; "
            f"run `brainconnect erase {one.entry_id} --yes`."
            for one in read_unfinished(tx)
        ]
    folders = [
        f"An interrupted backup or restore left a copy of the ledger in {folder}; delete it. "
        "The next `backup`, `restore` or `erase` does so too."
        for folder in (find_leftovers(home) if home else ())
    ]
    if unfinished or folders:
        status: Literal["failed", "warning"] = "failed" if unfinished else "warning"
        return Check("leftovers", status, " ".join([*unfinished, *folders]))
    return Check("leftovers", "ok", "No erasure, backup or restore was left unfinished.")


def _check_index(ledger: Ledger) -> Check:
    with ledger.store.read() as tx:
        missing, waiting = ledger.store.index.count_unindexed(tx), tx.value("count_unembedded")
    if missing:
        return Check(
            "index", "failed", f"Entries not indexed: {missing}. Run `brainconnect reindex`."
        )
    return Check("index", "ok", f"Every entry is indexed; waiting for vectors: {waiting:,}.")


def _check_safety_engines() -> list[Check]:
    if (enabled := current_inspector()) is None:
        return []
    from brainconnect.core.safety.engines.runner import check_engine

    return [check_engine(engine) for engine in enabled.engines]


def _check_model(ledger: Ledger) -> Check:
    try:
        return Check("model", "ok", f"{ledger.searcher.check_model()} works.")
    except ModelChanged as error:
        return Check("model", "failed", describe_keyword_only(error))
    except ModelUnavailable as error:
        return Check("model", "warning", describe_keyword_only(error))


def source_problems(tx: Transaction) -> Iterator[str]:
    for ids in page_source_ids(tx):
        documents = {one.id: one for one in tx.documents("documents_by_id", ids=ids)}
        for source_id, content, own_hash in tx.rows("source_hashes", ids=ids):
            if source_id in documents:
                yield from _document_problems(tx, documents[source_id], content or "")
            elif content is not None and hash_content(content) != own_hash:
                yield f"the text of source_{source_id} differs from its hash"


def _document_problems(tx: Transaction, document: Document, content: str) -> Iterator[str]:
    text_hash = document.hash if document.hashes_since_cut else document.text_hash
    stored = passages.read_passages(tx, "passages_of", id=document.id, **passages.WHOLE_DOCUMENT)
    # A page that could not be fetched has no text, and no hash of it.
    if (content and hash_content(content)) != text_hash:
        yield f"the text of {document.ref} differs from its hash"
    elif "".join(passage.text for passage in stored) != content:
        yield f"the passages of {document.ref} differ from its text"
    original = tx.value("original_of", id=document.id)
    if (original and hash_bytes(bytes(original))) != document.original_hash:
        yield f"the file of {document.ref} differs from its hash"
