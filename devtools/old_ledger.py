"""Saves a ledger that an earlier commit's code wrote: `python -m devtools.old_ledger COMMIT`."""

import getpass
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw
from apsw import format_sql_value

from devtools import postgres

ROOT = Path(__file__).resolve().parent.parent
FIXTURES = ROOT / "tests/fixtures/ledgers"
MIGRATIONS = "src/brainconnect/core/store/migrations"
# A ledger holds its files' absolute paths, so they are the same wherever this runs.
STAGE = Path("/tmp/example")


def save(commit: str) -> None:
    commit = _output("git", "-C", ROOT, "rev-parse", "--short", f"{commit}^{{commit}}").strip()
    with tempfile.TemporaryDirectory() as scratch:
        code = Path(scratch)
        _output("git", "-C", ROOT, "archive", "-o", code / "code.tar", commit, "src")
        _output("tar", "-xf", code / "code.tar", "-C", code)
        scripts = sorted((code / MIGRATIONS).iterdir())
        version = int(scripts[-1].name[:4])
        heading = (
            f"-- Written by the code of commit {commit}, and saved by devtools/old_ledger.py.\n"
        )
        for script in scripts:
            landed = (ROOT / MIGRATIONS / script.name).read_bytes()
            if script.read_bytes() != landed:
                script.write_bytes(landed)
                heading += f"-- That commit had a draft of {script.name}; the final one ran.\n"

        with _told(code, version, STAGE / "ledger.db"):
            _write(f"{version:04}.sqlite.sql", heading + _sqlite_dump(STAGE / "ledger.db"))
        if any(script.name.endswith(".postgres.sql") for script in scripts):
            with postgres.Cluster(fsync="off") as cluster:
                url = cluster.new_database()
                with _told(code, version, url):
                    _write(f"{version:04}.postgres.sql", heading + _postgres_dump(url))


@contextmanager
def _told(code: Path, version: int, database: Path | str) -> Iterator[None]:
    env = {name: value for name, value in os.environ.items() if "BRAINCONNECT" not in name}
    env |= {
        "PYTHONPATH": os.pathsep.join([str(code / "src"), str(ROOT / "tests")]),
        "BRAINCONNECT_HOME": str(STAGE / "home"),
        "BRAINCONNECT_DB": str(database),
        "BRAINCONNECT_JUDGE": "off",
    }
    if STAGE.exists():
        sys.exit(f"{STAGE} is in the way; move it and run this again.")
    STAGE.mkdir(mode=0o700)
    try:
        story = [sys.executable, FIXTURES / "story.py", str(version)]
        subprocess.run(story, cwd=STAGE, env=env, check=True)
        yield
    finally:
        shutil.rmtree(STAGE)


def _sqlite_dump(path: Path) -> str:
    """Also the keyword index's own tables, since it has no text to be rebuilt from."""
    with closing(apsw.Connection(str(path))) as ledger:
        lines = [
            f"PRAGMA {name} = {ledger.pragma(name)};"
            for name in ("application_id", "user_version", "journal_mode")
        ]
        lines.append("BEGIN;")
        made_by_sqlite = [row[1] for row in ledger.pragma("table_list") if row[2] == "shadow"]
        made_by_sqlite.append("sqlite_sequence")
        schema = ledger.execute(
            """SELECT type, name, sql FROM sqlite_schema WHERE sql NOT NULL
            ORDER BY name IN (SELECT value FROM json_each(?)), rowid""",
            [json.dumps(made_by_sqlite)],
        )
        for kind, name, statement in schema.fetchall():
            lines.append(f"DELETE FROM {name};" if name in made_by_sqlite else f"{statement};")
            if kind == "table" and not statement.startswith("CREATE VIRTUAL"):
                rows = ledger.execute(f"SELECT * FROM {name}")
                if values := [f"({','.join(map(format_sql_value, row))})" for row in rows]:
                    lines.append(f"INSERT INTO {name} VALUES\n" + ",\n".join(values) + ";")
    return "\n".join([*lines, "COMMIT;\n"])


def _postgres_dump(url: str) -> str:
    options = ["--rows-per-insert=1000", "--no-owner", "--no-privileges", "--no-comments"]
    dump = _output(postgres.BIN / "pg_dump", *options, url)
    # Headings, psql's own commands, and settings that an older server lacks.
    return re.sub(r"(?m)^(--( .*)?|\\(un)?restrict .*|SET .*;|)\n", "", dump)


def _write(name: str, dump: str) -> None:
    for private in (getpass.getuser(), socket.gethostname(), str(Path.home()), str(ROOT)):
        if re.search(rf"(?<!\w){re.escape(private)}(?!\w)", dump):
            sys.exit(f"{name} would give away {private!r}; have story.py replace it.")
    (FIXTURES / name).write_bytes(dump.encode())
    print(f"{name}: {len(dump.encode()):,} bytes")


def _output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    save(sys.argv[1])
