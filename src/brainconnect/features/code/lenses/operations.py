"""Lenses: scopes with a vocabulary and rules of their own."""

from dataclasses import replace as changed
from typing import TYPE_CHECKING

from brainconnect.core.ledger import drafts
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused, StateConflict
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import quote_start
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.lenses.records import (
    LENS_PREFIX,
    Lens,
    LensChange,
    TermUse,
    Vocabulary,
    is_client_lens,
    parse_lens_scope,
)

if TYPE_CHECKING:
    from brainconnect.features.code.lenses.lens_file import LensFile
    from brainconnect.features.code.lenses.vocabularies import Held


@operation("read", "reads")
def lenses(session: Session) -> list[Lens]:
    """List the lenses that you may see, with those that a client has only written into."""
    from brainconnect.features.code.lenses.vocabularies import among

    with session.ledger.store.read() as tx:
        used = sorted(scope for (scope,) in tx.rows("scopes_in_use") if session.actor.sees(scope))
        made = {one.entry.scope: _as_lens(session, tx, one) for one in among(tx, used)}
        return [lens for one in used if (lens := made.get(one) or _clients_lens(session, tx, one))]


@operation("read", "reads")
def lens(session: Session, name: str) -> Lens:
    """One lens, with its vocabulary and the names of its rules."""
    from brainconnect.features.code.lenses.vocabularies import holder, required

    with session.ledger.store.read() as tx:
        scope = session.actor.require_scope(parse_lens_scope(name))
        unmade = None if holder(tx, scope) else _clients_lens(session, tx, scope)
        return unmade or _as_lens(session, tx, required(tx, session.actor, scope))


@operation("read", "reads")
def lens_terms(session: Session, name: str) -> list[TermUse]:
    """Count the types and relations in a lens's entries, those outside its vocabulary too."""
    from brainconnect.features.code.lenses.vocabularies import required, terms

    with session.ledger.store.read() as tx:
        found = required(tx, session.actor, parse_lens_scope(name))
        return terms(tx, _in_lens(session, found.entry.scope), found.vocabulary)


@operation("read", "reads")
def export_lens(session: Session, name: str) -> str:
    """A lens's vocabulary and rules, as the YAML that `import_lens` takes."""
    from brainconnect.features.code.lenses import lens_file, lens_rules
    from brainconnect.features.code.lenses.vocabularies import required

    with session.ledger.store.read() as tx:
        found = required(tx, session.actor, parse_lens_scope(name))
        rules = lens_rules.exported(tx, found.entry.scope)
    if found.fault:
        raise StateConflict(found.fault)
    bare = found.entry.scope.removeprefix(LENS_PREFIX)
    return lens_file.format_lens_file(lens_file.LensFile(bare, found.vocabulary, rules))


@operation("review", "writes")
def create_lens(session: Session, name: str, *, config: str | None = None) -> LensChange:
    """Make a lens, empty or from the text of a YAML file."""
    from brainconnect.features.code.lenses import lens_file
    from brainconnect.features.code.lenses.vocabularies import holder

    scope = session.actor.require_scope(drafts.parse_storable_scope(parse_lens_scope(name)))
    empty = lens_file.LensFile("", Vocabulary(consolidation={}))
    given = empty if config is None else lens_file.parse_lens_file(config)
    with session.ledger.writing(session.actor) as journal:
        if holder(journal.tx, scope):
            raise StateConflict(f"{scope} exists already; `lens import` changes it.")
        return _store_lens(session, journal, scope, given, replace=False)


@operation("review", "writes")
def import_lens(
    session: Session, config: str, *, name: str | None = None, replace: bool = False
) -> LensChange:
    """Merge a YAML file's text into the lens named, or the one that it names, which may be new.

    With `replace`, the terms and rules that the file lacks are dropped.
    """
    from brainconnect.features.code.lenses import lens_file

    given = lens_file.parse_lens_file(config)
    try:
        scope = parse_lens_scope(given.name if name is None else name)
    except InvalidRequest as error:
        if name is None:
            raise InvalidRequest(f"Name the lens with --lens, or mend `name:`. {error}") from None
        raise
    scope = session.actor.require_scope(drafts.parse_storable_scope(scope))
    with session.ledger.writing(session.actor) as journal:
        return _store_lens(session, journal, scope, given, replace=replace)


@operation("review", "writes")
def delete_lens(session: Session, name: str, *, dry_run: bool = False) -> LensChange:
    """Archive a lens and every entry in it, as one decision that `undo` takes back."""
    from brainconnect.features.code.lenses.vocabularies import archive, required

    with session.ledger.writing(session.actor) as journal:
        found = required(journal.tx, session.actor, parse_lens_scope(name))
        lens = _as_lens(session, journal.tx, found)
        if not dry_run:
            archive(journal, found.entry)
    return LensChange(lens=lens, outcome="deleted", dry_run=dry_run)


def _store_lens(
    session: Session, journal: Journal, scope: str, given: "LensFile", *, replace: bool
) -> LensChange:
    from brainconnect.features.code.lenses import lens_file, lens_rules
    from brainconnect.features.code.lenses.vocabularies import (
        HEADING,
        held,
        merged,
        required,
        state,
    )

    rules = [lens_rules.drafted(session.actor, scope, one) for one in given.rules]
    old, vocabulary = held(journal.tx, scope), given.vocabulary
    if old and not replace:
        if old.fault:
            raise StateConflict(old.fault)
        vocabulary = merged(old.vocabulary, vocabulary)
        lens_file.require_no_circle(vocabulary.consolidation)
    draft = drafts.make_draft(
        HEADING
        + lens_file.format_lens_file(
            lens_file.LensFile(scope.removeprefix(LENS_PREFIX), vocabulary)
        ),
        scopes=[scope],
        key=scope,
        proposed_by=session.actor.name,
        proposed_by_type="human",
    )
    if draft.quarantined or (draft.safety and draft.safety.redacted):
        raise SafetyRefused(
            "The vocabulary holds a secret or reads as an order to an agent, so nothing was "
            "stored; reword it.",
            draft.safety,
        )
    state(journal, draft, old.entry if old else None)
    lens_rules.store(journal, scope, rules, replace=replace)
    lens = _as_lens(session, journal.tx, required(journal.tx, session.actor, scope))
    warnings = list(given.warnings)
    if old and journal.decision and given.name not in ("", lens.name, scope):
        warnings.append(
            f"The file's name is {quote_start(given.name)}, and it changed {scope}; "
            "if you meant another lens, run `brainconnect undo` and give --lens."
        )
    return LensChange(
        lens=changed(lens, warnings=(*map(mask_secrets, warnings), *lens.warnings)),
        outcome="created" if not old else "changed" if journal.decision else "unchanged",
    )


def _as_lens(session: Session, tx: Transaction, found: "Held") -> Lens:
    from brainconnect.features.code.lenses import lens_rules

    scope = found.entry.scope
    rules = lens_rules.names(tx, scope)
    counts: dict[str, int] = dict(tx.rows("count_by_scope", _in_lens(session, scope)))
    return Lens(
        name=scope.removeprefix(LENS_PREFIX),
        scope=scope,
        claim=found.entry.ref,
        vocabulary=found.vocabulary,
        rules=rules,
        entries=max(0, counts.get(scope, 0) - 1 - len(rules)),
        warnings=(found.fault,) if found.fault else (),
    )


def _clients_lens(session: Session, tx: Transaction, scope: str) -> Lens | None:
    """An agent cannot make a lens, so a client's has no vocabulary until a person gives one."""
    counts = tx.rows("count_by_scope", _in_lens(session, scope)) if is_client_lens(scope) else []
    if not counts:
        return None
    return Lens(
        name=scope.removeprefix(LENS_PREFIX),
        scope=scope,
        claim=None,
        vocabulary=Vocabulary(consolidation={}),
        rules=(),
        entries=counts[0][1],
    )


def _in_lens(session: Session, scope: str) -> Selection:
    is_reviewer = session.actor.may("review")
    return Selection(
        statuses=("promoted", "pending"),
        scopes=(scope,),
        pending_author=None if is_reviewer else session.actor.name,
        with_quarantined=is_reviewer,
    )
