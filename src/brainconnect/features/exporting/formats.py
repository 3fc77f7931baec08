"""The ledger as JSON Lines, which `import` reads back whole, and as CSV, for a spreadsheet."""

import csv
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TextIO

from brainconnect.core.ledger import access
from brainconnect.core.ledger.conflicts import find_open_contradictions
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
_RISKY_STARTS = tuple("=+-@\t\r\n'＝＋－＠")
Scopes = tuple[str, ...] | None


def write_json_lines(tx: Transaction, actor: Actor, scopes: Scopes, out: TextIO) -> Counter[str]:
    written: Counter[str] = Counter()

    def write(record: str, values: Any) -> None:
        out.write(encode_line({"record": record, **to_json(values)}) + "\n")
        written[record] += 1

    statuses = [status for status in SOURCE_STATUSES if status != "erased"]
    added = tx.documents(
        "documents_by_status", statuses=statuses, **access.scope_parameters(scopes), limit=NO_LIMIT
    )
    is_wanted = _make_entry_filter(actor, scopes)
    packer = EntryExporter(tx, is_wanted, is_private=True, sources_sent={one.id for one in added})
    for page in _read_pages(tx, is_wanted):
        out.writelines(encode_line(flatten_entry(one)) + "\n" for one in packer.pack(page))
        written["entry"] += len(page)
    for document in added:
        write("source", sources.export_source(tx, document))
    for skill in export_skills(tx, scopes):
        write("skill", skill)
    for writeup in writeups.list_writeups(tx, replace(actor, scopes=scopes or ())):
        if is_in_scopes(writeup.scope, scopes):
            write("writeup", writeup)
    return written


def write_csv(tx: Transaction, actor: Actor, scopes: Scopes, out: TextIO) -> Counter[str]:
    written: Counter[str] = Counter()
    # With every cell in quotes, a semicolon or a tab in the text starts no new cell.
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    out.write(",".join(CSV_COLUMNS) + "\r\n")
    for page in _read_pages(tx, _make_entry_filter(actor, scopes)):
        ids = [entry.id for entry in page]
        citations, disputed = tx.citations(ids), find_open_contradictions(tx, ids)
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
                "superseded_by": entry.superseded_by and f"claim_{entry.superseded_by}",
                "sources": "; ".join(one.heading or one.pointer or one.origin for one in cited),
            }
            writer.writerow(_escape_formula(cells[name] or "") for name in CSV_COLUMNS)
            written["entry"] += 1
    return written


def _escape_formula(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_RISKY_STARTS) else cell


def _make_entry_filter(actor: Actor, scopes: Scopes) -> Callable[[Entry], bool]:
    return lambda entry: (
        entry.status != "erased"
        and is_in_scopes(entry.scope, scopes)
        and access.can_access(actor, entry)
    )


def _read_pages(tx: Transaction, is_wanted: Callable[[Entry], bool]) -> Iterator[list[Entry]]:
    return (list(filter(is_wanted, page)) for page in tx.entry_pages())


def write_okf(tx: Transaction, scopes: tuple[str, ...], folder: Path) -> Counter[str]:
    choice, now = MirrorOptions(scopes=scopes).with_every_option(), times.now()
    packer = EntryExporter(tx, choice.admits, is_private=False)
    dossiers: list[ExportedEntry] = []
    items: dict[str, CatalogItem] = {}
    taken: set[str] = set()
    counts: Counter[str] = Counter()
    for page in tx.entry_pages():
        promoted = [entry for entry in page if entry.status == "promoted"]
        counts["personal"] += sum(not scopes and not choice.covers(one.scope) for one in promoted)
        for dossier in packer.pack(list(filter(choice.admits, promoted))):
            entry = dossier.entry
            is_disputed = any(one.status == "open" for one in dossier.contradictions)
            if screen_for_reader(entry) is None:
                counts["withheld"] += 1
            elif layout.choose_folder(entry, contradicted=is_disputed, now=now) == CURATED:
                items[dossier.uid] = item = CatalogItem(id=entry.id)
                layout.fill_item(item, dossier.uid, entry, CURATED, taken)
                taken.add(item.path)
                dossiers.append(dossier)
    related = layout.find_related(items)
    for dossier in dossiers:
        item = items[dossier.uid]
        content = pages.render_fact(dossier, item, related.get(dossier.uid, ()))
        (folder / item.path.removeprefix(CURATED)).write_bytes(content)
    (folder / INDEX.removeprefix(CURATED)).write_bytes(pages.render_index(items.values()))
    return +counts + Counter(entry=len(dossiers))
