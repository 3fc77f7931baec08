"""Takes an erased entry's text out of every skill and version."""

import re

from brainconnect.domain.entry import Entry
from brainconnect.domain.skills import Approval, Wording
from brainconnect.ledger.skills.markdown import inert, with_item_replaced
from brainconnect.ledger.skills.table import keep, kept
from brainconnect.safety.screen import masked
from brainconnect.store.transaction import Transaction

_GONE = "[erased]"


def erase_from_skills(tx: Transaction, entry: Entry) -> None:
    """Each wording that held the text rests on the entry afterwards, and so has drifted."""
    for skill in kept(tx):
        wording = _without(skill.wording, entry, skill.scope)
        approvals = [_approval_without(one, entry, skill.scope) for one in skill.approvals]
        changed = [new for old, new in zip(skill.approvals, approvals, strict=True) if new != old]
        if changed or wording != skill.wording:
            keep(tx, skill._replace(wording=wording), changed)


def resting_on(tx: Transaction, entry_id: int) -> list[str]:
    return [s.name for s in kept(tx) if any(entry_id in wording.basis for wording in s.wordings)]


def _approval_without(approval: Approval, entry: Entry, scope: str) -> Approval:
    wording = _without(approval.wording, entry, scope)
    is_about_it = entry.id in wording.basis or _quotation(entry).search(approval.note or "")
    return approval._replace(wording=wording, note=None if is_about_it else approval.note)


def _without(wording: Wording, entry: Entry, scope: str) -> Wording:
    quotation = _quotation(entry)
    body = with_item_replaced(wording.body, masked(entry.text), None)
    if body is None and entry.id in wording.basis:
        # It has the fact in other words, and no rule can tell which.
        return wording._replace(description="", body="")
    cleaned = Wording(
        quotation.sub(_GONE, wording.description),
        quotation.sub(_GONE, wording.body if body is None else body),
        tuple(tool for tool in wording.allowed_tools if not quotation.search(tool)),
        wording.basis,
    )
    if cleaned == wording:
        return wording
    return cleaned._replace(basis={entry.id: scope, **wording.basis})


def _quotation(entry: Entry) -> re.Pattern[str]:
    """The text as whole words, in any case and wrapping, with or without its full stop."""
    text = entry.text.rstrip(".") or entry.text
    forms = [r"\s+".join(map(re.escape, form.split())) for form in (text, inert(masked(text)))]
    start = r"(?<![A-Za-z0-9])" if text[0].isascii() and text[0].isalnum() else ""
    end = r"(?![A-Za-z0-9])" if text[-1].isascii() and text[-1].isalnum() else ""
    return re.compile(f"{start}(?:{'|'.join(dict.fromkeys(forms))}){end}", re.IGNORECASE)
