"""Keeps the search indexes up to date: after a migration, after a batch, or from scratch."""

import re

from brainconnect.core.ledger import verdicts
from brainconnect.core.ledger.journal import Ledger
from brainconnect.core.model.errors import ModelChanging, ModelUnavailable
from brainconnect.core.model.reports import Progress, Reindexed
from brainconnect.core.model.text import normalize_unicode
from brainconnect.core.search import terms
from brainconnect.core.store.index import hash_to_int
from brainconnect.core.store.transaction import Transaction

# The rows of `meta` with which a migration marks terms as outdated.
_ENTRIES_MARK = "outdated_entry_terms"
_PASSAGES_MARK = "outdated_passage_terms"
_STATEMENT_BY_MARK = {_ENTRIES_MARK: "newest_texts_until", _PASSAGES_MARK: "newest_passages_until"}
_PAGE_SIZE = 1_000
# The characters whose terms have changed:
# ligatures, loose accents, Greek, Hebrew, Arabic, Syriac, Devanagari digits and invisible joiners.
_NEWLY_FOLDED = "[æÆœŒ\u0300-\u03ff\u1f00-\u1fff\u0590-\u074f\u0966-\u096f\u00ad\u2060]"


def refresh_terms(ledger: Ledger) -> None:
    """Index again the texts whose terms a migration has marked as outdated. Usually none are.

    A migration is SQL, which cannot split text into terms. It leaves the last id to look at in
    `meta`. That number goes down by a page in each transaction, so a process that is stopped loses
    nothing.
    """
    with ledger.store.read() as tx:
        marks = [name for name, _ in tx.rows("meta_named", names=list(_STATEMENT_BY_MARK))]
    for mark in marks:
        has_more = True
        while has_more:
            with ledger.store.write() as tx:
                has_more = _refresh_page(ledger, tx, mark)


def describe_keyword_only(reason: object) -> str:
    """Return the warning that search cannot use the embedding model, with the reason."""
    return f"Search is keyword-only. {reason}"


def embed_waiting(
    ledger: Ledger, progress: Progress, *, afresh: bool = False
) -> tuple[int, tuple[str, ...]]:
    """Embed the entries that have no vector yet, or with `afresh` all of them.

    It downloads the model if need be. Return the count, and a warning if there is no model.
    """
    done = total = 0

    def advance(count: int) -> None:
        nonlocal done, total
        if not total:
            with ledger.store.read() as tx:
                total = count + tx.value("count_unembedded")
        done += count
        progress("Embedding", min(done, total), total)

    try:
        ledger.searcher.embed_all(advance, afresh=afresh)
    except ModelChanging as error:
        return done, (str(error),)
    except ModelUnavailable as error:
        return done, (describe_keyword_only(error),)
    return done, ()


def rebuild_indexes(ledger: Ledger, progress: Progress) -> Reindexed:
    """Rebuild both indexes a page at a time, so that others can search and write meanwhile."""
    entries = 0
    for ids in ledger.id_pages("Indexing", progress):
        with ledger.store.write() as tx:
            for entry in tx.entries_by_id(ids).values():
                if entry.status != "erased":
                    ledger.store.index.put_terms(tx, [(entry.id, terms.index_terms(entry.text))])
                    ledger.searcher.update_clues(tx, None, entry)
                    entries += 1
            ledger.store.index.invalidate_caches(tx)
    embedded, warnings = embed_waiting(ledger, progress, afresh=True)
    # Other vectors may bring other neighbours.
    with ledger.store.write() as tx:
        verdicts.queue_everything(tx)
    return Reindexed(entries=entries, embedded=embedded, warnings=warnings)


def hash_passage_terms(passage: str) -> set[int]:
    """Return the terms of a document's passage as the integers under which they are indexed."""
    return {hash_to_int(term) for term in terms.index_terms(passage)}


def _refresh_page(ledger: Ledger, tx: Transaction, mark: str) -> bool:
    """Index one page of texts, and return whether there may be another."""
    # Another process may have finished the work meanwhile.
    last_id = int(tx.value("get_meta", name=mark) or 0)
    page = tx.rows(_STATEMENT_BY_MARK[mark], last=last_id, limit=_PAGE_SIZE)
    if not page:
        tx.run("drop_meta", name=mark)
        return False
    texts = {row_id: text for row_id, text in page if _has_new_terms(text)}
    if texts and mark == _ENTRIES_MARK:
        _index_entries(ledger, tx, texts)
    elif texts:
        _index_passages(tx, texts)
    tx.run("set_meta", name=mark, value=str(page[-1][0] - 1))
    return True


def _has_new_terms(text: str) -> bool:
    text = normalize_unicode("NFKC", text)
    return bool(re.search(_NEWLY_FOLDED, text) or terms.other_spellings(text))


def _index_entries(ledger: Ledger, tx: Transaction, texts: dict[int, str]) -> None:
    index = ledger.store.index
    index.put_terms(tx, [(entry_id, terms.index_terms(text)) for entry_id, text in texts.items()])
    for entry in tx.entries_by_id(texts).values():
        ledger.searcher.update_clues(tx, None, entry)


def _index_passages(tx: Transaction, texts: dict[int, str]) -> None:
    postings = (
        {"term": term, "id": passage_id}
        for passage_id, text in texts.items()
        for term in hash_passage_terms(text)
    )
    tx.run_many("add_passage_term", postings)
