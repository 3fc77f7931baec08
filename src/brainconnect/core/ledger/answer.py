"""Turns recalled entries into numbered excerpts, with what is doubtful and what is missing."""

import re
from collections.abc import Iterable
from datetime import date

from brainconnect.core.ledger.recall import warn_about_items
from brainconnect.core.model import times
from brainconnect.core.model.display import truncate
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import Answer, Excerpt, Item, Pack
from brainconnect.core.search import periods, terms
from brainconnect.core.store.transaction import Transaction

_EXCERPT_CHARACTERS = 500
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n+")
# An item this far behind the best is there only to fill the list.
_SHARE_OF_BEST = 0.6
_NO_EVIDENCE_BELOW = 0.15


def build_answer(tx: Transaction, pack: Pack, max_age_days: int) -> Answer:
    best = pack.items[0].score if pack.items else 0.0
    has_evidence = (pack.strength or 0.0) >= _NO_EVIDENCE_BELOW
    items = [item for item in pack.items if has_evidence and item.score >= _SHARE_OF_BEST * best]
    reported = {row[0] for row in tx.rows("entries_reported")}
    excerpts = []
    for index, item in enumerate(items, start=1):
        doubt = _doubt(tx, item, reported, max_age_days)
        excerpts.append(
            Excerpt(
                index=index,
                id=item.id,
                excerpt=_excerpt(item.text, pack.query),
                trusted=item.trusted,
                score=item.score,
                sources=item.sources,
                stale=doubt is not None,
                stale_reason=doubt,
                anchors=item.anchors,
            )
        )
    marked_in_place = warn_about_items(pack.items)
    return Answer(
        query=pack.query,
        answer=format_excerpts(excerpts),
        citations=tuple(excerpts),
        known_gaps=(*_gaps(pack, items), *(w for w in pack.warnings if w not in marked_in_place)),
        weak=pack.weak or not items,
    )


def format_excerpts(excerpts: Iterable[Excerpt]) -> str | None:
    lines = [
        f"[{one.index}] {one.excerpt}" + (f" (stale: {one.stale_reason})" if one.stale else "")
        for one in excerpts
    ]
    return "\n".join(lines) or None


def _excerpt(text: str, query: str) -> str:
    """The run of sentences that holds most of the query, if the whole is too long."""
    if len(text) <= _EXCERPT_CHARACTERS:
        return " ".join(text.split())
    wanted = {term for word in terms.query_words(query) for term in word.terms}
    sentences = _SENTENCE_END.split(text)
    hits = [len(wanted.intersection(terms.index_terms(sentence))) for sentence in sentences]
    start = hits.index(max(hits))
    rest = " ".join(" ".join(sentences[start:]).split())
    return ("…" if start else "") + truncate(rest, _EXCERPT_CHARACTERS - 1)


def _doubt(tx: Transaction, item: Item, reported: set[int], max_age_days: int) -> str | None:
    number = parse_entry_id(item.id)
    if item.status == "superseded":
        return "superseded since"
    if number in reported:
        return "reported stale or wrong"
    if item.challenged:
        return "a pending proposal disagrees"
    vouched = tx.value("event_time", seq=tx.entry(number).verified_seq) or times.now()
    days = (date.fromisoformat(times.now()[:10]) - date.fromisoformat(vouched[:10])).days
    return f"last checked {days} days ago" if days > max_age_days else None


def _gaps(pack: Pack, items: list[Item]) -> list[str]:
    if not items:
        return ["Nothing trusted answers this."]
    said = {term for item in items for term in terms.index_terms(item.text)}
    # Names and identifiers have no synonyms, so one that no excerpt has is really missing.
    names = re.findall(r"(?<=\s)[\w./-]*[A-Z\d_/][\w./+#-]*\w", periods.strip_dates(pack.query))
    missing = [
        name
        for name in dict.fromkeys(names)
        if said.isdisjoint(w.whole for w in terms.split_words(name))
    ]
    return [f"No excerpt mentions {', '.join(missing)}."] if missing else []
