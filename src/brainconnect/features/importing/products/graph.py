"""Puts the nodes and edges of other products' graphs into sentences."""

import re
from typing import Any

from brainconnect.features.importing.documents import Passage

_WORD_BREAK = re.compile(r"[_\s]+|(?<=[a-z])(?=[A-Z])")


def entity(name: str, kind: str | None) -> dict[str, Any]:
    return {"entities": [{"name": name, "kind": (kind or "concept").lower()}]}


def remark(name: str, words: str, **fields: Any) -> Passage:
    """After a colon, two remarks on one name would read as rival values of one setting."""
    return Passage(text=f"{name} — {words}", heading=name, **fields)


def node(name: str, kind: str | None, **fields: Any) -> Passage:
    sentence = f"{name} is of the type {kind}." if kind else f"{name} is a known name."
    return Passage(text=sentence, data=entity(name, kind), **fields)


def edge(source: str, relation: str, target: str, **fields: Any) -> Passage:
    verb = _WORD_BREAK.sub(" ", relation).strip().lower()
    data = {"relations": [{"src": source, "rel": verb, "dst": target}]}
    return Passage(text=f"{source} {verb} {target.removesuffix('.')}.", data=data, **fields)
