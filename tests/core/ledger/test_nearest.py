"""A capture's reply asks whether it outdates a fact, and the answer amends the proposal."""

import pytest
from support import EVERYWHERE, INJECTION, SIXTY, SQLITE, THIRTY, store

from brainconnect import Brain, Decision

BLACK = "Linting uses black, isort and flake8."
RUFF = "Formatting and linting are done with ruff."
API = "repo:acme/api"


def nearest(receipt):
    return [fact.id for fact in receipt.nearest]


@EVERYWHERE
def test_the_proposer_is_asked_and_its_answer_amends_the_proposal(brain, agent):
    store(brain, BLACK, tags="constraint"), store(brain, "Lunch is at noon.")
    first = agent.capture(RUFF, tags="style")
    assert [(fact.id, fact.text) for fact in first.nearest] == [("claim_1", BLACK)]
    assert "`replaces`" in first.question

    second = agent.capture(RUFF, replaces="claim_1")
    assert (second.candidate_id, second.nearest, second.question) == (first.candidate_id, (), None)
    [card] = brain.pending()
    assert (card.replaces, card.tags) == ("claim_1", ("style", "constraint"))
    assert brain.candidate(1).trusted
    assert brain.promote(card.ref)[0].supersedes == ("claim_1",)
    assert brain.doctor().ok


@SQLITE
def test_a_loaded_model_finds_by_meaning_and_a_cold_one_is_not_loaded(with_model, brain):
    store(brain, "The staff eat in the canteen at midday."), store(brain, BLACK)
    with Brain() as cold:
        assert nearest(cold.capture("Lunch is served in the cafeteria at one.")) == []
        assert cold.ledger.searcher.model.encoder is None
    brain.recall("anything")
    assert nearest(brain.capture("Lunch is served in the cafeteria at two.")) == ["claim_1"]
    assert brain.capture("Volcanoes erupt basalt.").question is None


@SQLITE
def test_a_write_with_an_idempotency_key_lets_others_write_while_it_searches(with_model, brain):
    store(brain, "The staff eat in the canteen at midday.")
    brain.recall("anything")
    searcher, wrote = brain.ledger.searcher, []
    search = searcher.find_nearest_if_loaded

    def write_then_search(*arguments):
        with Brain() as other, other.ledger.store.write(wait=1):
            wrote.append(True)
        return search(*arguments)

    searcher.find_nearest_if_loaded = write_then_search
    brain.idempotency_key = "once"
    first, again = (brain.capture("Lunch is served in the cafeteria.") for _ in range(2))
    assert (nearest(first), again, wrote) == (["claim_1"], first, [True, True])


@pytest.mark.parametrize("key", [None, "once"])
def test_a_capture_is_embedded_once_and_stored_with_its_vectors(
    with_model, brain, monkeypatch, key
):
    store(brain, "The staff eat in the canteen at midday.")
    brain.recall("anything")
    encoder, texts = brain.ledger.searcher.model.encoder, []
    encode = encoder.encode
    monkeypatch.setattr(encoder, "encode", lambda new, wait: texts.extend(new) or encode(new, wait))
    brain.idempotency_key = key
    assert nearest(brain.capture("Lunch is served in the cafeteria. ")) == ["claim_1"]
    brain.recall("food")
    assert texts == ["Lunch is served in the cafeteria.", "food"]

    def stored():
        with brain.ledger.store.read() as tx:
            return brain.ledger.store.index.read_vectors(tx, [2]), tx.rows(
                "embedded_among", ids=[2]
            )

    made_ahead = stored()
    brain.ledger.searcher.embed_all(lambda _: None, afresh=True)
    assert stored() == made_ahead


@SQLITE
def test_no_vector_is_stored_of_a_secret_that_was_masked(with_model, brain):
    brain.recall("anything")
    brain.idempotency_key = "once"
    brain.capture("The database is at postgresql://app:Xk29fjq81LmzP@db.internal/app today.")
    with brain.ledger.store.read() as tx:
        assert "Xk29" not in tx.entry(1).text
        assert brain.ledger.store.index.read_vectors(tx, [1]) == []


@SQLITE
def test_at_most_three_facts_are_given_and_a_long_one_is_cut_to_its_nearest_part(brain):
    filler = " ".join(f"Chapter {number} describes the garden." for number in range(40))
    store(brain, f"Notes on formatting. {filler} {BLACK}")
    [fact] = brain.capture(RUFF).nearest
    assert BLACK in fact.text and len(fact.text) <= 300
    for tool in ("pylint", "yapf", "autopep8", "pyflakes"):
        store(brain, f"Formatting and linting once ran under {tool}.")
    assert len(brain.capture(RUFF).shown_facts) == 3


@SQLITE
def test_only_what_a_recall_would_give_is_shown(brain):
    store(brain, BLACK, scopes="repo:acme/other")
    brain.capture("Linting and formatting use pylint.", scopes=API)
    store(brain, THIRTY, scopes=API), store(brain, SIXTY, scopes=API)
    assert brain.capture(RUFF, scopes=API).shown_facts == ()
    assert brain.capture("The API timeout depends on the route.", scopes=API).shown_facts == ()


@SQLITE
def test_neither_a_contributor_nor_a_quarantined_text_is_shown_a_fact(brain):
    store(brain, BLACK)
    with Brain(role="contributor") as contributor:
        assert contributor.capture(RUFF).shown_facts == ()
    assert brain.capture(f"{RUFF} {INJECTION}").shown_facts == ()
    assert nearest(brain.capture(RUFF)) == ["claim_1"]


@SQLITE
def test_a_card_that_was_shown_before_the_amendment_cannot_be_promoted(brain, agent):
    store(brain, BLACK)
    [card] = brain.cards(agent.capture(RUFF).candidate_id)
    agent.capture(RUFF, replaces="claim_1")
    decision = Decision(ref="candidate_2", seal=card.seal, action="promote")
    assert "has changed since it was shown" in brain.decide(decision).entries[0].held
    assert brain.candidate(1).trusted


@SQLITE
def test_another_author_cannot_amend_a_proposal(brain, agent):
    store(brain, BLACK)
    agent.capture(RUFF)
    with Brain(scope="user:bob", role="agent") as bob:
        assert bob.capture(RUFF, replaces="claim_1").candidate_id == "candidate_3"
    first = brain.candidate(2)
    assert (first.replaces, first.retracted) == (None, None)


@SQLITE
@pytest.mark.parametrize("obstacle", ["advice", "scope"])
def test_a_proposal_that_cannot_be_amended_gives_way_to_a_new_one(brain, agent, obstacle):
    store(brain, BLACK, scopes="global" if obstacle == "scope" else API)
    agent.capture(RUFF, scopes=API)
    if obstacle == "advice":
        brain.advise(2, "promote", reason="It is harmless.")
    assert agent.capture(RUFF, replaces="claim_1").candidate_id == "candidate_3"
    assert [(card.ref, card.replaces) for card in brain.pending()] == [("candidate_3", "claim_1")]


@SQLITE
def test_an_agent_that_joined_a_wish_is_asked_and_amends_it(brain, agent):
    store(brain, BLACK, scopes=API)
    typed = "Formatting and linting are done with ruff."
    agent.propose_wish(typed, kind="fact", scopes=API)
    assert nearest(agent.capture(RUFF, scopes=API)) == ["claim_1"]
    agent.capture(RUFF, replaces="claim_1")
    [card] = brain.pending()
    assert (card.ref, card.text, card.replaces) == ("candidate_2", typed, "claim_1")


@SQLITE
def test_the_command_line_prints_the_facts(brain, cli):
    store(brain, BLACK)
    printed = cli("capture", RUFF)
    assert "--replaces ID" in printed and f"claim_1: {BLACK}" in printed


@SQLITE
def test_a_passage_that_shares_a_word_or_two_by_chance_is_not_shown(brain, agent, tmp_path):
    (tmp_path / "guide.md").write_text(
        "The shim package does nothing, so that libraries can depend on it. Its stubs are "
        "generated during each release, and you should never use an editor to change them by hand."
    )
    brain.import_path(tmp_path / "guide.md", promote=True)
    for text in ("We release on Tuesdays.", "Never add ignore comments, use a cast in its place."):
        receipt = agent.capture(text)
        assert (receipt.nearest, receipt.question) == ((), None)
        assert brain.candidate(receipt.candidate_id).related == ()
    receipt = agent.capture("The shim's stubs are now written by hand.")
    assert nearest(receipt) == ["claim_1"]
    assert [fact.id for fact in brain.candidate(receipt.candidate_id).related] == ["claim_1"]


@SQLITE
def test_words_that_any_note_has_do_not_make_a_fact_near(brain):
    store(brain, "Never use print, use the logger instead.")
    assert nearest(brain.capture("We use poetry instead of uv.")) == []


@SQLITE
def test_a_documents_filler_is_not_related_by_meaning_alone(with_model, brain, tmp_path):
    (tmp_path / "guide.md").write_text(
        "# How to contribute\n\nYou're now set up to start contributing!"
    )
    brain.import_path(tmp_path / "guide.md", promote=True)
    assert brain.recall("how to contribute").items
    receipt = brain.capture("Never add type: ignore comments in new code.")
    assert receipt.nearest == brain.candidate(receipt.candidate_id).related == ()
