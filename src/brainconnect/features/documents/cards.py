"""Shows a waiting version of a document: its text, or how it differs from what is trusted."""

from collections.abc import Iterator
from difflib import SequenceMatcher

from brainconnect.core.ledger import candidates
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import escape_invisible
from brainconnect.core.model.entry import Entry
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.search.searcher import Searcher
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.documents.records import DocumentCard, ShownPassage
from brainconnect.features.documents.waiting import WaitingVersion, describe_waiting

# Unchanged lines that are shown on each side of a change within a passage.
_CONTEXT_LINES = 2


def build_card(
    tx: Transaction, searcher: Searcher, actor: Actor, version: WaitingVersion
) -> DocumentCard:
    """Return a version's card. It is made from the entries, as those are what would be trusted."""
    document = describe_waiting(tx, actor, [version])[0]
    tags = (tag for entry in version.passages for tag in entry.tags)
    return DocumentCard(
        document=document,
        passages=tuple(_show_passage(version, entry) for entry in version.passages),
        held=tuple(
            candidates.describe_candidate(tx, searcher, actor, entry, for_model=False)
            for entry in version.held
        ),
        reported_by=tuple(sorted(version.reporters)),
        tags=tuple(dict.fromkeys(map(mask_secrets, tags))),
        diff="\n".join(_list_diff_lines(version)) if document.is_change else None,
        is_gone=not version.file.file_hash,
        retired=bool(version.passages) and all(entry.retired for entry in version.passages),
    )


def _show_passage(version: WaitingVersion, entry: Entry) -> ShownPassage:
    citation = version.citations.get(entry.id)
    heading = (citation and citation.heading) or ""
    if not entry.text.startswith(f"{heading}: "):
        heading = ""
    body = entry.text.removeprefix(f"{heading}: ") if heading else entry.text
    return ShownPassage(id=entry.id, heading=_make_visible(heading), text=_make_visible(body))


def _make_visible(text: str) -> str:
    return escape_invisible(mask_secrets(text))


def _list_diff_lines(version: WaitingVersion) -> Iterator[str]:
    """Yield each new passage against the one that it rewords, and then those that have gone."""
    removed = {entry.id: _show_passage(version, entry) for entry in version.removed}
    pairs: list[tuple[ShownPassage | None, ShownPassage | None]] = [
        (removed.pop(entry.replaces or 0, None), _show_passage(version, entry))
        for entry in version.passages
    ]
    pairs += ((passage, None) for passage in removed.values())
    last_heading = ""
    for old, new in pairs:
        heading = new.heading if new else old.heading if old else ""
        if heading != last_heading:
            yield f"@ {heading}"
            last_heading = heading
        if old and new and old.heading != new.heading:
            yield f"-(under {old.heading or 'no heading'})"
            yield f"+(under {new.heading or 'no heading'})"
        elif old and new and old.text == new.text:
            yield "+(The text is the same, but when it is given to an agent has changed.)"
        yield from _compare_lines(
            old.text.split("\n") if old else [], new.text.split("\n") if new else []
        )


def _compare_lines(before: list[str], after: list[str]) -> Iterator[str]:
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    for number, group in enumerate(matcher.get_grouped_opcodes(_CONTEXT_LINES)):
        if number:
            yield " …"
        for tag, start, end, new_start, new_end in group:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}" for line in before[start:end])
            if tag != "equal":
                yield from (f"+{line}" for line in after[new_start:new_end])
