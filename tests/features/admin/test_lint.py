"""`lint` finds what slipped into the ledger."""

from datetime import timedelta

from support import EVERYWHERE, SIXTY, THIRTY, recalled, store

from brainconnect.core.ledger import conflicts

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
