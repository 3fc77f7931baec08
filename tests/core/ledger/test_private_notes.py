"""A note that names an entry is kept from those who may not see that entry, wherever it shows."""

import pytest
from support import INJECTION, SIXTY, THIRTY, store

from brainconnect import Brain
from brainconnect.core.operations.session import set_interface


@pytest.fixture
def note(brain):
    """A note about a private entry. Entries 1 and 2 contradict each other."""
    for text in (THIRTY, SIXTY):
        store(brain, text, scopes="global")
    private = store(brain, "Zanzibar is slow.", scopes="user:omar")
    return f"Because of {private} on Zanzibar."


def assert_only_an_admin_reads(admin, read):
    assert "Zanzibar" in repr(read(admin))
    with Brain(role="reviewer") as reviewer:
        assert "Zanzibar" not in repr(read(reviewer))


def test_a_resolution(brain, note):
    brain.resolve(1, keep=2, note=note)
    assert_only_an_admin_reads(brain, lambda reader: reader.contradictions(status=None))
    assert_only_an_admin_reads(brain, lambda reader: reader.claim(2))


def test_advice_on_a_contradiction(brain, note):
    brain.advise_on_contradiction(1, keep=2, reason=note)
    assert_only_an_admin_reads(brain, lambda reader: reader.contradictions())


def test_a_complaint(brain, note):
    brain.feedback(1, "stale", note=note)
    assert_only_an_admin_reads(brain, lambda reader: reader.candidate(1))


def test_a_request_to_archive(brain, note):
    brain.retract(1, reason=note)
    assert_only_an_admin_reads(brain, lambda reader: reader.cards(1))


def test_the_reason_for_taking_a_proposal_back(brain, note):
    proposal = brain.capture("Builds use make.").candidate_id
    brain.retract(proposal, reason=note)
    assert_only_an_admin_reads(brain, lambda reader: reader.candidate(proposal))


def test_the_reason_for_an_override(brain, note):
    proposal = brain.capture(INJECTION).candidate_id
    with set_interface("cli", Brain(), at_console=True) as console:
        console.promote(proposal, override_reason=note)
    assert_only_an_admin_reads(brain, lambda reader: reader.candidate(proposal))
