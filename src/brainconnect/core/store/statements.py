"""The named statements in `sql/` and in each feature's `queries.sql`, valid on both databases.

Parameters are `:name`. `IN :name` takes a list, which each driver spells in its own way.
`{entry}` and the like stand for a record's columns, and `{selection}` for a caller's filter.
`{within COLUMN}` tests a column against the scopes that `reach.within` gives as parameters.
"""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_origin

from brainconnect.core.model.entry import (
    ERASED_FIELDS,
    FIELD_TYPES,
    STATE_FIELDS,
    STATEMENT_KINDS,
    THREAD_PREFIX,
)
from brainconnect.core.model.scope import ALL_SHARED, PERSONAL_PREFIX
from brainconnect.core.model.selection import LISTED_PREFIX, Selection
from brainconnect.core.store.conditions import holding_sql

ENTRY_COLUMNS = tuple(FIELD_TYPES)
# Lists and mappings are stored as JSON text, and flags as 0 or 1.
LIST_COLUMNS = tuple(name for name in ENTRY_COLUMNS if get_origin(FIELD_TYPES[name]) is tuple)
MAPPING_COLUMNS = tuple(name for name in ENTRY_COLUMNS if get_origin(FIELD_TYPES[name]) is Mapping)
FLAG_COLUMNS = tuple(name for name in ENTRY_COLUMNS if FIELD_TYPES[name] is bool)


def _blank_value_sql(column: str) -> str:
    """Return the SQL literal that an erased entry holds in this column."""
    if column in LIST_COLUMNS:
        return "'[]'"
    if column in MAPPING_COLUMNS:
        return "'{}'"
    if FIELD_TYPES[column] is str:
        return "''"
    return "NULL"


_RETRACTIONS = (
    "(SELECT t.entry_id FROM events t WHERE t.action = 'retracted' AND NOT EXISTS ("
    "SELECT 1 FROM events r WHERE r.entry_id = t.entry_id AND r.action = 'repeated' AND {}))"
)
# Not read back to its author, who has not proposed it again since.
_TAKEN_BACK = _RETRACTIONS.format("r.actor = t.actor AND r.seq > t.seq")
# Out of the queue too, since nobody else has proposed it either.
_WITHDRAWN = _RETRACTIONS.format("(r.actor <> t.actor OR r.seq > t.seq)")
_IS_SHARED = f"substr({{0}}, 1, {len(PERSONAL_PREFIX)}) <> '{PERSONAL_PREFIX}'"
_WITHIN = f"(:everywhere = 1 OR {{0}} IN :scopes OR (:all_shared = 1 AND {_IS_SHARED}))"
_OTHERS_CONVERSATION = (
    f"(NOT (e.kind IN :statement_kinds) AND e.verified_seq = 0 AND {_IS_SHARED.format('e.scope')} "
    f"AND substr(coalesce(e.thread, ''), 1, {len(THREAD_PREFIX)}) <> '{THREAD_PREFIX}' "
    "AND NOT (e.author IN :conversations_of))"
)
# A rule, a lens, a concept or an edge. An ordinary fact may begin with the same words, or have such
# a key, so each is known by its wording and by what is stored with it.
_GRAPH_RECORD = """(
    (substr(coalesce(key, ''), 1, 5) = 'rule:' AND substr(text, 1, 6) = 'Rule `')
    OR (substr(scope, 1, 5) = 'lens:' AND coalesce(key, '') = scope)
    OR (substr(text, 1, 9) = 'Concept `' AND replace(text, '` is of the type `', '') <> text
        AND substr(data, 1, 13) = '{"entities": ')
    OR (substr(text, 1, 6) = 'Edge `' AND substr(data, 1, 14) = '{"relations": '
        AND (substr(text, length(text) - 1) = '`.' OR replace(text, '`.\nWeight: ', '') <> text))
)"""
_FRAGMENTS = {
    "{graph_record}": _GRAPH_RECORD,
    "{entry}": ", ".join(f"e.{column}" for column in ENTRY_COLUMNS),
    "{entry_columns}": ", ".join(ENTRY_COLUMNS),
    "{entry_parameters}": ", ".join(f":{column}" for column in ENTRY_COLUMNS),
    "{set_state_fields}": ", ".join(f"{column} = :{column}" for column in STATE_FIELDS),
    "{blank_erased_fields}": ", ".join(
        f"{column} = {_blank_value_sql(column)}" for column in ERASED_FIELDS
    ),
    "{document}": (
        "s.id, s.origin, s.location, s.title, s.status, s.recorded_at, d.scope, d.url, "
        "d.mime_type, d.author, d.by_hand, d.file_hash, d.text_hash, d.original_hash, "
        "d.previous_id, d.about FROM documents d JOIN sources s ON s.id = d.source_id"
    ),
    "{draft}": (
        "r.entry_id, r.source_id, r.confidence, r.created, c.pointer FROM drafts r "
        "LEFT JOIN citations c ON c.entry_id = r.entry_id AND c.source_id = r.source_id"
    ),
    "{event}": (
        "v.seq, v.at, v.actor, v.action, v.decision, v.subject, v.entry_id, v.contradiction_id, "
        "v.undoes, v.detail, v.hash, n.note FROM events v LEFT JOIN notes n ON n.seq = v.seq"
    ),
    "{uses}": f"(SELECT * FROM recalls WHERE substr(client, 1, {len(LISTED_PREFIX)}) <> '{LISTED_PREFIX}')",
    "{withdrawn}": _WITHDRAWN,
}
_DESCRIPTIONS = {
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
_CORE = Path(__file__).parent / "sql"
_FEATURES = Path(__file__).parents[2] / "features"
_STATEMENT = re.compile(r"^-- name: (\w+)\n((?>(?:[^;]++|;(?!$))*));", re.MULTILINE)


def find_statement(name: str) -> str:
    """Return a statement by its name. The features' files are read only when one is asked for."""
    return _core_statements().get(name) or all_statements()[name]


@cache
def _core_statements() -> dict[str, str]:
    return read_statements(_CORE.glob("*.sql"))


@cache
def all_statements() -> dict[str, str]:
    """Return all the statements, the core's and the features'."""
    return read_statements([*_CORE.glob("*.sql"), *_FEATURES.rglob("queries.sql")])


def read_statements(files: Iterable[Path]) -> dict[str, str]:
    """Return the statements in these files with their placeholders filled. No name may repeat."""
    found: dict[str, str] = {}
    for file in files:
        sql = file.read_text(encoding="utf-8")
        for placeholder, fragment in _FRAGMENTS.items():
            sql = sql.replace(placeholder, fragment)
        sql = re.sub(r"\{within ([\w.]+)\}", lambda named: _WITHIN.format(named[1]), sql)
        for name, text in _STATEMENT.findall(sql):
            if name in found:
                raise ValueError(f"The statement {name} in {file} has another's name; rename it.")
            found[name] = text
    return found


def selection_sql(selection: Selection) -> tuple[str, dict[str, Any]]:
    """Spell `Selection.admits` as a condition on `entries e`, with its parameters."""
    conditions = ["e.status IN :statuses"]
    parameters = dict(vars(selection))
    if selection.scopes is not None and ALL_SHARED in selection.scopes:
        conditions.append(f"(e.scope IN :scopes OR {_IS_SHARED.format('e.scope')})")
    elif selection.scopes is not None:
        conditions.append("e.scope IN :scopes")
    if selection.kinds is not None:
        conditions.append("e.kind IN :kinds")
    if selection.tags is not None:
        # replace() is the one exact, case-sensitive substring test that both databases have.
        tests = [f"replace(e.tags, :tag_{n}, '') <> e.tags" for n in range(len(selection.tags))]
        conditions.append(f"({' OR '.join(['e.kind IN :tags', *tests])})")
        parameters |= {f"tag_{n}": json.dumps(tag) for n, tag in enumerate(selection.tags)}
    if selection.confidences is not None:
        conditions.append("(e.status = 'pending' OR e.confidence IN :confidences)")
    if selection.valid_at is not None:
        valid = (
            "(e.valid_from IS NULL OR e.valid_from <= :valid_at) "
            "AND (e.valid_until IS NULL OR e.valid_until > :valid_at)"
        )
        if selection.with_replaced:
            valid = f"({valid} OR e.status = 'superseded' OR e.superseded_by IS NOT NULL)"
        conditions.append(valid)
    if selection.pending_author is not None:
        own = "(e.author = :pending_author OR e.scope = :pending_scope)"
        conditions.append(f"(e.status <> 'pending' OR ({own} AND e.id NOT IN {_TAKEN_BACK}))")
        parameters["pending_scope"] = PERSONAL_PREFIX + selection.pending_author
    elif "pending" in selection.statuses and not selection.with_withdrawn:
        conditions.append(f"(e.status <> 'pending' OR e.id NOT IN {_WITHDRAWN})")
    if selection.conversations_of is not None:
        conditions.append(f"NOT {_OTHERS_CONVERSATION}")
        parameters["statement_kinds"] = STATEMENT_KINDS
    for n, tag in enumerate(selection.without_tags):
        conditions.append(f"replace(e.tags, :without_{n}, '') = e.tags")
        parameters[f"without_{n}"] = json.dumps(tag)
    for n, part in enumerate(selection.holding):
        condition, values = holding_sql(f"part_{n}", part)
        conditions.append(condition)
        parameters |= values
    conditions += (sql for name, sql in _DESCRIPTIONS.items() if parameters[name] is not None)
    if not selection.with_quarantined:
        conditions.append("(e.quarantined = 0 OR e.overridden = 1)")
    return " AND ".join(conditions), parameters
