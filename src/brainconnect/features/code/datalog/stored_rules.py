"""Rules as entries: the key is `rule:NAME`, and the text a heading followed by the Datalog."""

import re
from collections.abc import Sequence
from dataclasses import replace

from brainconnect.core.ledger import access, drafts, review, visibility
from brainconnect.core.ledger.journal import Journal
from brainconnect.core.ledger.propose import own_words_source
from brainconnect.core.ledger.replacements import submit_for_promotion
from brainconnect.core.ledger.visibility import read_visible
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

_KEY = "rule:"
_NAME = re.compile(r"\w[\w-]{0,63}")
_TEXT = re.compile(r"Rule `([^`\n]+)`(?:: (.*)|\.)\n((?s:.*))")

# The bodies say what they find. Faster code finds it.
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


def held(tx: Transaction, selection: Selection) -> list[Rule]:
    """The promoted rules, in the order of the scopes. One that cannot run has an `error`."""
    entries = tx.entries("rule_entries", replace(selection, with_quarantined=True))
    readable = read_visible(tx, (entry.id for entry in entries), selection, with_disputed=True)
    shown = {one.entry.id: one for one in readable}
    scopes = selection.scopes or ()
    rules = (_rule(entry, shown.get(entry.id)) for entry in entries)
    return sorted(rules, key=lambda one: (scopes.index(one.scope or ""), one.name))


def in_force(tx: Transaction, selection: Selection, names: Sequence[str] = ()) -> list[Rule]:
    """All, or all that have one of the names. A narrower scope's rule does not replace another."""
    rules = [*BUILT_IN.values(), *held(tx, selection)]
    known = dict.fromkeys(rule.name for rule in rules)
    wanted = [text.require_text(name, "rule's name", limits.LABEL_BYTES) for name in names]
    if missing := [name for name in wanted if name not in known]:
        raise NotFound(
            f"There is no rule {text.quote_start(missing[0])} in {', '.join(selection.scopes or ())}; "
            f"use one of: {', '.join(list(known)[:20])}."
        )
    return [rule for rule in rules if rule.name in wanted or not wanted]


def program_of(name: str, body: str) -> Program:
    from brainconnect.features.code.datalog.validation import parse_rule

    text.require_text(body, "rule's body", limits.RULE_BYTES)
    return parse_rule(name, body)


def draft(actor: Actor, scope: str, name: str, description: str | None, body: str) -> drafts.Draft:
    """Refuses a rule that could not run."""
    name = text.require_text(name, "rule's name", limits.LABEL_BYTES)
    if not _NAME.fullmatch(name):
        raise InvalidRequest("A rule's name is up to 64 letters, digits, _ and -; choose another.")
    require_own(name)
    program_of(name, body)
    body = text.clean_text(body.removeprefix("\ufeff"), "rule's body", limits.RULE_BYTES)
    about = text.parse_label(description, "description")
    made = drafts.make_draft(
        f"Rule `{name}`{f': {about}' if about else '.'}\n{body}",
        scopes=[scope],
        key=_KEY + name,
        proposed_by=actor.name,
        proposed_by_type="human",
    )
    # With a value masked, it would be another rule.
    if made.quarantined or (made.safety and made.safety.redacted):
        raise SafetyRefused(
            "The rule holds a secret or reads as an order to an agent, so it was not stored; "
            "reword it.",
            made.safety,
        )
    return made


def state(journal: Journal, made: drafts.Draft) -> Entry:
    """Store a reviewer's own rule as trusted, in place of any of that name in its scope."""
    evidence = own_words_source(journal, made, "session/rule")
    entry = submit_for_promotion(journal, made, evidence, None)
    if entry.status != "pending":
        return entry
    with journal.deciding(entry.id):
        return review.promote(journal, entry)


def require_new(rules: Sequence[Rule], made: drafts.Draft) -> None:
    for rule in rules:
        if (_KEY + rule.name, rule.scope) == (made.fields["key"], made.fields["scope"]):
            raise StateConflict(
                f"{rule.scope} already has the rule {rule.name} ({rule.claim}); "
                "delete it first, or choose another name."
            )


def require_own(name: str) -> None:
    if name in BUILT_IN:
        raise InvalidRequest(
            f"{name} is built in, and cannot be replaced or deleted; "
            "choose which rules run with `verify --rule`."
        )


def withdraw(journal: Journal, rule: Rule) -> None:
    entry = access.get_entry(journal.tx, journal.actor, parse_entry_id(rule.claim or ""))
    with journal.deciding(entry.id):
        review.archive(journal, entry)


def _rule(entry: Entry, shown: visibility.VisibleEntry | None) -> Rule:
    screen = Screen("memory_recall")
    name = screen.text((entry.key or "").removeprefix(_KEY))
    found = _TEXT.fullmatch(shown.entry.text) if shown else None
    rule = Rule(
        name=entry.ref if screen.is_unsafe else name,
        description=(found and found[2]) or "",
        body=found[3] if found else "",
        builtin=False,
        scope=entry.scope,
        claim=entry.ref,
    )
    again = "delete the rule and create it again"
    if name in BUILT_IN:
        error = f"It has a built-in rule's name; run `brainconnect archive {entry.ref}`."
    elif shown is None or shown.entry.text != entry.text:
        error = f"The safety scan withholds or masks {entry.ref}; {again}."
    elif not shown.trusted:
        error = f"{entry.ref} is disputed; see `brainconnect contradiction list`."
    elif not found or found[1] != name:
        error = f"{entry.ref} does not begin with the rule's heading; {again}."
    else:
        try:
            program_of(name, rule.body)
        except InvalidRequest as mistake:
            error = f"{entry.ref} no longer parses. {mistake}"
        else:
            return rule
    return replace(rule, error=error)
