"""The operations on preferences. The writes take a reviewer, since they make rules trusted."""

from dataclasses import replace

from brainconnect.core.ledger import access, drafts, entry_lists, versions
from brainconnect.core.ledger.replacements import get_replaceable_entry
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, SafetyRefused
from brainconnect.core.model.refs import Ref
from brainconnect.core.model.repeats import is_repeat
from brainconnect.core.model.scope import Scope
from brainconnect.core.model.selection import Selection
from brainconnect.core.model.tags import SEEDED_TAG
from brainconnect.core.model.text import parse_choice
from brainconnect.core.operations.arguments import Many, Scopes, as_list, require_count
from brainconnect.core.operations.checkout_wrappers import mark_stale_in
from brainconnect.core.operations.listing import select_marked_statements
from brainconnect.core.operations.operation import operation
from brainconnect.core.operations.propose import clean_origin, place_draft
from brainconnect.core.operations.session import Session, make_recall_logger, parse_given_scopes
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.preferences import rules
from brainconnect.features.preferences.records import (
    STARTER_RULES,
    Preference,
    PreferenceList,
    StarterRule,
)


@operation("read", "reads", mark_stale_in("preferences"))
def preferences(
    session: Session,
    *,
    scopes: Scopes = None,
    include_pending: bool = False,
    limit: int = 100,
    client: str = "python",
) -> PreferenceList:
    """List the preferences that apply here, newest first: yours, the scope's and global."""
    selection = select_marked_statements(session, "preference", scopes, include_pending)
    with session.ledger.store.read() as tx:
        entries, warnings = entry_lists.list_newest(tx, selection, require_count(limit, "limit"))
        warnings += entry_lists.warn_of_own_pending(tx, selection, session.actor.name)
        listed = tuple(rules.read_preference(tx, visible, selection.scopes) for visible in entries)
    log_recall = make_recall_logger(session, client)
    log_recall(preference.id for preference in listed)
    return PreferenceList(preferences=listed, warnings=tuple(warnings))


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
    text = rules.format_rule(rule, reason)
    [target_scope] = parse_given_scopes(session, scope) or [session.actor.own_scope]
    with session.ledger.store.read() as tx:
        old = rules.find_same_rule(tx, text, target_scope)
    _, new_reason = rules.parse_rule(text)
    if old and (not new_reason or is_repeat(text, old.text)):
        # Stating the old text again confirms it.
        return _state_rule(session, old.text, origin, scope=target_scope, tags=tags)
    return _state_rule(session, text, origin, scope=target_scope, tags=tags, old=old)


@operation("review", "writes")
def correct_preference(
    session: Session, ref: Ref, rule: str, *, reason: str | None = None, origin: str = "python"
) -> Preference:
    """Replace a rule, in one step for `undo`. The old one is kept as history."""
    with session.ledger.store.read() as tx:
        old = rules.require_preference(get_replaceable_entry(tx, session.actor, ref))
    return _state_rule(session, rules.format_rule(rule, reason), origin, old=old)


@operation("review", "writes")
def confirm_preferences(session: Session, refs: Many[Ref]) -> list[Preference]:
    """Vouch for rules: a seeded one becomes confirmed, and a proposed one is promoted."""
    refs = as_list(refs)
    if not refs:
        raise InvalidRequest("No preference was named; give at least one, such as claim_7.")
    with session.ledger.writing(session.actor) as journal:
        ids = dict.fromkeys(access.get_entry(journal.tx, session.actor, ref).id for ref in refs)
        confirmed = []
        for entry_id in ids:
            with journal.deciding(entry_id):
                entry = rules.require_preference(journal.tx.entry(entry_id))
                if entry.status == "pending":
                    entry = rules.remove_seeded_tag(journal, entry)
                confirmed.append(rules.promote_or_confirm(journal, entry))
        return [_read_back(session, journal.tx, entry) for entry in confirmed]


@operation("read", "reads")
def starter_preferences(session: Session) -> list[StarterRule]:
    """Show the starter set, and which of its rules you have taken."""
    with session.ledger.store.read() as tx:
        return [_read_starter_rule(session, tx, name) for name in STARTER_RULES]


@operation("review", "writes")
def accept_starter_preferences(
    session: Session, names: Many[str] | None = None, *, origin: str = "python"
) -> list[StarterRule]:
    """Take the named starter rules, or all, as seeded. None is taken a second time."""
    chosen = [parse_choice(name, "starter rule", STARTER_RULES) for name in as_list(names)]
    drafts_by_name = {}
    for name, seed in STARTER_RULES.items():
        if not chosen or name in chosen:
            text = rules.format_rule(seed.rule, seed.reason)
            drafts_by_name[name] = _make_rule_draft(session, text, tags=[seed.tag, SEEDED_TAG])

    results = []
    with session.ledger.writing(session.actor) as journal:
        for name, draft in drafts_by_name.items():
            rule = _read_starter_rule(session, journal.tx, name)
            if rule.state == "offered":
                entry = rules.store_rule(journal, draft, clean_origin(origin))
                warnings = _read_back(session, journal.tx, entry).warnings
                rule = replace(rule, state="accepted", id=entry.ref, warnings=warnings)
            results.append(rule)
    return results


def _read_starter_rule(session: Session, tx: Transaction, name: str) -> StarterRule:
    """Return a rule of the starter set, with what the caller has done about it."""
    seed = STARTER_RULES[name]
    rule = StarterRule(name=name, rule=seed.rule, reason=seed.reason, state="offered")
    text = rules.format_rule(seed.rule, seed.reason)
    entry = rules.find_reviewed_rule(tx, text, session.actor.own_scope)
    if entry is None or not session.actor.sees(entry.scope):
        return rule
    return replace(rule, state="taken" if versions.is_current(entry) else "dropped", id=entry.ref)


def _state_rule(
    session: Session,
    text: str,
    origin: str,
    *,
    scope: str | None = None,
    tags: Many[str] | None = None,
    old: Entry | None = None,
) -> Preference:
    """Scan a person's rule, and store it as trusted, in place of `old` if there is one."""
    draft = _make_rule_draft(session, text, scope=scope, tags=tags, old=old)
    with session.ledger.writing(session.actor) as journal:
        if old:
            # It may have changed before this transaction began.
            old = journal.tx.entry(old.id)
        entry = rules.store_rule(journal, draft, clean_origin(origin), old)
        preference = _read_back(session, journal.tx, entry)
    if draft.safety and draft.safety.redacted:
        return replace(preference, warnings=(*preference.warnings, "A secret in it was masked."))
    return preference


def _make_rule_draft(
    session: Session,
    text: str,
    *,
    scope: str | None = None,
    tags: Many[str] | None = None,
    old: Entry | None = None,
) -> drafts.Draft:
    """Check and scan a rule. One that the scan would quarantine is refused, and not stored."""
    placement = place_draft(session, "preference", scope, tags, None, old)
    draft = drafts.make_draft(
        text, **placement, proposed_by=session.actor.name, proposed_by_type="human"
    )
    if draft.quarantined:
        raise SafetyRefused(
            "The safety scan stopped that rule, so it was not stored; reword it, or propose "
            "it with `brainconnect capture --kind preference` and override at promotion.",
            draft.safety,
        )
    return draft


def _read_back(session: Session, tx: Transaction, entry: Entry) -> Preference:
    """Return a rule that was just written, through the checks that every read passes."""
    selection = Selection(statuses=("promoted", "superseded"), scopes=session.actor.visible_scopes)
    listed, warnings = entry_lists.list_by_ids(tx, [entry.id], selection, 1)
    if not listed:
        raise SafetyRefused(f"The safety scan withholds {entry.ref}; reword it.", None)
    preference = rules.read_preference(tx, listed[0], selection.scopes)
    return replace(preference, warnings=tuple(warnings))
