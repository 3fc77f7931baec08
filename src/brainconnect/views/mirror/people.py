"""Works out which entry each file that a person changed is about, and hands it to the editor."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from brainconnect.domain import times
from brainconnect.domain.errors import Forbidden, InvalidRequest, SafetyRefused, StateConflict
from brainconnect.domain.mirror import MirrorEdit
from brainconnect.ingest.mirror import fact_file
from brainconnect.ingest.mirror.edits import Edit, Editor, Result
from brainconnect.ingest.mirror.fact_file import FactFile
from brainconnect.ledger.carrying.packing import uids
from brainconnect.safety.screen import masked
from brainconnect.views.mirror import pages
from brainconnect.views.mirror.catalog import (
    CURATED,
    DISPUTED,
    FOLDERS,
    INDEX,
    SUPERSEDED,
    Item,
)
from brainconnect.views.mirror.git import Blob
from brainconnect.views.mirror.incoming import Intake, Side, clean_extra, is_fact_path, is_ours

_READ = (CURATED, DISPUTED)
_LABELS = ("title", "description")
_NOT_READ = "Only facts under curated/ are read, so this change decides nothing."


@dataclass(kw_only=True)
class _Change:
    path: str
    uid: str | None
    old: Blob | None
    new: Blob | None
    # Where it was before a move.
    origin: str


def take_files(intake: Intake, side: Side) -> None:
    # A file that its record names and the tree lacks was deleted after the record was written.
    missing = [path for path in side.placed if path and path not in side.new]
    paths = [p for p in sorted({*side.paths, *missing}) if not is_ours(side, p, side.new.get(p))]
    facts = [path for path in paths if is_fact_path(path, *FOLDERS)]
    _report_strays(intake, side, set(paths) - set(facts))
    if not facts:
        return
    blobs = (tree[path] for path in facts for tree in (side.old, side.new) if path in tree)
    contents, ids = intake.repository.contents(blobs), intake.ids()
    for change in _changes(intake, side, facts, contents):
        entry_id = ids.get(change.uid or "")
        if change.path.startswith(_READ) or (entry_id and _rewords_history(change, contents)):
            _take(intake, side, change, entry_id, contents)
        elif entry_id:
            _ignore(intake, side, change.path, _NOT_READ)
        elif change.new and fact_file.uid_in(contents.get(change.new, b"")) in ids:
            # It was moved out of curated/, and the ledger has its own place for it.
            intake.spent.add(change.path)


def _rewords_history(change: _Change, contents: dict[Blob, bytes]) -> bool:
    """A rebase follows a replaced fact's file there, and takes the person's edit along."""
    if not (change.path.startswith(SUPERSEDED) and change.old and change.new):
        return False
    with suppress(InvalidRequest):
        old, new = (fact_file.read(contents.get(one, b"")) for one in (change.old, change.new))
        return old.text != new.text
    return False


def _changes(
    intake: Intake, side: Side, paths: list[str], contents: dict[Blob, bytes]
) -> Iterator[_Change]:
    """Deletions come first, so that a new fact does not contradict the one that it replaces."""
    known = {item.path: uid for uid, item in intake.catalog.items.items()}

    def uid_in(blob: Blob | None) -> str | None:
        return fact_file.uid_in(contents.get(blob, b"")) if blob else None

    deleted: dict[str, _Change] = {}
    others = []
    for path in paths:
        old, new = side.old.get(path), side.new.get(path)
        if path in side.placed:
            uid: str | None = side.placed[path][0]
            old = None
        else:
            uid = old and (uid_in(old) or known.get(path) or uid_in(new))
            if not new and uid in side.moved:
                continue
        change = _Change(path=path, uid=uid, old=old, new=new, origin=path)
        if new:
            others.append(change)
        elif uid and not intake.is_wiped:
            deleted[uid] = change
    for change in others:
        uid = uid_in(change.new) if change.path.startswith(_READ) else None
        # With its uid's file still in place, it is a copy, and so a new fact.
        if uid in deleted and not change.uid:
            moved = deleted.pop(uid)
            change.uid, change.old, change.origin = uid, moved.old, moved.path
    yield from deleted.values()
    yield from others


def _take(
    intake: Intake, side: Side, change: _Change, entry_id: int | None, contents: dict[Blob, bytes]
) -> None:
    choice, path = intake.catalog.choice, change.path
    author = masked(side.author_of(path))[:200]
    # What another ledger mirrors and this one does not is none of its business.
    if change.uid and change.uid not in intake.catalog.items and path in side.placed:
        return
    try:
        with intake.ledger.writing(intake.actor, by=author, note="in the git mirror") as journal:
            text = journal.tx.entry(entry_id).text if entry_id else ""
            old = None
            with suppress(InvalidRequest):
                old = change.old and fact_file.read(contents.get(change.old, b""), known_text=text)
            new = change.new and _read(intake, change.new, contents, text)
            _require_mirrored(intake, journal.tx.entry(entry_id).scope if entry_id else None)
            edit = Edit(
                entry_id=entry_id,
                old=old,
                new=new,
                is_brought_in=path.startswith(CURATED) and not change.origin.startswith(CURATED),
            )
            scope = choice.default_scope
            may_decide = path.startswith(_READ) and not choice.review_edits
            result = Editor(journal, edit, scope=scope, may_decide=may_decide).apply()
            entry = result.entry
            uid = uids(journal.tx, [entry.id])[entry.id] if entry else None
    except (InvalidRequest, StateConflict, SafetyRefused, Forbidden) as refusal:
        intake.catalog.broken[path] = change.new.sha if change.new else "", masked(str(refusal))
        return
    side.taken |= {path, change.origin}
    intake.catalog.broken.pop(path, None)
    intake.spent.add(path)
    intake.dirty |= {one for one in (entry_id, entry and entry.id) if one}
    if entry and uid and new and may_decide and result.outcome != "ignored":
        _keep_place(
            intake, change, intake.catalog.items.setdefault(uid, Item(id=entry.id)), old, new
        )
    if old and new and not result.outcome and (why := _why_idle(old, new, edit)):
        result = Result("ignored", entry, why)
    if result.outcome:
        intake.edits.append(
            MirrorEdit(
                file=masked(path),
                author=author,
                outcome=result.outcome,
                id=entry.ref if entry else None,
                message=masked(result.message),
            )
        )


def _why_idle(old: FactFile, new: FactFile, edit: Edit) -> str | None:
    """For a change that may have been meant as a decision, and is none."""
    if edit.is_brought_in and new.valid_until and new.valid_until <= times.now():
        return "Its valid_until has passed, so it was moved back; remove that line to revive it."
    if new.status != old.status and not edit.is_brought_in:
        return "The status was put back; only `status: deprecated` decides something."
    if new.links not in (old.links, ""):
        return "The links are made by rule, so they were put back."
    if new.text == old.text and any(new.extra.get(n) != old.extra.get(n) for n in _LABELS):
        return "A title or description is only a label; the fact is the text below them."
    return None


def _read(intake: Intake, blob: Blob, contents: dict[Blob, bytes], text: str) -> FactFile:
    if not blob.is_file:
        raise InvalidRequest("It is a link, which is not followed; put the text in a plain file.")
    file = fact_file.read(contents[blob], known_text=text)
    _require_mirrored(intake, file.scope)
    return file


def _require_mirrored(intake: Intake, scope: str | None) -> None:
    """Being able to push makes a person a reviewer of what is mirrored, and of nothing else."""
    if scope and not intake.catalog.choice.covers(scope):
        raise InvalidRequest(
            "Its scope is not one that this mirror holds; name another, or delete the file."
        )


def _keep_place(
    intake: Intake, change: _Change, item: Item, old: FactFile | None, new: FactFile
) -> None:
    """The file stays where the person has it, with the front matter that they added."""
    earlier = intake.catalog.items.get(change.uid or "", item)
    item.home = change.path if change.path.startswith(CURATED) else earlier.home
    if item.home and masked(item.home) != item.home:
        item.home = None
    extra = dict(new.extra)
    for name in (*_LABELS, "sources"):
        is_untouched = change.uid and (old is None or extra.get(name) == old.extra.get(name))
        is_generated = name == "sources" and "urn:brainconnect:" in str(extra.get(name))
        if (
            is_generated
            or pages.is_made_from(extra.get(name), new.text)
            or (is_untouched and name not in earlier.extra)
        ):
            extra.pop(name, None)
    item.extra = clean_extra(extra)


def _report_strays(intake: Intake, side: Side, paths: set[str]) -> None:
    ours = (*FOLDERS, "contradictions/", ".", "README.md")
    others = [path for path in paths if path.endswith(".md") and not path.startswith(ours)]
    if others and not side.old:
        intake.warnings.append(
            f"Markdown files outside curated/ are left alone ({len(others):,}); move those that "
            "are facts there, or run `brainconnect import` on them."
        )
    if side.moved or not side.old:
        return
    for path in sorted(paths & side.new.keys()):
        if path == INDEX or path in intake.catalog.contradictions:
            _ignore(intake, side, path, "It is made by rule, so this change decides nothing.")
        elif path.startswith(CURATED) and "/." not in path:
            _ignore(intake, side, path, "It is no fact: name a fact's file NAME.md, if it is one.")


def _ignore(intake: Intake, side: Side, path: str, why: str) -> None:
    edit = MirrorEdit(file=masked(path), author="", outcome="ignored", id=None, message=why)
    intake.edits.append(replace(edit, author=masked(side.author_of(path))))
