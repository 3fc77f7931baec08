"""A lens's rules, between its file and the ledger."""

from collections.abc import Sequence

from brainconnect.core.ledger import review
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import quote_start
from brainconnect.core.safety.screen import Screen
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.datalog import stored_rules
from brainconnect.features.code.lenses import vocabularies
from brainconnect.features.code.lenses.lens_file import RuleText


def names(tx: Transaction, scope: str) -> tuple[str, ...]:
    """Without parsing them, since every command that uses the lens asks for it."""
    found = []
    for entry in tx.entries("rule_entries", _promoted(scope)):
        screen = Screen("memory_recall")
        name = screen.text((entry.key or "").partition(":")[2])
        found.append(entry.ref if screen.is_unsafe else name)
    return tuple(sorted(found))


def exported(tx: Transaction, scope: str) -> tuple[RuleText, ...]:
    rules = stored_rules.held(tx, _promoted(scope))
    for rule in rules:
        if rule.error:
            raise StateConflict(f"The rule {rule.name} cannot be exported. {rule.error}")
    return tuple(RuleText(one.name, one.description, one.body) for one in rules)


def drafted(actor: Actor, scope: str, rule: RuleText) -> Draft:
    try:
        return stored_rules.draft(actor, scope, rule.name, rule.description, rule.body)
    except InvalidRequest as error:
        where = f"Line {rule.line}: In the rule {quote_start(rule.name)}, counting from its body"
        raise InvalidRequest(f"{where}: {error}") from None


def store(journal: Journal, scope: str, drafts: Sequence[Draft], *, replace: bool) -> None:
    old = {entry.key: entry for entry in journal.tx.entries("rule_entries", _promoted(scope))}
    for draft in drafts:
        vocabularies.state(journal, draft, old.pop(draft.fields["key"], None))
    for entry in old.values() if replace else ():
        with journal.deciding(entry.id):
            review.archive(journal, entry)


def _promoted(scope: str) -> Selection:
    return Selection(statuses=("promoted",), scopes=(scope,), with_quarantined=True)
