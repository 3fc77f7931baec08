"""Operations that create, list and delete rules, and check the whole graph against them."""

from brainconnect.core.ledger.recall import SEARCH_PROFILE, make_selection
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, parse_given_scopes, scopes_to_read
from brainconnect.features.code.datalog import sandbox, stored_rules
from brainconnect.features.code.datalog.records import Rule
from brainconnect.features.code.lenses import vocabularies
from brainconnect.features.code.lenses.records import LENS_PREFIX
from brainconnect.features.code.rules.evaluation import run_rules
from brainconnect.features.code.rules.records import RuleMatches, Verification
from brainconnect.features.code.rules.tables import load_rule_graph


@operation("review", "writes")
def create_rule(
    session: Session,
    name: str,
    body: str,
    *,
    description: str | None = None,
    scope: str | Scope | None = None,
) -> Rule:
    """Store a rule in Datalog, trusted at once. A mistake is refused with line and column."""
    [target] = parse_given_scopes(session, scope or session.default_scope)
    draft = stored_rules.draft_rule(session.actor, target, name, description, body)
    with session.ledger.writing(session.actor) as journal:
        if target.startswith(LENS_PREFIX):
            vocabularies.require_vocabulary(journal.tx, session.actor, target)
        existing = stored_rules.read_rules(journal.tx, _select_scopes(session, target))
        stored_rules.require_unused_name(existing, draft)
        entry = stored_rules.promote_rule(journal, draft)
        stored = stored_rules.read_rules(journal.tx, _select_scopes(session, entry.scope))
    return next(rule for rule in stored if rule.claim == entry.ref)


@operation("review", "writes")
def delete_rule(session: Session, name: str, *, scope: str | Scope | None = None) -> Rule:
    """Archive one scope's rule. Its history stays, and `undo` brings it back."""
    [target] = parse_given_scopes(session, scope or session.default_scope)
    stored_rules.require_not_built_in(text.require_text(name, "rule's name", limits.LABEL_BYTES))
    with session.ledger.writing(session.actor) as journal:
        selection = _select_with_code(session, target)
        named = stored_rules.find_rules_in_force(journal.tx, selection, [name])
        in_target = [rule for rule in named if rule.scope == target]
        if not in_target:
            raise NotFound(
                f"{named[0].name} is a rule of {named[0].scope}, not of {target}; "
                f"give --scope {named[0].scope}."
            )
        for rule in in_target:
            stored_rules.archive_rule(journal, rule)
    return in_target[0]


@operation("read", "reads")
def rules(session: Session, *, scopes: Scopes = None) -> list[Rule]:
    """List the rules that apply here: the built-in ones, the scopes' and the global ones."""
    selection = _select_scopes(session, scopes)
    with session.ledger.store.read() as tx:
        return stored_rules.find_rules_in_force(tx, selection)


@operation("read", "reads")
def rule(session: Session, name: str, *, scopes: Scopes = None) -> Rule:
    """One rule. Of several with the name, it is that of the first scope that has one."""
    selection = _select_scopes(session, scopes)
    with session.ledger.store.read() as tx:
        return stored_rules.find_rules_in_force(tx, selection, [name])[0]


@operation("read", "reads")
def query_rule(
    session: Session, name: str, *, scopes: Scopes = None, limit: int = limits.RESULTS
) -> RuleMatches:
    """The rows that one rule finds, without a verdict."""
    selection = _select_with_code(session, scopes)
    limit = require_count(limit, "limit")
    with sandbox.verification_slot():
        with session.ledger.store.read() as tx:
            rule = stored_rules.find_rules_in_force(tx, selection, [name])[0]
            graph = load_rule_graph(tx, session.actor, selection)
        verification = run_rules(graph, [rule], limit)
    [result] = verification.rules
    if result.error:
        raise InvalidRequest(result.error)
    return RuleMatches(
        rule=rule, matches=result.violations, count=result.count, warnings=verification.warnings
    )


@operation("read", "reads")
def verify(
    session: Session,
    rules: Many[str] | None = None,
    *,
    scopes: Scopes = None,
    limit: int = limits.RESULTS,
) -> Verification:
    """Check the parsed and the trusted graph against the named rules, or against all.

    A rule that cannot run has failed. Each lists up to `limit` of its violations.
    """
    selection = _select_with_code(session, scopes)
    names = as_list(rules)
    limit = require_count(limit, "limit")
    with sandbox.verification_slot():
        with session.ledger.store.read() as tx:
            chosen = stored_rules.find_rules_in_force(tx, selection, names)
            graph = load_rule_graph(tx, session.actor, selection)
        return run_rules(graph, chosen, limit)


def _select_scopes(session: Session, scopes: Scopes) -> Selection:
    return make_selection(session.actor, scopes_to_read(session, scopes), SEARCH_PROFILE)


def _select_with_code(session: Session, scopes: Scopes) -> Selection:
    """Select these scopes, and the defaults too if only lenses, which hold no code, are named."""
    named = parse_given_scopes(session, scopes)
    if all(scope.startswith(LENS_PREFIX) for scope in named):
        named = (*named, *scopes_to_read(session, None))
    return _select_scopes(session, named)
