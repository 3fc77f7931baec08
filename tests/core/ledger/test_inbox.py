"""The operations behind the inbox: its outline, cards, sealed decisions and their undoing."""

import pytest
from support import (
    DIRECTLY,
    EVERYWHERE,
    INJECTION,
    SIXTY,
    SQLITE,
    THIRTY,
    add_settings,
    file_claims_from,
    recalled,
    store,
    write,
)

from brainconnect import Brain, Decision, File, InvalidRequest, StateConflict, Where
from brainconnect.core.model.serialization import dump_json

WORDINGS = (
    "Migrations must run before the workers start.",
    "The migrations must run before workers start.",
    "Migrations must run before workers start.",
)
NOTES = File(
    name="notes.md",
    text="# Food\nLunch is at noon.\n# Data\nBackups run nightly,\nand take an hour.\n"
    "# Access\nKeys rotate.\n",
)


def about(brain, ref, action="promote", **fields):
    [card] = brain.cards(ref)
    return Decision(ref=ref, seal=card.seal, action=action, **fields)


def statuses(brain):
    return [claim.status for claim in reversed(brain.claims(status=None))]


@EVERYWHERE
def test_the_outline_groups_proposals_and_lists_what_else_waits(brain):
    store(brain, THIRTY)
    store(brain, SIXTY)
    brain.feedback(store(brain, "The port is 80."), "stale")
    brain.capture("First.", origin="codex", scopes="repo:b")
    brain.capture("Second.", origin="cursor", scopes="repo:b")
    brain.capture("Third.", origin="codex", scopes="repo:b")
    brain.capture("Said in passing.", kind="episode")
    brain.import_files(NOTES, scope="repo:a")

    inbox = brain.inbox()
    assert [(group.scope, group.source, group.entries) for group in inbox.groups] == [
        ("repo:a", "notes.md", (8, 9, 10)),
        ("repo:b", "codex", (4, 6)),
        ("repo:b", "cursor", (5,)),
    ]
    assert [(one.claim_a, one.claim_b) for one in inbox.contradictions] == [(1, 2)]
    assert inbox.rechecks == (3,)


def test_a_card_quotes_its_source_but_a_capture_is_no_evidence_for_itself(brain):
    brain.import_files(NOTES)
    said = brain.capture("We met.\nThe budget is 40 euros, they said.\nWe left.", kind="episode")
    cited = brain.capture("The budget is 40 euros.", source=said.source_id, source_ref="x:1")
    bare = brain.capture(THIRTY, source_ref="http.py:1")

    imported, drawn, asserted = brain.cards([2, cited.candidate_id, bare.candidate_id])
    assert [(one.before, one.text, one.after) for one in imported.quotes] == [
        (
            "# Food\nLunch is at noon.\n# Data",
            "Backups run nightly,\nand take an hour.",
            "# Access\nKeys rotate.",
        )
    ]
    assert drawn.quotes[0].text == "The budget is 40 euros, they said."
    assert asserted.quotes == ()


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_a_quote_is_the_same_however_the_file_was_saved(brain, line_end):
    text = "---\ntitle: Ops\n---\n" + NOTES.text
    brain.import_path(write("a/notes.md", text), scope="repo:a")
    brain.import_path(write("b/notes.md", "\ufeff" + text.replace("\n", line_end)), scope="repo:b")
    clean, saved = (
        [(one.before, one.text, one.after) for c in brain.cards(group.entries) for one in c.quotes]
        for group in brain.inbox().groups
    )
    assert (saved, len(clean)) == (clean, 3)


def test_a_quote_shows_nothing_that_was_erased_or_moved_out_of_reach(brain, server):
    brain.import_files(NOTES, scope="repo:ours")
    team = server.brain(brain.create_token("ann", "reviewer", scopes="repo:ours").token)
    assert "Lunch" in dump_json(team.cards(2)[0].quotes)
    brain.rescope(1, "repo:theirs")
    assert "Lunch" not in dump_json(team.cards(2))
    brain.erase(3)
    assert "rotate" not in dump_json(brain.cards(2))


def test_rewordings_are_twins_and_nothing_else_is(brain):
    for text in (*WORDINGS, WORDINGS[0].lower(), "Migrations must run after the workers start."):
        brain.capture(text)
    brain.capture(WORDINGS[1], scopes="repo:other")
    brain.capture("Migrations must run before a worker starts.", valid_until="2999-01-01")
    brain.capture("The migrations must run before the workers start.", tags=INJECTION)

    [card] = brain.cards(1)
    assert sorted(twin.text for twin in card.twins) == sorted(WORDINGS[1:])
    assert card.times_proposed == 2
    brain.capture(THIRTY)
    assert [one.text for one in brain.cards(brain.capture(SIXTY).candidate_id)[0].opponents] == [
        THIRTY
    ]


@EVERYWHERE
@pytest.mark.parametrize(
    ("action", "outcome"),
    [
        ("promote", ["promoted", "rejected", "rejected"]),
        ("reject", ["rejected"] * 3),
        ("archive", ["archived"] * 3),
    ],
)
def test_a_decision_clears_the_twins_and_is_undone_whole(brain, action, outcome):
    for text in WORDINGS:
        brain.capture(text)
    ruling = brain.decide(about(brain, 1, action, twins=(2, 3)))
    assert statuses(brain) == outcome
    brain.undo(decision=ruling.decision)
    assert statuses(brain) == ["pending"] * 3


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda brain: brain.rescope(1, "repo:other"),
        lambda brain: brain.retag(1, "constraint"),
        lambda brain: brain.edit(1, "The API timeout is 5 seconds."),
        lambda brain: brain.reject(1),
        lambda brain: brain.capture(SIXTY, origin="other", source_ref="see evil.example"),
        lambda brain: store(brain, THIRTY),
        lambda brain: brain.promote(2),
        lambda brain: brain.retag(2, "constraint"),
    ],
    ids=["scope", "tags", "text", "status", "source", "conflict", "twin", "twin's tags"],
)
def test_a_decision_is_held_if_anything_that_it_rests_on_has_changed(brain, meanwhile):
    brain.capture(SIXTY)
    brain.capture("API timeout is 60 seconds.")
    decision = about(brain, 1, twins=(2,))
    brain.undo(decision=brain.decide(decision).decision)
    assert statuses(brain) == ["pending", "pending"]
    meanwhile(brain)
    before = statuses(brain)

    ruling = brain.decide(decision)
    assert (ruling.decision, bool(ruling.entries[0].held)) == (None, True)
    assert statuses(brain) == before


@EVERYWHERE
def test_a_fact_that_has_moved_or_was_never_on_the_card_is_not_replaced(brain):
    store(brain, THIRTY, scopes="repo:a")
    store(brain, "Lunch is at noon.", scopes="repo:b")
    brain.capture(SIXTY, scopes="repo:a")
    shown, unshown = (about(brain, 3, supersedes=old) for old in ("claim_1", [1, 2]))
    assert "claim_2" in brain.decide(unshown).entries[0].held
    brain.rescope(1, "global")
    assert "claim_1 has changed" in brain.decide(shown).entries[0].held
    assert statuses(brain) == ["promoted", "promoted", "pending"]


def test_a_contradiction_is_not_settled_if_a_side_has_changed(brain):
    store(brain, THIRTY)
    store(brain, SIXTY)
    seals = [card.seal for card in brain.cards([1, 2])]
    brain.feedback(2, "wrong")
    with pytest.raises(StateConflict, match="claim_2 has changed"):
        brain.resolve(1, keep=2, seals=seals)
    assert brain.resolve(1, keep=1, seals=[card.seal for card in brain.cards([1, 2])]).decision


def test_one_value_will_do_for_a_list():
    decision = Decision(ref=1, seal="", action="promote", twins="12", supersedes=3, tags="abc")
    assert (decision.twins, decision.supersedes, decision.tags) == (("12",), (3,), ("abc",))


def test_a_report_that_came_later_is_not_dismissed_unseen(brain):
    brain.feedback(store(brain, THIRTY), "stale")
    decision = about(brain, 1, "confirm")
    brain.feedback(1, "useful")
    assert about(brain, 1, "confirm") == decision
    brain.feedback(1, "wrong", note="It is 60.")
    assert brain.decide(decision).entries[0].held
    assert not brain.decide(about(brain, 1, "confirm")).entries[0].held
    assert brain.inbox().rechecks == ()


@EVERYWHERE
def test_a_batch_lands_what_it_can_and_never_opens_a_contradiction(brain):
    for text in (THIRTY, SIXTY, INJECTION, "Lunch is at noon."):
        brain.capture(text)
    ruling = brain.decide([about(brain, number) for number in (1, 2, 3, 4)])
    assert statuses(brain) == ["promoted", "pending", "pending", "promoted"]
    assert "conflicts with claim_1" in ruling.entries[1].held
    assert "quarantined" in ruling.entries[2].held

    kept = brain.decide(about(brain, 2, keeps=("claim_1",)))
    assert sorted(recalled(brain, "timeout")) == [THIRTY, SIXTY]
    brain.undo(decision=kept.decision)
    brain.decide(about(brain, 2, supersedes=("claim_1",)))
    assert (recalled(brain, "timeout"), brain.contradictions()) == ([SIXTY], [])


def test_a_proposal_for_several_scopes_is_promoted_in_the_one_that_was_shown(brain):
    brain.capture(THIRTY, scopes=["repo:a", "repo:b"])
    assert brain.decide(about(brain, 1)).entries[0].scope == "repo:a"


def test_an_edit_of_text_scope_and_tags_is_one_step_or_none(brain):
    brain.capture(THIRTY)
    with pytest.raises(InvalidRequest, match="empty"):
        brain.decide(about(brain, 1, "edit", text=" ", scope="repo:a"))
    assert brain.candidate(1).scope == "global"

    ruling = brain.decide(about(brain, 1, "edit", text=SIXTY, scope="repo:a", tags=("x",)))
    [new] = brain.pending()
    assert (new.text, new.scope, new.tags) == (SIXTY, "repo:a", ("x",))
    brain.undo(decision=ruling.decision)
    [old] = brain.pending()
    assert (old.text, old.scope, old.tags) == (THIRTY, "global", ())


def test_undo_by_number_takes_back_that_decision_and_only_ones_own(brain, server):
    colleague = server.brain(brain.create_token("bob", "reviewer").token)
    for text in (THIRTY, "Lunch is at noon."):
        brain.capture(text)
    first = brain.decide(about(brain, 1)).decision
    brain.promote(2)
    with pytest.raises(StateConflict, match="not yours"):
        colleague.undo(decision=first)
    brain.undo(decision=first)
    assert statuses(brain) == ["pending", "promoted"]
    with pytest.raises(StateConflict, match="undone already"):
        brain.undo(decision=first)


def test_mistakes_in_a_decision_are_named(brain):
    brain.capture(THIRTY)
    for decisions, message in (
        ([], "number of decisions"),
        ([about(brain, 1)] * 2, "named twice"),
        (about(brain, 1, "approve"), "one of: promote"),
        (about(brain, 1, text=SIXTY, scope="repo:a"), "leave out scope and text"),
        (about(brain, 1, "edit"), "Nothing to change"),
        ({"ref": 1}, "as a Decision"),
    ):
        with pytest.raises(InvalidRequest, match=message):
            brain.decide(decisions)
    with pytest.raises(InvalidRequest, match="from 1 to 100"):
        brain.cards(range(1, 102))


@DIRECTLY
def test_advice_is_shown_to_reviewers_decides_nothing_and_is_erased_with_the_entry(brain, cli):
    brain.capture(THIRTY, metadata={"advice": "promote"})
    assert brain.candidate(1).advice is None
    brain.advise(1, "hold")
    brain.advise(1, "reject", reason="Thirty is out of date.", adviser="librarian")

    advice = brain.cards(1)[0].entry.advice
    assert (advice.recommendation, advice.adviser) == ("reject", "librarian")
    assert "advises reject: Thirty is out of date." in cli("pending", "show", "1")
    assert statuses(brain) == ["pending"]
    with Brain(role="agent") as agent:
        assert agent.proposals()[0].advice is None
    brain.erase(1)
    assert "Thirty" not in dump_json(brain.claim(1))


def test_versions_are_the_whole_line_of_edits_and_replacements(brain):
    store(brain, THIRTY)
    store(brain, "Lunch is at noon.")
    reworded = brain.edit(brain.capture("timeout 60").candidate_id, SIXTY)
    brain.supersede(1, reworded.id)
    for ref in (1, 3, 4):
        assert [(one.text, one.status) for one in brain.versions(ref)] == [
            (THIRTY, "superseded"),
            ("timeout 60", "rejected"),
            (SIXTY, "promoted"),
        ]


@pytest.mark.ledgers("sqlite")
def test_a_card_gets_its_own_vector_first_when_many_wait_for_theirs(with_model, brain):
    store(brain, "We release on Tuesdays.")
    brain.recall("warm up")
    brain.capture("New versions ship every Tuesday.")
    for number in range(200):
        brain.capture(f"Room r{number} is free.")
    [card] = brain.cards(2)
    assert [one.id for one in (*card.entry.duplicates, *card.entry.related)] == ["claim_1"]


@SQLITE
def test_two_hundred_proposals_are_fifty_in_two_groups_and_only_a_person_thins_them(
    brain, agent, cli, home
):
    for number in range(200):
        origin = ("codex", "cursor")[number % 2]
        agent.capture(f"Service s{number % 50} is in the catalogue.", origin=origin)
    groups = brain.inbox().groups
    assert [(one.source, len(one.entries)) for one in groups] == [("codex", 25), ("cursor", 25)]
    assert {card.times_proposed for card in brain.cards(groups[0].entries)} == {4}

    brain.reject(8, reason="It was retired.")
    assert agent.capture("Service s7 is in the catalogue.").status == "rejected"
    assert len(brain.promote(Where())) == len(brain.undo()) == len(brain.queue()) == 49

    file_claims_from(brain, "notes.md", THIRTY)
    cli("housekeeping")
    assert brain.claims() == []
    add_settings(home, "gate", auto=True)
    cli("housekeeping")
    [gated] = brain.claims()
    assert (gated.text, gated.promoted_by) == (THIRTY, "gate")
    assert brain.claim(gated.id).history[-1].action == "promoted"
    assert [call.outcome for call in brain.audit(operation="gate")] == ["ok"]


def test_a_trusted_fact_cannot_be_rejected_as_a_twin(brain):
    store(brain, THIRTY)
    brain.capture(SIXTY)
    [left] = brain.decide(about(brain, 2, "reject", twins=1)).entries
    assert "Only pending entries are twins" in left.held
    assert statuses(brain) == ["promoted", "pending"]


def test_the_queue_filters_reported_facts_by_who_proposed_them(brain):
    brain.feedback(store(brain, THIRTY, proposed_by="codex"), "stale")
    brain.feedback(store(brain, "Builds use make.", proposed_by="cursor"), "stale")
    assert brain.queue(Where(proposed_by="cursor")) == [2]
