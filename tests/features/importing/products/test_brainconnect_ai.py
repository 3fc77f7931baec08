"""Importing brainconnect-ai's database."""

import hashlib
import json
import shutil
from contextlib import closing
from pathlib import Path

import apsw
import pytest
from support import DIRECTLY, INJECTION, SIXTY, SQLITE, THIRTY, files_holding, recalled, write
from support.importers import (
    LEAK,
    SECRET,
    entries_by_text,
    hash_files,
    statuses_by_text,
    sum_shares,
)

from brainconnect import InvalidRequest

pytestmark = DIRECTLY

EARLY_COLUMNS = "text, source_id, location, confidence, origin, status, superseded_by, created_at"
EARLY = {
    "sources": "hash, path, title, url, origin, ingested_at, status, mime_type",
    "claims": f"{EARLY_COLUMNS}, reviewed_at",
    "contradictions": "claim_a, claim_b, status, resolution, resolved_at, resolved_by",
}
VERSION_9 = EARLY | {
    "claims": f"{EARLY['claims']}, scope_type, scope_id, tags, confidence_label, valid_from, "
    "valid_until, promoted_by, candidate_id",
    "memory_candidates": "text, proposed_by, proposed_by_type, source_id, proposed_scopes, tags, "
    "created_at, reviewed_at, status, promoted_claim_id, review_reason, reviewed_by, metadata",
    "claim_sources": "claim_id, source_id, evidence_type, quote_or_pointer",
    "supersessions": "old_claim_id, new_claim_id, reason, created_at, created_by",
    "recall_feedback": "claim_id, actor_id, actor_type, feedback, note, created_at",
    "entities": "name, kind",
    "relations": "src, rel, dst, claim_id",
    "claim_entities": "claim_id, entity_id",
    "pages": "path, synthesis",
    "research_queue": "question",
    "skills": "name, description, body, allowed_tools, status, created_at, reviewed_at",
    "skill_claims": "skill_id, claim_id",
    "skill_versions": "skill_id, version, description, body, allowed_tools, claim_ids, created_at",
}
JANUARY, FEBRUARY, MARCH = (f"2024-0{month}-01T09:00:00Z" for month in (1, 2, 3))
BACKUPS, CATERING, LUNCH = "Backups go to Glacier.", "Catering is on Fridays.", "Lunch is at noon."
PARKING, STANDUP = "Parking is free.", "Standup is optional."


class OldBrain:
    """A brainconnect-ai folder. Its connection stays open, so new rows are in the log only."""

    def __init__(self, folder, schema):
        self.folder = Path(folder)
        write(self.folder / "config.toml", '[paths]\ndb = "wiki.db"\n')
        write(self.folder / "wiki/ledger.md", f"# Ledger\n\n{PARKING}\n")
        for name in ("raw", "inbox"):
            (self.folder / name).mkdir()
        self.db = apsw.Connection(str(self.folder / "wiki.db"))
        self.db.pragma("journal_mode", "wal")
        for table, columns in schema.items():
            self.db.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns})")

    def add(self, table, **row):
        marks = ", ".join("?" * len(row))
        self.db.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", [*row.values()])
        return self.db.last_insert_rowid()

    def source(self, text, **row):
        digest = hashlib.sha256(text.encode()).hexdigest()
        path = write(self.folder / f"raw/{digest[:8]}.md", text).relative_to(self.folder)
        usual = {"hash": digest, "path": str(path), "title": text[:40], "origin": "clip"}
        return self.add("sources", **usual | {"ingested_at": JANUARY, "status": "new"} | row)

    def claim(self, text, status="promoted", **row):
        usual = {"confidence": 0.9, "created_at": JANUARY, "reviewed_at": FEBRUARY}
        if "source_id" not in row:
            row["source_id"] = self.source(f"Minutes.\n\n{text}\n")
        return self.add("claims", text=text, status=status, **usual | row)

    def candidate(self, text, status="pending", **row):
        usual = {"proposed_by": "codex", "proposed_by_type": "agent", "created_at": JANUARY}
        source = self.source(text, origin="session/codex")
        return self.add(
            "memory_candidates", text=text, status=status, source_id=source, **usual | row
        )

    def promote(self, candidate, **row):
        [(text, source)] = self.db.execute(
            "UPDATE memory_candidates SET status = 'promoted', reviewed_at = ?, "
            "reviewed_by = 'mina' WHERE id = ? RETURNING text, source_id",
            (FEBRUARY, candidate),
        ).fetchall()
        return self.claim(text, source_id=source, candidate_id=candidate, promoted_by="mina", **row)


@pytest.fixture
def old():
    made = OldBrain("old", VERSION_9)
    yield made
    made.db.close()


@pytest.fixture
def lived_in(old):
    api = {"scope_type": "repo", "scope_id": "api"}
    old.candidate(LUNCH, proposed_scopes=json.dumps([api]))
    old.candidate(PARKING, "rejected", reviewed_by="mina", review_reason="not since May")
    old.promote(old.candidate(THIRTY), status="superseded", superseded_by=2, **api)
    old.promote(old.candidate(SIXTY), tags='["decision"]', confidence_label="verified", **api)
    old.add(
        "supersessions", old_claim_id=1, reason="slow links", created_at=MARCH, created_by="omar"
    )
    old.claim(BACKUPS, confidence=0.6)
    old.claim(CATERING, "pending")
    old.claim(STANDUP, "rejected")
    old.add("recall_feedback", claim_id=2, actor_id="a", feedback="stale", created_at=MARCH)
    for number, name in enumerate(("Backups", "Glacier"), start=1):
        old.add("entities", name=name, kind="tool")
        old.add("claim_entities", claim_id=3, entity_id=number)
    old.add("relations", src=1, rel="go to", dst=2, claim_id=3)
    old.add("research_queue", question="Who owns backups?")
    return old


CARRIED = {
    THIRTY: "superseded",
    SIXTY: "promoted",
    BACKUPS: "promoted",
    CATERING: "pending",
    STANDUP: "rejected",
    LUNCH: "pending",
    PARKING: "rejected",
}


def test_statuses_numbers_and_history_carry_over(brain, lived_in):
    report = brain.import_path("old", promote=True)
    assert list(statuses_by_text(brain).items()) == list(CARRIED.items())
    assert (report.added, report.promoted, report.problems) == (7, 2, ())
    first, second = brain.claim("claim_1"), brain.claim("claim_2")
    assert (first.superseded_by, first.valid_until) == ("claim_2", MARCH)
    assert first.superseded_reason[0]["reason"] == "slow links"
    assert (second.proposed_by, second.promoted_by, second.scope) == ("codex", "mina", "repo:api")
    assert (second.kind, second.confidence, second.feedback) == (
        "decision",
        "verified",
        {"stale": 1},
    )
    assert brain.claim(3).confidence == "medium"
    assert brain.claim(6).external_id == "brainconnect-ai:candidate_1"
    assert brain.candidate(7).review_reason == "not since May"
    assert recalled(brain, "timeout", scopes="repo:api") == [SIXTY]
    assert recalled(brain, "timeout", scopes="repo:api", as_of="2024-02-15") == [THIRTY]
    assert [edge.rel for edge in brain.relations("Backups")] == ["go to"]
    assert sum_shares(report.left) == {"research questions": 1, "rendered pages and logs": 1}
    assert brain.doctor().ok


def test_without_promote_nothing_is_trusted_and_a_second_import_carries_the_statuses(
    brain, lived_in
):
    report = brain.import_path("old")
    assert statuses_by_text(brain) == dict.fromkeys((SIXTY, BACKUPS, CATERING, LUNCH), "pending")
    assert all("--promote" in one.why for one in report.took if one.what.startswith("promoted"))
    assert sum_shares(report.left).items() >= {"superseded claims": 1, "rejected claims": 1}.items()
    brain.import_path("old", promote=True)
    assert list(statuses_by_text(brain).items()) == list(CARRIED.items())


def test_importing_again_adds_only_what_the_old_product_did_since(brain, lived_in):
    brain.import_path("old", promote=True)
    shutil.copytree("old", "copy")
    again = brain.import_path("copy", promote=True)
    assert (again.added, again.unchanged, again.promoted) == (0, 7, 0)
    lived_in.promote(1, scope_type="repo", scope_id="web")
    later = brain.import_path("old", promote=True)
    assert (later.added, later.promoted) == (0, 1)
    assert (brain.claim(6).text, brain.claim(6).scope, brain.claim(6).trusted) == (
        LUNCH,
        "repo:web",
        True,
    )


def test_a_dry_run_reports_the_same_and_changes_nothing(brain, lived_in):
    rehearsed = brain.import_path("old", promote=True, dry_run=True)
    assert (rehearsed.dry_run, entries_by_text(brain)) == (True, {})
    real = brain.import_path("old", promote=True)
    assert (rehearsed.took, rehearsed.left, rehearsed.added) == (real.took, real.left, real.added)


def test_scope_takes_what_was_global_and_nothing_else(brain, lived_in):
    lived_in.claim("Mina likes short reviews.", scope_type="user", scope_id="mina")
    brain.import_path("old", scope="project:x", promote=True)
    assert [brain.claim(n).scope for n in (2, 3, 6)] == ["repo:api", "project:x", "user:mina"]


def test_a_ledger_that_has_entries_keeps_them(brain, lived_in):
    brain.capture("Our own first entry.")
    report = brain.import_path("old", promote=True)
    assert statuses_by_text(brain) == {"Our own first entry.": "pending", **CARRIED}
    assert entries_by_text(brain)[THIRTY].superseded_by == entries_by_text(brain)[SIXTY].id
    assert any("1 of the claims changed number" in note.message for note in report.notes)


def test_a_disputed_claim_is_never_trusted(brain, old):
    for text in (THIRTY, "The cache is Redis.", "Ship on Mondays.", LUNCH):
        old.claim(text)
    old.claim("The API timeout is not 30 seconds.", "pending")
    old.claim(STANDUP, "contradicted")
    old.add("contradictions", claim_a=1, claim_b=5, status="open")
    old.add("contradictions", claim_a=2, claim_b=3, status="open")
    old.add("contradictions", claim_a=4, claim_b=5, status="resolved", resolution="unrelated")
    report = brain.import_path("old", promote=True)
    assert [text for text, entry in entries_by_text(brain).items() if entry.trusted] == [LUNCH]
    assert (sum_shares(report.took)["disputed claims"], len(report.contradictions)) == (2, 1)
    old.db.execute("UPDATE contradictions SET status = 'resolved', resolved_at = ?", (MARCH,))
    brain.import_path("old", promote=True)
    assert [brain.claim(n).trusted for n in (1, 2, 3, 5, 6)] == [True, True, True, False, False]


def test_claims_that_were_never_compared_are_now(brain, old):
    old.claim(THIRTY)
    old.claim(SIXTY)
    assert len(brain.import_path("old", promote=True).contradictions) == 1
    assert recalled(brain, "timeout") == []


def test_secrets_are_masked_in_claims_sources_and_titles(brain, old, home):
    key = "ghp_" + "madeup9876" * 3 + "abcdef"
    old.promote(old.candidate(f"The token of the bot is {key}"))
    old.claim(LEAK, location=LEAK)
    old.source(f"Nobody has read this yet. {LEAK}")
    old.add("pages", path="wiki/concepts/deploys.md", synthesis=f"In short. {LEAK}")
    old.claim(INJECTION)
    report = brain.import_path("old", promote=True)
    assert (report.masked, report.quarantined, brain.claim(3).status) == (2, 1, "pending")
    assert files_holding(home, SECRET) == files_holding(home, key[:14]) == []


def test_the_original_is_untouched_and_rows_in_its_log_are_read(brain, lived_in):
    shutil.copytree("old", "crashed", ignore=shutil.ignore_patterns("*-shm"))
    lived_in.db.close()
    assert Path("crashed/wiki.db-wal").stat().st_size and not Path("old/wiki.db-wal").exists()
    before = hash_files("old"), hash_files("crashed")
    assert brain.import_path("crashed/wiki.db", promote=True).added == 7
    assert brain.import_path("old", promote=True).unchanged == 7
    assert (hash_files("old"), hash_files("crashed")) == before


def test_the_database_alone_brings_all_but_its_sources_text(brain, lived_in):
    lived_in.db.execute("VACUUM INTO 'backup.sqlite'")
    report = brain.import_path("backup.sqlite", promote=True)
    assert statuses_by_text(brain) == CARRIED
    assert sum_shares(report.left)["texts of sources"] == 7
    assert brain.claim(3).sources[0]["title"].startswith("Minutes.")


@SQLITE
def test_the_folder_leads_to_a_database_that_lies_elsewhere(brain, lived_in):
    lived_in.db.close()
    write("old/config.toml", "[gate]\n")
    Path("old/wiki.db").rename("aside.db")
    with pytest.raises(InvalidRequest, match=r"copy its wiki\.db into the folder"):
        brain.import_path("old")
    write(Path.home() / ".wiki-brain/wiki.db", Path("aside.db").read_bytes())
    report = brain.import_path("old", promote=True)
    assert statuses_by_text(brain) == CARRIED
    assert ".wiki-brain" in report.notes[0].message


def test_a_source_is_read_only_if_it_is_within_the_folder_and_matches_its_hash(brain, old, home):
    private = "The safe is behind the painting."
    outside = write("private.md", private).resolve()
    Path("old/raw/link.md").symlink_to(outside)
    digest = hashlib.sha256(private.encode()).hexdigest()
    for number, path in enumerate(("../private.md", str(outside), "raw/link.md")):
        old.claim(
            f"Claim {'abc'[number]} holds.", source_id=old.add("sources", path=path, hash=digest)
        )
    old.claim(LUNCH, source_id=old.source("Somebody else's capture.", hash="0" * 64))
    old.claim(PARKING, source_id=old.add("sources", path="raw/gone.md", hash=digest))
    converted = write("old/raw/crlf.md", "Checked out\r\non Windows.\r\n")
    as_saved = hashlib.sha256(b"Checked out\non Windows.\n").hexdigest()
    old.claim(BACKUPS, source_id=old.add("sources", path=f"raw\\{converted.name}", hash=as_saved))
    report = brain.import_path("old", promote=True)
    assert [one.count for one in report.left if one.what == "texts of sources"] == [3, 1, 1]
    assert (report.added, report.problems) == (6, ())
    assert files_holding(home, private) == files_holding(home, "Somebody else's capture.\n") == []
    assert files_holding(home, "on Windows.")


def test_unread_sources_wait_for_the_librarian_and_syntheses_do_not(brain, old):
    old.source("The handbook has never been read.")
    old.add("pages", path="wiki/concepts/deploys.md", synthesis="Deploys are calm.")
    for _ in range(2):
        report = brain.import_path("old")
    assert sum_shares(report.took) == {"sources without claims": 1, "syntheses, as sources": 1}
    assert [brain.source(number).status for number in (1, 2)] == ["new", "extracted"]
    assert brain.health().ledger["sources"] == 2


def test_a_schema_before_9_has_global_claims(brain):
    early = OldBrain("early", EARLY)
    with closing(early.db):
        early.claim(THIRTY, "superseded", superseded_by=2)
        early.claim(SIXTY)
    assert brain.import_path("early", promote=True).problems == ()
    assert (recalled(brain, "timeout"), brain.claim(1).superseded_by) == ([SIXTY], "claim_2")


def test_a_broken_record_is_named_and_the_rest_land(brain, old):
    old.claim(THIRTY, tags="[not json")
    old.claim("", source_id=None)
    old.claim(LUNCH, "perhaps")
    old.claim(BACKUPS)
    old.claim(PARKING, scope_type="planet", scope_id="mars")
    old.claim(STANDUP)
    old.db.execute("UPDATE claims SET text = CAST(x'41ff' AS TEXT) WHERE id = 6")
    old.candidate(CATERING, created_at="soon")
    report = brain.import_path("old", promote=True)
    named = {problem.message.partition(":")[0] for problem in report.problems}
    assert named == {"claim_1", "claim_2", "claim_3", "claim_5", "claim_6", "candidate_1"}
    assert brain.claim(4).trusted


@pytest.mark.parametrize(("promote", "status"), [(True, "approved"), (False, "draft")])
def test_a_skill_is_approved_only_with_promote(brain, old, promote, status):
    old.claim(BACKUPS)
    skill = {"description": "How we back up.", "body": BACKUPS, "created_at": FEBRUARY}
    old.add("skills", name="backups", status="approved", **skill)
    old.add("skill_claims", skill_id=1, claim_id=1)
    old.add("skill_versions", skill_id=1, version=1, claim_ids="[1]", **skill)
    assert sum_shares(brain.import_path("old", promote=promote).took)["skills"] == 1
    assert [(one.name, one.status) for one in brain.list_skills()] == [("backups", status)]


@SQLITE
def test_it_is_found_among_notes_and_its_pages_are_not_taken_for_notes(brain, lived_in):
    write("all/notes.md", "The office has a piano.")
    shutil.copytree("old", "all/brain")
    with closing(apsw.Connection("all/wiki.db")) as another:
        another.execute("CREATE TABLE pages (title)")
    report = brain.import_path("all", promote=True)
    assert statuses_by_text(brain) == {**CARRIED, "notes: The office has a piano.": "promoted"}
    assert (report.problems, report.notes[0].file) == ((), "all/wiki.db")


@SQLITE
def test_other_and_damaged_databases_are_named(brain, lived_in):
    with closing(apsw.Connection("shop.db")) as another:
        another.execute("CREATE TABLE orders (item)")
    lived_in.db.close()
    write("cut.db", Path("old/wiki.db").read_bytes()[:6000])
    other, damaged = brain.import_path(["shop.db", "cut.db"]).problems
    assert ("not brainconnect-ai's" in other.message, "backup" in damaged.message) == (True, True)
    with pytest.raises(InvalidRequest, match="is this ledger"):
        brain.import_path(brain.location)


@pytest.mark.ledgers("server")
def test_a_server_refuses_it_before_anything_lands(brain, lived_in):
    with pytest.raises(InvalidRequest, match="on the server's host"):
        brain.import_path([write("note.md", LUNCH), "old"])
    assert entries_by_text(brain) == {}


@SQLITE
def test_the_command_says_what_it_took_and_left(cli, lived_in):
    printed = cli("import", "old", "--dry-run")
    assert "Took from brainconnect-ai:\n" in printed
    assert "1  research questions: they hold no fact" in printed
    left = cli.json("import", "old", "--promote")["left"]
    assert {
        "product": "brainconnect-ai",
        "what": "research questions",
        "count": 1,
        "why": "they hold no fact",
    } in left
