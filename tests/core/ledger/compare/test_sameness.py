"""Texts that differ in one small thing are two facts, wherever two texts might be taken as one."""

import pytest
from support import SQLITE, parse_table, store

from brainconnect.core.ledger.compare import compare, says_the_same
from brainconnect.core.model.repeats import is_repeat
from brainconnect.features.curation.agreement import is_same_story

RIVALS = parse_table("""
    Alert when free disk is > 10%. | Alert when free disk is < 10%.
    The pool needs Python >= 3.11. | The pool needs Python > 3.11.
    Retry while status == 503. | Retry while status != 503.
    Latency must be ≤ 30 ms. | Latency must be ≥ 30 ms.
    The freezer offset is −5 degrees. | The freezer offset is 5 degrees.
    The sensor drift is ±2 units. | The sensor drift is 2 units.
    Pin left-pad to ^1.2.3. | Pin left-pad to ~1.2.3.
    The nightly audit is ✅. | The nightly audit is ❌.
    The mirror is public. | The mirror is public?
    We used Redis. | We will use Redis.
    Billing used Stripe for invoices. | Billing uses Stripe for invoices.
    The queue was RabbitMQ. | The queue is RabbitMQ.
    Ann led the parser team. | Ann leads the parser team.
    Releases should be signed. | Releases must be signed.
    Guests would see the banner. | Guests see the banner.
    The upload limit is 5 MB. | The upload limit is 5 Mb.
    The uplink carries 10 Gbps. | The uplink carries 10 GBps.
    The laser draws 5 mW. | The laser draws 5 MW.
    The table is `Users`. | The table is `users`.
    The lookup order is cache, disk, network. | The lookup order is disk, cache, network.
    Stop the worker. Drop the index. | Drop the index. Stop the worker.
""")
# The rules may take these for duplicates, which is advice and loses nothing.
UNCERTAIN = parse_table("""
    Run lint then tests then deploy. | Run tests then lint then deploy.
    Set DEBUG in the shell. | Set debug in the shell.
    Servers are for US only. | Servers are for us only.
    The image takes 5 MB. | The image takes 5 MiB.
    Stage with git add . | Stage with git add
    Go back with cd .. | Go back with cd .
    Persist it with save! | Persist it with save.
    The separator is "a  b". | The separator is "a b".
    Mirrors are tried in turn: eu, us. | Mirrors are tried in turn: us, eu.
    The job takes about 5 minutes. | The job takes exactly 5 minutes.
    I own the pager. | They own the pager.
    Logs are deleted nightly. | Logs are reset nightly.
    Copy the key in the vault. | Copy the key to the vault.
    Use pnpm; never npm. | Use pnpm; never yarn.
    Few tests are flaky. | A few tests are flaky.
    Backups are kept for a month. | Backups are kept for 30 days.
""")
INDENTED = ("jobs:\n  build:\n    needs: lint", "jobs:\n  build:\n  needs: lint")


@pytest.mark.parametrize(("one", "other"), RIVALS)
def test_a_small_difference_makes_rivals(one, other):
    assert compare(one, other).is_rival and compare(other, one).is_rival
    assert not is_same_story(one, other)


@pytest.mark.parametrize(("one", "other"), [*RIVALS, *UNCERTAIN, INDENTED])
def test_what_may_differ_is_not_the_same(one, other):
    assert not (is_repeat(one, other) or says_the_same(one, other) or says_the_same(other, one))


@pytest.mark.parametrize(
    "typed",
    [
        "the api timeout is 30 seconds",
        "THE API TIMEOUT IS 30 SECONDS.",
        "the API  timeout\nis 30 seconds",
    ],
)
def test_careless_case_and_spacing_make_a_repeat(typed):
    assert is_repeat("The API timeout is 30 seconds.", typed)


@pytest.mark.parametrize(
    ("one", "other"),
    parse_table("""
    The API timeout is 30s. | API timeout is 30 seconds
    Don’t force-push to main. | Do not force-push to main.
    The limit is 5MB. | The limit is 5 MB.
    In staging, use port 80. | Use port 80 in staging.
    """),
)
def test_a_harmless_rewording_is_the_same(one, other):
    assert says_the_same(one, other) and says_the_same(other, one)


def test_look_alikes_stay_apart_in_capture_the_queue_and_curation(brain):
    texts = [text for pair in (*RIVALS, *UNCERTAIN, INDENTED) for text in pair]
    assert [text for text in texts if brain.capture(text).repeat] == []

    cards = brain.cards(range(1, len(texts) + 1))
    assert [card.entry.text for card in cards if card.twins] == []
    for card, (_, other) in zip(cards[::2], RIVALS, strict=False):
        assert other in [one.text for one in card.opponents]
    assert brain.curate(only="duplicate").findings == ()

    brain.promote(range(1, len(texts) + 1), keep_both=True)
    assert [one.status for one in brain.claims(limit=None)] == ["promoted"] * len(texts)


@SQLITE
def test_another_operator_or_unit_contradicts_and_another_tense_does_not(brain):
    for pair in (RIVALS[0], RIVALS[9], RIVALS[15]):
        for text in pair:
            store(brain, text)
    assert {one.reason for one in brain.contradictions()} == {
        "the operator: > → <",
        "limit: 5 MB → 5 Mb",
    }


@SQLITE
def test_rejecting_a_text_does_not_reject_its_look_alike(brain):
    brain.reject(brain.capture("The upload limit is 5 Mb.").candidate_id)
    assert brain.capture("The upload limit is 5 MB.").status == "pending"
    assert brain.capture("the upload limit is 5 Mb").status == "rejected"
