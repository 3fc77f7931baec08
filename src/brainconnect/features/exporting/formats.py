"""Writes the three export formats. Each writer returns how many records of each kind it wrote."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from brainconnect.core.ledger import access
from brainconnect.core.ledger.conflicts import find_open_contradictions
from brainconnect.core.ledger.rivals import read_open_suspicions
from brainconnect.core.model import times
from brainconnect.core.model.actor import Actor
from brainconnect.core.model.document import SOURCE_STATUSES
from brainconnect.core.model.entry import Entry, is_trusted
from brainconnect.core.model.scope import is_in_scopes
from brainconnect.core.model.serialization import to_json
from brainconnect.core.safety.screen import Screen, screen_for_reader
from brainconnect.core.store.transaction import NO_LIMIT, Transaction
from brainconnect.features.exchange import sources
from brainconnect.features.exchange.export_entries import EntryExporter
from brainconnect.features.exchange.json_lines import encode_line, flatten_entry
from brainconnect.features.exchange.records import ExportedEntry
from brainconnect.features.librarian import writeups
from brainconnect.features.mirror import layout, pages
from brainconnect.features.mirror.catalog import CURATED, INDEX, CatalogItem, MirrorOptions
from brainconnect.features.skills.exchange import export_skills

CSV_COLUMNS = (
    *("id", "text", "kind", "scope", "status", "trusted", "confidence", "tags", "valid_from"),
    *("valid_until", "at", "thread", "proposed_by", "recorded_at", "reviewed_by", "reviewed_at"),
    *("superseded_by", "sources"),
)
# A spreadsheet reads these as the start of a formula, the wide ones in East Asian locales.
_FORMULA_STARTS = tuple("=+-@\t\r\n'＝＋－＠")
Scopes = tuple[str, ...] | None


def write_json_lines(tx: Transaction, actor: Actor, scopes: Scopes, out: TextIO) -> Counter[str]:
    """Write entries, sources, skills and write-ups, in the form that `import` reads back whole."""
    written: Counter[str] = Counter()

    def write(record: str, values: Any) -> None:
        out.write(encode_line({"record": record, **to_json(values)}) + "\n")
        written[record] += 1

    statuses = [status for status in SOURCE_STATUSES if status != "erased"]
    documents = tx.documents(
        "documents_by_status", statuses=statuses, **access.scope_parameters(scopes), limit=NO_LIMIT
    )
    is_wanted = _make_entry_filter(actor, scopes)
    # The documents get records of their own, so no entry needs to bring their text.
    document_ids = {document.id for document in documents}
    exporter = EntryExporter(tx, is_wanted, is_private=True, sources_sent=document_ids)
    for page in _read_pages(tx, is_wanted):
        out.writelines(
            encode_line(flatten_entry(exported)) + "\n" for exported in exporter.export(page)
        )
        written["entry"] += len(page)
    for document in documents:
        write("source", sources.export_source(tx, document))
    for skill in export_skills(tx, scopes):
        write("skill", skill)
    for writeup in writeups.list_writeups(tx, replace(actor, scopes=scopes or ())):
        if is_in_scopes(writeup.scope, scopes):
            write("writeup", writeup)
    return written


def write_csv(tx: Transaction, actor: Actor, scopes: Scopes, out: TextIO) -> Counter[str]:
    """Write a row for each entry, for a spreadsheet. What the safety scan withholds is left out."""
    written: Counter[str] = Counter()
    # With every cell in quotes, a semicolon or a tab in the text starts no new cell.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    out.write(",".join(CSV_COLUMNS) + "\r\n")
    for page in _read_pages(tx, _make_entry_filter(actor, scopes)):
        ids = [entry.id for entry in page]
        citations = tx.citations(ids)
        disputed = find_open_contradictions(tx, ids)
        for stored in page:
            screen = Screen("memory_recall")
            entry, cited = screen.entry(stored, citations[stored.id])
            if screen.withholds(entry):
                written["withheld"] += 1
                continue
            cells = vars(entry) | {
                "id": entry.ref,
                "trusted": str(is_trusted(entry, contradicted=entry.id in disputed)).lower(),
                "tags": ", ".join(entry.tags),
                "at": entry.occurred_at,
                "superseded_by": f"claim_{entry.superseded_by}" if entry.superseded_by else None,
                "sources": "; ".join(
                    citation.heading or citation.pointer or citation.origin for citation in cited
                ),
            }
            writer.writerow(_escape_formula(cells[name] or "") for name in CSV_COLUMNS)
            written["entry"] += 1
    return written


def write_okf(tx: Transaction, scopes: tuple[str, ...], folder: Path) -> Counter[str]:
    """Write the trusted facts as an OKF bundle, with the same files as the mirror's `curated/`."""
    options = MirrorOptions(scopes=scopes).with_every_option()
    now = times.now()
    exporter = EntryExporter(tx, options.admits, is_private=False)
    facts: list[ExportedEntry] = []
    items: dict[str, CatalogItem] = {}
    used_paths: set[str] = set()
    counts: Counter[str] = Counter()
    for page in tx.entry_pages():
        promoted = [entry for entry in page if entry.status == "promoted"]
        if not scopes:
            counts["personal"] += sum(not options.covers(entry.scope) for entry in promoted)
        for exported in exporter.export(list(filter(options.admits, promoted))):
            entry = exported.entry
            is_disputed = any(
                contradiction.status == "open" for contradiction in exported.contradictions
            )
            if screen_for_reader(entry) is None:
                counts["withheld"] += 1
            elif layout.choose_folder(entry, contradicted=is_disputed, now=now) == CURATED:
                items[exported.uid] = item = CatalogItem(id=entry.id)
                layout.fill_item(item, exported.uid, entry, CURATED, used_paths)
                used_paths.add(item.path)
                facts.append(exported)

    related = layout.find_related(items, items.keys())
    newer = layout.find_newer_rivals(tx, items, read_open_suspicions(tx, None))
    objections = layout.find_objections(tx, options)
    doubted = {*newer, *map(int, objections)}
    for exported in facts:
        item = items[exported.uid]
        content = pages.render_fact(
            exported,
            item,
            related.get(exported.uid, ()),
            newer[item.id],
            objections.get(str(item.id), ()),
        )
        (folder / item.path.removeprefix(CURATED)).write_bytes(content)
    (folder / INDEX.removeprefix(CURATED)).write_bytes(pages.render_index(items.values(), doubted))
    counts["entry"] = len(facts)
    return Counter({name: count for name, count in counts.items() if count})


def _escape_formula(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would otherwise run as a formula."""
    return f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell


def _make_entry_filter(actor: Actor, scopes: Scopes) -> Callable[[Entry], bool]:
    return lambda entry: (
        entry.status != "erased"
        and is_in_scopes(entry.scope, scopes)
        and access.can_access(actor, entry)
    )


def _read_pages(tx: Transaction, is_wanted: Callable[[Entry], bool]) -> Iterator[list[Entry]]:
    return (list(filter(is_wanted, page)) for page in tx.entry_pages())
