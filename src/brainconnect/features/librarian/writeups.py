"""Write-ups, which are a model's drafts of wiki pages and skills: finding topics, and storage."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from brainconnect.core.ledger import access, drafts, visibility
from brainconnect.core.ledger.entities import find_names_by_entry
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

_MIN_FACTS = 3
_MAX_FACTS = 30
_MAX_FACT_CHARACTERS = 400
# A skill is written only from facts that say how to work, which have one of these.
_SKILL_KINDS_AND_TAGS = {
    "decision",
    "preference",
    "constraint",
    "gotcha",
    "known-failure",
    "runbook",
}


def find_due_topics(tx: Transaction, actor: Actor, kinds: Sequence[WriteupKind]) -> Iterator[Topic]:
    """Yield the topics whose write-up is missing or rests on other facts, the largest first."""
    selection = _select_current_facts(actor)
    ids_by_name, spellings = _index_by_name(tx, selection)
    rows = tx.rows("writeups", **access.scope_parameters(selection.scopes))
    written_from = {(kind, scope, name): claims for kind, scope, name, claims, *_ in rows}
    for (scope, folded_name), ids in sorted(ids_by_name.items(), key=lambda item: -len(item[1])):
        if len(ids) < _MIN_FACTS:
            return
        trusted = _read_trusted(tx, selection, ids[-_MAX_FACTS:])
        for kind in kinds:
            facts = trusted
            if kind == "skill":
                facts = [fact for fact in facts if _SKILL_KINDS_AND_TAGS & {fact.kind, *fact.tags}]
            fact_ids = tuple(fact.id for fact in facts)
            name = _format_name(kind, mask_secrets(spellings[folded_name]))
            is_up_to_date = written_from.get((kind, scope, name)) == _encode_ids(fact_ids)
            if len(facts) >= _MIN_FACTS and not is_up_to_date:
                texts = tuple(take_start(fact.text, _MAX_FACT_CHARACTERS) for fact in facts)
                yield Topic(kind=kind, scope=scope, name=name, claims=fact_ids, facts=texts)


def store_writeup(
    journal: Journal, kind: WriteupKind, name: str, ids: list[int], description: str, body: str
) -> None:
    """Store a write-up of trusted facts from one scope, in place of any of the same name."""
    facts = _read_trusted(journal.tx, _select_current_facts(journal.actor), ids)
    if not ids or len(facts) < len(ids):
        raise StateConflict("A write-up rests on trusted facts only; ask for its topic again.")
    if len({fact.scope for fact in facts}) > 1:
        raise InvalidRequest("A write-up's facts must be in one scope; write one for each.")
    provenance = {"scope": facts[0].scope, "model": journal.by, "created_at": journal.now}
    _screen_and_store(journal.tx, kind, name, ids, description, body, provenance)


def import_writeup(journal: Journal, writeup: Writeup, ids: list[int]) -> None:
    """Store another ledger's write-up as it was, stale or not. `ids` are its facts here."""
    scope = journal.actor.require_scope(drafts.parse_storable_scope(writeup.scope))
    if not ids:
        raise InvalidRequest("A write-up rests on facts, and this one names none.")
    provenance = {
        "scope": scope,
        "model": mask_label(writeup.model, "model") or "unknown",
        "created_at": times.parse(writeup.created_at, "time") or journal.now,
    }
    _screen_and_store(
        journal.tx, writeup.kind, writeup.name, ids, writeup.description, writeup.body, provenance
    )


def list_writeups(tx: Transaction, actor: Actor) -> Iterator[Writeup]:
    """Yield the write-ups whose facts are all in scopes that the actor may see."""
    rows = tx.rows("writeups", **access.scope_parameters(actor.visible_scopes))
    for kind, scope, name, encoded_ids, model, created_at, description, body in rows:
        ids = tuple(map(int, encoded_ids.strip(",").split(",")))
        if all(access.can_see_entry_scope(tx, actor, entry_id) for entry_id in ids):
            yield Writeup(
                kind=kind,
                scope=scope,
                name=name,
                description=mask_secrets(description),
                body=mask_secrets(body),
                claims=ids,
                model=model,
                created_at=created_at,
                stale=len(_read_trusted(tx, _select_current_facts(actor), ids)) < len(ids),
            )


def _index_by_name(
    tx: Transaction, selection: Selection
) -> tuple[dict[tuple[str, str], list[int]], dict[str, str]]:
    """Return the entries' ids by scope and case-folded name, and each name's first spelling."""
    ids_by_name: dict[tuple[str, str], list[int]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for entry_id, scope, names in find_names_by_entry(tx, selection):
        for spelling, is_sure in names:
            if is_sure:
                folded = spelling.casefold()
                ids_by_name[scope, folded].append(entry_id)
                spellings.setdefault(folded, spelling)
    return ids_by_name, spellings


def _screen_and_store(
    tx: Transaction,
    kind: WriteupKind,
    name: str,
    ids: list[int],
    description: str,
    body: str,
    provenance: dict[str, str],
) -> None:
    screen = Screen("memory_candidate")
    fields = {
        "name": screen.field(
            _format_name(kind, text.require_text(name, "name", limits.LABEL_BYTES))
        ),
        "description": screen.field(mask_label(description, "description") or ""),
        "body": screen.text(text.require_text(body, "body", limits.ENTRY_BYTES)),
    }
    if screen.is_unsafe:
        raise SafetyRefused(
            "The write-up reads as an injected order; it is not kept.", screen.report
        )
    tx.run("put_writeup", **fields, **provenance, kind=kind, claims=_encode_ids(ids))


def _select_current_facts(actor: Actor) -> Selection:
    return Selection(
        statuses=("promoted",),
        scopes=actor.visible_scopes,
        kinds=STATEMENT_KINDS,
        valid_at=times.now(),
    )


def _read_trusted(tx: Transaction, selection: Selection, ids: Sequence[int]) -> list[Entry]:
    return [visible.entry for visible in visibility.read_visible(tx, ids, selection)]


def _format_name(kind: WriteupKind, name: str) -> str:
    """Return a topic's name as it is for a page, or as a slug for a skill."""
    return "-".join(re.findall(r"[^\W_]+", name.lower())) if kind == "skill" else name


def _encode_ids(ids: Sequence[int]) -> str:
    """Return ids with a comma on both sides of each, so that SQL can search for one."""
    return f",{','.join(map(str, ids))},"
