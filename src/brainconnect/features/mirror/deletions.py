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


def needs_confirmation(deleted: int, change_set: ChangeSet) -> bool:
    """Return whether a change deletes six facts, most of the facts, or the whole folder."""
    remaining = sum(is_fact_path(path, CURATED) for path in change_set.new)
    if not remaining and (deleted > 1 or INDEX not in change_set.new):
        return True
    return deleted >= _ALWAYS_MANY or (deleted >= _MANY_IF_MOST and deleted > remaining)


def settle_held(state: SyncState, answer: Deletions | None) -> None:
    """Archive or keep the facts whose deletion is held. With no answer, they go on waiting."""
    held = state.catalog.held
    ids = state.load_ids_by_uid() if held else {}
    promoted = state.find_promoted(ids[uid] for uid in held if uid in ids)
    for uid, (path, author) in list(held.items()):
        is_promoted = ids.get(uid) in promoted
        if answer or not is_promoted:
            del held[uid]
        if answer == "archive" and is_promoted:
            _archive(state, ids[uid], path, author)


def list_held(state: SyncState) -> tuple[HeldDeletion, ...]:
    """Return the deletions that wait for a confirmation."""
    held = state.catalog.held
    ids = state.load_ids_by_uid() if held else {}
    return tuple(
        HeldDeletion(file=mask_secrets(path), author=author, id=f"claim_{ids[uid]}")
        for uid, (path, author) in held.items()
    )


def describe_held(count: int) -> str:
    """Return the message that says how to confirm or decline the deletions that wait."""
    files = "1 fact's file was" if count == 1 else f"{count:,} facts' files were"
    return (
        f"{files} deleted at once, so nothing is archived yet and the files are back. To archive "
        "them, run `brainconnect sync --confirm-deletions`; to keep them, `brainconnect sync "
        "--keep-deleted`."
    )


def _archive(state: SyncState, entry_id: int, path: str, author: str) -> None:
    deletion = FileEdit(entry_id=entry_id, old=None, new=None)
    scope = state.catalog.choice.default_scope
    with state.deciding(author) as journal:
        result = EditApplier(journal, deletion, scope=scope, may_decide=True).apply()
    if result.outcome and result.entry:
        state.edits.append(
            MirrorEdit(
                file=mask_secrets(path),
                author=author,
                outcome=result.outcome,
                id=result.entry.ref,
                message=result.message,
            )
        )
