"""Loads the named SQL statements in `sql/` and in each feature's `queries.sql`.

A statement follows a line `-- name: NAME`, ends with a semicolon, and must run on both databases.
It can use:

- `:name` for a parameter, and `IN :name` for a list, which each driver translates;
- `{selection}` for the caller's `Selection`, as a condition on `entries e`;
- `{within COLUMN}` to test a scope column, with the parameters from `access.scope_parameters`;
- `{entry}` and the other placeholders in `_FRAGMENTS`.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import get_origin

from brainconnect.core.model.anchors import PASSAGE_PREFIX
from brainconnect.core.model.entry import ERASED_FIELDS, FIELD_TYPES, STATE_FIELDS
from brainconnect.core.model.selection import LISTED_PREFIX, LISTING_CLIENT
from brainconnect.core.model.tags import RULE_TAG
from brainconnect.core.store.conditions import WITHDRAWN_IDS, within_scopes_sql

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


# The condition that an entry is a rule, a lens, a concept or an edge. An ordinary fact may begin
# with the same words, or have such a key, so each is recognised by both its text and another
# column.
_GRAPH_RECORD = """(
    (substr(coalesce(key, ''), 1, 5) = 'rule:' AND substr(text, 1, 6) = 'Rule `')
    OR (substr(scope, 1, 5) = 'lens:' AND coalesce(key, '') = scope)
    OR (substr(text, 1, 9) = 'Concept `' AND replace(text, '` is of the type `', '') <> text
        AND substr(data, 1, 13) = '{"entities": ')
    OR (substr(text, 1, 6) = 'Edge `' AND substr(data, 1, 14) = '{"relations": '
        AND (substr(text, length(text) - 1) = '`.' OR replace(text, '`.\nWeight: ', '') <> text))
)"""
# The section of a conversation's brief that an entry is in, as the index `entries_to_brief` has it.
_BRIEF_SECTION = """(CASE
    WHEN kind = 'preference' OR replace(tags, '"preference"', '') <> tags THEN 'preference'
    WHEN replace(tags, '"constraint"', '') <> tags THEN 'constraint'
    WHEN replace(replace(replace(tags, '"known-failure"', ''), '"failure"', ''), '"gotcha"', '')
        <> tags THEN 'failure'
    WHEN kind = 'decision' OR replace(tags, '"decision"', '') <> tags THEN 'decision'
    ELSE kind END)"""
# Each verdict `r` that did not clear its pair, once from each side: from the entry `a` to the other
# one, `b`. It counts while a reader could be given both at one moment, and no contradiction between
# them is open or dismissed. This is a FROM clause and the start of a WHERE.
_VERDICT_COLUMNS = "outcome, score, clause_of, clause_start, clause_end"
_SUSPICIONS = f"""(
    SELECT first_id AS entry_id, second_id AS other_id, {_VERDICT_COLUMNS}
    FROM verdicts WHERE outcome <> 'compatible'
    UNION ALL
    SELECT second_id, first_id, {_VERDICT_COLUMNS} FROM verdicts WHERE outcome <> 'compatible'
) r CROSS JOIN entries a CROSS JOIN entries b
WHERE a.id = r.entry_id AND b.id = r.other_id
  AND (a.scope = b.scope OR 'global' IN (a.scope, b.scope)
       OR (substr(a.scope, 1, 5) = 'user:') <> (substr(b.scope, 1, 5) = 'user:'))
  AND (a.valid_until IS NULL OR b.valid_from IS NULL OR a.valid_until > b.valid_from)
  AND (b.valid_until IS NULL OR a.valid_from IS NULL OR b.valid_until > a.valid_from)
  AND NOT EXISTS (
      SELECT 1 FROM contradictions c
      WHERE c.claim_a IN (a.id, b.id) AND c.claim_b IN (a.id, b.id)
        AND c.status IN ('open', 'false_positive')
  )"""
# Those that are a question for a person, each once: both sides are trusted, current and in scope.
_OPEN_RIVALS = """{suspicions} AND r.outcome = 'outdates' AND r.entry_id < r.other_id
  AND a.status || '' = 'promoted' AND a.superseded_by IS NULL AND {within a.scope}
  AND b.status || '' = 'promoted' AND b.superseded_by IS NULL AND {within b.scope}
  AND (a.valid_until IS NULL OR a.valid_until > :now)
  AND (b.valid_until IS NULL OR b.valid_until > :now)
  AND NOT EXISTS (SELECT 1 FROM contradictions WHERE claim_a IN (a.id, b.id) AND status = 'open')
  AND NOT EXISTS (SELECT 1 FROM contradictions WHERE claim_b IN (a.id, b.id) AND status = 'open')
"""
# Each sign `n` that a proposal `e` in the caller's scopes is needed: a FROM clause and the start of
# a WHERE. The empty text makes SQLite start from the few proposals that have such a link.
_NEEDS = """(
    SELECT entry_id, cause, CAST(NULL AS INTEGER) AS fact_id FROM needs
    UNION ALL
    SELECT c.proposal_id, 'correction', old.id FROM challenges c CROSS JOIN entries old
    WHERE old.id = c.entry_id AND old.status = 'promoted' AND {within old.scope}
    UNION ALL
    SELECT new.id, 'correction', old.id FROM entries new CROSS JOIN entries old
    WHERE new.replaces > 0 AND new.status || '' = 'pending' AND old.id = new.replaces
      AND old.status = 'promoted' AND {within old.scope}
    UNION ALL
    SELECT new.id, 'correction', old.id FROM entries new CROSS JOIN entries old
    WHERE new.status = 'pending' AND new.key IS NOT NULL AND old.key IS NOT NULL
      AND old.scope = new.scope AND old.kind = new.kind AND old.key = new.key
      AND old.status = 'promoted' AND old.superseded_by IS NULL
    UNION ALL
    SELECT a.id, 'suspicion', b.id FROM {suspicions} AND r.outcome = 'outdates'
      AND a.status || '' = 'pending' AND b.status || '' = 'promoted' AND {within b.scope}
) n CROSS JOIN entries e
WHERE e.id = n.entry_id AND e.status = 'pending' AND e.kind IN :kinds AND {within e.scope}
  AND e.retired = 0 AND (e.quarantined = 0 OR n.cause = 'said') AND e.id NOT IN {withdrawn}"""
_FRAGMENTS = {
    "{needs}": _NEEDS,
    "{open_rivals}": _OPEN_RIVALS,
    "{suspicions}": _SUSPICIONS,
    "{brief_section}": _BRIEF_SECTION,
    "{is_rule}": f"(replace(tags, '\"{RULE_TAG}\"', '') <> tags)",
    "{graph_record}": _GRAPH_RECORD,
    "{entry}": ", ".join(f"e.{column}" for column in ENTRY_COLUMNS),
    "{entry_columns}": ", ".join(ENTRY_COLUMNS),
    "{entry_parameters}": ", ".join(f":{column}" for column in ENTRY_COLUMNS),
    "{set_state_fields}": ", ".join(f"{column} = :{column}" for column in STATE_FIELDS),
    "{blank_erased_fields}": ", ".join(
        f"{column} = {_blank_value_sql(column)}" for column in ERASED_FIELDS
    ),
    # These three hold the columns of a record and also the FROM clause.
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
    # The rows of the recall log that count as use.
    "{uses}": (
        "(SELECT * FROM recalls "
        f"WHERE substr(client, 1, {len(LISTED_PREFIX)}) <> '{LISTED_PREFIX}' "
        f"AND client <> '{LISTING_CLIENT}')"
    ),
    "{withdrawn}": WITHDRAWN_IDS,
    # The feedback `f` says that `e` is stale or wrong, and no person has confirmed it since.
    "{is_open_report}": (
        "(f.verdict IN ('stale', 'wrong') AND f.seq > e.verified_seq "
        "AND NOT EXISTS (SELECT 1 FROM events u WHERE u.undoes = f.seq))"
    ),
    # The trusted passages that a checkout no longer has: a FROM clause and the start of a WHERE.
    "{lost_passages}": (
        "sightings s CROSS JOIN anchors a CROSS JOIN entries e "
        "WHERE s.state <> 'same' AND s.state <> 'behind' AND a.id = s.anchor_id "
        "AND a.ended_seq IS NULL AND {is_passage} AND e.id = a.entry_id "
        "AND e.status = 'promoted' AND e.superseded_by IS NULL"
    ),
    "{is_passage}": f"(substr(a.hash, 1, {len(PASSAGE_PREFIX)}) = '{PASSAGE_PREFIX}')",
}
_CORE_FOLDER = Path(__file__).parent / "sql"
_FEATURES_FOLDER = Path(__file__).parents[2] / "features"
# A name, and the text up to the first semicolon that ends a line.
_STATEMENT = re.compile(r"^-- name: (\w+)\n((?>(?:[^;]++|;(?!$))*));", re.MULTILINE)
_WITHIN = re.compile(r"\{within ([\w.]+)\}")


def find_statement(name: str) -> str:
    """Return a statement by its name. The features' files are read only when one is asked for."""
    return _core_statements().get(name) or all_statements()[name]


@cache
def all_statements() -> dict[str, str]:
    """Return all the statements, the core's and the features'."""
    return read_statements(_FEATURES_FOLDER.rglob("queries.sql"), _core_statements())


def read_statements(
    files: Iterable[Path], already_read: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Return those already read and the statements in these files, with placeholders filled.

    No name may repeat.
    """
    statements = dict(already_read or {})
    for file in files:
        sql = file.read_text(encoding="utf-8")
        for placeholder, fragment in _FRAGMENTS.items():
            sql = sql.replace(placeholder, fragment)
        sql = _WITHIN.sub(lambda match: within_scopes_sql(match[1]), sql)
        for name, text in _STATEMENT.findall(sql):
            if name in statements:
                raise ValueError(f"The statement {name} in {file} has another's name; rename it.")
            statements[name] = text
    return statements


@cache
def _core_statements() -> dict[str, str]:
    return read_statements(_CORE_FOLDER.glob("*.sql"))
