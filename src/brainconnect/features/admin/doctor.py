"""The checks that `doctor` makes of an installation."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from brainconnect.core.config.settings import Settings
from brainconnect.core.ledger.access import scope_parameters
from brainconnect.core.ledger.history_check import find_history_problems
from brainconnect.core.ledger.indexes import describe_keyword_only
from brainconnect.core.ledger.journal import Ledger, read_chain_head
from brainconnect.core.ledger.sources import hash_content, page_source_ids
from brainconnect.core.model.document import Document
from brainconnect.core.model.errors import (
    BackendError,
    ModelChanged,
    ModelChanging,
    ModelUnavailable,
    Unresponsive,
)
from brainconnect.core.model.reports import Check
from brainconnect.core.operations.judge_process import LOG_NAME, make_judge
from brainconnect.core.safety.engines.runner import check_engine
from brainconnect.core.safety.inspection import current_inspector
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.admin.languages import suggest_multilingual
from brainconnect.features.erasure.backup_search import find_leftovers
from brainconnect.features.erasure.erasure_log import read_unfinished
from brainconnect.features.sources import passages
from brainconnect.features.sources.documents import hash_bytes

# How many problems a failed check names.
_MAX_PROBLEMS = 5


def run_checks(ledger: Ledger, settings: Settings) -> list[Check]:
    """Return the result of every check. One that cannot run counts as failed."""
    results = [_check_config(settings)]
    # These two each read the whole ledger, one in the database's code and one in Python.
    with ThreadPoolExecutor(2) as side_by_side:
        database = side_by_side.submit(_check_database, ledger)
        history = side_by_side.submit(_check_history, ledger)
    checks: dict[str, Callable[[], Check]] = {
        "database": database.result,
        "history": history.result,
        "sources": lambda: _check_sources(ledger),
        "leftovers": lambda: _check_leftovers(ledger, settings.home),
        "index": lambda: _check_index(ledger),
        "model": lambda: _check_model(ledger),
        "judge": lambda: _check_judge(ledger, settings),
    }
    for name, check in checks.items():
        try:
            results.append(check())
        except BackendError as error:
            results.append(Check(name, "failed", str(error)))
            # Every later check would wait as long, to say the same.
            if isinstance(error, Unresponsive):
                break
    return results + _check_safety_engines()


def _check_config(settings: Settings) -> Check:
    file = settings.config_file
    if settings.unknown_keys:
        return Check(
            "config", "warning", f"Not read in {file}: {', '.join(settings.unknown_keys)}."
        )
    message = f"{file} is valid." if file.exists() else "There is no file; defaults apply."
    return Check("config", "ok", message)


def _check_database(ledger: Ledger) -> Check:
    store = ledger.store
    if problems := store.integrity_problems():
        return Check("database", "failed", f"{'; '.join(problems)}. Restore it from a backup.")
    return Check("database", "ok", f"{store.location} is intact, at schema {store.schema_version}.")


def _check_history(ledger: Ledger) -> Check:
    with ledger.store.read() as tx:
        problems = list(islice(find_history_problems(tx), _MAX_PROBLEMS))
        events, head = read_chain_head(tx)
    if problems:
        return _report_outside_change("history", problems)
    message = f"The hash chain of {events} events holds; its head is {head[:16] or 'empty'}."
    return Check("history", "ok", message)


def _check_sources(ledger: Ledger) -> Check:
    with ledger.store.read() as tx:
        problems = list(islice(_find_source_problems(tx), _MAX_PROBLEMS))
    if problems:
        return _report_outside_change("sources", problems)
    return Check("sources", "ok", "Every stored text and file matches its hash.")


def _check_leftovers(ledger: Ledger, home: Path) -> Check:
    """Look for what a killed `erase`, `backup` or `restore` left, which may hold erased text."""
    with ledger.store.read() as tx:
        unfinished = [
            f"The erasure of entry {erasure.entry_id} is not finished, so traces of it may remain; "
            f"run `brainconnect erase {erasure.entry_id} --yes`."
            for erasure in read_unfinished(tx)
        ]
    folders = [
        f"An interrupted backup or restore left a copy of the ledger in {folder}; delete it. "
        "The next `backup`, `restore` or `erase` does so too."
        for folder in find_leftovers(home)
    ]
    if unfinished:
        return Check("leftovers", "failed", " ".join([*unfinished, *folders]))
    if folders:
        return Check("leftovers", "warning", " ".join(folders))
    return Check("leftovers", "ok", "No erasure, backup or restore was left unfinished.")


def _check_index(ledger: Ledger) -> Check:
    with ledger.store.read() as tx:
        missing = ledger.store.index.count_unindexed(tx)
        waiting = tx.value("count_unembedded")
    if missing:
        return Check(
            "index", "failed", f"Entries not indexed: {missing}. Run `brainconnect reindex`."
        )
    return Check("index", "ok", f"Every entry is indexed; waiting for vectors: {waiting:,}.")


def _check_model(ledger: Ledger) -> Check:
    try:
        name = ledger.searcher.check_model()
    except ModelChanging as error:
        return Check("model", "warning", str(error))
    except ModelChanged as error:
        return Check("model", "failed", describe_keyword_only(error))
    except ModelUnavailable as error:
        return Check("model", "warning", describe_keyword_only(error))
    if advice := suggest_multilingual(ledger):
        return Check("model", "warning", advice)
    return Check("model", "ok", f"{name} works.")


def _check_judge(ledger: Ledger, settings: Settings) -> Check:
    if not settings.judge.enabled:
        return Check("judge", "ok", "It is switched off, so only the rules compare facts.")
    try:
        make_judge(settings).load()
    except ModelUnavailable as error:
        return Check("judge", "warning", f"Only the rules compare facts. {error}")
    with ledger.store.read() as tx:
        waiting = tx.value("count_unjudged_facts", **scope_parameters(None))
    log = settings.home / LOG_NAME
    errors = f" Its process has written to {log}." if log.exists() and log.stat().st_size else ""
    return Check("judge", "ok", f"Its model loads; facts waiting for it: {waiting:,}.{errors}")


def _check_safety_engines() -> list[Check]:
    inspector = current_inspector()
    if inspector is None:
        return []
    return [check_engine(engine) for engine in inspector.engines]


def _report_outside_change(name: str, problems: list[str]) -> Check:
    advice = "The database was changed outside BrainConnect; compare it with a backup."
    return Check(name, "failed", f"Found that {'; '.join(problems)}. {advice}")


def _find_source_problems(tx: Transaction) -> Iterator[str]:
    """Yield a phrase for each stored source that is no longer what its hash was made from."""
    for ids in page_source_ids(tx):
        documents = {document.id: document for document in tx.documents("documents_by_id", ids=ids)}
        for source_id, content, stored_hash in tx.rows("source_hashes", ids=ids):
            if source_id in documents:
                yield from _find_document_problems(tx, documents[source_id], content or "")
            elif content is not None and hash_content(content) != stored_hash:
                yield f"the text of source_{source_id} differs from its hash"


def _find_document_problems(tx: Transaction, document: Document, content: str) -> Iterator[str]:
    """Compare a document's text, its passages and its original file with what is recorded."""
    # An erasure that cuts a passage out gives the text a new hash.
    expected_hash = document.hash if document.hashes_since_cut else document.text_hash
    # A page that could not be fetched has no text, and no hash of it.
    text_hash = hash_content(content) if content else ""
    stored = passages.read_passages(tx, "passages_of", id=document.id, **passages.WHOLE_DOCUMENT)
    if text_hash != expected_hash:
        yield f"the text of {document.ref} differs from its hash"
    elif "".join(passage.text for passage in stored) != content:
        yield f"the passages of {document.ref} differ from its text"
    original = tx.value("original_of", id=document.id)
    original_hash = hash_bytes(bytes(original)) if original else original
    if original_hash != document.original_hash:
        yield f"the file of {document.ref} differs from its hash"
