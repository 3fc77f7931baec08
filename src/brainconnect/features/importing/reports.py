"""What the reports on every kind of import have in common."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from brainconnect.core.ledger import access, conflicts
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.reports import Remark
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.exchange.import_entries import RestoreResult
from brainconnect.features.importing.records import ImportReport


class ImportStopped(BackendError):
    """The disk or the database failed part of the way through. `__cause__` is that failure."""


@contextmanager
def explain_failure(describe_saved: Callable[[], str]) -> Iterator[None]:
    """Say what was saved before a failure, since an import is many transactions."""
    try:
        yield
    except BackendError as error:
        cause = str(error).replace("this change", "the rest")
        advice = "Importing again adds only what is missing."
        raise ImportStopped(f"The import stopped. {describe_saved()} {cause} {advice}") from error


def find_open_contradictions(tx: Transaction, actor: Actor, promoted: list[int]) -> tuple[int, ...]:
    """Return the ids of these entries' open contradictions, where the actor may see both sides."""
    by_entry = conflicts.find_open_contradictions(tx, promoted)
    contradictions = [contradiction for group in by_entry.values() for contradiction in group]
    visible = access.filter_contradictions(tx, actor, contradictions)
    return tuple(sorted({contradiction.id for contradiction in visible}))


def make_ledger_report(
    result: RestoreResult,
    contradiction_ids: tuple[int, ...],
    problems: Iterable[Remark],
    notes: Iterable[Remark],
) -> ImportReport:
    """Return the report for a file that held a whole ledger."""
    return ImportReport(
        dry_run=False,
        files=1,
        added=result.added,
        unchanged=result.unchanged + result.updated,
        repeats=0,
        promoted=len(result.promoted),
        outdated=0,
        quarantined=result.quarantined,
        masked=result.masked,
        contradictions=contradiction_ids,
        problems=tuple(problems),
        notes=tuple(notes),
        warnings=(),
    )


def describe_expired(tx: Transaction, promoted: Iterable[int]) -> list[str]:
    """Return a warning if any of these entries was promoted after its validity had ended."""
    [(count, first_id)] = tx.rows("count_expired_among", ids=list(promoted), now=times.now())
    if not count:
        return []
    return [f"Already expired, so recall leaves them out: {count:,}, such as claim_{first_id}."]


def mask_remark(remark: Remark) -> Remark:
    """Mask any secret in a remark's file name or message."""
    return Remark(mask_secrets(remark.file), remark.line, mask_secrets(remark.message))
