"""Rules, and checking the graph against them."""

from brainconnect.core.ledger.recall import SEARCH_PROFILE, make_selection
from brainconnect.core.model import limits, text
from brainconnect.core.model.errors import InvalidRequest, NotFound
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.session import Session, parse_given_scopes, scopes_to_read
from brainconnect.features.code.datalog.records import Rule
from brainconnect.features.code.lenses.records import LENS_PREFIX
from brainconnect.features.code.rules.records import RuleMatches, Verification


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
    from brainconnect.features.code.datalog import stored_rules
    from brainconnect.features.code.lenses import vocabularies

    [target] = parse_given_scopes(session, scope or session.default_scope)
    made = stored_rules.draft(session.actor, target, name, description, body)
    with session.ledger.writing(session.actor) as journal:
        if target.startswith(LENS_PREFIX):
            vocabularies.required(journal.tx, session.actor, target)
        stored_rules.require_new(stored_rules.held(journal.tx, _with_rules(session, target)), made)
        entry = stored_rules.state(journal, made)
        rules = stored_rules.held(journal.tx, _with_rules(session, entry.scope))
    return next(rule for rule in rules if rule.claim == entry.ref)


@operation("review", "writes")
def delete_rule(session: Session, name: str, *, scope: str | Scope | None = None) -> Rule:
    """Archive one scope's rule. Its history stays, and `undo` brings it back."""
    from brainconnect.features.code.datalog import stored_rules

    [target] = parse_given_scopes(session, scope or session.default_scope)
    stored_rules.require_own(text.require_text(name, "rule's name", limits.LABEL_BYTES))
    with session.ledger.writing(session.actor) as journal:
        found = stored_rules.in_force(journal.tx, _with_code(session, target), [name])
        if not (here := [rule for rule in found if rule.scope == target]):
            raise NotFound(
                f"{found[0].name} is a rule of {found[0].scope}, not of {target}; "
                f"give --scope {found[0].scope}."
            )
        for rule in here:
            stored_rules.withdraw(journal, rule)
    return here[0]


@operation("read", "reads")
def rules(session: Session, *, scopes: Scopes = None) -> list[Rule]:
    """List the rules that apply here: the built-in ones, the scopes' and the global ones."""
    from brainconnect.features.code.datalog import stored_rules

    selection = _with_rules(session, scopes)
    with session.ledger.store.read() as tx:
        return stored_rules.in_force(tx, selection)


@operation("read", "reads")
def rule(session: Session, name: str, *, scopes: Scopes = None) -> Rule:
    """One rule. Of several with the name, it is that of the first scope that has one."""
    from brainconnect.features.code.datalog import stored_rules

    selection = _with_rules(session, scopes)
    with session.ledger.store.read() as tx:
        return stored_rules.in_force(tx, selection, [name])[0]


@operation("read", "reads")
def query_rule(
    session: Session, name: str, *, scopes: Scopes = None, limit: int = limits.RESULTS
) -> RuleMatches:
    """The rows that one rule finds, without a verdict."""
    [rule], verification = _verified(
        session, _with_code(session, scopes), [name], limit, first=True
    )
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
    return _verified(session, _with_code(session, scopes), as_list(rules), limit)[1]


def _with_rules(session: Session, scopes: Scopes) -> Selection:
    return make_selection(session.actor, scopes_to_read(session, scopes), SEARCH_PROFILE)


def _with_code(session: Session, scopes: Scopes) -> Selection:
    """A lens holds no code: named alone, it lies over this repository's."""
    named = parse_given_scopes(session, scopes)
    has_code = any(not one.startswith(LENS_PREFIX) for one in named)
    return _with_rules(session, named if has_code else (*named, *scopes_to_read(session, None)))


def _verified(
    session: Session, selection: Selection, names: list[str], limit: int, *, first: bool = False
) -> tuple[list[Rule], Verification]:
    from brainconnect.features.code.datalog import sandbox, stored_rules
    from brainconnect.features.code.rules import evaluation

    limit = require_count(limit, "limit")
    with sandbox.verification_slot():
        with session.ledger.store.read() as tx:
            rules = stored_rules.in_force(tx, selection, names)[: 1 if first else None]
            graph = evaluation.load(tx, session.actor, selection)
        return rules, evaluation.verify(graph, rules, limit)
