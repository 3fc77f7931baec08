"""Takes an erased entry's text out of skills and their versions."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from brainconnect.core.model.entry import Entry
from brainconnect.core.model.quotation import Quotation, Span
from brainconnect.core.safety.screen import mask_secrets
from brainconnect.core.store.transaction import Transaction
from brainconnect.features.skills.markdown import with_item_replaced
from brainconnect.features.skills.records import StoredSkill, Wording
from brainconnect.features.skills.storage import keep, kept

_GONE = "[erased]"


class Field(NamedTuple):
    """One piece of a skill's text."""

    skill: str
    # 0 for the latest wording, approved or not.
    version: int
    name: str


def erase_from_own_skills(tx: Transaction, entry: Entry) -> list[str]:
    """Take the entry out of each wording that rests on it. Returns what went, for a person."""
    removed = []
    for skill in _skills_resting_on(tx, entry.id):
        approvals = [
            one._replace(wording=_without(one.wording, entry), note=None)
            for one in skill.approvals
            if entry.id in one.wording.basis
        ]
        wording = _without(skill.wording, entry)
        keep(tx, skill._replace(wording=wording), approvals)
        extent = "its text in" if wording.body else "the whole wording of"
        removed.append(f"{extent} the skill {skill.name}")
    return removed


def resting_on(tx: Transaction, entry_id: int) -> list[str]:
    return [skill.name for skill in _skills_resting_on(tx, entry_id)]


def read_fields(tx: Transaction) -> Iterator[tuple[StoredSkill, Field, str]]:
    """Every piece of text in every skill and version."""
    for skill in kept(tx):
        versions = {one.version: _texts(one.wording, one.note) for one in skill.approvals}
        for version, texts in (versions | {0: _texts(skill.wording, None)}).items():
            for name, text in texts.items():
                yield skill, Field(skill.name, version, name), text


def cut_field(tx: Transaction, field: Field, spans: Sequence[Span], entry_id: int | None) -> None:
    """Cut a quotation out. The wording rests on the entry afterwards, and so has drifted."""
    [skill] = kept(tx, field.skill)
    approval = next((one for one in skill.approvals if one.version == field.version), None)
    wording = approval.wording if approval else skill.wording
    texts = _texts(wording, approval.note if approval else None)
    texts[field.name] = _cut(texts[field.name], spans)
    basis = wording.basis
    if entry_id and field.name != "note":
        basis = {entry_id: skill.scope, **basis}
    tools = tuple(tool for tool in texts["tools"].splitlines() if _GONE not in tool)
    wording = Wording(texts["description"], texts["body"], tools, basis)
    if approval:
        keep(tx, skill, [approval._replace(wording=wording, note=texts["note"] or None)])
    else:
        keep(tx, skill._replace(wording=wording))


def _skills_resting_on(tx: Transaction, entry_id: int) -> list[StoredSkill]:
    return [skill for skill in kept(tx) if any(entry_id in one.basis for one in skill.wordings)]


def _texts(wording: Wording, note: str | None) -> dict[str, str]:
    return {
        "description": wording.description,
        "body": wording.body,
        "tools": "\n".join(wording.allowed_tools),
        "note": note or "",
    }


def _without(wording: Wording, entry: Entry) -> Wording:
    if entry.id not in wording.basis:
        return wording
    text = mask_secrets(entry.text)
    body = with_item_replaced(wording.body, text, None)
    if body is not None:
        return wording._replace(body=body)
    if spans := Quotation(text).find_spans(wording.body):
        return wording._replace(body=_cut(wording.body, spans))
    # It has the fact in other words, and no rule can tell which.
    return wording._replace(description="", body="")


def _cut(text: str, spans: Sequence[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces.append(text[position:start])
        position = end
    return _GONE.join([*pieces, text[position:]])
