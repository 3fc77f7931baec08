"""A person's working style. Agents propose rules with `capture`; these are a person's own."""

from dataclasses import replace

from brainconnect.core.ledger import access, drafts, review, versions
from brainconnect.core.model import limits, text_fields
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.repeats import is_repeat
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.tags import SEEDED_TAG
from brainconnect.core.model.text import parse_choice, require_text
from brainconnect.core.model.text_fields import WHY
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.listing import select_marked_statements
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import clean_origin, place_draft
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.preferences.records import (
    STARTER,
    Preference,
    PreferenceList,
    Seed,
    StarterRule,
)


@operation("read", "reads")
def preferences(
    session: Session,
    *,
    scopes: Scopes = None,
    include_pending: bool = False,
    limit: int = 100,
    client: str = "python",
) -> PreferenceList:
    """List the preferences that apply here, newest first: yours, the scope's and global."""
    from brainconnect.core.ledger import entry_lists
    from brainconnect.features.preferences import rules

    selection = select_marked_statements(session, "preference", scopes, include_pending)
    with session.ledger.store.read() as tx:
        shown, warnings = entry_lists.list_newest(tx, selection, require_count(limit, "limit"))
        warnings += entry_lists.warn_of_own_pending(tx, selection, session.actor.name)
        found = tuple(rules.described(tx, one, selection.scopes) for one in shown)
    make_recall_logger(session, client)(one.id for one in found)
    return PreferenceList(preferences=found, warnings=tuple(warnings))


@operation("review", "writes")
def add_preference(
    session: Session,
    rule: str,
    *,
    reason: str | None = None,
    scope: str | Scope | None = None,
    tags: Many[str] | None = None,
    origin: str = "python",
) -> Preference:
    """State a rule of your own, trusted at once. By default it follows you everywhere.

    A rule that you have already is confirmed, or corrected if the reason is new.
    """
    from brainconnect.features.preferences import rules

    text = _spelled(rule, reason)
    [target] = parse_given_scopes(session, scope) or [session.actor.own_scope]
    with session.ledger.store.read() as tx:
        old = rules.same_rule(tx, text, target)
    is_reasoned = text_fields.parse_fields(text, [WHY])[1][WHY]
    if old and (not is_reasoned or is_repeat(text, old.text)):
        text, old = old.text, None
    return _state_rule(session, text, target, tags, old, origin)


@operation("review", "writes")
def correct_preference(
    session: Session, ref: Ref, rule: str, *, reason: str | None = None, origin: str = "python"
) -> Preference:
    """Replace a rule, in one step for `undo`. The old one is kept as history."""
    from brainconnect.core.ledger.replacements import get_replaceable_entry
    from brainconnect.features.preferences import rules

    with session.ledger.store.read() as tx:
        old = rules.require_preference(get_replaceable_entry(tx, session.actor, ref))
    return _state_rule(session, _spelled(rule, reason), None, None, old, origin)


@operation("review", "writes")
def confirm_preferences(session: Session, refs: Many[Ref]) -> list[Preference]:
    """Vouch for rules: a seeded one becomes confirmed, and a proposed one is promoted."""
    from brainconnect.features.preferences import rules

    if not (named := as_list(refs)):
        raise InvalidRequest("No preference was named; give at least one, such as claim_7.")
    with session.ledger.writing(session.actor) as journal:
        ids = dict.fromkeys(access.get_entry(journal.tx, session.actor, ref).id for ref in named)
        confirmed = []
        for entry_id in ids:
            with journal.deciding(entry_id):
                entry = rules.require_preference(journal.tx.entry(entry_id))
                if entry.status == "pending" and SEEDED_TAG in entry.tags:
                    entry = review.retag(journal, entry, rules.unseeded(entry.tags))
                confirmed.append(rules.confirm(journal, entry))
        return [_as_preference(session, journal.tx, entry) for entry in confirmed]


@operation("read", "reads")
def starter_preferences(session: Session) -> list[StarterRule]:
    """Show the starter set, and which of its rules you have taken."""
    with session.ledger.store.read() as tx:
        return [_starter_rule(session, tx, name) for name in STARTER]


@operation("review", "writes")
def accept_starter_preferences(
    session: Session, names: Many[str] | None = None, *, origin: str = "python"
) -> list[StarterRule]:
    """Take the named starter rules, or all, as seeded. None is taken a second time."""
    from brainconnect.features.preferences import rules

    chosen = [parse_choice(name, "starter rule", STARTER) for name in as_list(names)] or STARTER
    made = {
        name: _rule_draft(session, _seed_text(seed), None, [seed.tag, SEEDED_TAG], None)
        for name, seed in STARTER.items()
        if name in chosen
    }
    results = []
    with session.ledger.writing(session.actor) as journal:
        for name, draft in made.items():
            rule = _starter_rule(session, journal.tx, name)
            if rule.state == "offered":
                entry = rules.state(journal, draft, _origin(origin))
                told = _as_preference(session, journal.tx, entry).warnings
                rule = replace(rule, state="accepted", id=entry.ref, warnings=told)
            results.append(rule)
    return results


def _starter_rule(session: Session, tx: Transaction, name: str) -> StarterRule:
    from brainconnect.features.preferences import rules

    seed = STARTER[name]
    rule = StarterRule(name=name, rule=seed.rule, reason=seed.reason, state="offered")
    entry = rules.taken(tx, _seed_text(seed), session.actor.own_scope)
    if entry is None or not session.actor.sees(entry.scope):
        return rule
    return replace(rule, state="taken" if versions.is_current(entry) else "dropped", id=entry.ref)


def _rule_draft(
    session: Session, text: str, scopes: Scopes, tags: Many[str] | None, old: Entry | None
) -> drafts.Draft:
    placed = place_draft(session, "preference", scopes, tags, None, old)
    draft = drafts.make_draft(
        text, **placed, proposed_by=session.actor.name, proposed_by_type="human"
    )
    if draft.quarantined:
        raise SafetyRefused(
            "The safety scan stopped that rule, so it was not stored; reword it, or propose "
            "it with `brainconnect capture --kind preference` and override at promotion.",
            draft.safety,
        )
    return draft


def _state_rule(
    session: Session,
    text: str,
    scopes: Scopes,
    tags: Many[str] | None,
    old: Entry | None,
    origin: str,
) -> Preference:
    from brainconnect.features.preferences import rules

    draft = _rule_draft(session, text, scopes, tags, old)
    with session.ledger.writing(session.actor) as journal:
        old = journal.tx.entry(old.id) if old else None
        entry = rules.state(journal, draft, _origin(origin), old)
        stated = _as_preference(session, journal.tx, entry)
    if draft.safety and draft.safety.redacted:
        return replace(stated, warnings=(*stated.warnings, "A secret in it was masked."))
    return stated


def _as_preference(session: Session, tx: Transaction, entry: Entry) -> Preference:
    from brainconnect.core.ledger import entry_lists
    from brainconnect.features.preferences import rules

    selection = Selection(statuses=("promoted", "superseded"), scopes=session.actor.visible_scopes)
    shown, warnings = entry_lists.list_by_ids(tx, [entry.id], selection, 1)
    if not shown:
        raise SafetyRefused(f"The safety scan withholds {entry.ref}; reword it.", None)
    described = rules.described(tx, shown[0], selection.scopes)
    return replace(described, warnings=tuple(warnings))


def _spelled(rule: str, reason: str | None) -> str:
    why = {WHY: text_fields.clean_value(reason, "reason")}
    return text_fields.set_fields(require_text(rule, "rule", limits.ENTRY_BYTES), why)


def _seed_text(seed: Seed) -> str:
    return _spelled(seed.rule, seed.reason)


def _origin(origin: str) -> str:
    return f"session/{clean_origin(origin) or 'unknown'}"
