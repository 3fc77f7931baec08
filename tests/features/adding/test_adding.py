import base64

import pytest
from support import INJECTION, SIXTY, THIRTY, store
from support.documents import LUNCH, PNPM, TESTS, YARN, make_rules
from support.servers import ServerThread

from brainconnect import Decision, File, Forbidden, InvalidRequest, SealedDocument, StateConflict

API = "repo:acme/api"


def upload(caller, name, content, **options):
    data = content.encode() if isinstance(content, str) else content
    return caller.add_document(name, base64.b64encode(data).decode(), **options)


def trust(brain, added):
    sealed = SealedDocument(id=added.document.id, seal=added.document.seal)
    return brain.decide_documents(sealed, "promote")


def passages(brain, document):
    return [(each.heading, each.text) for each in brain.document_card(document.id).passages]


def test_even_a_reviewers_fact_is_a_proposal_until_they_decide_on_its_card(brain):
    store(brain, THIRTY)
    receipt = brain.add_fact(SIXTY, tags="http, limits")
    [card] = brain.cards(receipt.candidate_id)
    entry = card.entry
    assert (entry.status, entry.tags) == ("pending", ("http", "limits"))
    assert (entry.proposed_by, entry.proposed_by_type) == (entry.author, "human")
    brain.decide(Decision(ref=entry.id, seal=card.seal, action="promote", supersedes=("claim_1",)))
    assert [claim.text for claim in brain.claims()] == [SIXTY]


def test_a_fact_that_another_has_proposed_can_still_be_read_back(brain, agent):
    brain.capture(LUNCH, proposed_by_type="human")
    agent.add_fact(LUNCH)
    assert [each.text for each in agent.proposals()] == [LUNCH]


def test_an_episode_is_no_fact_to_add(brain):
    with pytest.raises(InvalidRequest, match="kind"):
        brain.add_fact(LUNCH, kind="episode")


def test_a_document_has_the_passages_that_import_makes(brain):
    text = make_rules(PNPM, TESTS)
    brain.import_files(File(name="notes.md", text=text), scope=API)
    [imported] = brain.waiting_documents()
    added = upload(brain, "notes.md", text, scope="repo:acme/web")
    assert (added.document.name, added.document.scope) == ("notes.md", "repo:acme/web")
    assert passages(brain, added.document) == passages(brain, imported)
    assert brain.claims() == []


def test_the_same_file_again_is_a_change_but_in_another_scope_is_another_file(brain):
    trust(brain, upload(brain, "notes.md", make_rules(PNPM, TESTS), scope=API))
    again = upload(brain, "notes.md", make_rules(PNPM, TESTS), scope=API)
    assert (again.document, again.report.added, again.report.unchanged) == (None, 0, 2)
    assert not upload(brain, "notes.md", make_rules(LUNCH)).document.is_change

    changed = upload(brain, "notes.md", make_rules(YARN, TESTS), scope=API, new_version=True)
    assert changed.document.is_change
    [anchor] = brain.candidate(changed.document.removed[0]).anchors
    assert (anchor.stale_reason, anchor.has_new_version) == (None, True)
    trust(brain, changed)
    assert {claim.text.rpartition(": ")[2] for claim in brain.claims()} == {YARN, TESTS}


@pytest.mark.parametrize(("action", "kept"), [("promote", {LUNCH}), ("reject", {PNPM, TESTS})])
def test_a_file_changes_anothers_of_its_name_only_if_it_says_so(brain, action, kept):
    trust(brain, upload(brain, "notes.md", make_rules(PNPM, TESTS)))
    with ServerThread() as server, server.brain(brain.create_token("bob", "agent").token) as bob:
        assert upload(bob, "notes.md", make_rules(PNPM, TESTS)).report.added == 0
        with pytest.raises(StateConflict, match=r"has a different notes\.md"):
            upload(bob, "notes.md", make_rules(LUNCH))
        assert (brain.queue(), brain.waiting_documents()) == ([], [])
        assert upload(bob, "notes.md", make_rules(LUNCH), new_version=True).report.outdated == 2
    [change] = brain.waiting_documents()
    brain.decide_documents(SealedDocument(id=change.id, seal=change.seal), action)
    assert {claim.text.rpartition(": ")[2] for claim in brain.claims()} == kept
    assert brain.waiting_documents() == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_is_read_however_it_was_saved(brain, encoding):
    text = "The café on the ground floor closes at three on Fridays."
    added = upload(brain, "Office.TXT", f"{text}\r\n".encode(encoding))
    assert [body for _, body in passages(brain, added.document)] == [text]


def test_held_passages_are_named_even_if_the_file_has_no_other(brain):
    store(brain, THIRTY)
    added = upload(brain, "notes.md", SIXTY)
    assert (added.document, added.held) == (None, (2,))
    added = upload(brain, "more.md", f"{make_rules(LUNCH)}## Now\n\n{INJECTION}")
    assert (added.document.passages, added.held) == ((3,), (4,))


def test_anyone_elses_document_waits_as_one_card_and_retags_no_other_proposal(brain, agent):
    brain.capture(LUNCH)
    added = upload(agent, "notes.md", f"---\ntags: [urgent]\n---\n\n{LUNCH}")
    assert (added.document, added.held) == (None, ())
    assert upload(agent, "notes.md", f"---\ntags: [urgent]\n---\n\n{LUNCH}").waiting == 1
    assert brain.candidate(1).tags == ()
    assert [document.name for document in brain.waiting_documents()] == ["notes.md"]


def test_only_a_reviewer_adds_a_table(brain, agent):
    table = f"text,tags\n{LUNCH},office\n"
    with pytest.raises(Forbidden, match="Only a reviewer"):
        upload(agent, "facts.csv", table)
    assert upload(brain, "facts.csv", table).report.added == 1
    assert brain.queue() == [1]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("plan.docx", b"PK\x03\x04", "not a type that can be added"),
        ("notes.md", b"", "empty"),
        ("notes.md", bytes(range(256)), "not text"),
        ("notes.md", b"a" * 500_001, "over the limit of 500 kB"),
    ],
    ids=["type", "empty", "binary", "large"],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(brain, name, content, cause):
    with pytest.raises(InvalidRequest, match=cause):
        upload(brain, name, content)
    assert brain.queue() == []


def test_on_a_server_a_file_keeps_to_the_tokens_scopes_and_to_the_cap_on_proposals(brain):
    token = brain.create_token("bob", "agent", scopes=API).token
    with ServerThread(max_pending=2) as server, server.brain(token) as bob:
        with pytest.raises(Forbidden):
            upload(bob, "notes.md", LUNCH, scope="repo:acme/web")
        with pytest.raises(Forbidden):
            bob.add_fact(LUNCH, scope="user:ann")
        with pytest.raises(InvalidRequest, match="limit of 2 proposals"):
            upload(bob, "notes.md", make_rules(PNPM, TESTS, LUNCH), scope=API)
        assert brain.queue() == []
        assert upload(bob, "notes.md", make_rules(PNPM, TESTS), scope=API).report.added == 2
        assert upload(bob, "notes.md", make_rules(PNPM, TESTS), scope=API).report.unchanged == 2
