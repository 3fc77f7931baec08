"""SQL conditions on entries, valid on both databases, and the translation of a `Selection`.

`replace(haystack, needle, '') <> haystack` occurs throughout. It is the one exact, case-sensitive
substring test that SQLite and PostgreSQL share.
"""

import json
from functools import cache
from typing import Any

from brainconnect.core.model.entry import STATEMENT_KINDS, THREAD_PREFIX
from brainconnect.core.model.scope import ALL_PEOPLE, ALL_SHARED, APP_USER_PREFIX, PERSONAL_PREFIX
from brainconnect.core.model.selection import Selection

# The ids of retracted proposals, except those with a repeat `r` that meets a condition. `t` is the
# retraction.
_RETRACTED_UNLESS = (
    "(SELECT t.entry_id FROM events t WHERE t.action = 'retracted' AND NOT EXISTS ("
    "SELECT 1 FROM events r WHERE r.entry_id = t.entry_id AND r.action = 'repeated' AND {}))"
)
# Hidden from their author, who retracted them and has not proposed them again.
_RETRACTED_IDS = _RETRACTED_UNLESS.format("r.actor = t.actor AND r.seq > t.seq")
# Out of the review queue too, since nobody else has proposed them either.
WITHDRAWN_IDS = _RETRACTED_UNLESS.format("(r.actor <> t.actor OR r.seq > t.seq)")

# The conditions for the fields of `Selection` that are one plain comparison.
_SIMPLE_FILTERS = {
    "authors": "e.author IN :authors",
    "only_ids": "e.id IN :only_ids",
    "only_owner": (
        "CASE WHEN substr(e.scope, 1, 5) = 'user:' THEN substr(e.scope, 6) ELSE e.author END "
        "= :only_owner"
    ),
    "only_replacing": "e.replaces = :only_replacing",
    "only_tier": "e.tier = :only_tier",
    "only_key": "e.key = :only_key",
    "only_external_id": "e.external_id = :only_external_id",
    "dated_from": "coalesce(e.occurred_at, e.recorded_at) >= :dated_from",
    "dated_until": "coalesce(e.occurred_at, e.recorded_at) < :dated_until",
}

# No character after this one has an upper and a lower case.
_LAST_CASED = 0x1E943


def selection_sql(selection: Selection) -> tuple[str, dict[str, Any]]:
    """Return `Selection.admits` as a condition on `entries e`, with its parameters."""
    conditions = ["e.status IN :statuses"]
    parameters = dict(vars(selection))
    if selection.scopes is not None and ALL_PEOPLE in selection.scopes:
        conditions.append(_is_teams_sql("e.scope"))
    elif selection.scopes is not None and ALL_SHARED in selection.scopes:
        conditions.append(f"(e.scope IN :scopes OR {_is_shared_sql('e.scope')})")
    elif selection.scopes is not None:
        conditions.append("e.scope IN :scopes")
    if selection.kinds is not None:
        conditions.append("e.kind IN :kinds")
    for name in ("tags", "asked_tags"):
        if parameters[name] is None:
            continue
        # Tags are stored as a JSON list, so a tag in its quotes matches only a whole one.
        tests = [f"e.kind IN :{name}"]
        for number, tag in enumerate(parameters[name]):
            tests.append(f"replace(e.tags, :{name}_{number}, '') <> e.tags")
            parameters[f"{name}_{number}"] = json.dumps(tag)
        conditions.append(f"({' OR '.join(tests)})")
    if selection.confidences is not None:
        conditions.append("(e.status = 'pending' OR e.confidence IN :confidences)")
    if selection.valid_at is not None:
        conditions.append(_is_valid_sql(with_replaced=selection.with_replaced))
    if selection.pending_author is not None:
        is_own = "(e.author = :pending_author OR e.scope = :pending_scope)"
        conditions.append(f"(e.status <> 'pending' OR ({is_own} AND e.id NOT IN {_RETRACTED_IDS}))")
        parameters["pending_scope"] = PERSONAL_PREFIX + selection.pending_author
    elif "pending" in selection.statuses and not selection.with_withdrawn:
        conditions.append(f"(e.status <> 'pending' OR e.id NOT IN {WITHDRAWN_IDS})")
    if selection.conversations_of is not None:
        conditions.append(f"NOT {_is_others_conversation_sql()}")
        parameters["statement_kinds"] = STATEMENT_KINDS
    for number, tag in enumerate(selection.without_tags):
        conditions.append(f"replace(e.tags, :without_{number}, '') = e.tags")
        parameters[f"without_{number}"] = json.dumps(tag)
    for number, substring in enumerate(selection.holding):
        condition, values = _has_substring_sql(f"part_{number}", substring)
        conditions.append(condition)
        parameters |= values
    conditions += (sql for name, sql in _SIMPLE_FILTERS.items() if parameters[name] is not None)
    if not selection.with_quarantined:
        conditions.append("(e.quarantined = 0 OR e.overridden = 1)")
    return " AND ".join(conditions), parameters


def within_scopes_sql(column: str) -> str:
    """Return the condition that a column's scope is one that `access.scope_parameters` allows."""
    return (
        f"(:app_users = 1 OR (:everywhere = 1 AND {_is_teams_sql(column)}) "
        f"OR {column} IN :scopes OR (:all_shared = 1 AND {_is_shared_sql(column)}))"
    )


def _is_teams_sql(column: str) -> str:
    return f"substr({column}, 1, {len(APP_USER_PREFIX)}) <> '{APP_USER_PREFIX}'"


def _is_shared_sql(column: str) -> str:
    return f"substr({column}, 1, {len(PERSONAL_PREFIX)}) <> '{PERSONAL_PREFIX}'"


def _is_valid_sql(*, with_replaced: bool) -> str:
    is_valid = (
        "(e.valid_from IS NULL OR e.valid_from <= :valid_at) "
        "AND (e.valid_until IS NULL OR e.valid_until > :valid_at)"
    )
    if with_replaced:
        return f"({is_valid} OR e.status = 'superseded' OR e.superseded_by IS NOT NULL)"
    return is_valid


def _is_others_conversation_sql() -> str:
    """Return `selection.is_others_conversation` as a condition."""
    return (
        "(NOT (e.kind IN :statement_kinds) AND e.verified_seq = 0 "
        f"AND {_is_shared_sql('e.scope')} "
        f"AND substr(coalesce(e.thread, ''), 1, {len(THREAD_PREFIX)}) <> '{THREAD_PREFIX}' "
        "AND NOT (e.author IN :conversations_of))"
    )


def _has_substring_sql(prefix: str, substring: str) -> tuple[str, dict[str, str]]:
    """Return the condition that an entry's text or tags hold a substring, in any case.

    Its parameters are returned too, and their names start with `prefix`. Tags are stored as JSON,
    in which "é" is an escape, so they are also searched for in that spelling.
    """
    substring = substring.casefold()
    in_text, text_values = _contains_sql("e.text || '\n' || e.tags", f"{prefix}_text", substring)
    in_tags, tag_values = _contains_sql("e.tags", f"{prefix}_tags", substring)
    escaped = {parameter: json.dumps(value)[1:-1] for parameter, value in tag_values.items()}
    return f"({in_text} OR {in_tags})", text_values | escaped


def _contains_sql(column: str, name: str, substring: str) -> tuple[str, dict[str, str]]:
    """Return the condition that a case-folded column holds a substring, with its parameters.

    SQL's `lower` may know only ASCII, so each other letter that matters gets its own `replace`.
    """
    values = {name: substring}
    for letter in _find_letters_folding_into(substring):
        parameter = f"{name}_{ord(letter)}"
        column = f"replace({column}, :{parameter}, :{parameter}_folded)"
        values |= {parameter: letter, f"{parameter}_folded": letter.casefold()}
    return f"replace(lower({column}), :{name}, '') <> lower({column})", values


def _find_letters_folding_into(substring: str) -> list[str]:
    """Return the letters outside ASCII whose case-folded form occurs in the substring."""
    if substring.isascii():
        return ["ß"] if "ss" in substring else []
    return [letter for letter, folded in _case_foldings().items() if folded in substring]


@cache
def _case_foldings() -> dict[str, str]:
    letters = map(chr, range(0x80, _LAST_CASED))
    return {letter: letter.casefold() for letter in letters if letter.casefold() != letter}
