"""Folders of Markdown that a product keeps: OKF, know, Brain, and our own exports."""

import csv
import io
import json
from pathlib import Path

import pytest
from support import (
    DIRECTLY,
    EVERYWHERE,
    SIXTY,
    SQLITE,
    THIRTY,
    files_holding,
    recalled,
    store,
    write,
)
from support.importers import (
    LEAK,
    SECRET,
    entries_by_text,
    hash_files,
    statuses_by_text,
    sum_shares,
)

from brainconnect import Brain, InvalidRequest
from brainconnect.core.model import limits

pytestmark = EVERYWHERE


def page(path, body, **properties):
    lines = "".join(f"{name}: {json.dumps(value)}\n" for name, value in properties.items())
    return write(path, f"---\n{lines}---\n\n{body}\n")


@pytest.fixture
def bundle():
    made = {"by": "human:mina", "at": "2024-01-31T09:00:00Z"}
    write("okf/index.md", "# Terms\n\n* [Churn](terms/churn.md) - Customers who leave.\n")
    write("okf/log.md", "# History\n\n## 2024-01-31\n\n- Wrote it all down.\n")
    page(
        "okf/terms/churn.md",
        "Churn is counted monthly. [^board]\n\n[^board]: Board minutes",
        type="Business Term",
        title="Churn",
        description="Customers who leave.",
        tags=["sales"],
        generated=made,
        verified=made,
        status="stable",
        sources=[{"id": "board", "resource": "minutes.md"}],
    )
    page("okf/terms/seats.md", "A seat is a login.", type="Term", status="draft")
    page("okf/terms/leads.md", "A lead is a click.", type="Term", status="Deprecated")
    page("okf/terms/quota.md", "Quota is ten deals.", type="Term", stale_after="2024-06-01")
    page("okf/pricing.md", "We bill yearly.", type="Decision")


def test_a_bundle_trusts_only_what_is_stable(brain, bundle):
    before = hash_files("okf")
    report = brain.import_path("okf", promote=True, scope="project:x")
    assert statuses_by_text(brain) == {
        "pricing: We bill yearly.": "promoted",
        "Churn: Customers who leave.": "promoted",
        "Churn: Churn is counted monthly.": "promoted",
        "leads: A lead is a click.": "superseded",
        "quota: Quota is ten deals.": "pending",
        "seats: A seat is a login.": "pending",
    }
    churn = brain.claim(2)
    assert (churn.tags, churn.proposed_by, churn.scope) == (
        ("sales", "business-term"),
        "human:mina",
        "project:x",
    )
    assert (brain.claim(1).kind, sum_shares(report.left)) == ("decision", {"indexes": 1, "logs": 1})
    assert (
        brain.import_path("okf", promote=True, scope="project:x").unchanged,
        hash_files("okf"),
    ) == (6, before)


def test_a_concepts_own_verification_is_ignored_without_promote(brain, bundle):
    brain.import_path("okf")
    assert set(statuses_by_text(brain).values()) == {"pending"}


@SQLITE
def test_a_concept_whose_status_cannot_be_read_is_named_and_not_taken(brain, bundle):
    write(
        "okf/terms/seats.md", "---\ntype: Term\ntitle: Seats: all\nstatus: draft\n---\nA login.\n"
    )
    write("okf/terms/leads.md", "---\ntype: Term\nstatus: draft\n\nA lead is a click.\n")
    write("okf/README.md", "Ask Mina about these terms.")
    report = brain.import_path("okf", promote=True)
    assert [one.file for one in report.problems] == ["okf/terms/leads.md", "okf/terms/seats.md"]
    assert (report.added, "plain notes" in report.notes[0].message) == (5, True)


@SQLITE
def test_a_concept_is_recalled_until_it_goes_stale_or_is_renewed(brain, bundle, clock):
    def quota(until):
        page("okf/terms/quota.md", "Quota is ten deals.", type="Term", stale_after=until)
        brain.import_path("okf", promote=True)
        return recalled(brain, "quota")

    assert quota("2025-07-01") == ["quota: Quota is ten deals."]
    clock.move_to("2025-07-02")
    assert recalled(brain, "quota") == quota("2025-07-01") == []
    assert quota("2026-07-01") == ["quota: Quota is ten deals."]


@SQLITE
def test_notes_that_have_a_type_are_still_notes(brain):
    for name in ("monday", "raw/tuesday"):
        page(f"vault/{name}.md", f"We met on {name}.", type="meeting", timestamp="2024-01-31")
    write("vault/index.md", "Start with the Monday note.")
    write("vault/log.md", "Bought a piano.")
    write("vault/CLAUDE.md", "Answer in French.")
    write("vault/preferences.md", "**Tea** beats coffee.")
    report = brain.import_path("vault", promote=True)
    assert (report.took, report.left, report.added, report.promoted) == ((), (), 8, 8)


@pytest.fixture
def repository():
    at = {"timestamp": "2024-01-31T09:00:00Z"}
    saved = {"type": "Fact", "author": "omar", "surface": "mcp", **at}
    write("kb/CLAUDE.md", "Keep one fact in each file.")
    write("kb/curated/index.md", "# Gotcha\n\n* [Builds](builds.md) - About builds.\n")
    body = "Clean first.\n\nSee [the cache](cache.md)."
    page("kb/curated/builds.md", body, type="Gotcha", title="Builds", tags=["ci"], **at)
    page("kb/curated/cache.md", "The cache is Redis.", type="Fact", title="Cache", **at)
    page("kb/curated/queue.md", "The queue is NATS.", type="Decision", title="Queue", **at)
    page("kb/raw/deploys-0a1b2c3d.md", LEAK, title="Deploy", id="0a1b2c3d", **saved)
    page("kb/_superseded/timeout.md", THIRTY, type="Fact", title="API timeout", **at)
    record = {"type": "Contradiction", "created": at["timestamp"]}
    page("kb/contradictions/one.md", "Or Valkey?", status="open", target="cache.md", **record)
    page(
        "kb/contradictions/resolved/queue.md",
        "Kept.",
        status="resolved",
        target="queue.md",
        **record,
    )


BUILDS = "Builds: Clean first.\n\nSee the cache."


def test_know_trusts_only_what_is_curated_and_undisputed(brain, repository, home):
    report = brain.import_path("kb", promote=True)
    assert statuses_by_text(brain) == {
        THIRTY: "superseded",
        BUILDS: "promoted",
        "The cache is Redis.": "pending",
        "The queue is NATS.": "promoted",
        LEAK.replace(SECRET, "█" * len(SECRET)): "pending",
    }
    assert recalled(brain, "builds", profile="known_failures") == [BUILDS]
    assert (brain.claim(5).external_id, brain.claim(5).proposed_by) == ("0a1b2c3d", "omar")
    assert sum_shares(report.left) == {
        "other files": 1,
        "contradiction records": 2,
        "indexes and logs": 1,
    }
    assert files_holding(home, SECRET) == []


@pytest.mark.parametrize("part", ["raw", "curated", "curated/cache.md", "_superseded", ".."])
@SQLITE
def test_a_part_of_know_stands_as_it_does_in_the_whole(brain, repository, part):
    assert brain.import_path(Path("kb", part), promote=True).added
    trusted = {text for text, entry in entries_by_text(brain).items() if entry.trusted}
    assert trusted <= {BUILDS, "The queue is NATS."}


def test_what_know_changes_later_changes_here(brain, repository):
    brain.import_path("kb", promote=True)
    Path("kb/curated/builds.md").rename("kb/_superseded/builds.md")
    Path("kb/contradictions/one.md").unlink()
    page("kb/curated/queue.md", "We dropped every queue.", type="Decision")
    brain.import_path("kb", promote=True)
    trusted = {text for text, entry in entries_by_text(brain).items() if entry.trusted}
    assert trusted == {"The cache is Redis.", "We dropped every queue."}


@SQLITE
def test_a_fact_that_know_disputes_later_waits_for_a_person(brain, repository):
    brain.import_path("kb", promote=True)
    page("kb/contradictions/two.md", "Or Kafka?", type="Contradiction", target="queue.md")
    [note] = brain.import_path("kb", promote=True).notes
    assert note.message.startswith("claim_4 stays trusted and waits in `review`")
    assert brain.import_path("kb", promote=True).notes == ()


@SQLITE
def test_the_account_tells_how_entries_stand_after_a_persons_decisions(brain, repository):
    brain.import_path("kb")
    brain.reject(2)
    for number in (3, 4):
        brain.promote(number)
    report = brain.import_path("kb")
    assert [(one.what, one.why) for one in report.took[1:4]] == [
        ("curated facts", "rejected here"),
        ("disputed facts", "they are in an open contradiction, but they were promoted here before"),
        ("curated facts", None),
    ]
    assert report.notes == ()


@pytest.mark.parametrize(
    ("title", "body", "text"),
    [
        ("CI", "Pin specific versions.", "CI: Pin specific versions."),
        ("C++", "It is not C.", "C++: It is not C."),
        ("The\xa0queue", "The queue is NATS.", "The queue is NATS."),
    ],
)
@SQLITE
def test_a_title_is_dropped_only_if_the_fact_has_its_words(brain, title, body, text):
    page("kb/raw/one.md", body, type="Fact", title=title, surface="mcp", id="0a1b2c3d")
    brain.import_path("kb")
    assert brain.claim(1).text == text


RULES = {
    "bullets": "- **Be brief.** Two lines\n  will do.\n  - **Why:** I skim.\n"
    "  - **Status:** confirmed\n"
    "- **Use tabs.**\n  - **Status:** corrected (2024-01-31, spaces\n    broke make)\n"
    "- **Plan first.**\n  - **Status:** `seeded`\n",
    "paragraphs": "**Be brief.** Two lines\nwill do.\n\n**Why:** I skim.\n\n"
    "- **Status**: confirmed\n\n"
    "**Use tabs.**\n- Status: Corrected 2024-01-31\n\n---\n\n**Plan first.** **Status:** seeded\n",
}


@pytest.mark.parametrize("spelling", RULES)
def test_a_brain_wiki_gives_projects_pages_and_the_owners_preferences(brain, spelling):
    write("brain/CLAUDE.md", "Update the log after each change.")
    write("brain/log.md", "2024-01-31 [ingest] atlas\n")
    write(
        "brain/index.md",
        "# Index\n\n## Tools\n\n| Project | Path | One-liner | Deep page |\n|---|---|---|---|\n"
        "| [[atlas\\|Atlas]] | `~/code/atlas` | Draws maps | [[atlas]] |\n",
    )
    write(
        "brain/preferences.md", f"# Preferences\n\nHow I work.\n\n## Process\n\n{RULES[spelling]}"
    )
    write("brain/projects/atlas.md", "# Atlas\n\nIt shares its [[tiles]] with Globe.\n")
    report = brain.import_path("brain", promote=True)
    own = f"user:{brain.whoami().name}"
    assert [
        (text, one.kind, one.scope, one.status) for text, one in entries_by_text(brain).items()
    ] == [
        ("Atlas: Draws maps\nPath: ~/code/atlas", "project", "global", "promoted"),
        ("Be brief. Two lines will do.\nWhy: I skim.", "preference", own, "promoted"),
        ("Use tabs.", "preference", own, "promoted"),
        ("Plan first.", "preference", own, "pending"),
        ("Atlas: It shares its tiles with Globe.", "fact", "global", "promoted"),
    ]
    assert sum_shares(report.left) == {"paragraphs of the preferences": 1, "schemas": 1, "logs": 1}
    assert brain.import_path("brain", scope="project:x").took[1].scopes == ("project:x",)


BODY = "# Retries\n\n**Wait** two seconds, as [this](a.md) says.\n\n- once\n- twice"
LINKS = "\n\n<!-- brainconnect: links -->\n* [Other](other.md)\n<!-- brainconnect: end -->"


def fact_file(path, body, **properties):
    usual = {"type": "Fact", "title": "Title", "description": "More", "scope": "global", "id": 7}
    return page(path, body + LINKS, **usual | {"uid": "0123456789abcdef"} | properties)


def test_our_own_concept_is_exactly_its_body(brain):
    dates = {"valid_from": "2024-01-31T00:00:00Z", "valid_until": "2099-01-01T00:00:00Z"}
    path = fact_file(
        "out/retries.md", BODY, type="DECISION", scope="repo:a", tags=["http"], **dates
    )
    brain.import_path("out", promote=True)
    [entry] = entries_by_text(brain).values()
    assert (entry.text, entry.kind, entry.scope, entry.tags) == (
        BODY,
        "decision",
        "repo:a",
        ("http",),
    )
    assert (entry.valid_from, entry.valid_until, entry.trusted) == (*dates.values(), True)
    brain.import_path(fact_file(path, "Never retry.", scope="repo:a"), promote=True)
    assert statuses_by_text(brain) == {BODY: "superseded", "Never retry.": "promoted"}


def test_a_mirrors_clone_keeps_its_folders_apart(brain):
    fact_file("clone/curated/global/timeout.md", SIXTY)
    fact_file("clone/raw/global/lunch.md", "Lunch is at noon.")
    fact_file("clone/_superseded/global/timeout.md", THIRTY, valid_until="2024-01-31")
    fact_file("clone/contradictions/cache.md", "The cache is Redis.")
    page("clone/curated/by-hand.md", "Mina likes tea.", scope="user:mina")
    brain.import_path("clone", promote=True)
    assert entries_by_text(brain)["Mina likes tea."].scope == "user:mina"
    assert statuses_by_text(brain) == {
        THIRTY: "superseded",
        SIXTY: "promoted",
        "Lunch is at noon.": "pending",
        "The cache is Redis.": "pending",
        "Mina likes tea.": "promoted",
    }


def test_our_own_table_keeps_its_statuses_and_loses_its_guards(brain):
    table = io.StringIO()
    columns = "text status trusted tags id scope kind thread at valid_from valid_until"
    csv.writer(table).writerows(
        [
            columns.split(),
            ["'-v makes it verbose.", "promoted", "true", "'@ops"],
            ["''Tis the season.", "promoted", "TRUE"],
            ["'twas typed by hand."],
            [THIRTY, "superseded", "false"],
            [SIXTY, "promoted", "false"],
            ["Lunch is at noon.", "pending", "false"],
            ["Parking is free.", "rejected", "false"],
        ]
    )
    report = brain.import_path(write("out.csv", table.getvalue()), promote=True)
    assert statuses_by_text(brain) == {
        "-v makes it verbose.": "promoted",
        "'Tis the season.": "promoted",
        "'twas typed by hand.": "promoted",
        THIRTY: "superseded",
        SIXTY: "pending",
        "Lunch is at noon.": "pending",
    }
    assert (brain.claim(1).tags, sum_shares(report.left)) == (("@ops",), {"rows": 1})


@pytest.mark.parametrize(("form", "name"), [("okf", "out"), ("csv", "out.csv")])
def test_what_export_writes_comes_back_as_it_was(brain, tmp_path, form, name):
    with Brain(tmp_path / "other", db=tmp_path / "other/ledger.db") as other:
        store(other, BODY, kind="decision", scopes="repo:a", tags=["http"], valid_from="2024-01-31")
        store(other, "=1+1 is no formula here.")
        other.export(name, format=form)
        theirs = entries_by_text(other)
    assert brain.import_path(name, promote=True).problems == ()

    def gist(found):
        return {
            text: (e.kind, e.scope, e.tags, e.valid_from, e.trusted) for text, e in found.items()
        }

    assert gist(entries_by_text(brain)) == gist(theirs)


@pytest.fixture
def export(tmp_path):
    with Brain(tmp_path / "other", db=tmp_path / "other/ledger.db") as other:
        other.promote(other.capture(THIRTY).candidate_id, confidence="high")
        other.export(Path("saved.jsonl"))
    return Path("saved.jsonl")


@DIRECTLY
def test_our_own_export_goes_to_its_reader_whatever_its_size(brain, export, monkeypatch):
    monkeypatch.setattr(limits, "SOURCE_FILE_BYTES", 200)
    assert (
        brain.import_path(export, promote=True, dry_run=True).added,
        entries_by_text(brain),
    ) == (1, {})
    write("folder/renamed.json", export.read_bytes())
    brain.import_path("folder", promote=True)
    assert [line.action for line in brain.claim(1).history] == ["proposed", "promoted"]
    assert brain.import_path(export, promote=True).unchanged == 1


@pytest.mark.ledgers("server")
def test_a_server_refuses_our_own_export(brain, export):
    with pytest.raises(InvalidRequest, match="on the server's host"):
        brain.import_path(export)
