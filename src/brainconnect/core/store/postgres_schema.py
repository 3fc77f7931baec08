"""Creates, recognises and upgrades a ledger in a PostgreSQL schema."""

import re
from collections.abc import Sequence
from pathlib import Path

import psycopg
from psycopg import Connection, errors, sql

from brainconnect.core.model import times
from brainconnect.core.model.errors import BackendError
from brainconnect.core.store.base import refuse_newer
from brainconnect.core.store.transaction import Row

# Migrations and writes take the same lock, so neither can run under the other.
TAKE_LOCK = f"SELECT pg_advisory_xact_lock({0x42434C47}, hashtext(current_schema()))"

# The copy of a table that is made before a migration: backup_VERSION_TIME_TABLE.
_BACKUP_TABLE = re.compile(r"backup_\d+_\d{8}t\d{6}z_(\w+)")
# `reindex` rebuilds these, so a backup can do without them.
_DERIVED_TABLES = ("entry_terms", "vectors", "token_signs", "clues", "replies")
_OLDEST_PGVECTOR = (0, 8)


def migrate(connection: Connection[Row], location: str, scripts: Sequence[Path]) -> str | None:
    """Create the ledger's tables, or back them up and run the scripts that are still to run.

    Return where the backup is, if one was made.
    """
    if _read_version(connection, location, len(scripts)) == len(scripts):
        return None
    backup = None
    with connection.transaction():
        connection.execute(TAKE_LOCK)
        # Another process may have done the work while this one waited for the lock.
        version = _read_version(connection, location, len(scripts))
        if version == 0:
            _require_utf8(connection, location)
            _require_pgvector(connection, location)
            connection.execute("CREATE TABLE brainconnect_schema AS SELECT 0 AS version")
        elif version < len(scripts):
            backup = _back_up(connection, version)
        connection.execute(search_path_sql(connection, location).encode())
        for script in scripts[version:]:
            connection.execute(script.read_bytes())
        connection.execute("UPDATE brainconnect_schema SET version = %s", [len(scripts)])
    return backup


def search_path_sql(connection: Connection[Row], location: str) -> str:
    """Return SQL that puts pgvector on a transaction's search path, or "" if it is already.

    Hosting services often keep it in a schema of its own.
    """
    row = connection.execute(
        """SELECT quote_ident(nspname), has_schema_privilege(n.oid, 'USAGE'),
            quote_ident(current_schema())
        FROM pg_extension e JOIN pg_namespace n ON n.oid = e.extnamespace
        WHERE extname = 'vector' AND nspname <> ALL(current_schemas(true))"""
    ).fetchone()
    if row is None:
        return ""
    schema, may_use, own_schema = row
    if not may_use:
        raise BackendError(
            f"pgvector is in the schema {schema} of {location}, which this role may not use; "
            f"have its owner run `GRANT USAGE ON SCHEMA {schema} TO` this role."
        )
    return f"SET LOCAL search_path = {own_schema}, {schema};"


def list_ledger_tables(connection: Connection[Row]) -> list[str]:
    """Return the names of the ledger's tables, without the backups."""
    return [name for name in _list_tables(connection) if not _BACKUP_TABLE.fullmatch(name)]


def find_backups_with_text(connection: Connection[Row], entry_id: int) -> list[str]:
    """Describe each set of backup tables that still has this entry's text."""
    has_text = sql.SQL("SELECT 1 FROM {} WHERE id = %s AND text <> ''")
    backups = []
    for name in _list_tables(connection):
        backup = _BACKUP_TABLE.fullmatch(name)
        if not backup or backup[1] != "entries":
            continue
        if connection.execute(has_text.format(sql.Identifier(name)), [entry_id]).fetchone():
            backups.append(f"{name.removesuffix('entries')}* (tables)")
    return backups


def _list_tables(connection: Connection[Row]) -> list[str]:
    # Leave out the tables of extensions, such as PostGIS or a hosting service's monitoring.
    rows = connection.execute(
        """SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = current_schema() AND relkind IN ('r', 'p') AND NOT EXISTS (
            SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e'
        ) ORDER BY relname"""
    )
    return [name for (name,) in rows]


def _read_version(connection: Connection[Row], location: str, known_version: int) -> int:
    """Return the schema's version, or 0 if it is empty. Refuse another program's tables."""
    tables = _list_tables(connection)
    if "brainconnect_schema" in tables:
        [(version,)] = connection.execute("SELECT version FROM brainconnect_schema")
        return refuse_newer(location, version, known_version)
    if tables:
        raise BackendError(
            f"{location} holds another program's tables, and was left untouched; "
            "give the ledger an empty database of its own."
        )
    return 0


def _require_utf8(connection: Connection[Row], location: str) -> None:
    if connection.info.parameter_status("server_encoding") != "UTF8":
        raise BackendError(
            f"{location} cannot hold every language's text; "
            "create the database with `createdb --encoding UTF8 --template template0`."
        )


def _require_pgvector(connection: Connection[Row], location: str) -> None:
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except errors.InsufficientPrivilege:
        raise BackendError(
            f"This role may not enable pgvector in {location}; "
            "have a superuser run `CREATE EXTENSION vector` in that database."
        ) from None
    except (psycopg.NotSupportedError, errors.UndefinedFile):
        raise BackendError(
            f"The server of {location} lacks pgvector; install pgvector 0.8 or later there."
        ) from None
    [(version,)] = connection.execute(
        "SELECT extversion FROM pg_extension WHERE extname = 'vector'"
    )
    if tuple(map(int, re.findall(r"\d+", version))) < _OLDEST_PGVECTOR:
        raise BackendError(
            f"{location} has pgvector {version}, which cannot filter while it searches; "
            "install 0.8 or later and run `ALTER EXTENSION vector UPDATE`."
        )


def _back_up(connection: Connection[Row], version: int) -> str:
    moment = re.sub(r"\W", "", times.now()).lower()
    for table in list_ledger_tables(connection):
        if table not in _DERIVED_TABLES:
            names = sql.Identifier(f"backup_{version}_{moment}_{table}"), sql.Identifier(table)
            connection.execute(sql.SQL("CREATE TABLE {} AS TABLE {}").format(*names))
    return f"the tables backup_{version}_{moment}_*"
