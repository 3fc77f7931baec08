"""Operations that list, create, import, export and delete lenses."""

import dataclasses
from collections.abc import Sequence
from typing import Literal

from brainconnect.core.ledger import drafts, review
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused, StateConflict
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import quote_start
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.datalog import stored_rules
from brainconnect.features.code.lenses import vocabularies
from brainconnect.features.code.lenses.records import (
    LENS_PREFIX,
    Lens,
    LensChange,
    LensFile,
    RuleText,
    TermUse,
    Vocabulary,
    is_client_lens,
    parse_lens_scope,
    require_no_alias_circle,
)
from brainconnect.features.code.lenses.vocabularies import StoredVocabulary

_VOCABULARY_HEADING = "# The vocabulary of a lens\n"


@operation("read", "reads")
def lenses(session: Session) -> list[Lens]:
    """List the lenses that you may see, with those that a client has only written into."""
    listed = []
    with session.ledger.store.read() as tx:
        scopes = sorted(scope for (scope,) in tx.rows("scopes_in_use") if session.actor.sees(scope))
        for scope in scopes:
            if stored := vocabularies.load_vocabulary(tx, scope):
                listed.append(_describe_lens(session, tx, stored))
            elif client_lens := _describe_client_lens(session, tx, scope):
                listed.append(client_lens)
    return listed


@operation("read", "reads")
def lens(session: Session, name: str) -> Lens:
    """One lens, with its vocabulary and the names of its rules."""
    with session.ledger.store.read() as tx:
        scope = session.actor.require_scope(parse_lens_scope(name))
        has_vocabulary = vocabularies.find_vocabulary_entry(tx, scope) is not None
        if not has_vocabulary and (client_lens := _describe_client_lens(session, tx, scope)):
            return client_lens
        stored = vocabularies.require_vocabulary(tx, session.actor, scope)
        return _describe_lens(session, tx, stored)


@operation("read", "reads")
def lens_terms(session: Session, name: str) -> list[TermUse]:
    """Count the types and relations in a lens's entries, those outside its vocabulary too."""
    with session.ledger.store.read() as tx:
        stored = vocabularies.require_vocabulary(tx, session.actor, parse_lens_scope(name))
        selection = _select_lens_entries(session, stored.entry.scope)
        return vocabularies.count_terms(tx, selection, stored.vocabulary)


@operation("read", "reads")
def export_lens(session: Session, name: str) -> str:
    """A lens's vocabulary and rules, as the YAML that `import_lens` takes."""
    with session.ledger.store.read() as tx:
        stored = vocabularies.require_vocabulary(tx, session.actor, parse_lens_scope(name))
        rules = _export_rules(tx, stored.entry.scope)
    if stored.problem:
        raise StateConflict(stored.problem)
    bare_name = stored.entry.scope.removeprefix(LENS_PREFIX)
    return vocabularies.format_lens(LensFile(bare_name, stored.vocabulary, rules))


@operation("review", "writes")
def create_lens(session: Session, name: str, *, config: str | None = None) -> LensChange:
    """Make a lens, empty or from the text of a YAML file."""
    scope = session.actor.require_scope(drafts.parse_storable_scope(parse_lens_scope(name)))
    if config is None:
        file = LensFile("", Vocabulary(consolidation={}))
    else:
        file = vocabularies.parse_lens(config)
    with session.ledger.writing(session.actor) as journal:
        if vocabularies.find_vocabulary_entry(journal.tx, scope):
            raise StateConflict(f"{scope} exists already; `lens import` changes it.")
        return _store_lens(session, journal, scope, file, replace=False)


@operation("review", "writes")
def import_lens(
    session: Session, config: str, *, name: str | None = None, replace: bool = False
) -> LensChange:
    """Merge a YAML file's text into the lens named, or the one that it names, which may be new.

    With `replace`, the terms and rules that the file lacks are dropped.
    """
    file = vocabularies.parse_lens(config)
    try:
        scope = parse_lens_scope(file.name if name is None else name)
    except InvalidRequest as error:
        if name is None:
            raise InvalidRequest(f"Name the lens with --lens, or mend `name:`. {error}") from None
        raise
    scope = session.actor.require_scope(drafts.parse_storable_scope(scope))
    with session.ledger.writing(session.actor) as journal:
        return _store_lens(session, journal, scope, file, replace=replace)


@operation("review", "writes")
def delete_lens(session: Session, name: str, *, dry_run: bool = False) -> LensChange:
    """Archive a lens and every entry in it, as one decision that `undo` takes back."""
    with session.ledger.writing(session.actor) as journal:
        stored = vocabularies.require_vocabulary(journal.tx, session.actor, parse_lens_scope(name))
        deleted = _describe_lens(session, journal.tx, stored)
        if not dry_run:
            vocabularies.archive_lens(journal, stored.entry)
    return LensChange(lens=deleted, outcome="deleted", dry_run=dry_run)


def _store_lens(
    session: Session, journal: Journal, scope: str, file: LensFile, *, replace: bool
) -> LensChange:
    """Store a file's vocabulary and rules: merged with the lens's own, or in place of them."""
    rules = [_draft_rule(session.actor, scope, rule) for rule in file.rules]
    old = vocabularies.load_vocabulary(journal.tx, scope)
    draft = _draft_vocabulary(session, scope, file.vocabulary, None if replace else old)
    vocabularies.promote_definition(journal, draft, old.entry if old else None)
    _store_rules(journal, scope, rules, replace=replace)

    stored = vocabularies.require_vocabulary(journal.tx, session.actor, scope)
    result = _describe_lens(session, journal.tx, stored)
    outcome: Literal["created", "changed", "unchanged"] = "created"
    if old:
        outcome = "changed" if journal.decision else "unchanged"
    warnings = list(file.warnings)
    if outcome == "changed" and file.name not in ("", result.name, scope):
        warnings.append(
            f"The file's name is {quote_start(file.name)}, and it changed {scope}; "
            "if you meant another lens, run `brainconnect undo` and give --lens."
        )
    result = dataclasses.replace(result, warnings=(*map(mask_secrets, warnings), *result.warnings))
    return LensChange(lens=result, outcome=outcome)


def _draft_vocabulary(
    session: Session, scope: str, vocabulary: Vocabulary, merge_with: StoredVocabulary | None
) -> drafts.Draft:
    if merge_with:
        if merge_with.problem:
            raise StateConflict(merge_with.problem)
        vocabulary = vocabularies.merge_vocabularies(merge_with.vocabulary, vocabulary)
        require_no_alias_circle(vocabulary.consolidation)
    yaml = vocabularies.format_lens(LensFile(scope.removeprefix(LENS_PREFIX), vocabulary))
    draft = drafts.make_draft(
        _VOCABULARY_HEADING + yaml,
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
    return draft


def _describe_lens(session: Session, tx: Transaction, stored: StoredVocabulary) -> Lens:
    scope = stored.entry.scope
    rules = _read_rule_names(tx, scope)
    # The vocabulary and each rule are entries too.
    other_entries = _count_entries(session, tx, scope) - 1 - len(rules)
    return Lens(
        name=scope.removeprefix(LENS_PREFIX),
        scope=scope,
        claim=stored.entry.ref,
        vocabulary=stored.vocabulary,
        rules=rules,
        entries=max(0, other_entries),
        warnings=(stored.problem,) if stored.problem else (),
    )


def _describe_client_lens(session: Session, tx: Transaction, scope: str) -> Lens | None:
    """Describe an MCP client's lens that has entries but no vocabulary, if the scope is one.

    An agent cannot create a lens, so its own has no vocabulary until a person gives it one.
    """
    entries = _count_entries(session, tx, scope) if is_client_lens(scope) else 0
    if not entries:
        return None
    return Lens(
        name=scope.removeprefix(LENS_PREFIX),
        scope=scope,
        claim=None,
        vocabulary=Vocabulary(consolidation={}),
        rules=(),
        entries=entries,
    )


def _count_entries(session: Session, tx: Transaction, scope: str) -> int:
    counts: dict[str, int] = dict(tx.rows("count_by_scope", _select_lens_entries(session, scope)))
    return counts.get(scope, 0)


def _select_lens_entries(session: Session, scope: str) -> Selection:
    """Select a lens's promoted entries, and the pending ones that the caller may see."""
    is_reviewer = session.actor.may("review")
    return Selection(
        statuses=("promoted", "pending"),
        scopes=(scope,),
        pending_author=None if is_reviewer else session.actor.name,
        with_quarantined=is_reviewer,
    )


def _read_rule_names(tx: Transaction, scope: str) -> tuple[str, ...]:
    """Return the names of a lens's rules. Every command in a lens asks, so none is parsed."""
    entries = tx.entries("rule_entries", _select_promoted(scope))
    return tuple(sorted(map(stored_rules.read_rule_name, entries)))


def _export_rules(tx: Transaction, scope: str) -> tuple[RuleText, ...]:
    """Return a lens's rules for its file. A rule that cannot run is an error."""
    rules = stored_rules.read_rules(tx, _select_promoted(scope))
    for rule in rules:
        if rule.error:
            raise StateConflict(f"The rule {rule.name} cannot be exported. {rule.error}")
    return tuple(RuleText(rule.name, rule.description, rule.body) for rule in rules)


def _draft_rule(actor: Actor, scope: str, rule: RuleText) -> Draft:
    """Make the draft of a file's rule. An error says where in the file the rule is."""
    try:
        return stored_rules.draft_rule(actor, scope, rule.name, rule.description, rule.body)
    except InvalidRequest as error:
        where = f"Line {rule.line}: In the rule {quote_start(rule.name)}, counting from its body"
        raise InvalidRequest(f"{where}: {error}") from None


def _store_rules(journal: Journal, scope: str, drafts: Sequence[Draft], *, replace: bool) -> None:
    """Add or update a lens's rules. With `replace`, archive those that it had besides."""
    entries = journal.tx.entries("rule_entries", _select_promoted(scope))
    old_by_key = {entry.key: entry for entry in entries}
    for draft in drafts:
        vocabularies.promote_definition(journal, draft, old_by_key.pop(draft.fields["key"], None))
    if replace:
        for entry in old_by_key.values():
            with journal.deciding(entry.id):
                review.archive(journal, entry)


def _select_promoted(scope: str) -> Selection:
    return Selection(statuses=("promoted",), scopes=(scope,), with_quarantined=True)
