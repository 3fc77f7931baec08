"""The command line of a teammate who has exported an agent's token."""

import pytest
from click.testing import CliRunner
from support import SIXTY, SQLITE, THIRTY, store

from brainconnect.cli.main import brainconnect

pytestmark = SQLITE


@pytest.fixture
def run(brain, server, monkeypatch):
    store(brain, THIRTY)
    brain.capture("Lunch is at noon.")
    monkeypatch.setenv("BRAINCONNECT_TOKEN", brain.create_token("ann", "agent").token)
    monkeypatch.setenv("BRAINCONNECT_URL", server.url)
    return lambda *words: CliRunner().invoke(brainconnect, words)


def test_it_reads_facts_and_its_own_proposals_and_no_others(run):
    run("capture", SIXTY)
    listed = run("pending", "list").output
    assert SIXTY in listed and "Lunch" not in listed
    assert SIXTY in run("pending", "show", "3").output
    assert THIRTY in run("claims", "show", "1").output
    assert "no entry 2" in str(run("claims", "show", "2").exception)


def test_doctor_checks_the_connection(run, monkeypatch):
    result = run("doctor")
    assert result.exit_code == 0 and "knows this token as ann (agent)" in result.output
    monkeypatch.setenv("BRAINCONNECT_TOKEN", "bct_wrong")
    assert run("doctor").exit_code == 1


def test_a_refusal_names_the_command_and_the_token_that_it_needs(run):
    for line in ("review", "pending", "claims list", "health", "capture Tea. --promote"):
        named = line.replace(" Tea.", "")
        expected = f"may not run `brainconnect {named}`; use a reviewer's token"
        assert expected in str(run(*line.split()).exception)
