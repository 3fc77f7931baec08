"""Importing Open Brain's entries."""

import os
import uuid

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import Jsonb
from support import EVERYWHERE, POSTGRES, SIXTY, SQLITE, THIRTY, files_holding, recalled
from support.importers import LEAK, SECRET, entries_by_text, statuses_by_text, sum_shares

from brainconnect import InvalidRequest

pytestmark = EVERYWHERE

PASSWORD = "quite-made-up-password"
COMMON = (
    "id uuid PRIMARY KEY, namespace text DEFAULT 'shared-kb', created_by text DEFAULT 'mina', "
    "created_at timestamptz DEFAULT clock_timestamp(), archived_at timestamptz"
)
ENTRY = f"{COMMON}, tags text[], tier text, consolidated_into uuid, search_vector tsvector"
TABLES = {
    "thoughts": f"{ENTRY}, content text, parent_id uuid",
    "decisions": f"{ENTRY}, title text, rationale text, alternatives jsonb",
    "relationships": f"{ENTRY}, person_name text, context text, warmth int, last_contact date",
    "projects": f"{ENTRY}, name text, status text, description text",
    "sessions": f"{ENTRY}, summary text, next_steps text[], key_decisions text[]",
    "ob_entities": f"{COMMON}, entity_type text, name text, metadata jsonb",
    "ob_links": f"{COMMON}, from_id uuid, to_id uuid, relation text",
    "ob_session_lanes": f"{COMMON}, session_key text, status text, current_context_md text",
    "ob_session_events": "id uuid, lane_id uuid, event_type text, content text",
    "entry_access_log": "id uuid",
}


class OpenBrain:
    def __init__(self, url, connection):
        self.url, self.connection = url, connection
        for table, columns in TABLES.items():
            connection.execute(f"CREATE TABLE {table} ({columns})")

    def add(self, table, **row):
        row = {"id": uuid.uuid4(), **row}
        marks = ", ".join(["%s"] * len(row))
        self.connection.execute(
            f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()]
        )
        return row["id"]

    def reader(self, *tables):
        """The URL of a role that may only read, and only these tables."""
        role, named = f"reader_{uuid.uuid4().hex[:8]}", conninfo_to_dict(self.url)
        self.connection.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
        self.connection.execute(f"GRANT SELECT ON {', '.join(tables)} TO {role}")
        return f"postgres://{role}:{PASSWORD}@{named['host']}:{named['port']}/{named['dbname']}"


@pytest.fixture
def theirs(cluster):
    url = cluster.new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        yield OpenBrain(url, connection)
    cluster.drop_database(url)


def test_each_table_becomes_its_kind_and_keeps_its_uuids(brain, theirs):
    repo_fact = {
        "repo": "api",
        "path": "src/net.py",
        "symbol": "retry",
        "fact": "It waits twice.",
        "fact_type": "gotcha",
        "confidence": 0.6,
        "source_url": "https://github.com/acme/api/blob/abc1234/src/net.py",
    }
    ids = [
        theirs.add("thoughts", content=THIRTY, tags=["http"], tier="hot"),
        theirs.add(
            "decisions", title="Use NATS", rationale="It is small.", alternatives=Jsonb(["Kafka"])
        ),
        theirs.add(
            "relationships", person_name="Omar", context="Runs billing", last_contact="2024-01-31"
        ),
        theirs.add("projects", name="Atlas", status="active", description="Draws maps"),
        theirs.add("sessions", summary="Fixed the login.", next_steps=["test", "ship"]),
        theirs.add("ob_entities", entity_type="repo_fact", name="net", metadata=Jsonb(repo_fact)),
    ]
    theirs.add("entry_access_log")
    assert (brain.import_path(theirs.url, dry_run=True).added, entries_by_text(brain)) == (6, {})
    report = brain.import_path(theirs.url, promote=True)
    found = entries_by_text(brain)
    assert [(text, one.kind, one.scope) for text, one in found.items() if one.trusted] == [
        (THIRTY, "fact", "global"),
        ("Use NATS\nWhy: It is small.\nAlternatives not chosen: Kafka", "decision", "global"),
        ("Omar: Runs billing\nLast contact: 2024-01-31", "contact", "global"),
        ("Atlas: Draws maps\nStatus: active", "project", "global"),
        ("Fixed the login.\nNext steps: test; ship", "session", "global"),
        (
            "It waits twice.\nRepository: acme/api\nPath: src/net.py\nSubject: retry\nType: gotcha",
            "fact",
            "repo:acme/api",
        ),
    ]
    assert [one.external_id for one in found.values()] == list(map(str, ids))
    assert (found[THIRTY].tier, found[THIRTY].tags, brain.claim(6).confidence) == (
        "hot",
        ("http",),
        "medium",
    )
    assert (brain.claim(3).key, brain.contact("Omar").last_contact) == ("Omar", "2024-01-31")
    assert sum_shares(report.left) == {"rows of entry_access_log": 1}


def test_private_namespaces_stay_private_whatever_the_scope(brain, theirs):
    theirs.add("thoughts", content="Omar wants a raise.", namespace="omar")
    theirs.add("thoughts", content="Mina plans to leave.", namespace=None)
    theirs.add("thoughts", content="The office has a piano.")
    lane = theirs.add("ob_session_lanes", session_key="k", namespace="omar")
    theirs.add("ob_session_events", lane_id=lane, content="Asked for the raise.")
    theirs.add("ob_session_events", lane_id=uuid.uuid4(), content="Nobody's raise.")
    ends = [
        theirs.add("ob_entities", entity_type="org", name=name, namespace=namespace)
        for name, namespace in (("Acme", "shared-kb"), ("Rival", "omar"))
    ]
    theirs.add("ob_links", from_id=ends[0], to_id=ends[1], relation="relates_to")
    report = brain.import_path(theirs.url, scope="project:x")
    assert {text: one.scope for text, one in entries_by_text(brain).items()} == {
        "Omar wants a raise.": "user:omar",
        "Mina plans to leave.": "user:mina",
        "The office has a piano.": "project:x",
        "Acme is of the type org.": "project:x",
        "Rival is of the type org.": "user:omar",
        "Asked for the raise.": "user:omar",
    }
    assert set(statuses_by_text(brain).values()) == {"pending"}
    assert sum_shares(report.left) == {"lane events": 1, "lanes": 1, "links": 1}


def test_what_is_archived_superseded_or_disputed_is_not_trusted(brain, theirs):
    texts = (
        THIRTY,
        SIXTY,
        "Lunch is free.",
        "Canteen meals cost money.",
        "Ship early. Ship often.",
    )
    old, new, one, other, whole = (theirs.add("thoughts", content=text) for text in texts)
    theirs.add("thoughts", content="Ship often.", parent_id=whole)
    theirs.add("thoughts", content="Release soon.", consolidated_into=whole)
    theirs.add("thoughts", content="Parking is free.", archived_at="2024-01-31")
    theirs.add("ob_links", from_id=new, to_id=old, relation="supersedes")
    theirs.add("ob_links", from_id=one, to_id=other, relation="contradicts")
    theirs.add("ob_session_lanes", session_key="k", current_context_md="Half done.")
    report = brain.import_path(theirs.url, promote=True)
    assert list(statuses_by_text(brain).values()) == [
        *("superseded", "promoted", "pending", "pending", "promoted", "superseded", "pending")
    ]
    assert sum_shares(report.left) == {"thoughts": 1, "chunks of thoughts": 1}


def test_importing_again_follows_updates_and_archives(brain, theirs):
    theirs.add("thoughts", content=THIRTY)
    theirs.add("thoughts", content="Parking is free.")
    theirs.add("sessions", summary="Fixed the login.")
    brain.import_path(theirs.url, promote=True)
    assert brain.import_path(theirs.url, promote=True).unchanged == 3
    theirs.connection.execute("UPDATE thoughts SET content = replace(content, '30', '60')")
    theirs.connection.execute("UPDATE thoughts SET archived_at = now() WHERE content LIKE 'P%'")
    assert brain.import_path(theirs.url, promote=True).outdated == 2
    assert recalled(brain, "timeout parking") == [SIXTY]


@pytest.mark.ledgers("sqlite", "server")
def test_an_early_schema_with_more_rows_than_a_request_holds(brain, theirs):
    theirs.connection.execute(f"DROP TABLE {', '.join(TABLES)}")
    theirs.connection.execute("CREATE TABLE thoughts (id uuid, content text, unused text)")
    for number in range(12):
        theirs.add("thoughts", content=f"Room {number} is booked.", unused="x" * 400_000)
    broken = theirs.add("thoughts", content=" ")
    report = brain.import_path(theirs.url)
    assert (report.added, sum_shares(report.took)) == (12, {"thoughts": 12})
    assert [str(broken) in one.message for one in report.problems] == [True]


@SQLITE
def test_a_reader_is_enough_and_no_password_is_printed_or_kept(cli, theirs, home):
    theirs.add("thoughts", content=LEAK)
    url = theirs.reader(*TABLES.keys() - {"decisions", "entry_access_log"})
    result = cli.run("import", url, "--json")
    wrong = (f"{url}_missing", url.replace("postgres:", "mysql:"), url.replace("-up-", "-up-@/"))
    refusals = [cli.refusal("import", one) for one in (*wrong, url.removeprefix("postgres://"))]
    assert '"added":1' in result.stdout
    assert "/decisions: This role may not read" in result.stderr
    assert not any(
        word in "".join([result.stdout, result.stderr, *refusals])
        for word in ("quite-made", "-password")
    )
    assert files_holding(home, PASSWORD) == files_holding(home, SECRET) == []


@SQLITE
def test_rows_that_a_policy_hides_are_an_error_and_not_a_silent_loss(brain, theirs):
    theirs.add("thoughts", content=THIRTY)
    theirs.connection.execute("ALTER TABLE thoughts ENABLE ROW LEVEL SECURITY")
    [problem] = brain.import_path(theirs.reader(*TABLES)).problems
    assert problem.file.endswith("/thoughts")


@POSTGRES
def test_other_databases_are_refused(brain, theirs):
    theirs.connection.execute("DROP TABLE thoughts, decisions, relationships, sessions")
    with pytest.raises(InvalidRequest, match="none of Open Brain's tables"):
        brain.import_path(theirs.url)
    with pytest.raises(InvalidRequest, match="is a BrainConnect ledger"):
        brain.import_path(os.environ["BRAINCONNECT_DB"])
