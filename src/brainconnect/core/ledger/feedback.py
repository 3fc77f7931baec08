"""Feedback is advice. It never changes what is trusted; `stale` and `wrong` ask for a re-check."""

from brainconnect.core.ledger.journal import Journal
from brainconnect.core.model.entry import Entry, Verdict
from brainconnect.core.model.errors import InvalidRequest

COMPLAINTS: tuple[Verdict, ...] = ("stale", "wrong")


def record(
    journal: Journal,
    verdict: Verdict,
    *,
    entry: Entry | None = None,
    source_id: int | None = None,
    actor_type: str,
    task_id: str | None = None,
    note: str | None,
) -> None:
    if entry and entry.status not in ("promoted", "superseded"):
        raise InvalidRequest(
            f"{entry.ref} is {entry.status}; give feedback on an entry that was promoted."
        )
    entry_id = entry.id if entry else None
    details = {"feedback": verdict, "type": actor_type, "source": source_id, "task": task_id}
    with journal.deciding(None):
        seq = journal.append(
            "feedback", {k: v for k, v in details.items() if v}, entry_id=entry_id, note=note
        )
    journal.tx.run("add_feedback", seq=seq, entry_id=entry_id, source_id=source_id, verdict=verdict)
