"""The keys that decide on a whole document, or on a change to one."""

import posixpath
from collections.abc import Callable, Sequence
from functools import partial

import click

from brainconnect.cli.review.document_text import (
    format_heading,
    format_text,
    list_documents,
    show_ruling,
)
from brainconnect.cli.review.pager import Pager
from brainconnect.cli.review.sitting import PastDecision, Sitting
from brainconnect.core.model.errors import NotFound
from brainconnect.core.operations.queue import queue
from brainconnect.core.operations.review import undo
from brainconnect.core.terminal.keys import read_key
from brainconnect.core.terminal.output import say
from brainconnect.features.documents.operations import (
    decide_documents,
    document_card,
    waiting_documents,
)
from brainconnect.features.documents.records import (
    DocumentAction,
    DocumentCard,
    SealedDocument,
    WaitingDocument,
)

_HELP = """\
p  promote: trust the whole document, or accept the change to it
r  reject it. The passages that a change would replace stay trusted
a  archive: set it aside, without rejecting it
o  open it, to decide passage by passage
f  decide on all that waits in its folder      F  on all documents
m  show more of it (or space)
n  next                 u  undo         q  quit"""
_OUTCOMES: dict[DocumentAction, str] = {
    "promote": "promoted",
    "reject": "rejected",
    "archive": "archived",
}
_ACTION_KEYS: dict[str, DocumentAction] = {action[0]: action for action in _OUTCOMES}


def review_document(sitting: Sitting, document: WaitingDocument) -> bool:
    """Show a document, and carry out one action. Return False if the person quits."""
    try:
        card = document_card(sitting.session, document.id)
    except NotFound:
        # Some or all of it was decided meanwhile, or its file has changed again.
        now_waiting = waiting_documents(sitting.session)
        sitting.replace_first(
            each
            for each in now_waiting
            if (each.name, each.scope) == (document.name, document.scope)
        )
        return True
    sitting.replace_first([card.document])
    return _DocumentReview(sitting, card).run()


class _DocumentReview:
    """One document's card, shown a screen at a time."""

    def __init__(self, sitting: Sitting, card: DocumentCard) -> None:
        self._sitting = sitting
        self._document = card.document
        self._pager = Pager([*format_heading(card), *format_text(card)])

    def run(self) -> bool:
        self._sitting.show_progress()
        return self._pager.run(
            lambda: self._sitting.act(self._format_prompt(), self._list_actions(), _HELP)
        )

    def _list_actions(self) -> dict[str, Callable[[], None]]:
        actions: dict[str, Callable[[], None]] = {
            key: partial(self._decide, [self._document], action)
            for key, action in _ACTION_KEYS.items()
        }
        actions["o"] = self._open
        actions |= self._pager.list_actions()
        if self._pager.has_unread_text and self._document.is_change:
            # Whoever edits the file could otherwise put a line where nobody would see it.
            actions["p"] = self._pager.read_on
        for key, (_, documents) in self._list_groups().items():
            actions[key] = partial(self._decide_on_group, documents)
        return actions

    def _format_prompt(self) -> str:
        keys = ["[p]romote the change" if self._document.is_change else "[p]romote it whole"]
        if more := self._pager.label:
            keys = [more] if self._document.is_change else [more, *keys]
        keys += ["[o]pen by passage", "[r]eject"]
        groups = "".join(f"{label} " for label, _ in self._list_groups().values())
        return click.style(f"{' '.join(keys)}\n{groups}[n]ext [u]ndo [q]uit [?] ", fg="cyan")

    def _list_groups(self) -> dict[str, tuple[str, list[WaitingDocument]]]:
        """Return, by its key, each group that this document is part of, with its label."""
        documents = [task for task in self._sitting.waiting if isinstance(task, WaitingDocument)]
        folder = posixpath.dirname(self._document.name)
        in_folder = [
            each
            for each in documents
            if folder and each.name.startswith(f"{folder}/") and each.scope == self._document.scope
        ]
        groups = {}
        if len(in_folder) > 1:
            groups["f"] = (f"[f]older of {len(in_folder):,}", in_folder)
        if len(documents) > max(1, len(in_folder)):
            groups["F"] = (f"[F] all {len(documents):,} documents", documents)
        return groups

    def _open(self) -> None:
        document = self._document
        self._sitting.replace_first([*document.passages, *document.held, *document.removed])

    def _decide_on_group(self, documents: Sequence[WaitingDocument]) -> None:
        # Earlier decisions may have changed them, and the seals must be those of what is listed.
        ids = {document.id for document in documents}
        documents = [each for each in waiting_documents(self._sitting.session) if each.id in ids]
        list_documents(documents)
        question = (
            f"[p]romote, [r]eject or [a]rchive these {len(documents):,}; any other key: back "
        )
        if action := _ACTION_KEYS.get(read_key(click.style(question, fg="cyan"))):
            self._decide(documents, action)

    def _decide(self, documents: Sequence[WaitingDocument], action: DocumentAction) -> None:
        session = self._sitting.session
        sealed = [SealedDocument(id=each.id, seal=each.seal) for each in documents]
        ruling = decide_documents(session, sealed, action)
        what = documents[0].name if len(documents) == 1 else f"{len(documents):,} documents"
        show_ruling(what, _OUTCOMES[action], ruling)

        def take_back() -> None:
            if ruling.decision is not None:
                undo(session, decision=ruling.decision)
            say(f"Back in the queue: {what}.")

        self._sitting.finish(PastDecision(tuple(documents), _OUTCOMES[action], take_back))
        if ruling.held:
            passages = {entry_id for each in documents for entry_id in each.passages}
            self._sitting.put_first(each for each in queue(session) if each in passages)
