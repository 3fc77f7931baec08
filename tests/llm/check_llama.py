"""The librarian against a real llama.cpp server: `make test-llm`. It asserts shape, not quality."""

import json
import subprocess
import sys

import pytest
from support import SIXTY, SQLITE, THIRTY, add_settings, store, write

from devtools import llama

pytestmark = SQLITE

NOTES = """The Billing service stores its invoices in PostgreSQL.

Backups of the database are kept for 35 days.

The Platform team releases on Tuesdays.
"""
BILLING = """class Card:
    number: str


class Billing:
    def charge(self, card: Card, cents: int):
        return gateway.post(card.number, cents)
"""


@pytest.fixture(scope="module")
def url():
    with llama.server(context=2_048) as base_url:
        yield base_url


def librarian(*arguments):
    command = [sys.executable, "-m", "brainconnect.cli.librarian", *arguments, "--json"]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    print(result.stdout, result.stderr)
    return json.loads(result.stdout)


def test_every_pass_gets_usable_replies_and_nothing_becomes_trusted(brain, home, url):
    add_settings(home, "librarian", base_url=url, model="smol", temperature=0, max_tokens=900)
    facts = (THIRTY, SIXTY, "We cache in Redis.", "Back up Redis nightly.", "Never flush Redis.")
    for text in facts:
        store(brain, text)
    brain.capture("Staging is reset every night.")
    source_id = brain.add(write("notes.md", NOTES)).source_id
    assert librarian("status")["reachable"]

    done = librarian("maintain")
    assert done["errors"] == []
    assert brain.source(source_id).status == "extracted"
    drafts = [one for one in brain.pending() if one.proposed_by_type == "librarian"]
    print([(one.text, one.sources[0].quote_or_pointer) for one in drafts], brain.writeups())
    assert drafts
    assert all(one.sources[0].quote_or_pointer in " ".join(NOTES.split()) for one in drafts)
    assert brain.triage().untriaged == 0
    assert brain.contradictions()[0].proposal
    assert [one.name for one in brain.writeups()] == ["Redis"]
    assert len(brain.claims()) == len(facts)


def test_concepts_land_pending_with_their_place_and_coverage_is_reported(brain, home, url):
    add_settings(home, "librarian", base_url=url, model="smol", temperature=0, max_tokens=900)
    write("shop/billing.py", BILLING)
    brain.import_lens("name: privacy\nconcepts: [Service, ProtectedData]\nrelations: [PROCESSES]")

    done = librarian("concepts", "shop", "--lens", "privacy")
    drafts = brain.pending()
    print([(one.text, one.sources[0].quote_or_pointer) for one in drafts])
    assert (done["failed"], done["coverage"]["total_sentinels"]) == ([], 2)
    assert done["files"][0]["read"]
    assert len(drafts) == done["files"][0]["proposed"]
    assert all(one.sources[0].quote_or_pointer.startswith("billing.py:") for one in drafts)
    assert len(brain.claims()) == 1


def test_a_prompt_past_the_context_is_recognised(home, url):
    from brainconnect.core import config
    from brainconnect.features.librarian import prompts
    from brainconnect.features.librarian.model import ModelClient
    from brainconnect.features.librarian.transport import LengthExceeded

    add_settings(home, "librarian", base_url=url, model="smol")
    model = ModelClient(config.load(None, None).librarian)
    with pytest.raises(LengthExceeded, match="context"):
        model.ask("extract", prompts.EXTRACT, NOTES * 100, prompts.Extracted)
    assert model.calls == 1
