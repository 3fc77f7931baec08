"""Drafts of pages and skills: which are due, and keeping them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from brainconnect.core.ledger import access, drafts, visibility
from brainconnect.core.ledger.entities import find_entity_names
from brainconnect.core.ledger.journal import Journal, mask_label
from brainconnect.core.model import limits, text, times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.display import take_start
from brainconnect.core.model.entry import STATEMENT_KINDS, Entry
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused, StateConflict
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen, mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.librarian.records import Topic, Writeup, WriteupKind

_FEWEST_FACTS = 3
_MOST_FACTS = 30
_FACT_CHARACTERS = 400
_HOW_TO = {"decision", "preference", "constraint", "gotcha", "known-failure", "runbook"}


def find_due_topics(tx: Transaction, actor: Actor, kinds: Sequence[WriteupKind]) -> Iterator[Topic]:
    """The names with the most facts come first."""
    readable = _readable(actor)
    about: dict[tuple[str, str], list[int]] = defaultdict(list)
    spelled: dict[str, str] = {}
    for page in tx.entry_pages():
        for entry in filter(readable.admits, page):
            for name in (one.text for one in find_entity_names(entry) if one.is_sure):
                about[entry.scope, name.casefold()].append(entry.id)
                spelled.setdefault(name.casefold(), name)
    written = {
        row[:3]: row[3] for row in tx.rows("writeups", **access.scope_parameters(readable.scopes))
    }
    for (scope, key), ids in sorted(about.items(), key=lambda item: -len(item[1])):
        if len(ids) < _FEWEST_FACTS:
            return
        facts = _trusted(tx, readable, ids[-_MOST_FACTS:])
        for kind in kinds:
            chosen = [e for e in facts if kind == "page" or _HOW_TO & {e.kind, *e.tags}]
            basis, name = (
                tuple(entry.id for entry in chosen),
                _name(kind, mask_secrets(spelled[key])),
            )
            if len(basis) >= _FEWEST_FACTS and written.get((kind, scope, name)) != _listed(basis):
                texts = tuple(take_start(entry.text, _FACT_CHARACTERS) for entry in chosen)
                yield Topic(kind=kind, scope=scope, name=name, claims=basis, facts=texts)


def store_writeup(
    journal: Journal, kind: WriteupKind, name: str, ids: list[int], description: str, body: str
) -> None:
    facts = _trusted(journal.tx, _readable(journal.actor), ids)
    if not ids or len(facts) < len(ids):
        raise StateConflict("A write-up rests on trusted facts only; ask for its topic again.")
    if len({fact.scope for fact in facts}) > 1:
        raise InvalidRequest("A write-up's facts must be in one scope; write one for each.")
    stamp = {"scope": facts[0].scope, "model": journal.by, "created_at": journal.now}
    _put(journal.tx, kind, name, ids, description, body, stamp)


def import_writeup(journal: Journal, writeup: Writeup, ids: list[int]) -> None:
    """Keep another ledger's write-up as it was, stale or not."""
    scope = journal.actor.require_scope(drafts.parse_storable_scope(writeup.scope))
    if not ids:
        raise InvalidRequest("A write-up rests on facts, and this one names none.")
    stamp = {
        "scope": scope,
        "model": mask_label(writeup.model, "model") or "unknown",
        "created_at": times.parse(writeup.created_at, "time") or journal.now,
    }
    _put(journal.tx, writeup.kind, writeup.name, ids, writeup.description, writeup.body, stamp)


def _put(
    tx: Transaction,
    kind: WriteupKind,
    name: str,
    ids: list[int],
    description: str,
    body: str,
    stamp: dict[str, str],
) -> None:
    screen = Screen("memory_candidate")
    fields = {
        "name": screen.field(_name(kind, text.require_text(name, "name", limits.LABEL_BYTES))),
        "description": screen.field(mask_label(description, "description") or ""),
        "body": screen.text(text.require_text(body, "body", limits.ENTRY_BYTES)),
    }
    if screen.is_unsafe:
        raise SafetyRefused(
            "The write-up reads as an injected order; it is not kept.", screen.report
        )
    tx.run("put_writeup", **fields, **stamp, kind=kind, claims=_listed(ids))


def list_writeups(tx: Transaction, actor: Actor) -> Iterator[Writeup]:
    rows = tx.rows("writeups", **access.scope_parameters(actor.visible_scopes))
    for kind, scope, name, basis, model, created_at, description, body in rows:
        ids = tuple(map(int, basis.strip(",").split(",")))
        if all(access.can_see_entry_scope(tx, actor, one) for one in ids):
            yield Writeup(
                kind=kind,
                scope=scope,
                name=name,
                description=mask_secrets(description),
                body=mask_secrets(body),
                claims=ids,
                model=model,
                created_at=created_at,
                stale=len(_trusted(tx, _readable(actor), ids)) < len(ids),
            )


def _readable(actor: Actor) -> Selection:
    return Selection(
        statuses=("promoted",),
        scopes=actor.visible_scopes,
        kinds=STATEMENT_KINDS,
        valid_at=times.now(),
    )


def _trusted(tx: Transaction, readable: Selection, ids: Sequence[int]) -> list[Entry]:
    return [one.entry for one in visibility.read_visible(tx, ids, readable)]


def _name(kind: WriteupKind, name: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", name.lower())) if kind == "skill" else name


def _listed(ids: Sequence[int]) -> str:
    return f",{','.join(map(str, ids))},"
