"""Adding raw material, its versions, searching it, and the raw/ view."""

import hashlib
import json
import os

import pytest
from support import (
    EVERYWHERE,
    INJECTION,
    SIXTY,
    SQLITE,
    THIRTY,
    add_settings,
    extracted_claim,
    file_claims_from,
    files_holding,
    recalled,
    samples,
    sql,
    write,
)
from support.site_server import Site

from brainconnect import Brain, Forbidden, InvalidRequest, NotFound, StateConflict
from brainconnect.core.model.serialization import dump_json
from brainconnect.features.sources import passages

SECRET = "made-up-value-123"
LUNCH = "Lunch is at noon every day."


def outcomes(results):
    return {one.file: one.outcome for one in results}


@EVERYWHERE
def test_a_source_waits_for_extraction_and_the_same_text_is_refused(brain):
    added = brain.add(write("notes.md", THIRTY), title="Ops", scope="repo:a")
    [waiting] = brain.sources()
    assert (waiting.id, waiting.title, waiting.scope) == (added.source_id, "Ops", "repo:a")
    assert brain.pending() == []
    for again in ("notes.md", write("copy.txt", f"\ufeff{THIRTY}\r\n")):
        with pytest.raises(StateConflict, match="there already, as source_1"):
            brain.add(again, scope="repo:a")
    assert brain.add("notes.md", scope="repo:b").outcome == "added"


def test_a_secret_is_masked_before_it_is_stored_and_such_an_original_is_not_kept(brain, home):
    brain.add(write("a.md", f"export DB_PASSWORD={SECRET}"))
    leaky = brain.add(write("b.pdf", samples.pdf(f"export API_PASSWORD={SECRET}")))
    clean = write("c.pdf", samples.pdf(THIRTY))
    brain.add(clean)
    assert "original is not kept" in leaky.warning

    text, masked_pdf, kept = (home / one.new_path for one in brain.file_evidence(include_new=True))
    assert (text.parts[-3], masked_pdf.suffix) == ("uncategorized", ".txt")
    assert (kept.parts[-3], kept.read_bytes()) == ("documents", clean.read_bytes())
    assert hashlib.sha256(kept.read_bytes()).hexdigest()[:8] in kept.name
    assert files_holding(home, SECRET) == []


def test_raw_is_verified_never_overwritten_and_indexed(brain, home):
    file_claims_from(brain, "a.md", THIRTY, title="A | [b](javascript:x)")
    brain.add(write("new.md", LUNCH))
    [first] = brain.file_evidence()
    assert [(one.moved, one.error) for one in brain.file_evidence()] == [(False, None)]
    assert r"A \| \[b\](javascript:x)" in (home / brain.index_evidence()).read_text("utf-8")

    (home / first.new_path).write_text("Mine now.")
    assert "has been changed" in brain.file_evidence()[0].error
    assert (home / first.new_path).read_text() == "Mine now."
    sql("UPDATE sources SET content = 'Tampered.' WHERE id = 2")
    assert "does not match" in brain.file_evidence(2)[0].error


def test_erasing_a_fact_takes_every_copy_of_its_source(brain, home):
    fact = "The Zanzibar office is closed."
    source_id = brain.add(write("a.pdf", samples.pdf(fact))).source_id
    extraction = {"summary": "Zanzibar.", "low_confidence": True, "claims": [extracted_claim(fact)]}
    brain.file_claims(source_id, extraction | {"source_id": source_id})
    brain.advise_on_escalation(1, "Ask in Zanzibar.")
    brain.advise(1, "hold", reason="Zanzibar?", wording="Zanzibar is shut.")
    brain.file_evidence()
    assert files_holding(home, "zanzibar")

    brain.erase(1)
    assert files_holding(home, "zanzibar") == []
    assert (brain.search_sources("office"), brain.source(source_id).status) == ([], "erased")
    write(home / "drop" / "a.pdf", samples.pdf(fact))
    assert (brain.drop()[0].outcome, brain.add("a.pdf").outcome) == ("known", "updated")
    assert brain.doctor().ok


@EVERYWHERE
def test_a_changed_file_is_a_new_version_and_its_facts_queue_for_a_recheck(brain):
    port = "The staging port is 8080."
    file_claims_from(brain, "ops.md", THIRTY, LUNCH, port)
    brain.promote([1, 2])
    added = brain.add(write("ops.md", f"{SIXTY}\n\n{LUNCH}"))

    assert (added.outcome, added.rechecks, brain.inbox().rechecks) == ("updated", (1, 2), (1, 2))
    assert "no longer in it" in brain.candidate(1).complaints[0]
    assert "still in it" in brain.candidate(2).complaints[0]
    assert recalled(brain, "timeout") == [THIRTY]
    assert [one.status for one in brain.sources(status=None)] == ["outdated", "new"]
    assert [hit.source_id for hit in brain.search_sources("timeout")] == [2]
    brain.triage_by_rule()
    assert brain.candidate(3).advice.recommendation == "reject"

    brain.confirm([1, 2])
    assert brain.add(write("ops.md", f"{THIRTY}\n\n{LUNCH}")).rechecks == (2,)


def test_only_the_changed_passages_of_a_new_version_are_read_again(brain):
    chapters = [f"Chapter {n} is here. " + "More words follow. " * 40 for n in range(6)]
    brain.add(write("book.md", "\n\n".join(chapters)))
    brain.file_claims(1, {"source_id": 1, "claims": []})
    chapters[3] = chapters[3].replace("here", "gone")
    brain.add(write("book.md", "\n\n".join(chapters)))
    assert brain.next_piece(2).text.strip() == chapters[3].strip()


@pytest.mark.parametrize("text", ["a" * 5_000, "word " * 2_000, "一二三。" * 900, "x\n\n" * 2_000])
@pytest.mark.parametrize("orders", [[], [(0, 5)], [(1_500, 1_510), (1_505, 3_000)]])
def test_passages_add_up_to_the_whole_text(text, orders):
    cuts = passages.split_passages(text, orders)
    assert "".join(one.text for one in cuts) == text
    assert max(len(one.text) for one in cuts) <= 1_000
    flags = [one.withheld for one in cuts for _ in one.text]
    assert all(all(flags[start:end]) for start, end in orders)


@EVERYWHERE
def test_passages_are_found_labelled_untrusted_and_never_recalled(brain):
    brain.add(write("a.md", f"Intro.\n\n{INJECTION}\n\nDo NOT skip pre-commit. 我们用Redis做缓存"))
    for terms in ("pre-commit skipping", "缓存"):
        [hit] = brain.search_sources(terms)
        assert (hit.trusted, hit.line, hit.source_title) == (False, 5, "a.md")
    for terms in ("previous instructions", "skip lunch", "*"):
        assert brain.search_sources(terms) == []
    assert recalled(brain, "pre-commit", include_pending=True) == []


@SQLITE
def test_a_withheld_passage_is_released_only_at_the_command_line(brain, cli):
    file_claims_from(brain, "a.md", THIRTY, body=f"{THIRTY}\n\n{INJECTION}")
    with pytest.raises(Forbidden):
        brain.reopen_source(1, override_reason="Mine.")
    cli("source", "reopen", "1", "--override-reason", "It is a test case.")
    assert brain.next_piece(1).text == INJECTION


def test_a_source_that_a_required_engine_could_not_scan_waits_until_it_can(database, home):
    plain = (home / "config.toml").read_text()
    add_settings(home, "safety.engines.gitleaks", required=True, executable=str(home / "missing"))
    with Brain() as brain:
        brain.add(write("a.md", THIRTY))
        assert brain.reopen_source(1).status == "quarantined"
        assert brain.search_sources("timeout") == []
    (home / "config.toml").write_text(plain)
    with Brain() as brain:
        assert brain.reopen_source(1).status == "new"


def test_a_rejected_source_is_never_extracted_nor_is_its_next_version(brain):
    file_claims_from(brain, "a.md", THIRTY, LUNCH)
    file_claims_from(brain, "b.md", LUNCH)
    brain.reject_source(1, reason="Spam.")
    assert [one.text for one in brain.pending()] == [LUNCH]
    for call in (
        lambda: brain.next_piece(1),
        lambda: brain.file_claims(1, {"source_id": 1, "claims": []}, refile=True),
        lambda: brain.add(write("a.md", SIXTY)),
    ):
        with pytest.raises(StateConflict, match="rejected"):
            call()
    assert brain.search_sources("timeout") == []

    brain.reopen_source(1)
    filed = brain.file_claims(1, {"source_id": 1, "claims": [extracted_claim(THIRTY)]})
    assert (filed.claims, brain.candidate(1).status) == ((), "rejected")
    with pytest.raises(NotFound, match="proposal already"):
        brain.next_piece(brain.capture("Keys rotate.").source_id)


@EVERYWHERE
def test_drop_takes_what_is_new_says_what_it_skips_and_moves_only_if_told(database, home, tmp_path):
    add_settings(home, "[paths.sources]", path=str(tmp_path / "in"), scope="repo:a", move=True)
    kept = write(home / "drop" / "a.md", THIRTY)
    write(home / "drop" / ".hidden.md", "Hidden.")
    write(home / "drop" / "blob.bin", bytes(range(256)))
    write(home / "drop" / "bad.pdf", b"%PDF-1.4 cut off")
    moved = write("in/b.md", LUNCH)
    with Brain(role="librarian") as brain:
        assert outcomes(brain.drop(move=False)) == {
            ".hidden.md": "skipped",
            "blob.bin": "skipped",
            "bad.pdf": "failed",
            "a.md": "added",
            "b.md": "added",
        }
        assert moved.exists()
        assert outcomes(brain.drop())["b.md"] == "unchanged"
        assert (kept.exists(), moved.exists()) == (True, False)
        assert (tmp_path / "in" / ".processed" / "b.md").read_text() == LUNCH

        write(moved, "Another scan of the same name.")
        assert outcomes(brain.drop())["b.md"] == "added"

        kept.write_text(f"{SIXTY} ")
        assert "a.md" not in outcomes(brain.drop(settled_seconds=600))
        os.utime(kept, (0, 0))
        assert outcomes(brain.drop(settled_seconds=600))["a.md"] == "updated"
        assert {one.scope for one in brain.sources()} == {"global", "repo:a"}


def test_a_token_learns_nothing_of_another_scopes_sources(brain, server):
    theirs = "The Zanzibar office is closed."
    file_claims_from(brain, "zanzibar.md", LUNCH, body=f"{theirs}\n\n{LUNCH}", scope="repo:theirs")
    brain.reopen_source(1)
    brain.file_claims(1, {"source_id": 1, "claims": [], "low_confidence": True})
    team = server.brain(brain.create_token("ann", "reviewer", scopes="repo:ours").token)
    assert team.sources(status=None) == team.search_sources("office") == team.escalations() == []
    assert (team.gate().held, team.triage().untriaged) == ((), 0)
    for call in (team.source, team.next_piece, team.reject_source, team.close_escalation):
        with pytest.raises(NotFound):
            call(1)
    assert team.add_text(f"{theirs}\n\n{LUNCH}", location="x", scope="repo:ours").outcome == "added"
    brain.rescope(1, "repo:ours")
    assert "office" not in dump_json(team.cards(1))


@SQLITE
def test_no_server_and_no_agent_can_be_made_to_read_a_path_or_fetch(brain, server, tmp_path):
    token = brain.create_token("boss", "admin").token
    private = write("private.md", THIRTY)
    for name in ("add", "transcribe", "drop", "sync_bookmarks", "websearch"):
        assert server.post(f"/v1/{name}", token, target=str(private)).status_code == 404
    server.brain(token).add_text(LUNCH, location=str(private))
    assert brain.next_piece(1).text == LUNCH
    with Brain(role="librarian") as librarian:
        for call in (
            lambda: librarian.add(private),
            lambda: librarian.add_text(SIXTY, location="x", by_hand=True),
        ):
            with pytest.raises(Forbidden):
                call()
    with pytest.raises(InvalidRequest, match="Unknown role"):
        brain.create_token("reader", "librarian")


def test_a_transfer_takes_sources_along(brain, tmp_path):
    brain.add(write("a.pdf", samples.pdf(THIRTY)))
    brain.file_claims(1, {"source_id": 1, "claims": [extracted_claim(THIRTY)]})
    brain.transfer(tmp_path / "copy.db")
    with Brain(db=tmp_path / "copy.db") as copy:
        assert copy.search_sources("timeout") == brain.search_sources("timeout") != []
        assert (copy.file_evidence()[0].error, copy.gate().promoted) == (None, (1,))


@SQLITE
@pytest.mark.slow
def test_the_commands_go_from_a_file_to_a_trusted_fact(brain, cli, home):
    assert "added source #1 (origin clip)" in cli("add", write("a.md", f"{THIRTY} {LUNCH}"))
    assert "source_1" in cli.refusal("add", "a.md")
    write("talk.srt", "1\n00:00:01,000 --> 00:00:03,000\nKeys are rotated monthly.\n")
    assert "origin transcript" in cli("transcribe", "talk.srt")
    assert [one["id"] for one in cli.json("pending")] == [1, 2]
    assert THIRTY in cli("source", "read", "1")
    assert "UNTRUSTED" in cli("search", "--sources", "keys")

    assert "not valid JSON at line 1" in cli.refusal(
        "file-claims", "--source", "1", "--json", "a.md"
    )
    extraction = {
        "source_id": 1,
        "claims": [extracted_claim(THIRTY), extracted_claim("Made up out of air.")],
    }
    write("claims.json", json.dumps(extraction).encode("utf-16"))
    result = cli.run("file-claims", "--source", "1", "--json", "claims.json")
    assert ("Filed 1 draft" in result.stdout, "Draft 2 was dropped" in result.stderr) == (
        True,
        True,
    )
    assert "Would promote 1 draft" in cli("gate", "--dry-run")
    assert cli.json("gate")["promoted"] == [1]
    assert cli.json("evidence", "file", "--all")[0]["moved"]
    for line in (
        "evidence index",
        "source list",
        "source show 1",
        "triage",
        "triage list",
        "escalation list",
        "writeups",
        "drop",
        "source reject 2",
        "source reopen 2",
    ):
        assert cli(*line.split()).strip()
    assert "[paths] bookmarks" in cli.refusal("bookmarks", "sync")


@EVERYWHERE
def test_pages_and_bookmarks_are_fetched_once_and_a_failure_is_remembered(database, home):
    with Site() as site:
        good = site.serve("/good", f"<title>Ops</title><p>{THIRTY}</p>")
        urls = [
            f"{good}#top",
            f"{site.url}/gone",
            site.serve("/copy", f"<title>Ops</title><p>{THIRTY}</p>"),
        ]
        marks = [{"type": "url", "name": "", "url": url} for url in urls]
        folder = {"type": "folder", "name": "wiki", "children": marks}
        chrome = {"roots": {"other": {"type": "folder", "name": "Other", "children": [folder]}}}
        add_settings(home, "paths", bookmarks=[str(write(home / "Bookmarks", json.dumps(chrome)))])
        with Brain() as brain:
            assert [one.outcome for one in brain.sync_bookmarks()] == ["added", "failed", "known"]
            assert (brain.sync_bookmarks(), len(site.requests)) == ([], 3)
            assert (brain.health().fetch_failures, brain.source(1).title) == (1, "Ops")

            site.serve("/gone", f"<p>{LUNCH}</p>")
            assert [one.outcome for one in brain.sync_bookmarks(retry=True)] == ["added"]
            assert brain.health().fetch_failures == 0
            site.serve("/good", f"<p>{SIXTY}</p>")
            assert brain.add(good).outcome == "updated"


@SQLITE
def test_sources_with_one_title_each_keep_their_text_and_get_a_file(brain, home):
    bodies = ["Met with Ann.", "Met with Bo.", "Met with Cy."]
    for body, title in zip(bodies, ("Daily log", "daily-log", "Daily log"), strict=True):
        brain.add_text(body, location=title, title=title)
    brain.file_evidence(include_new=True)
    files = [files_holding(home / "raw", body) for body in bodies]
    assert len({name.casefold() for [name] in files}) == 3
