"""A ledger with every kind of history, and its export."""

import io
import json

from support import INJECTION, SIXTY, THIRTY, file_claims_from, store, write

AWKWARD = 'Đà Nẵng → "Київ" ★\nsecond line\u2028third; \\n'


def fill_with_history(brain, clock):
    """Store entries of every status, with edits, feedback, an undo and sources."""
    store(brain, "The queue is Beanstalk.", tags=["constraint"], scopes="repo:a")
    clock.shift(60)
    brain.edit(1, "The queue is RabbitMQ.", note="we moved")
    brain.feedback(2, "stale", note="check it"), brain.rate(2, tier="hot")
    store(brain, THIRTY), store(brain, SIXTY)
    brain.reject(brain.capture("Junk.").candidate_id, reason="junk")
    brain.capture(INJECTION)
    brain.capture(AWKWARD, kind="episode", thread="t", at="2024-01-02", metadata={"a": [1, None]})
    for phone in ("1", "2"):
        store(brain, f"Mina has desk {phone}.", kind="contact", key="mina", scopes="user:omar")
    brain.archive(store(brain, "Lunch is at noon.", valid_until="2030-01-01")), brain.undo()
    file_claims_from(brain, "notes.md", "The office door is green.")
    brain.import_path(write("rules.md", "# Rules\n\nNever deploy on Fridays.\n"), promote=True)
    brain.advise(11, "promote", reason="it is quoted")


def export_lines(brain, **options):
    """Return the records of a JSON Lines export."""
    out = io.StringIO()
    brain.export(out, **options)
    return [json.loads(line) for line in out.getvalue().splitlines()]
