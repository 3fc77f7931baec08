"""Turns recalled entries into numbered excerpts, with what is doubtful and what is missing."""

import re
from collections.abc import Iterable
from datetime import date

from brainconnect.core.ledger.recall import warn_about_items
from brainconnect.core.model import times
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.results import STALE_PREFIX, Answer, Excerpt, Item, Pack
from brainconnect.core.model.rivals import is_only_a_pointer
from brainconnect.core.search import periods, terms
from brainconnect.core.search.excerpts import pick_excerpt
from brainconnect.core.store.transaction import Transaction

_EXCERPT_CHARACTERS = 500
# An item that scores less than this share of the best is there only to fill the list.
_SHARE_OF_BEST = 0.6
# A pack whose strength is below this answers nothing.
_NO_EVIDENCE_BELOW = 0.15


def build_answer(tx: Transaction, pack: Pack, max_age_days: int) -> Answer:
    """Turn a pack's best items into numbered excerpts, and list what they do not cover.

    An excerpt is marked stale if there is any doubt about it, such as that nobody has confirmed it
    for over `max_age_days`.
    """
    best_score = pack.items[0].score if pack.items else 0.0
    has_evidence = (pack.strength or 0.0) >= _NO_EVIDENCE_BELOW
    items = [
        item for item in pack.items if has_evidence and item.score >= _SHARE_OF_BEST * best_score
    ]
    excerpts = []
    for index, item in enumerate(items, start=1):
        doubts = _list_doubts(tx, item, max_age_days)
        reasons = [doubt for doubt in doubts if not is_only_a_pointer(doubt)]
        excerpts.append(
            Excerpt(
                index=index,
                id=item.id,
                excerpt=" ".join(pick_excerpt(item.text, pack.query, _EXCERPT_CHARACTERS).split()),
                trusted=item.trusted,
                score=item.score,
                sources=item.sources,
                stale=bool(reasons),
                stale_reason=next(iter(reasons), None),
                anchors=item.anchors,
                date=item.date,
                doubts=doubts,
            )
        )
    # The excerpts carry these doubts themselves, so the gaps do not repeat them.
    item_warnings = warn_about_items(pack.items)
    other_warnings = [warning for warning in pack.warnings if warning not in item_warnings]
    return Answer(
        query=pack.query,
        answer=format_excerpts(excerpts),
        citations=tuple(excerpts),
        known_gaps=(*_list_gaps(pack, items), *other_warnings),
        weak=pack.weak or not items,
    )


def format_excerpts(excerpts: Iterable[Excerpt]) -> str | None:
    """Return the answer's text, with one numbered line for each excerpt, or None if it has none."""
    lines = []
    for excerpt in excerpts:
        line = f"[{excerpt.index}] {excerpt.excerpt}"
        if excerpt.doubts:
            prefix = "" if all(map(is_only_a_pointer, excerpt.doubts)) else STALE_PREFIX
            line += f" ({prefix}{'; '.join(excerpt.doubts).removeprefix(STALE_PREFIX)})"
        lines.append(line)
    return "\n".join(lines) or None


def _list_doubts(tx: Transaction, item: Item, max_age_days: int) -> tuple[str, ...]:
    """Return an item's doubts. One that has none is doubted if nobody has confirmed it for long."""
    if item.status == "superseded":
        return ("superseded since",)
    if item.doubted:
        return item.doubts
    verified_seq = tx.entry(parse_entry_id(item.id)).verified_seq
    verified_at = tx.value("event_time", seq=verified_seq) or times.now()
    days = (date.fromisoformat(times.now()[:10]) - date.fromisoformat(verified_at[:10])).days
    return (f"last checked {days} days ago", *item.doubts) if days > max_age_days else item.doubts


def _list_gaps(pack: Pack, items: list[Item]) -> list[str]:
    """Say what the question asks about that none of the items covers."""
    if not items:
        return ["Nothing trusted answers this."]
    covered_terms = {term for item in items for term in terms.index_terms(item.text)}
    # Names and identifiers have no synonyms, so one that no excerpt has is really missing.
    names = re.findall(r"(?<=\s)[\w./-]*[A-Z\d_/][\w./+#-]*\w", periods.strip_dates(pack.query))
    missing = [
        name
        for name in dict.fromkeys(names)
        if covered_terms.isdisjoint(word.whole for word in terms.split_words(name))
    ]
    return [f"No excerpt mentions {', '.join(missing)}."] if missing else []
