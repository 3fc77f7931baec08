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
    """The open ones that these entries are in, if the importer may see both sides."""
    found = [
        one for some in conflicts.find_open_contradictions(tx, promoted).values() for one in some
    ]
    return tuple(sorted({one.id for one in access.filter_contradictions(tx, actor, found)}))


def make_ledger_report(
    taken: RestoreResult,
    opened: tuple[int, ...],
    problems: Iterable[Remark],
    notes: Iterable[Remark],
) -> ImportReport:
    """For a file that brought a whole ledger. `opened` comes from `contradictions`."""
    return ImportReport(
        dry_run=False,
        files=1,
        added=taken.added,
        unchanged=taken.unchanged + taken.updated,
        repeats=0,
        promoted=len(taken.promoted),
        outdated=0,
        quarantined=taken.quarantined,
        masked=taken.masked,
        contradictions=opened,
        problems=tuple(problems),
        notes=tuple(notes),
        warnings=(),
    )


def describe_expired(tx: Transaction, promoted: Iterable[int]) -> list[str]:
    """Return a warning if any of these entries was promoted after its validity had ended."""
    [(number, first)] = tx.rows("count_expired_among", ids=list(promoted), now=times.now())
    if not number:
        return []
    return [f"Already expired, so recall leaves them out: {number:,}, such as claim_{first}."]


def mask_remark(remark: Remark) -> Remark:
    return Remark(mask_secrets(remark.file), remark.line, mask_secrets(remark.message))
