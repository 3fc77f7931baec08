"""Carries a lens's rules between its YAML file and the ledger."""

from collections.abc import Sequence

from brainconnect.core.ledger import review
from brainconnect.core.ledger.drafts import Draft
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import InvalidRequest, StateConflict
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.text import quote_start
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.datalog import stored_rules
from brainconnect.features.code.lenses import vocabularies
from brainconnect.features.code.lenses.records import RuleText


def read_rule_names(tx: Transaction, scope: str) -> tuple[str, ...]:
    """Return the names of a lens's rules. Every command in a lens asks, so none is parsed."""
    entries = tx.entries("rule_entries", _select_promoted(scope))
    return tuple(sorted(map(stored_rules.read_rule_name, entries)))


def export_rules(tx: Transaction, scope: str) -> tuple[RuleText, ...]:
    """Return a lens's rules for its file. A rule that cannot run is an error."""
    rules = stored_rules.read_rules(tx, _select_promoted(scope))
    for rule in rules:
        if rule.error:
            raise StateConflict(f"The rule {rule.name} cannot be exported. {rule.error}")
    return tuple(RuleText(rule.name, rule.description, rule.body) for rule in rules)


def draft_from_file(actor: Actor, scope: str, rule: RuleText) -> Draft:
    """Make the draft of a file's rule. An error says where in the file the rule is."""
    try:
        return stored_rules.draft_rule(actor, scope, rule.name, rule.description, rule.body)
    except InvalidRequest as error:
        where = f"Line {rule.line}: In the rule {quote_start(rule.name)}, counting from its body"
        raise InvalidRequest(f"{where}: {error}") from None


def store_rules(journal: Journal, scope: str, drafts: Sequence[Draft], *, replace: bool) -> None:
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
