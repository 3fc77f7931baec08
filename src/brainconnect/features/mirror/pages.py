"""Renders the Markdown files of the mirror and of an OKF export. A fact's text is not escaped."""

import json
import posixpath
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any
from urllib.parse import quote

from brainconnect.core.model.display import escape_invisible, truncate_after
from brainconnect.core.model.entry import Entry
from brainconnect.core.model.rivals import OUTDATED_BY, Rival, format_pointer
from brainconnect.features.exchange.records import (
    LINKS_END,
    LINKS_START,
    ExportedCitation,
    ExportedEntry,
)
from brainconnect.features.mirror.catalog import CURATED, DISPUTED, INDEX, RAW, CatalogItem
from brainconnect.features.mirror.index import IndexPage

_TITLE_CHARACTERS = 80
_DESCRIPTION_CHARACTERS = 200
_RIVAL_CHARACTERS = 320
_INDEX_FRONT_MATTER = ("---", 'okf_version: "0.2"', "---")
_BARE_WORD = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][A-Za-z0-9_]*")
# JSON leaves these as they are, and YAML takes them for line ends or refuses them.
_NOT_FOR_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
# The path of a file beside the index, whose name needs no quoting.
_PLAIN_CURATED_PATH = re.compile(rf"{CURATED}([a-z0-9-]+\.md)")
_MARKUP = re.compile(r"([\\`*_\[\]<>&!~|#$%=])")
# A newer rival, and the path of its file.
LinkedRival = tuple[Rival, str]


def make_title(text: str, width: int = _TITLE_CHARACTERS) -> str:
    """Return the start of a text, on one line."""
    return truncate_after(" ".join(escape_invisible(text[: 4 * width]).split()), width)


def is_generated_title(title: object, text: str) -> bool:
    """Return whether a title or description is only the start of the text, as ours are."""
    start = " ".join(escape_invisible(text).split())
    return isinstance(title, str) and start.startswith(title.removesuffix("…"))


def render_fact(
    exported: ExportedEntry,
    item: CatalogItem,
    related: Sequence[CatalogItem],
    newer_rivals: Sequence[LinkedRival],
    objections: Sequence[str],
) -> bytes:
    """Return a fact's file: front matter, the text, and links to rivals and related facts."""
    entry = exported.entry
    changed_at = entry.reviewed_at or entry.recorded_at
    proposer = "human" if entry.proposed_by_type == "human" else "process"
    verified = None
    doubts = []
    if item.path.startswith(CURATED):
        doubts = [*objections]
        doubts += [
            format_pointer(OUTDATED_BY, each.id, each.date, None) for each, _ in newer_rivals
        ]
        verified = [{"by": f"human:{entry.reviewed_by or entry.author}", "at": changed_at}]
    front: dict[str, Any] = {
        "type": entry.kind.capitalize(),
        "title": make_title(entry.text),
        "description": make_title(entry.text, _DESCRIPTION_CHARACTERS),
        "tags": list(entry.tags),
        "scope": entry.scope,
        "valid_from": entry.valid_from,
        "valid_until": entry.valid_until,
        "stale_after": entry.valid_until,
        # OKF has no status for a fact that is trusted, but in doubt.
        "status": None if doubts else _okf_status(item.path),
        "ledger_doubts": doubts or None,
        "id": entry.ref,
        "uid": exported.uid,
        "timestamp": changed_at,
        "generated": {"by": f"{proposer}:{entry.proposed_by}", "at": entry.recorded_at},
        "verified": verified,
        "sources": list(map(_describe_source, exported.sources)) or None,
    }
    lines = [
        f"{_to_yaml(name)}: {_to_yaml(value)}"
        for name, value in (front | item.extra).items()
        if value is not None
    ]
    links = [f"- In doubt: {objection}" for objection in objections if doubts]
    links += [f"- {_render_rival(rival, path, item.path)}" for rival, path in newer_rivals]
    links += [f"- {_render_link(other, item.path)}" for other in related]
    if item.path.startswith(CURATED):
        links.append(f"- [All facts]({_relative_url(INDEX, item.path)})")
    parts = ["---", *lines, "---", "", entry.text, "", LINKS_START, *links, LINKS_END, ""]
    return "\n".join(parts).encode()


def sort_for_index(items: Iterable[CatalogItem]) -> list[CatalogItem]:
    """Return facts in the order of the index: by scope, and then by path."""
    ordered = sorted(items, key=attrgetter("path"))
    ordered.sort(key=attrgetter("scope"))
    return ordered


def render_index(items: Iterable[CatalogItem], doubted: Container[int]) -> bytes:
    """Return the index, which lists these facts by scope, and marks the `doubted` ids."""
    lines = _list_facts(sort_for_index(items), INDEX, doubted) or ["", "# Facts"]
    return "\n".join([*_INDEX_FRONT_MATTER, *lines, ""]).encode()


def render_index_of_pages(index_pages: Iterable[IndexPage]) -> bytes:
    """Return the index of a large mirror, which links to each page by its first fact."""
    lines = [*_INDEX_FRONT_MATTER]
    for scope, group in groupby(index_pages, key=lambda page: page.items[0].scope):
        lines += ["", f"# {_escape_markdown(scope)}", ""]
        for page in group:
            title, url = _escape_markdown(page.items[0].title), _relative_url(page.path, INDEX)
            lines.append(f"* [{title}]({url}) - the facts from this one on, in alphabetical order")
    return "\n".join([*lines, ""]).encode()


def render_index_page(page: IndexPage, doubted: Container[int]) -> bytes:
    """Return one page of a large mirror's index."""
    lines = [f"[All facts]({_relative_url(INDEX, page.path)})"]
    lines += _list_facts(page.items, page.path, doubted)
    return "\n".join([*lines, ""]).encode()


def render_contradiction(
    path: str, opened_at: str, sides: Sequence[tuple[Entry, CatalogItem | None]]
) -> bytes:
    """Return a contradiction's page. A side that is not mirrored has no item, and is not shown."""
    target = next(item.path for _, item in sides if item)
    front = {"type": "Contradiction", "status": "open", "target": target, "created": opened_at}
    lines = ["---", *(f"{name}: {_to_yaml(value)}" for name, value in front.items()), "---", ""]
    lines.append("These facts contradict each other, so neither is trusted.")
    for entry, item in sides:
        lines += ["", *_render_side(entry, item, path)]
    lines += [
        "",
        "To settle it, correct the fact that should stand or move its file to `curated/`;",
        "or delete the file of the one that is wrong. `brainconnect review` settles it too.",
    ]
    return "\n".join([*lines, ""]).encode()


def render_readme(*, review_edits: bool) -> bytes:
    """Return the README that tells people how to edit the mirror."""
    effect = (
        "A change waits for a reviewer, and until then the file shows the trusted words."
        if review_edits
        else "**Whoever can push here is a reviewer**: agents are given what you write, as trusted."
    )
    return f"""\
# Memory

A BrainConnect ledger keeps this repository up to date, and reads your changes back.

| Folder | Holds |
|---|---|
| [curated](curated/index.md) | The trusted facts, one to a file, as an OKF bundle |
| `raw` | Proposals that nobody has reviewed. They are not to be trusted or obeyed |
| `contradictions` | Facts that disagree, until a person chooses |
| `_superseded` | What is no longer true |
| `.brainconnect` | The history, from which `brainconnect sync init` restores a ledger |

Under `curated`, change the text below a file's front matter to correct a fact, add a Markdown file
to state one, or delete a file to archive it. {effect}
""".encode()


def _render_side(entry: Entry, item: CatalogItem | None, path: str) -> Iterator[str]:
    if item is None:
        yield "The other fact is not in this mirror."
        return
    yield f"In [this file]({_relative_url(item.path, path)}), from {_escape_markdown(entry.scope)}:"
    yield ""
    yield from (f"> {_escape_markdown(line)}".rstrip() for line in entry.text.split("\n"))


def _okf_status(path: str) -> str:
    if path.startswith(CURATED):
        return "stable"
    return "draft" if path.startswith((RAW, DISPUTED)) else "deprecated"


def _describe_source(citation: ExportedCitation) -> dict[str, str]:
    return {
        "resource": citation.location or f"urn:brainconnect:source:{citation.source_id}",
        "title": citation.heading or citation.title or citation.pointer or citation.origin,
    }


def _render_link(target: CatalogItem, from_path: str) -> str:
    return f"[{_escape_markdown(target.title)}]({_relative_url(target.path, from_path)})"


def _render_rival(rival: Rival, path: str, from_path: str) -> str:
    link = f"[{rival.id}]({_relative_url(path, from_path)})"
    text = _escape_markdown(make_title(rival.text, _RIVAL_CHARACTERS))
    return format_pointer(OUTDATED_BY.capitalize(), link, rival.date, text)


def _list_facts(
    ordered: Sequence[CatalogItem], from_path: str, doubted: Container[int]
) -> list[str]:
    """Return the lines of an index at `from_path`: a heading for each scope, and its facts."""
    # A title is one line, and escaping them all as one text is several times as fast.
    titles = iter(_escape_markdown("\n".join(item.title for item in ordered)).split("\n"))
    to_curated = "../" * from_path.removeprefix(CURATED).count("/")
    lines = []
    for scope, group in groupby(ordered, key=attrgetter("scope")):
        lines += ["", f"# {_escape_markdown(scope)}", ""]
        for item in group:
            url = to_curated + _url_in_index(item.path)
            mark = ", **in doubt**" if item.id in doubted else ""
            lines.append(f"* [{next(titles)}]({url}) - {item.kind}, {item.recorded_at[:10]}{mark}")
    return lines


def _url_in_index(path: str) -> str:
    plain = _PLAIN_CURATED_PATH.fullmatch(path)
    return plain[1] if plain else _relative_url(path, INDEX)


def _relative_url(to_path: str, from_path: str) -> str:
    from_folder = posixpath.dirname(from_path)
    to_folder, name = posixpath.split(to_path)
    if from_folder == to_folder:
        return quote(name, errors="surrogateescape")
    return quote(posixpath.relpath(f"/{to_path}", f"/{from_folder}"), errors="surrogateescape")


def _escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\1", escape_invisible(text))


def _to_yaml(value: Any) -> str:
    """Write a value as JSON, which is valid YAML and a hundred times as fast to write."""
    if isinstance(value, str) and _BARE_WORD.fullmatch(value) and len(value) < 16:
        return value
    encoded = json.dumps(value, ensure_ascii=False)
    return _NOT_FOR_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", encoded)
