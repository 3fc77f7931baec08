"""`lint` finds what slipped into the ledger."""

from datetime import timedelta

from support import EVERYWHERE, SIXTY, SQLITE, THIRTY, recalled, store

from brainconnect.core.ledger import conflicts, state

pytestmark = EVERYWHERE


def test_lint_finds_what_slipped_in_and_changes_nothing_unless_asked(brain, clock, monkeypatch):
    with monkeypatch.context() as older_rules:
        older_rules.setattr(conflicts, "find_conflicting", lambda *_: [])
        for text in (
            THIRTY,
            SIXTY,
            "Ann maintains the parser.",
            "The parser is maintained by Ann.",
        ):
            store(brain, text)
    store(brain, "The port is 80.")
    brain.promote(brain.capture("The port is 81.").candidate_id, keep_both=True)
    brain.capture("Tea is free.")

    report = brain.lint()
    assert [(one.check, one.entries) for one in report.findings] == [
        ("conflict", (1, 2)),
        ("duplicate", (3, 4)),
    ]
    assert len(recalled(brain, "timeout")) == 2

    assert brain.lint(open_conflicts=True).queued == 1
    assert recalled(brain, "timeout") == []
    clock.shift(timedelta(days=31))
    assert brain.lint().counts == {"duplicate": 1, "stale_candidate": 1, "stale_contradiction": 1}


@SQLITE
def test_an_uncertain_contradiction_is_pointed_out_and_released_in_one_step(brain):
    docker, poetry = "We use Docker.", "We use Poetry for packaging."
    for text in (docker, poetry, THIRTY, SIXTY):
        store(brain, text)
    # As looser rules did.
    with brain.ledger.writing(brain.actor) as journal:
        state.add_contradiction(journal, journal.tx.entry(1), journal.tx.entry(2), "open")

    assert [(one.claim_a, one.uncertain) for one in brain.contradictions()] == [
        (3, False),
        (1, True),
    ]
    assert "lint --release" in brain.cards(2)[0].rulings["claim_1"]
    assert brain.lint().counts == {"uncertain_contradiction": 1}
    assert recalled(brain, "Docker") == []

    report = brain.lint(release=True)
    assert (report.released, report.findings) == (1, ())
    assert recalled(brain, "Docker") == [docker]
    assert [one.claim_a for one in brain.contradictions()] == [3]
    assert brain.doctor().ok
    brain.undo()
    assert recalled(brain, "Docker") == []
