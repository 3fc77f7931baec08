"""The built-in rules, and the rules that are stored in the ledger.

A stored rule is an entry. Its key is `rule:NAME`, and its text is a heading and then the Datalog.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from brainconnect.core.ledger import access, drafts, review, visibility
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import own_words_source
from brainconnect.core.ledger.replacements import submit_for_promotion
from brainconnect.core.model import limits, text
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import InvalidRequest, NotFound, SafetyRefused, StateConflict
from brainconnect.core.model.refs import parse_entry_id
from brainconnect.core.model.selection import Selection
from brainconnect.core.safety.screen import Screen
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.code.datalog.program import Program
from brainconnect.features.code.datalog.records import Rule

_KEY_PREFIX = "rule:"
_NAME = re.compile(r"\w[\w-]{0,63}")
_ENTRY_TEXT = re.compile(r"Rule `(?P<name>[^`\n]+)`(?:: (?P<description>.*)|\.)\n(?P<body>(?s:.*))")

# These bodies only show the user what the rules find. Python code finds it faster.
BUILT_IN = {
    rule.name: rule
    for rule in (
        Rule(
            name="cycles",
            description="Concepts that reach themselves through DEPENDS_ON.",
            body="reaches[a, b] := *edges[_, a, b, 'DEPENDS_ON', _]\n"
            "reaches[a, c] := reaches[a, b], *edges[_, b, c, 'DEPENDS_ON', _]\n"
            "cycles[id, name] := reaches[id, id], *concepts[id, name, _, _]",
            builtin=True,
        ),
        Rule(
            name="orphans",
            description="Concepts that were added on purpose and have no edge.",
            body="orphans[id, name] := *concepts[id, name, _, _],\n"
            "  not *edges[_, id, _, _, _], not *edges[_, _, id, _, _]",
            builtin=True,
        ),
    )
}


def read_rules(tx: Transaction, selection: Selection) -> list[Rule]:
    """Return the stored rules, by scope and then by name. One that cannot run has an `error`."""
    entries = tx.entries("rule_entries", replace(selection, with_quarantined=True))
    ids = (entry.id for entry in entries)
    visible = visibility.read_visible(tx, ids, selection, with_disputed=True)
    visible_by_id = {shown.entry.id: shown for shown in visible}
    scopes = selection.scopes or ()
    rules = (_to_rule(entry, visible_by_id.get(entry.id)) for entry in entries)
    return sorted(rules, key=lambda rule: (scopes.index(rule.scope or ""), rule.name))


def find_rules_in_force(
    tx: Transaction, selection: Selection, names: Sequence[str] = ()
) -> list[Rule]:
    """Return the built-in and the stored rules: all of them, or those with the given names.

    If two scopes have a rule of the same name, both apply.
    """
    rules = [*BUILT_IN.values(), *read_rules(tx, selection)]
    known = list(dict.fromkeys(rule.name for rule in rules))
    wanted = [text.require_text(name, "rule's name", limits.LABEL_BYTES) for name in names]
    for name in wanted:
        if name not in known:
            raise NotFound(
                f"There is no rule {text.quote_start(name)} in "
                f"{', '.join(selection.scopes or ())}; use one of: {', '.join(known[:20])}."
            )
    return [rule for rule in rules if not wanted or rule.name in wanted]


def read_rule_name(entry: Entry) -> str:
    """Return the name in a rule's key, or the entry's reference if the name is unsafe to show."""
    screen = Screen("memory_recall")
    name = screen.text((entry.key or "").removeprefix(_KEY_PREFIX))
    return entry.ref if screen.is_unsafe else name


def parse_body(name: str, body: str) -> Program:
    """Check a rule's size, and parse it."""
    from brainconnect.features.code.datalog.validation import parse_rule  # Slow to load: Lark.

    text.require_text(body, "rule's body", limits.RULE_BYTES)
    return parse_rule(name, body)


def draft_rule(
    actor: Actor, scope: str, name: str, description: str | None, body: str
) -> drafts.Draft:
    """Make the draft of a rule's entry. A rule that could not run is refused."""
    name = text.require_text(name, "rule's name", limits.LABEL_BYTES)
    if not _NAME.fullmatch(name):
        raise InvalidRequest("A rule's name is up to 64 letters, digits, _ and -; choose another.")
    require_not_built_in(name)
    parse_body(name, body)
    body = text.clean_text(body.removeprefix("\ufeff"), "rule's body", limits.RULE_BYTES)
    description = text.parse_label(description, "description")
    heading = f"Rule `{name}`: {description}" if description else f"Rule `{name}`."
    draft = drafts.make_draft(
        f"{heading}\n{body}",
        scopes=[scope],
        key=_KEY_PREFIX + name,
        proposed_by=actor.name,
        proposed_by_type="human",
    )
    # Masking a secret would change what the rule means, so the rule is refused instead.
    if draft.quarantined or (draft.safety and draft.safety.redacted):
        raise SafetyRefused(
            "The rule holds a secret or reads as an order to an agent, so it was not stored; "
            "reword it.",
            draft.safety,
        )
    return draft


def promote_rule(journal: Journal, draft: drafts.Draft) -> Entry:
    """Store a reviewer's own rule as trusted, in place of any of that name in its scope."""
    source = own_words_source(journal, draft, "session/rule")
    entry = submit_for_promotion(journal, draft, source, None)
    if entry.status != "pending":
        return entry
    with journal.deciding(entry.id):
        return review.promote(journal, entry)


def archive_rule(journal: Journal, rule: Rule) -> None:
    """Archive the entry that holds a rule."""
    entry = access.get_entry(journal.tx, journal.actor, parse_entry_id(rule.claim or ""))
    with journal.deciding(entry.id):
        review.archive(journal, entry)


def require_unused_name(rules: Sequence[Rule], draft: drafts.Draft) -> None:
    """Refuse a draft whose scope already has a rule of its name."""
    for rule in rules:
        if _KEY_PREFIX + rule.name == draft.fields["key"] and rule.scope == draft.fields["scope"]:
            raise StateConflict(
                f"{rule.scope} already has the rule {rule.name} ({rule.claim}); "
                "delete it first, or choose another name."
            )


def require_not_built_in(name: str) -> None:
    """Refuse the name of a built-in rule."""
    if name in BUILT_IN:
        raise InvalidRequest(
            f"{name} is built in, and cannot be replaced or deleted; "
            "choose which rules run with `verify --rule`."
        )


def _to_rule(entry: Entry, visible: visibility.VisibleEntry | None) -> Rule:
    """Read the rule in an entry. `visible` is that entry as the safety scan shows it, if at all."""
    name = read_rule_name(entry)
    parts = _ENTRY_TEXT.fullmatch(visible.entry.text) if visible else None
    rule = Rule(
        name=name, description="", body="", builtin=False, scope=entry.scope, claim=entry.ref
    )
    if parts:
        rule = replace(rule, description=parts["description"] or "", body=parts["body"])

    advice = "delete the rule and create it again"
    error = None
    if name in BUILT_IN:
        error = f"It has a built-in rule's name; run `brainconnect archive {entry.ref}`."
    elif visible is None or visible.entry.text != entry.text:
        error = f"The safety scan withholds or masks {entry.ref}; {advice}."
    elif not visible.trusted:
        error = f"{entry.ref} is disputed; see `brainconnect contradiction list`."
    elif not parts or _KEY_PREFIX + parts["name"] != entry.key:
        error = f"{entry.ref} does not begin with the rule's heading; {advice}."
    else:
        try:
            parse_body(parts["name"], rule.body)
        except InvalidRequest as mistake:
            error = f"{entry.ref} no longer parses. {mistake}"
    return replace(rule, error=error)
