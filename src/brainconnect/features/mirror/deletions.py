"""Holds back many deletions at once, which are more often an accident than a decision.

Their files are written again at once, so the mirror stays whole. The catalog remembers them until
a reviewer confirms or declines.
"""

from brainconnect.core.safety.screen import mask_secrets
from brainconnect.features.mirror.catalog import CURATED, INDEX
from brainconnect.features.mirror.changes import ChangeSet, SyncState, is_fact_path
from brainconnect.features.mirror.edit_decisions import EditApplier, FileEdit
from brainconnect.features.mirror.records import Deletions, HeldDeletion, MirrorEdit

_ALWAYS_MANY = 6
_MANY_IF_MOST = 3


def needs_confirmation(deleted: int, side: ChangeSet) -> bool:
    """Whether so many deletions need a confirmation: six facts, most of them, or the folder."""
    left = sum(is_fact_path(path, CURATED) for path in side.new)
    if not left and (deleted > 1 or INDEX not in side.new):
        return True
    return deleted >= _ALWAYS_MANY or (deleted >= _MANY_IF_MOST and deleted > left)


def settle_held(intake: SyncState, answer: Deletions | None) -> None:
    """Archive or keep the facts whose deletion is held. With no answer, they go on waiting."""
    held = intake.catalog.held
    ids = intake.ids() if held else {}
    promoted = intake.find_promoted(ids[uid] for uid in held if uid in ids)
    for uid, (path, author) in list(held.items()):
        if answer or ids.get(uid) not in promoted:
            del held[uid]
        if answer != "archive" or ids.get(uid) not in promoted:
            continue
        edit = FileEdit(entry_id=ids[uid], old=None, new=None)
        with intake.deciding(author) as journal:
            scope = intake.catalog.choice.default_scope
            outcome, entry, message = EditApplier(
                journal, edit, scope=scope, may_decide=True
            ).apply()
        if outcome and entry:
            intake.edits.append(
                MirrorEdit(
                    file=mask_secrets(path),
                    author=author,
                    outcome=outcome,
                    id=entry.ref,
                    message=message,
                )
            )


def list_held(intake: SyncState) -> tuple[HeldDeletion, ...]:
    held = intake.catalog.held
    ids = intake.ids() if held else {}
    return tuple(
        HeldDeletion(file=mask_secrets(path), author=author, id=f"claim_{ids[uid]}")
        for uid, (path, author) in held.items()
    )


def describe_held(count: int) -> str:
    files = "1 fact's file was" if count == 1 else f"{count:,} facts' files were"
    return (
        f"{files} deleted at once, so nothing is archived yet and the files are back. To archive "
        "them, run `brainconnect sync --confirm-deletions`; to keep them, `brainconnect sync "
        "--keep-deleted`."
    )
