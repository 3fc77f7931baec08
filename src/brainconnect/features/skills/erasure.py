"""Takes an erased entry's text out of skills, their versions and their files."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from brainconnect.core.model.entry import Entry
from brainconnect.core.model.errors import BackendError
from brainconnect.core.model.quotation import Quotation, Span
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills.files import locate_copies
from brainconnect.features.skills.markdown import replace_fact_item
from brainconnect.features.skills.records import StoredSkill, Wording
from brainconnect.features.skills.storage import find_skills_resting_on, read_skills, save_skill
from brainconnect.features.skills.views import hash_version

_PLACEHOLDER = "[erased]"
# Stands for the latest wording, approved or not, where a version's number is expected.
_LATEST = 0


class SkillField(NamedTuple):
    """Names one piece of a skill's text. Records of erasures depend on these field names."""

    skill: str
    # An approved version, or `_LATEST`.
    version: int
    # "description", "body", "tools" or "note".
    name: str


def erase_from_skills(tx: Transaction, entry: Entry) -> list[str]:
    """Take the entry out of each wording that rests on it. Return labels for what went."""
    labels = []
    for skill in find_skills_resting_on(tx, entry.id):
        approvals = [
            approval._replace(wording=_remove_fact(approval.wording, entry), note=None)
            for approval in skill.approvals
            if entry.id in approval.wording.basis
        ]
        wording = _remove_fact(skill.wording, entry)
        save_skill(tx, skill._replace(wording=wording), approvals)
        extent = "its text in" if wording.body else "the whole wording of"
        labels.append(f"{extent} the skill {skill.name}")
    return labels


def erase_from_skill_files(tx: Transaction, home: Path, entry_id: int) -> list[str]:
    """Remove our copies of versions that held an erased entry. Return the files that remain."""
    remaining = []
    for skill in find_skills_resting_on(tx, entry_id):
        clean_hashes = [
            hash_version(skill, approval)
            for approval in skill.approvals
            if entry_id not in approval.wording.basis
        ]
        for copy in locate_copies(home, skill.name):
            marker = copy.read_marker()
            if marker is None or marker.uid != skill.uid or marker.sha256 in clean_hashes:
                continue
            with suppress(BackendError):
                copy.remove()
            if copy.file.exists():
                remaining.append(str(copy.file))
    return remaining


def read_skill_fields(tx: Transaction) -> Iterator[tuple[StoredSkill, SkillField, str]]:
    """Yield every piece of text in every skill and version."""
    for skill in read_skills(tx):
        texts_by_version = {
            approval.version: _split_into_fields(approval.wording, approval.note)
            for approval in skill.approvals
        }
        texts_by_version[_LATEST] = _split_into_fields(skill.wording, None)
        for version, texts in texts_by_version.items():
            for name, text in texts.items():
                yield skill, SkillField(skill.name, version, name), text


def cut_skill_field(
    tx: Transaction, field: SkillField, spans: Sequence[Span], entry_id: int | None
) -> None:
    """Cut a quotation out of a field. The wording then rests on the entry, and so has drifted."""
    [skill] = read_skills(tx, field.skill)
    approval = {approval.version: approval for approval in skill.approvals}.get(field.version)
    wording = approval.wording if approval else skill.wording
    texts = _split_into_fields(wording, approval.note if approval else None)
    texts[field.name] = _cut_spans(texts[field.name], spans)
    basis = wording.basis
    if entry_id and field.name != "note":
        basis = {entry_id: skill.scope, **basis}
    tools = tuple(tool for tool in texts["tools"].splitlines() if _PLACEHOLDER not in tool)
    wording = Wording(texts["description"], texts["body"], tools, basis)
    if approval:
        save_skill(tx, skill, [approval._replace(wording=wording, note=texts["note"] or None)])
    else:
        save_skill(tx, skill._replace(wording=wording))


def _split_into_fields(wording: Wording, note: str | None) -> dict[str, str]:
    return {
        "description": wording.description,
        "body": wording.body,
        "tools": "\n".join(wording.allowed_tools),
        "note": note or "",
    }


def _remove_fact(wording: Wording, entry: Entry) -> Wording:
    """Return a wording without the entry's list item, or its quotation, or else any text."""
    if entry.id not in wording.basis:
        return wording
    text = mask_secrets(entry.text)
    body = replace_fact_item(wording.body, text, None)
    if body is not None:
        return wording._replace(body=body)
    if spans := Quotation(text).find_spans(wording.body):
        return wording._replace(body=_cut_spans(wording.body, spans))
    # It has the fact in other words, and no rule can tell which.
    return wording._replace(description="", body="")


def _cut_spans(text: str, spans: Sequence[Span]) -> str:
    """Return the text with a placeholder in the place of each span."""
    pieces = []
    position = 0
    for start, end in spans:
        pieces.append(text[position:start])
        position = end
    return _PLACEHOLDER.join([*pieces, text[position:]])
