"""Reads an Open Brain database in one read-only snapshot, and hands its rows over as files."""

import json
import re
from collections.abc import Iterator
from typing import Any

from psycopg import Connection, errors, sql

from brainconnect.core.model import limits
from brainconnect.core.model.errors import InvalidRequest
from brainconnect.core.store.postgres_pool import PostgresPool
from brainconnect.features.importing.documents import File
from brainconnect.features.importing.products.open_brain import SHARED_NAMESPACES, TABLES
from brainconnect.features.importing.reader_types import DatabaseReader, DatabaseSnapshot

Row = dict[str, Any]

# With row security off, a policy that would hide rows is an error and not a silent loss.
_BEGIN_SNAPSHOT = (
    "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL TIME ZONE 'UTC'; "
    "SET LOCAL statement_timeout = 0; SET LOCAL row_security = off"
)
_LIST_COLUMNS = """
    SELECT c.relname, a.attname, t.typname FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    WHERE c.relkind IN ('r', 'p') AND n.nspname = ANY(current_schemas(false))
      AND pg_table_is_visible(c.oid)
    ORDER BY c.relname, a.attnum
"""
_SEARCH_TYPES = ("vector", "halfvec", "sparsevec", "tsvector")
# Other programs have `projects` and `sessions` too.
_IDENTIFYING_COLUMNS = {
    "thoughts": {"id", "content"},
    "decisions": {"id", "title", "rationale"},
    "relationships": {"id", "person_name"},
    "sessions": {"id", "summary", "key_decisions"},
}
_UNDECIDED_TABLES = ("candidate_memory", "ob_raw_turns", "discarded_entries")
# A server takes several of these in one request, however much their JSON is escaped.
_FILE_BYTES = limits.REQUEST_BYTES // 8


def read_database(url: str) -> DatabaseSnapshot:
    """Read every table, and resolve what rows say about each other."""
    pool = PostgresPool(url)
    snapshot = DatabaseSnapshot("Open Brain", re.sub(r"//.*@", "//", pool.location))
    with pool.own() as connection:
        connection.execute(_BEGIN_SNAPSHOT)
        tables = _read_tables(connection, snapshot)
    _join_lanes(tables, snapshot)
    _follow_links(tables, snapshot)
    _drop_chunks(tables, snapshot)
    for table, rows in tables.items():
        name = f"{snapshot.name}/{table}"
        path = f"{snapshot.location}/{table}"
        snapshot.files += (
            File(name=name, path=path, text=text, product="Open Brain", role=table)
            for text in _split_into_files(rows)
        )
    return snapshot


def _read_tables(connection: Connection[Any], snapshot: DatabaseSnapshot) -> dict[str, list[Row]]:
    """Return the rows of the tables that hold memories, and count those of the others."""
    columns: dict[str, list[str]] = {}
    for table, column, column_type in connection.execute(_LIST_COLUMNS):
        columns.setdefault(table, [])
        if column_type not in _SEARCH_TYPES:
            columns[table].append(column)
    _require_open_brain(columns, snapshot.location)
    tables: dict[str, list[Row]] = {table: [] for table in TABLES}
    for table, names in columns.items():
        try:
            with connection.transaction():
                if table in TABLES:
                    tables[table] = _read_rows(connection, table, names)
                elif table != "_migrations":
                    _count_skipped_rows(connection, table, snapshot)
        except errors.InsufficientPrivilege:
            if table in TABLES:
                snapshot.add_problem(
                    table, "This role may not read all of it; connect as its owner."
                )
            else:
                snapshot.skip(f"unread table {table}", "this role may not read it")
    return tables


def _require_open_brain(columns: dict[str, list[str]], location: str) -> None:
    if any(needed <= {*columns.get(table, ())} for table, needed in _IDENTIFYING_COLUMNS.items()):
        return
    if {"entries", "citations", "events"} <= columns.keys():
        raise InvalidRequest(
            f"{location} is a BrainConnect ledger; run `brainconnect export` on it, and import "
            "that file."
        )
    raise InvalidRequest(
        f"{location} has none of Open Brain's tables (thoughts, decisions, relationships, "
        "sessions); check the database's name in the URL."
    )


def _read_rows(connection: Connection[Any], table: str, columns: list[str]) -> list[Row]:
    query = sql.SQL("SELECT to_jsonb(t) FROM (SELECT {} FROM {}) t").format(
        sql.SQL(", ").join(map(sql.Identifier, columns)), sql.Identifier(table)
    )
    rows: list[Row] = [row for (row,) in connection.execute(query)]
    for row in rows:
        # A row that has lost its namespace is its author's, not everyone's.
        if "namespace" in row and not str(row["namespace"] or "").strip():
            row["namespace"] = row.get("created_by") or "unknown"
    return sorted(rows, key=lambda row: (str(row.get("created_at")), str(row.get("id"))))


def _count_skipped_rows(
    connection: Connection[Any], table: str, snapshot: DatabaseSnapshot
) -> None:
    [(count,)] = connection.execute(
        sql.SQL("SELECT count(*) FROM {}").format(sql.Identifier(table))
    )
    why = "they are logs or bookkeeping, not memories"
    if table in _UNDECIDED_TABLES:
        why = "Open Brain has not made them memories, or has discarded them"
    snapshot.skip(f"rows of {table}", why, count)


def _join_lanes(tables: dict[str, list[Row]], snapshot: DatabaseSnapshot) -> None:
    """Give each event its lane's namespace and name, and drop the lanes with no scratchpad."""
    lanes = {lane.get("id"): lane for lane in tables["ob_session_lanes"]}
    for lane in lanes.values():
        lane["lane_status"] = lane.get("status")
    events = []
    for event in tables["ob_session_events"]:
        lane = lanes.get(event.get("lane_id"), {})
        if lane.get("id"):
            inherited = ("namespace", "session_key", "lane_status")
            events.append(event | {name: lane.get(name) for name in inherited})
        else:
            snapshot.skip("lane events", "their lane is missing, so their owner is unknown")
    with_scratchpad = [
        lane for lane in lanes.values() if str(lane.get("current_context_md") or "").strip()
    ]
    snapshot.skip("lanes", "they have no scratchpad", len(lanes) - len(with_scratchpad))
    tables |= {"ob_session_events": events, "ob_session_lanes": with_scratchpad}


def _follow_links(tables: dict[str, list[Row]], snapshot: DatabaseSnapshot) -> None:
    """Mark what a link supersedes or contradicts, and name the entities that one joins."""
    by_id = {row.get("id"): row for rows in tables.values() for row in rows}
    entity_ids = {
        entity.get("id")
        for entity in tables["ob_entities"]
        if entity.get("entity_type") != "repo_fact"
    }
    between_entities = []
    for link in tables["ob_links"]:
        ends = [by_id.get(link.get(end), {}) for end in ("from_id", "to_id")]
        relation, namespace = link.get("relation"), link.get("namespace")
        # One person's link neither retires a shared row, nor shows another's row to everyone.
        is_same_audience = all(
            _audience(end.get("namespace")) == _audience(namespace) for end in ends
        )
        is_live = all(end and not end.get("archived_at") for end in ends)
        if not (is_same_audience and is_live):
            snapshot.skip("links", "an end is archived, missing or in another namespace")
        elif all(end["id"] in entity_ids for end in ends):
            names = {"from_name": ends[0].get("name"), "to_name": ends[1].get("name")}
            between_entities.append(link | names)
        elif link.get("archived_at"):
            snapshot.skip("links", "they are archived")
        elif relation == "supersedes":
            ends[1]["is_superseded"] = True
        elif relation == "contradicts":
            ends[0]["is_disputed"] = ends[1]["is_disputed"] = True
        else:
            snapshot.skip("links", "entries are not linked to each other here")
    tables["ob_links"] = between_entities


def _audience(namespace: object) -> object:
    return None if namespace in SHARED_NAMESPACES else namespace


def _drop_chunks(tables: dict[str, list[Row]], snapshot: DatabaseSnapshot) -> None:
    """Drop the chunks of a thought that is also stored whole, unless that is too long for us."""
    thoughts = tables["thoughts"]
    by_id = {thought.get("id"): thought for thought in thoughts}
    kept = []
    for thought in thoughts:
        parent = by_id.get(thought["parent_id"], {}) if thought.get("parent_id") else {}
        whole = str(parent.get("content") or "")
        piece = str(thought.get("content") or "")
        fits = len(whole.encode()) <= limits.ENTRY_BYTES
        if parent and fits and " ".join(piece.split()) in " ".join(whole.split()):
            snapshot.skip("chunks of thoughts", "the whole thought has their text")
        else:
            status_fields = ("archived_at", "consolidated_into", "is_superseded", "is_disputed")
            kept.append(
                thought | {name: parent[name] for name in status_fields if parent.get(name)}
            )
    tables["thoughts"] = kept


def _split_into_files(rows: list[Row]) -> Iterator[str]:
    """Yield the rows as JSON Lines, in pieces that are small enough to send to a server."""
    lines: list[str] = []
    size = 0
    for line in map(json.dumps, rows):
        if lines and size + len(line) > _FILE_BYTES:
            yield "\n".join(lines)
            lines, size = [], 0
        lines.append(line)
        size += len(line)
    if lines:
        yield "\n".join(lines)


READER = DatabaseReader(recognises=lambda url: url.startswith("postgresql://"), read=read_database)
